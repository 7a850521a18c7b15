//! The worker: leases one assistant's turns up to its capacity, and shuts down gracefully.

use std::{sync::Arc, time::Duration};

use liaison_platform::{
    context::Context,
    grpc::Peer,
    span,
    trace::{self, SpanExt},
};
use liaison_proto::worker::{LeaseTurnsRequest, Turn};
use liaison_types::Id;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep, timeout, timeout_at},
};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use tracing::Instrument;

use crate::{
    WorkerConfig,
    agent::{Agent, AgentVersion},
    client::{self, WorkerClient, retry_delay},
    deltas::DeltaSender,
    in_flight::InFlight,
    input::Extractor,
    slots::{Room, Slot, Slots},
    tools::Tools,
    turn::TurnOutcome,
};

const LEASE_WAIT: Duration = Duration::from_secs(20);
const TURNS_PER_LEASE: usize = 64;
/// How often a worker that has only reserved slots left looks for turns. Each look ranks the whole queue.
const RESERVED_POLL: Duration = Duration::from_millis(100);
/// An estimate that needs no tokeniser. If the model rejects a prompt as too long, the history is shortened.
pub const BYTES_PER_TOKEN: i64 = 4;
/// How long a shutdown waits for tool calls: an MCP call's default timeout. The files in `deploy` and `k8s` allow for it.
const SHUTDOWN_CALL_LIMIT: Duration = Duration::from_secs(120);
/// How long handing turns over may take. After that their leases run out instead.
const HANDOVER_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Worker {
    pub(crate) kind: String,
    pub(crate) agent: Agent,
    pub(crate) version: AgentVersion,
    pub(crate) tools: Tools,
    pub(crate) in_flight: InFlight,
    pub(crate) deltas: DeltaSender,
    pub(crate) extractor: Extractor,
    pub(crate) shows_reasoning: bool,
    conversation: Peer,
    pub(crate) history_bytes: i64,
    slots: Arc<Slots>,
    declared: CancellationToken,
}

/// The two deadlines of a shutdown at which turns are handed over.
#[derive(Clone, Default)]
struct Deadlines {
    /// For turns with no tool call in flight.
    grace: CancellationToken,
    /// For all other turns.
    calls: CancellationToken,
}

impl Worker {
    pub fn new(kind: &str, config: WorkerConfig, conversation: Peer) -> reqwest::Result<Self> {
        let agent = Agent::new(config.agent)?;
        Ok(Self {
            kind: kind.into(),
            history_bytes: i64::from(agent.history_tokens()) * BYTES_PER_TOKEN,
            slots: Slots::new(config.concurrent_turns),
            version: agent.version(),
            agent,
            tools: Tools::new(config.tools, config.servers),
            in_flight: InFlight::default(),
            deltas: DeltaSender::default(),
            extractor: Extractor::new(config.program),
            shows_reasoning: config.show_reasoning,
            conversation,
            declared: CancellationToken::new(),
        })
    }

    /// Resolves once the running worker has declared its tools.
    pub fn declared(&self) -> impl Future<Output = ()> + use<> {
        self.declared.clone().cancelled_owned()
    }

    /// Works until `draining`. Turns under way then get `grace` to finish, and are handed over after that. One
    /// with a tool call under way is kept until the call's result is recorded, for up to `SHUTDOWN_CALL_LIMIT`.
    pub async fn run(self, draining: CancellationToken, grace: Duration) {
        let worker = Arc::new(self);
        // In a task of its own, so that a tick polls nothing else.
        let sender = worker.clone();
        let deltas =
            AbortOnDropHandle::new(tokio::spawn(async move { sender.deltas.run(sender.client()).await }));
        tokio::select! {
            never = worker.tools.supervise(&worker.kind, worker.client(), &worker.declared) => match never {},
            Err(failure) = deltas => std::panic::resume_unwind(failure.into_panic()),
            () = Self::take_turns(&worker, draining, grace) => {}
        }
    }

    async fn take_turns(worker: &Arc<Self>, draining: CancellationToken, grace: Duration) {
        let (deadlines, mut turns) = (Deadlines::default(), JoinSet::new());
        let work = async {
            worker.declared.cancelled().await;
            loop {
                while turns.try_join_next().is_some() {}
                for turn in worker.lease().await {
                    let (worker, slot, deadlines) = (worker.clone(), worker.slots.take(), deadlines.clone());
                    // The input's id names the turn in the logs of every service.
                    let id = turn
                        .input
                        .as_ref()
                        .and_then(|input| input.id.parse().ok())
                        .unwrap_or_else(Id::sorted);
                    let context = Context::named(id).continuing(turn.traceparent.as_deref());
                    turns.spawn(
                        context.scope(async move { worker.run_traced(&turn, &slot, &deadlines).await }),
                    );
                }
            }
        };
        draining.run_until_cancelled(work).await;
        worker.shut_down(turns, &deadlines, grace).await;
    }

    async fn shut_down(&self, mut turns: JoinSet<()>, deadlines: &Deadlines, grace: Duration) {
        self.in_flight.start_draining();
        let limit = Instant::now() + SHUTDOWN_CALL_LIMIT;
        let mut finished = async || while turns.join_next().await.is_some() {};
        let _ = timeout(grace, finished()).await;
        deadlines.grace.cancel();

        let calls = self.in_flight.names();
        if !calls.is_empty() {
            tracing::info!(
                assistant = self.kind,
                calls = calls.join(", "),
                at_most_seconds = limit.duration_since(Instant::now()).as_secs(),
                "waiting for tool calls to end; a second signal leaves at once, with their outcome unknown"
            );
        }
        if timeout_at(limit, self.in_flight.idle()).await.is_err() {
            let calls = self.in_flight.names().join(", ");
            tracing::warn!(assistant = self.kind, calls, "gave up waiting for tool calls");
        }
        deadlines.calls.cancel();
        let _ = timeout(HANDOVER_TIMEOUT, finished()).await;
    }

    async fn run_traced(&self, turn: &Turn, slot: &Slot, deadlines: &Deadlines) {
        Context::set_tenant(&turn.org);
        let span =
            span!("consumer", "turn", liaison.assistant = self.kind, liaison.turn.attempt = turn.attempt);
        let outcome = self.run_or_hand_over(turn, slot, deadlines).instrument(span.clone()).await;
        let name: &str = outcome.into();
        span.set_attribute("liaison.turn.outcome", name);
        if matches!(outcome, TurnOutcome::Failed | TurnOutcome::GivenUp) {
            trace::fail(&span, name);
        }
    }

    /// Both run in one task, so the turn cannot begin a call between being found idle and being handed over.
    async fn run_or_hand_over(&self, turn: &Turn, slot: &Slot, deadlines: &Deadlines) -> TurnOutcome {
        let hand_over = CancellationToken::new();
        let watch_deadlines = async {
            deadlines.grace.cancelled().await;
            deadlines.calls.run_until_cancelled(self.in_flight.idle_in_turn(&turn.lease)).await;
            hand_over.cancel();
            std::future::pending().await
        };
        tokio::select! {
            biased;
            never = watch_deadlines => never,
            outcome = self.run_turn(turn, slot, &hand_over) => outcome,
        }
    }

    /// Waits until it has at least one turn.
    async fn lease(&self) -> Vec<Turn> {
        let mut client = client::connect(self.conversation.clone().long_polling(LEASE_WAIT));
        let mut reported = false;
        loop {
            let mut room = self.slots.room().await;
            if room.is_reserved() {
                sleep(RESERVED_POLL).await;
                room = self.slots.room().await;
            }
            let pause = retry_delay();
            match client.lease_turns(self.lease_request(&room)).await.map(|leased| leased.into_inner().turns)
            {
                Ok(turns) if !turns.is_empty() => return turns,
                Ok(_) if room.is_reserved() => continue,
                Ok(_) => reported = false,
                Err(_) if reported => {}
                Err(status) => {
                    tracing::warn!(
                        assistant = self.kind,
                        cause = status.message(),
                        "cannot take turns; still trying"
                    );
                    reported = true;
                }
            }
            pause.await;
        }
    }

    fn lease_request(&self, room: &Room) -> LeaseTurnsRequest {
        LeaseTurnsRequest {
            kind: self.kind.clone(),
            max_turns: room.turns.min(TURNS_PER_LEASE) as i64,
            // A ceiling is out of date as soon as a turn ends.
            wait: LEASE_WAIT.try_into().ok().filter(|_| !room.is_reserved()),
            history_bytes: self.history_bytes,
            with_replaced_transcripts: matches!(self.agent, Agent::AgUi(_)),
            max_per_member: room.per_member.map(|turns| turns as i64),
            max_per_org: room.per_org.map(|turns| turns as i64),
        }
    }

    pub(crate) fn client(&self) -> WorkerClient {
        client::connect(self.conversation.clone())
    }
}
