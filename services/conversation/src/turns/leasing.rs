//! Handing turns to workers, and keeping their leases alive.

use std::{
    sync::atomic::{AtomicI64, Ordering},
    time::Duration,
};

use futures_util::future::join_all;
use liaison_platform::{Id, grpc::Client};
use liaison_proto::{conversation::Indicator, worker};
use tokio::time::{Instant, timeout, timeout_at};

use super::{
    Ending, Lease, TURNS, check_kind,
    history::{History, history},
    stop_topic,
};
use crate::{
    Conversations, Policy,
    conversation::{Conversation, Run},
    error::{Error, Result},
    limits,
    locked::Locked,
    operations, store,
};

/// How often a waiting worker looks for a turn whose wake-up was lost.
const POLL: Duration = Duration::from_secs(1);
/// The longest that a renewal waits for a stop. It bounds how late a stop is when the bus has lost it.
const MAX_HOLD: Duration = Duration::from_secs(3);

impl Conversations {
    /// Takes up to `most` turns, waiting up to `wait` for the first.
    pub(crate) async fn lease(
        &self,
        client: &Client,
        kind: &str,
        most: i64,
        wait: Duration,
        history_bytes: i64,
    ) -> Result<Vec<worker::Turn>> {
        check_kind(client, kind)?;
        let policy = self.policy(kind)?;
        // Few enough that their histories fit in one response.
        let most = most.min(4 * limits::HISTORY_BYTES / history_bytes.max(1));
        let deadline = Instant::now() + wait;
        let mut queue = TURNS.listen(self.db.bus(), kind);
        loop {
            let ready = self.db.read(async |conn| TURNS.ready(conn, kind, most).await).await?;
            let room = AtomicI64::new(limits::RESUMED_BYTES);
            let claims = join_all(ready.iter().map(|id| self.claim(*id, policy, history_bytes, &room))).await;
            let (turns, errors): (Vec<_>, Vec<_>) =
                claims.into_iter().filter_map(Result::transpose).partition(Result::is_ok);
            // Turns that were won are handed over even if another claim failed.
            if !turns.is_empty() || !errors.is_empty() {
                return if turns.is_empty() { errors } else { turns }.into_iter().collect();
            }
            if Instant::now() >= deadline {
                return Ok(Vec::new());
            }
            // If other workers won a full page, more may be waiting behind it.
            if ready.len() as i64 == most {
                continue;
            }
            let woken = timeout_at(deadline.min(Instant::now() + POLL), queue.woken());
            if self.stopping.run_until_cancelled(woken).await.is_none() {
                return Ok(Vec::new());
            }
        }
    }

    /// `room` is what the response has left for recorded steps. A turn that does not fit waits for the next.
    async fn claim(
        &self,
        id: Id,
        policy: &Policy,
        history_bytes: i64,
        room: &AtomicI64,
    ) -> Result<Option<worker::Turn>> {
        self.db
            .write(async |tx| {
                let Some(mut locked) = Locked::find(tx, id).await? else { return Ok(None) };
                let Some(turn) = locked.state.turn else { return Ok(None) };
                let size = match turn.steps {
                    0 => 0,
                    _ => store::steps::size(locked.tx, id, turn.input_seq).await?,
                };
                if (1..=limits::RESUMED_BYTES).contains(&size)
                    && room.fetch_sub(size, Ordering::Relaxed) < size
                {
                    return Ok(None);
                }
                let Some(claim) = TURNS.claim(locked.tx, id, self.config.lease).await? else {
                    return Ok(None);
                };
                locked.set_run(Run::new(claim.lease));
                locked.stream().set_fence(Some(claim.lease));
                locked.indicate(Indicator::Thinking, true);
                if size > limits::RESUMED_BYTES {
                    let reason = "Its tool calls are too large to go on from.".into();
                    locked
                        .end_run(Ending::Failed { reason, retryable: false, transcript: Default::default() })
                        .await?;
                    return locked.save().await.map(|_| None);
                }
                let conversation = locked.save().await?;
                let history = match turn.input_seq {
                    seq if seq == 1 || turn.direct => History::default(),
                    seq => history(tx, id, seq, history_bytes as usize).await?,
                };
                Ok(Some(worker::Turn {
                    max_tool_calls: policy.limits.tool_calls_per_turn,
                    max_tasks: policy.limits.tasks_per_input,
                    lease: Lease { conversation: id, fence: claim.lease }.to_string(),
                    lease_duration: self.config.lease.try_into().ok(),
                    attempt: claim.attempt,
                    org: conversation.org,
                    input: Some(store::messages::get(tx, id, turn.input_seq).await?),
                    history: history.exchanges,
                    history_truncated: history.truncated,
                    withheld_tools: operations::withheld(tx, policy, &conversation.kind).await?,
                    steps: match turn.steps {
                        0 => Vec::new(),
                        _ => super::steps(tx, id, turn.input_seq, 0).await?,
                    },
                    shown_steps: turn.shown_steps,
                    direct: turn.direct,
                    traceparent: store::turns::traceparent(tx, id, turn.input_seq).await?,
                }))
            })
            .await
    }

    /// Extends a lease, then waits a while for a request to stop. Returns whether there is one.
    pub(crate) async fn renew(&self, client: &Client, lease: Lease) -> Result<bool> {
        let mut stops = self.db.bus().listen(stop_topic(lease.conversation));
        // A turn that was told to stop is not renewed, so a worker that ignores that loses it.
        if self.current_run(client, lease).await?.stop_requested {
            return Ok(true);
        }
        if !self
            .db
            .write(async |tx| TURNS.renew(tx, lease.conversation, lease.fence, self.config.lease).await)
            .await?
        {
            return Err(Error::LeaseLost);
        }
        let stop = async {
            loop {
                stops.woken().await;
                if self.current_run(client, lease).await?.stop_requested {
                    return Ok(true);
                }
            }
        };
        let held =
            self.stopping.run_until_cancelled(timeout(MAX_HOLD.min(self.config.lease / 3), stop)).await;
        held.and_then(Result::ok).unwrap_or(Ok(false))
    }

    pub(super) async fn current_run(&self, client: &Client, lease: Lease) -> Result<Run> {
        self.held(client, lease).await?.run().ok_or(Error::LeaseLost)
    }

    /// The conversation, if `lease` is still the right to work in it.
    pub(crate) async fn held(&self, client: &Client, lease: Lease) -> Result<Conversation> {
        let found =
            self.db.read(async |conn| store::conversations::find(conn, lease.conversation).await).await?;
        let conversation = found.ok_or(Error::LeaseLost)?;
        lease.run_in(&conversation, client)?;
        Ok(conversation)
    }
}
