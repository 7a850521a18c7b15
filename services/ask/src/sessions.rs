//! Starting a session, reporting its progress, and ending it.

use liaison_asks_api::{EventType, SessionId};
use liaison_platform::{
    bounded::{Filled, Text},
    db::Tx,
};
use liaison_proto::ask as pb;

use crate::{
    Asks,
    actor::{Actor, Key},
    error::{Error, Result},
    origin,
    outbox::record_session,
    session::{Session, SessionStatus},
    store,
    tenant::IdempotentRequest,
};

#[derive(serde::Serialize)]
pub struct Opening {
    pub title: Filled<120>,
    pub project: Option<Text<64>>,
    pub agent: Option<Text<64>>,
    pub external_id: Option<Text<255>>,
}

fn visible(actor: &Actor, session: Option<Session>) -> Result<Session> {
    session.filter(|session| actor.sees_session(session)).ok_or(Error::NotFound("session"))
}

pub async fn lock(tx: &mut Tx, actor: &Actor, id: SessionId) -> Result<Session> {
    visible(actor, store::sessions::lock(tx, id).await?)
}

impl Session {
    pub fn unless_ended(self) -> Result<Self> {
        if self.status == SessionStatus::Ended { Err(Error::SessionEnded) } else { Ok(self) }
    }
}

impl Asks {
    pub(crate) async fn start_session(
        &self,
        key: &Key,
        opening: &Opening,
        idempotency_key: Option<&str>,
    ) -> Result<Session> {
        let request = serde_json::json!(opening).to_string();
        let once = IdempotentRequest {
            tenant: &key.tenant,
            caller: "session",
            key: idempotency_key,
            request: &[&request],
        };
        let id = SessionId::fresh();
        self.db
            .write(async |tx| {
                if let Some(earlier) = once.earlier(tx, id.0).await? {
                    let earlier = store::sessions::find(tx, SessionId(earlier)).await?;
                    return match earlier {
                        Some(earlier) if key.reaches_now(tx, &earlier.origin).await? => Ok(earlier),
                        _ => Err(Error::NotFound("session")),
                    };
                }
                let source =
                    origin::locate(tx, key, opening.project.as_deref(), opening.agent.as_deref()).await?;
                let mut session = Session {
                    id,
                    origin: source.origin,
                    recipient: self.ensure_recipient(tx, &key.tenant, &key.api.default_to).await?.id,
                    status: SessionStatus::Running,
                    created_at: tx.now(),
                    record: pb::Session {
                        sender: Some(source.sender),
                        title: opening.title.to_string(),
                        external_id: opening.external_id.clone().map(String::from),
                        ..Default::default()
                    },
                };
                record_session(tx, &mut session, EventType::SessionCreated).await?;
                Ok(session)
            })
            .await
    }

    pub(crate) async fn find_session(&self, actor: &Actor, id: SessionId) -> Result<Session> {
        visible(actor, self.db.read(async |conn| store::sessions::find(conn, id).await).await?)
    }

    pub(crate) async fn report_progress(
        &self,
        actor: &Actor,
        id: SessionId,
        headline: Option<Text<200>>,
        progress: Option<pb::Progress>,
    ) -> Result<Session> {
        self.db
            .write(async |tx| {
                let mut session = lock(tx, actor, id).await?.unless_ended()?;
                let before = session.record.clone();
                session.record.headline = headline.clone().map(String::from).or(session.record.headline);
                session.record.progress = progress.clone().or(session.record.progress);
                if session.record != before {
                    record_session(tx, &mut session, EventType::SessionUpdated).await?;
                }
                Ok(session)
            })
            .await
    }

    pub(crate) async fn close_session(
        &self,
        actor: &Actor,
        id: SessionId,
        outcome: Option<Text<40>>,
        summary: Option<Text<2000>>,
    ) -> Result<Session> {
        self.db
            .write(async |tx| {
                let mut session = lock(tx, actor, id).await?;
                if session.status != SessionStatus::Ended {
                    session.status = SessionStatus::Ended;
                    session.record.outcome = outcome.clone().map(String::from);
                    session.record.summary = summary.clone().map(String::from);
                    session.record.ended_at = Some(tx.now().into());
                    self.cancel_queued_steers(tx, id).await?;
                    record_session(tx, &mut session, EventType::SessionEnded).await?;
                }
                Ok(session)
            })
            .await
    }
}
