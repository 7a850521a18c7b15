//! One attempt at a turn. It runs the agent, the writes and the lease renewal concurrently.

use std::{sync::Arc, time::Duration};

use liaison_platform::{
    context::Context,
    grpc::{self, Details},
};
use liaison_proto::worker::{RenewLeaseRequest, Turn, WriteTurnRequest, output, write_turn_request::Ending};
use tokio::time::{Instant, sleep};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use tonic::Status;

use crate::{
    Worker,
    client::{WorkerClient, retry_delay, retry_transient},
    failure,
    reply_buffer::{HOLD, ReplyBuffer, TurnEnd},
    slots::Slot,
    turn_context::TurnContext,
};

/// A turn that is over sooner than this never renews its lease.
const FIRST_RENEWAL: Duration = Duration::from_millis(200);

/// How an attempt ended, for the log and the trace.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum TurnOutcome {
    Answered,
    Stopped,
    Parked,
    #[strum(serialize = "handed over")]
    HandedOver,
    Failed,
    /// The lease was lost, or the conversation service stayed unreachable.
    #[strum(serialize = "given up")]
    GivenUp,
}

impl Worker {
    pub(crate) async fn run_turn(
        &self,
        turn: &Turn,
        slot: &Slot,
        hand_over: &CancellationToken,
    ) -> TurnOutcome {
        let reply = Arc::new(ReplyBuffer::new(self.shows_reasoning));
        self.deltas.add(turn.lease.clone(), &reply);
        let (stop, started_at) = (CancellationToken::new(), Instant::now());
        let context = TurnContext::new(self, turn, &reply, slot);
        let answer = async {
            // Boxed, since an in-process RPC runs on top of these frames, which are large in a debug build.
            let agent = Box::pin(async {
                slot.held().await;
                self.agent.answer(&context, &self.tools).await
            });
            reply.end(tokio::select! {
                biased;
                () = stop.cancelled() => TurnEnd::Stopped,
                () = hand_over.cancelled() => TurnEnd::HandedOver,
                answered = agent => answered.map_or_else(TurnEnd::Failed, |()| TurnEnd::Finished),
            });
            std::future::pending().await
        };
        let ended = tokio::select! {
            biased;
            never = answer => never,
            stored = self.store(turn, &reply, &stop) => stored,
            lost = self.keep_lease(turn, &stop) => Err(lost),
        };

        let conversation = turn.input.as_ref().map(|input| input.conversation_id.as_str());
        let last = match ended {
            Ok(last) => last,
            Err(status) => {
                tracing::warn!(conversation, cause = status.message(), "gave up a turn");
                return TurnOutcome::GivenUp;
            }
        };
        let outcome = match last.ending {
            Some(Ending::Failure(_)) => TurnOutcome::Failed,
            Some(Ending::Handover(_)) => TurnOutcome::HandedOver,
            Some(Ending::Park(_)) => TurnOutcome::Parked,
            _ if stop.is_cancelled() => TurnOutcome::Stopped,
            _ => TurnOutcome::Answered,
        };
        tracing::info!(
            assistant = self.kind,
            conversation,
            attempt = turn.attempt,
            outcome = <&str>::from(outcome),
            input_tokens = last.usage.unwrap_or_default().input_tokens,
            output_tokens = last.usage.unwrap_or_default().output_tokens,
            ms = started_at.elapsed().as_millis() as u64,
            "turn"
        );
        outcome
    }

    /// Writes the reply as it grows, and returns the final write.
    async fn store(
        &self,
        turn: &Turn,
        reply: &ReplyBuffer,
        stop: &CancellationToken,
    ) -> Result<WriteTurnRequest, Status> {
        let mut not_before = None;
        loop {
            let mut write = reply.next_write(not_before).await;
            (write.lease, write.parameters_version) = (turn.lease.clone(), self.version.parameters.clone());
            if write.assistant_version.is_empty() {
                write.assistant_version.clone_from(&self.version.assistant);
            }
            // The first block goes at once, and later ones share their commits.
            if write.outputs.iter().any(|output| matches!(output.kind, Some(output::Kind::Block(_)))) {
                not_before = Some(Instant::now() + HOLD);
            }
            let stop_requested = match self.write(&write).await {
                Err(rejection) if !is_lease_lost(&rejection) && !grpc::is_transient(&rejection) => {
                    tracing::warn!(reason = Details::of(&rejection).reason, "a reply was refused");
                    let failure = failure::permanent("Its reply could not be stored.");
                    (write.outputs, write.delta, write.ending) =
                        (Vec::new(), None, Some(Ending::Failure(failure)));
                    self.write(&write).await?
                }
                written => written?,
            };
            if stop_requested {
                stop.cancel();
            }
            if write.ending.is_some() {
                return Ok(write);
            }
            reply.sent();
        }
    }

    async fn write(&self, write: &WriteTurnRequest) -> Result<bool, Status> {
        let written = retry_transient(|| async { self.client().write_turn(write.clone()).await }).await?;
        Ok(written.stop_requested)
    }

    /// Returns only if the lease is lost.
    async fn keep_lease(&self, turn: &Turn, stop: &CancellationToken) -> Status {
        sleep(FIRST_RENEWAL).await;
        // In a task of its own, so that it is not polled for each token.
        let renewing = renew(self.client(), turn.lease.clone(), stop.clone());
        let lost = AbortOnDropHandle::new(tokio::spawn(Context::current().scope(renewing))).await;
        lost.unwrap_or_else(|_| Status::internal("the lease's renewal failed"))
    }
}

async fn renew(mut client: WorkerClient, lease: String, stop: CancellationToken) -> Status {
    while !stop.is_cancelled() {
        let pause = retry_delay();
        match client.renew_lease(RenewLeaseRequest { lease: lease.clone() }).await {
            Ok(renewed) if renewed.get_ref().stop_requested => stop.cancel(),
            Err(status) if is_lease_lost(&status) => {
                // The final write also ends the lease. Give its response time to arrive first.
                retry_delay().await;
                return status;
            }
            _ => pause.await,
        }
    }
    std::future::pending().await
}

fn is_lease_lost(status: &Status) -> bool {
    Details::of(status).reason == "lease_lost"
}
