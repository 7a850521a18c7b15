//! Leases turns to a worker.

use std::{
    sync::atomic::{AtomicI64, Ordering},
    time::Duration,
};

use futures_util::future::join_all;
use liaison_auth::Client;
use liaison_platform::db::Conn;
use liaison_proto::worker;
use liaison_types::Id;
use tokio::time::{Instant, timeout_at};

use crate::{
    Conversations, Policy,
    domain::{
        conversation::Header,
        run::Lease,
        turn::{Failure, RunEnd, Turn},
    },
    error::{Error, Result},
    limits,
    queries::{
        self,
        history::{History, history},
    },
    store::{self, jobs::TURNS},
};

/// How often a waiting worker looks for a turn whose wake-up was lost.
const POLL: Duration = Duration::from_secs(1);

/// Takes up to `most` turns, waiting up to `wait` for the first.
pub async fn lease_turns(
    service: &Conversations,
    client: &Client,
    kind: &str,
    most: i64,
    wait: Duration,
    history_bytes: i64,
) -> Result<Vec<worker::Turn>> {
    queries::access::check_kind(client, kind)?;
    let policy = service.config.policy(kind)?;
    // Few enough that their histories fit in one response.
    let most = most.min(4 * limits::HISTORY_BYTES / history_bytes.max(1));
    let deadline = Instant::now() + wait;
    let mut queue = TURNS.listen(service.db.bus(), kind);
    loop {
        let ready = service.db.read(async |conn| TURNS.ready(conn, kind, most).await).await?;
        let room = AtomicI64::new(limits::RESUMED_BYTES);
        let leased =
            join_all(ready.iter().map(|id| lease_turn(service, *id, policy, history_bytes, &room))).await;
        let (turns, errors): (Vec<_>, Vec<_>) =
            leased.into_iter().filter_map(Result::transpose).partition(Result::is_ok);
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
        if service.stopping.run_until_cancelled(woken).await.is_none() {
            return Ok(Vec::new());
        }
    }
}

async fn lease_turn(
    service: &Conversations,
    id: Id,
    policy: &Policy,
    history_bytes: i64,
    room: &AtomicI64,
) -> Result<Option<worker::Turn>> {
    let (header, turn) = match claim(service, id, room).await {
        Ok(Some(claimed)) => claimed,
        Ok(None) | Err(Error::LeaseLost) => return Ok(None),
        Err(error) => return Err(error),
    };
    let assigned = service
        .db
        .snapshot(async |conn| assignment(conn, service, policy, &header, &turn, history_bytes).await);
    match assigned.await {
        Err(error @ Error::StateIsNotText) => {
            fail(service, id, &turn, &error.to_string()).await.map(|()| None)
        }
        assigned => assigned,
    }
}

/// Fails a turn that was claimed, and that no worker can be given.
async fn fail(service: &Conversations, id: Id, turn: &Turn, reason: &str) -> Result<()> {
    let failed = service.db.write(async |tx| {
        let mut conversation = store::lock(tx, id).await?.ok_or(Error::LeaseLost)?;
        conversation.leased(turn.run().ok_or(Error::LeaseLost)?.lease)?;
        let took_effect = store::operations::took_effect(tx, turn.id).await?;
        let failure = Failure { reason: reason.into(), ..Failure::default() };
        conversation.end_run(RunEnd::Failed(failure), &took_effect)?;
        Ok(store::commit(tx, conversation).await.map(drop)?)
    });
    failed.await
}

/// `room` is what the response has left for recorded steps. A turn that does not fit waits for the next response.
/// Losing the race for the turn is `LeaseLost`, so that nothing is committed.
async fn claim(service: &Conversations, id: Id, room: &AtomicI64) -> Result<Option<(Header, Turn)>> {
    let claimed = service.db.write(async |tx| {
        let mut conversation = store::lock(tx, id).await?.ok_or(Error::LeaseLost)?;
        let turn = conversation.active_turn().ok_or(Error::LeaseLost)?;
        let size = if turn.steps == 0 { 0 } else { store::steps::size(tx, turn.id).await? };
        let is_too_large = size > limits::RESUMED_BYTES;
        if size > 0 && !is_too_large && room.fetch_sub(size, Ordering::Relaxed) < size {
            return Ok(None);
        }
        let took_effect =
            if is_too_large { store::operations::took_effect(tx, turn.id).await? } else { Vec::new() };
        let job = TURNS.claim(tx, id, service.config.lease).await?.ok_or(Error::LeaseLost)?;

        let turn = conversation.claim(job.lease, job.attempt)?;
        if is_too_large {
            let reason = "Its tool calls are too large to go on from.".into();
            conversation.end_run(RunEnd::Failed(Failure { reason, ..Failure::default() }), &took_effect)?;
        }
        let claimed = (!is_too_large).then(|| (conversation.header().clone(), turn));
        store::commit(tx, conversation).await?;
        Ok(claimed)
    });
    claimed.await
}

/// All that the worker needs for a turn. `None` if the conversation has been deleted since the claim.
async fn assignment(
    conn: &mut Conn,
    service: &Conversations,
    policy: &Policy,
    header: &Header,
    turn: &Turn,
    history_bytes: i64,
) -> Result<Option<worker::Turn>> {
    let (Some(run), Some(input)) =
        (turn.run(), store::messages::find(conn, header.id, turn.input_seq).await?)
    else {
        return Ok(None);
    };
    let history = match turn.input_seq {
        seq if seq == 1 || turn.is_direct() => History::default(),
        seq => history(conn, header.id, seq, history_bytes as usize).await?,
    };
    Ok(Some(worker::Turn {
        max_tool_calls: policy.limits.tool_calls_per_turn,
        max_tasks: policy.limits.tasks_per_input,
        lease: Lease { conversation: header.id, fence: run.lease }.to_string(),
        lease_duration: service.config.lease.try_into().ok(),
        attempt: run.attempt,
        org: header.org.clone(),
        input: Some(input),
        history: history.exchanges,
        history_truncated: history.truncated,
        withheld_tools: queries::capabilities::withheld(conn, policy, &header.kind).await?,
        steps: if turn.steps == 0 {
            Vec::new()
        } else {
            queries::operations::steps(conn, turn.id, 0).await?
        },
        shown_steps: turn.shown_steps,
        direct: turn.is_direct(),
        traceparent: store::turns::traceparent(conn, turn.id).await?,
    }))
}
