//! A worker's long poll for turns.

use std::time::Duration;

use liaison_auth::Client;
use liaison_platform::{db::Conn, jobs::Ceiling};
use liaison_proto::{conversation::message::Author, worker};
use liaison_types::Backoff;
use tokio::time::{Instant, timeout_at};

use super::claim::{Claimed, claim};
use crate::{
    Conversations, Policy,
    error::{Error, Result},
    limits,
    queries::{
        self,
        history::{History, history},
        replaced::{self, Start},
    },
    store::{self, jobs::TURNS},
    view,
};

/// How often a waiting worker looks for a turn whose wake-up was lost.
const POLL: Duration = Duration::from_secs(1);
/// How soon it looks again at turns whose conversations were locked.
const LOCKED: Backoff = Backoff::exponential(Duration::from_millis(5), POLL);

/// Which turns a worker asks for.
pub struct Demand<'a> {
    pub kind: &'a str,
    pub turns: i64,
    pub ceiling: Ceiling,
    pub history_bytes: i64,
    pub with_replaced_transcripts: bool,
}

/// Takes turns, waiting up to `wait` for the first.
pub async fn lease_turns(
    service: &Conversations,
    client: &Client,
    mut demand: Demand<'_>,
    wait: Duration,
) -> Result<Vec<worker::Turn>> {
    queries::access::check_kind(client, demand.kind)?;
    let policy = service.config.policy(demand.kind)?;
    // Few enough that their histories fit in one response.
    demand.turns = demand.turns.min(4 * limits::HISTORY_BYTES / demand.history_bytes.max(1));
    let deadline = Instant::now() + wait;
    loop {
        let claimed = next_claims(service, &demand, deadline).await?;
        if claimed.is_empty() {
            return Ok(Vec::new());
        }
        let turns = assign(service, policy, claimed, &demand).await?;
        if !turns.is_empty() {
            return Ok(turns);
        }
    }
}

/// Empty if the deadline passes, or the service is stopping.
async fn next_claims(
    service: &Conversations,
    demand: &Demand<'_>,
    deadline: Instant,
) -> Result<Vec<Claimed>> {
    let &Demand { kind, turns, ceiling, .. } = demand;
    let (mut queue, mut misses) = (TURNS.listen(service.db.bus(), kind), 0);
    loop {
        let candidates =
            service.db.read(async |conn| TURNS.candidates(conn, kind, turns, ceiling).await).await?;
        for some in candidates.chunks(turns as usize) {
            let claimed = claim(service, some).await?;
            if !claimed.is_empty() {
                return Ok(claimed);
            }
        }
        if Instant::now() >= deadline || service.stopping.is_cancelled() {
            return Ok(Vec::new());
        }
        misses = if candidates.is_empty() { 0 } else { misses + 1 };
        let pause = if misses == 0 { POLL } else { LOCKED.delay(misses) };
        let woken = service
            .stopping
            .run_until_cancelled(timeout_at(deadline.min(Instant::now() + pause), queue.woken()));
        // A new turn may skip the queue only while nothing waits in it, and the worker would take anybody's.
        let seats = if misses == 0 && ceiling == Ceiling::NONE { turns as usize } else { 0 };
        let claimed = service.idle_workers.wait(kind, seats, woken).await;
        if !claimed.is_empty() || service.stopping.is_cancelled() {
            return Ok(claimed);
        }
    }
}

/// Reads what the worker needs for each turn. A turn whose data is damaged fails, and the others go on.
async fn assign(
    service: &Conversations,
    policy: &Policy,
    claimed: Vec<Claimed>,
    demand: &Demand<'_>,
) -> Result<Vec<worker::Turn>> {
    let read = service.db.snapshot(async |conn| {
        let withheld_tools = queries::capabilities::withheld(conn, policy, &claimed[0].header.kind).await?;
        let common = worker::Turn {
            max_tool_calls: policy.limits.tool_calls_per_turn,
            max_tasks: policy.limits.tasks_per_input,
            lease_duration: service.config.lease.try_into().ok(),
            withheld_tools,
            ..Default::default()
        };
        let mut assignments = Vec::new();
        for claimed in &claimed {
            match assignment(conn, claimed, &common, demand).await {
                Err(outage @ Error::Store(liaison_platform::db::Error::Unavailable(_))) => {
                    return Err(outage);
                }
                outcome => assignments.push(outcome),
            }
        }
        Ok(assignments)
    });
    let (assignments, mut assigned) = (read.await?, Vec::new());
    for (claimed, assignment) in claimed.into_iter().zip(assignments) {
        match assignment {
            Ok(turn) => assigned.extend(turn.map(|turn| (claimed, turn))),
            Err(error @ Error::StateIsNotText) => claimed.fail(&error.to_string()).await?,
            Err(error) => {
                tracing::error!(conversation = %claimed.header.id, %error, "a turn cannot be read");
                // Its lease runs out, which spends an attempt.
                claimed.delivered();
            }
        }
    }
    Ok(Vec::from_iter(assigned.into_iter().map(|(claimed, turn)| {
        claimed.delivered();
        turn
    })))
}

/// `None` if the conversation has been deleted since the claim.
async fn assignment(
    conn: &mut Conn,
    Claimed { header, turn, lease, .. }: &Claimed,
    common: &worker::Turn,
    demand: &Demand<'_>,
) -> Result<Option<worker::Turn>> {
    let (Some(run), Some(input)) =
        (turn.run(), store::messages::find(conn, header.id, turn.input_seq).await?)
    else {
        return Ok(None);
    };
    let mut history = match turn.input_seq {
        seq if seq == 1 || turn.is_direct() => History::default(),
        seq => history(conn, header.id, seq, demand.history_bytes as usize).await?,
    };
    let author = if let Some(Author::Member(author)) = &input.author { Some(author.clone()) } else { None };
    let context = store::turns::context(conn, turn).await?;
    let mut input_context = view::message_context(author, input.create_time.map(Into::into), context);
    let earlier = history.exchanges.iter_mut().map(|exchange| exchange.input_context.get_or_insert_default());
    let mut exchanges = Vec::from_iter(history.starts.iter().copied().zip(earlier));
    exchanges.push((Start { seq: turn.first_seq, has_replaced: turn.version > 1 }, &mut input_context));
    let transcript_bytes = demand.with_replaced_transcripts.then_some(demand.history_bytes / 4);
    replaced::add_work(conn, header.id, turn.input_seq, exchanges, transcript_bytes).await?;
    Ok(Some(worker::Turn {
        conversation_context: Some(view::conversation_context(header)),
        input_context: Some(input_context),
        lease: lease.to_string(),
        attempt: run.attempt,
        org: header.org.clone(),
        input: Some(input),
        history: history.exchanges,
        history_truncated: history.truncated,
        steps: if turn.steps == 0 {
            Vec::new()
        } else {
            queries::operations::steps(conn, turn.id, 0).await?
        },
        shown_steps: turn.shown_steps,
        direct: turn.is_direct(),
        traceparent: store::turns::traceparent(conn, turn.id).await?,
        ..common.clone()
    }))
}
