//! Starting a session, reporting its progress, and ending it. The rules of a steer are all in [`steer`].

mod session;
pub mod steer;
pub mod steer_queue;

use liaison_asks_api::{EventType, SessionId, SessionStatus};
use liaison_platform::db::{self, Db, Tx};
use liaison_types::bounded::{Filled, Text};
pub use session::{Progress, Session, SessionContent};

use crate::{
    auth::{Actor, Key},
    context::Context,
    directory::{origin, recipients},
    error::{Error, Result},
    events::{self, Change, Subject},
    idempotency::IdempotentRequest,
    paging::Window,
    store,
};

#[derive(serde::Serialize)]
pub struct NewSession {
    pub title: Filled<120>,
    pub project: Option<Text<64>>,
    pub agent: Option<Text<64>>,
    pub external_id: Option<Text<255>>,
}

fn visible(actor: &Actor, session: Option<Session>) -> Result<Session> {
    session.filter(|session| actor.sees_session(session)).ok_or(Error::NotFound("session"))
}

async fn lock(tx: &mut Tx, actor: &Actor, id: SessionId) -> Result<Session> {
    visible(actor, store::sessions::lock(tx, id).await?)
}

pub async fn find(db: &Db, actor: &Actor, id: SessionId) -> Result<Session> {
    visible(actor, db.read(async |conn| store::sessions::find(conn, id).await).await?)
}

pub async fn list(
    db: &Db,
    actor: &Actor,
    status: Option<SessionStatus>,
    external_id: Option<&str>,
    window: &Window,
) -> Result<Vec<Session>> {
    Ok(db.read(async |conn| store::sessions::list(conn, actor, status, external_id, window).await).await?)
}

pub async fn start(
    cx: &Context,
    key: &Key,
    new: &NewSession,
    idempotency_key: Option<&str>,
) -> Result<Session> {
    let (id, content) = (SessionId::fresh(), serde_json::json!(new).to_string());
    let request = IdempotentRequest {
        tenant: &key.tenant,
        namespace: "session",
        key: idempotency_key,
        content: &[&content],
        ttl: None,
    };
    cx.db
        .write(async |tx| {
            if let Some(first) = request.record(tx, id.0).await? {
                return match store::sessions::find(tx, SessionId(first)).await? {
                    Some(first) if key.covers_on_retry(tx, &first.origin).await? => Ok(first),
                    _ => Err(Error::NotFound("session")),
                };
            }
            let sender = origin::resolve(tx, key, new.project.as_deref(), new.agent.as_deref()).await?;
            let mut session = Session {
                id,
                origin: sender.origin,
                sender: sender.party,
                recipient: recipients::find_or_create(cx, tx, &key.tenant, &key.api.default_to).await?.id,
                status: SessionStatus::Running,
                content: SessionContent {
                    title: new.title.to_string(),
                    external_id: new.external_id.clone().map(String::from),
                    ..SessionContent::default()
                },
                version: 0,
                created_at: tx.now(),
                updated_at: tx.now(),
                ended_at: None,
            };
            commit(tx, &mut session, EventType::SessionCreated).await?;
            Ok(session)
        })
        .await
}

/// Changes what is given.
pub async fn report_progress(
    db: &Db,
    actor: &Actor,
    id: SessionId,
    headline: Option<Text<200>>,
    progress: Option<Progress>,
) -> Result<Session> {
    db.write(async |tx| {
        let mut session = lock(tx, actor, id).await?;
        session.require_not_ended()?;
        let before = session.content.clone();
        session.content.headline = headline.clone().map(String::from).or(session.content.headline);
        session.content.progress = progress.clone().or(session.content.progress);
        if session.content != before {
            commit(tx, &mut session, EventType::SessionUpdated).await?;
        }
        Ok(session)
    })
    .await
}

/// A repeat changes nothing.
pub async fn end(
    cx: &Context,
    actor: &Actor,
    id: SessionId,
    outcome: Option<Text<40>>,
    summary: Option<Text<2000>>,
) -> Result<Session> {
    cx.db
        .write(async |tx| {
            let mut session = lock(tx, actor, id).await?;
            if !session.has_ended() {
                session.content.outcome = outcome.clone().map(String::from);
                session.content.summary = summary.clone().map(String::from);
                commit_end(cx, tx, &mut session).await?;
            }
            Ok(session)
        })
        .await
}

/// Removes a session's content. Its person is being erased and cannot steer it, so it also ends.
pub async fn erase(cx: &Context, tx: &mut Tx, id: SessionId) -> Result<()> {
    let Some(mut session) = store::sessions::lock(tx, id).await? else { return Ok(()) };
    let erased = SessionContent { title: liaison_proto::erased::TEXT.into(), ..SessionContent::default() };
    let before = std::mem::replace(&mut session.content, erased);
    if !session.has_ended() {
        commit_end(cx, tx, &mut session).await?;
    } else if session.content != before {
        commit(tx, &mut session, EventType::SessionUpdated).await?;
    }
    Ok(())
}

async fn commit_end(cx: &Context, tx: &mut Tx, session: &mut Session) -> Result<()> {
    (session.status, session.ended_at) = (SessionStatus::Ended, Some(tx.now()));
    steer_queue::cancel_queued(cx, tx, session.id).await?;
    Ok(commit(tx, session, EventType::SessionEnded).await?)
}

/// Stores a session with its event. The caller holds its lock, or has just made it.
pub async fn commit(tx: &mut Tx, session: &mut Session, event: EventType) -> db::Result<()> {
    (session.version, session.updated_at) = (session.version + 1, tx.now());
    let change =
        Change { event, subject: Subject::Session(session.id), version: session.version, at: tx.now() };
    events::append(tx, &session.origin.tenant, &[session.recipient], change);
    store::sessions::save(tx, session).await
}
