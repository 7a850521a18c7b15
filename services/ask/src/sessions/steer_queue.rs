//! The commands of steers. An open steer is a leased job in its session's queue. The session is locked before any of
//! its steers.

use std::time::Duration;

use liaison_asks_api::{Control, MessageId, SessionId, Status};
use liaison_platform::{
    db::{self, Tx},
    jobs::JobKind,
};
use liaison_types::bounded::Text;
use tokio::time::Instant;

use super::steer::{self, AckStatus, Instruction};
use crate::{
    auth::Actor,
    context::Context,
    error::{Error, Result, damaged},
    idempotency::IdempotentRequest,
    limits,
    messages::{Message, SteerJob, commit, read},
    store,
};

pub const STEERS: JobKind = JobKind("steer");
/// A wake-up can be lost.
const POLL_INTERVAL: Duration = Duration::from_secs(2);

pub async fn send(
    cx: &Context,
    actor: &Actor,
    session: SessionId,
    instruction: &Instruction,
    idempotency_key: Option<&str>,
) -> Result<Message> {
    let (id, queue, content) =
        (MessageId::fresh(), session.to_string(), serde_json::json!(instruction).to_string());
    let request = IdempotentRequest {
        tenant: actor.tenant(),
        namespace: &queue,
        key: idempotency_key,
        content: &[&content],
        ttl: None,
    };
    cx.db
        .write(async |tx| {
            let session = super::lock(tx, actor, session).await?;
            if let Some(first) = request.record(tx, id.0).await? {
                return read::lock_to_change(tx, actor, MessageId(first)).await;
            }
            let sender =
                store::recipients::find(tx, actor.tenant(), session.recipient).await?.map(|it| it.party());
            let (mut steer, effects) = steer::create(id, &session, sender, instruction, tx.now())?;
            if instruction.control == Some(Control::Stop) {
                cancel_queued(cx, tx, session.id).await?;
            }
            if STEERS.ready(tx, &queue, limits::QUEUED_STEERS).await?.len() as i64 == limits::QUEUED_STEERS {
                return Err(Error::Quota(limits::QUEUED_STEERS, "queued steers"));
            }
            commit(cx, tx, &mut steer, effects).await?;
            Ok(steer)
        })
        .await
}

/// Leases all queued steers, and waits up to `max_wait` for there to be one.
pub async fn lease(
    cx: &Context,
    actor: &Actor,
    session: SessionId,
    consumer: &str,
    max_wait: Duration,
) -> Result<Vec<Message>> {
    let (_permit, deadline, queue) = (cx.waiter_permit()?, Instant::now() + max_wait, session.to_string());
    let mut listener = STEERS.listen(cx.db.bus(), &queue);
    loop {
        let has_ended = super::find(&cx.db, actor, session).await?.has_ended();
        if !cx.db.read(async |conn| STEERS.ready(conn, &queue, 1).await).await?.is_empty() {
            let leased = cx.db.write(async |tx| lease_queued(cx, tx, actor, session, consumer).await).await?;
            if !leased.is_empty() {
                return Ok(leased);
            }
        }
        let woken = tokio::time::timeout_at(deadline.min(Instant::now() + POLL_INTERVAL), listener.woken());
        if has_ended || Instant::now() >= deadline || cx.stopping.run_until_cancelled(woken).await.is_none() {
            return Ok(Vec::new());
        }
    }
}

async fn lease_queued(
    cx: &Context,
    tx: &mut Tx,
    actor: &Actor,
    session: SessionId,
    consumer: &str,
) -> Result<Vec<Message>> {
    super::lock(tx, actor, session).await?;
    let mut steers = lock_queued(tx, session).await?;
    for steer in &mut steers {
        let effects = steer::lease(steer, consumer);
        commit(cx, tx, steer, effects).await?;
    }
    Ok(steers)
}

pub async fn acknowledge(
    cx: &Context,
    actor: &Actor,
    id: MessageId,
    said: AckStatus,
    note: Option<Text<2000>>,
) -> Result<Message> {
    let found = read::find(cx, actor, id).await?;
    let session = found.steer().and(found.session).ok_or(Error::NotASteer)?;
    cx.db
        .write(async |tx| {
            let session = super::lock(tx, actor, session).await?;
            let mut steer = read::lock_to_change(tx, actor, id).await?;
            let effects =
                steer::acknowledge(&mut steer, &session, said, note.clone().map(String::from), tx.now())?;
            commit(cx, tx, &mut steer, effects).await?;
            Ok(steer)
        })
        .await
}

/// For a steer whose job is overdue.
pub async fn time_out(cx: &Context, id: MessageId) -> Result<()> {
    cx.db
        .write(async |tx| {
            let session = match store::messages::find(tx, id).await?.and_then(|steer| steer.session) {
                Some(session) => store::sessions::lock(tx, session).await?,
                None => None,
            };
            let Some((session, mut steer)) = session.zip(store::messages::lock(tx, id).await?) else {
                return Ok(STEERS.remove(tx, id.0).await?);
            };
            if !STEERS.revoke_overdue(tx, id.0).await? {
                return Ok(());
            }
            let effects = steer::time_out(&mut steer, &session, tx.now());
            commit(cx, tx, &mut steer, effects).await
        })
        .await
}

/// The caller holds the session's lock.
pub(super) async fn cancel_queued(cx: &Context, tx: &mut Tx, session: SessionId) -> Result<()> {
    for mut steer in lock_queued(tx, session).await? {
        let effects = steer::cancel(&mut steer, tx.now());
        commit(cx, tx, &mut steer, effects).await?;
    }
    Ok(())
}

/// Oldest first, so a steer that was queued again keeps its place.
async fn lock_queued(tx: &mut Tx, session: SessionId) -> Result<Vec<Message>> {
    let mut steers = Vec::new();
    for id in STEERS.ready(tx, &session.to_string(), i64::MAX).await? {
        steers.extend(
            store::messages::lock(tx, MessageId(id)).await?.filter(|it| it.status() == Status::Queued),
        );
    }
    steers.sort_by_key(|steer| (steer.created_at, steer.id));
    Ok(steers)
}

pub async fn update_job(cx: &Context, tx: &mut Tx, steer: &Message, job: SteerJob) -> db::Result<()> {
    let (id, queue) = (steer.id.0, steer.session.ok_or_else(|| damaged("session of a steer"))?.to_string());
    match job {
        SteerJob::Enqueue => STEERS.enqueue(tx, &queue, id, 0).await,
        SteerJob::AwaitAck => STEERS.claim(tx, id, cx.config.asks.steer_lease()).await.map(drop),
        SteerJob::AwaitOutcome => {
            STEERS.enqueue_leased(tx, &queue, id, cx.config.asks.steer_outcome_timeout()).await
        }
        SteerJob::Remove => STEERS.remove(tx, id).await,
    }
}
