//! Sessions: what a client understands, and where its stream starts.

use std::{convert::Infallible, time::Duration};

use liaison_blocks::Capabilities;
use liaison_platform::{
    Id, Time,
    bus::News,
    grpc::Caller,
    log::{self, Head},
};
use liaison_proto::conversation::{CheckAccessRequest, ConversationRef, Event, SessionEnded, event::Kind};

use crate::{
    Streaming,
    error::{Error, Result},
    session_limit::{self, RESERVATION},
    store,
};

/// How long a session outlives its last use.
const SESSION_TTL: Duration = Duration::from_hours(24);
/// A use is recorded at most this often, so that reconnecting seldom costs a write.
const EXTEND_AFTER: Duration = Duration::from_hours(1);
const SWEEP_INTERVAL: Duration = Duration::from_mins(10);
const SWEEP_BATCH: i64 = 1000;

#[derive(Debug, Clone, Copy)]
pub struct Session {
    pub id: Id,
    pub conversation: Id,
    pub capabilities: Capabilities,
    pub epoch: i64,
    pub position: i64,
    /// Until then it holds a place without an open stream.
    pub reserved_until: Time,
    pub expires_at: Time,
}

impl Streaming {
    pub(crate) async fn create(
        &self,
        caller: &Caller,
        reference: &ConversationRef,
        capabilities: Capabilities,
    ) -> Result<Session> {
        let (conversation, Head { epoch, position, .. }) = self.authorize(caller, reference).await?;
        let (reserved_until, expires_at) = (Time::now() + RESERVATION, Time::now() + SESSION_TTL);
        let session = Session {
            id: Id::random(),
            conversation,
            capabilities,
            epoch,
            position,
            reserved_until,
            expires_at,
        };
        let (owner, limit) = (
            session_limit::owner(caller, &reference.kind),
            self.session_limits.get(&reference.kind).copied(),
        );
        self.db
            .write(async |tx| {
                if let Some(limit) = limit {
                    session_limit::check_limit(tx, &owner, limit, session.id).await?;
                }
                Ok::<_, Error>(store::insert(tx, &caller.member, &owner, &session).await?)
            })
            .await?;
        Ok(session)
    }

    /// Finds the caller's session, counts this as a use, and tells where the conversation's stream stands.
    pub(crate) async fn resume(
        &self,
        caller: &Caller,
        reference: &ConversationRef,
        id: &str,
    ) -> Result<(Session, Head)> {
        let (conversation, head) = self.authorize(caller, reference).await?;
        let id = id.parse().map_err(|_| Error::NoSession)?;
        let session =
            self.db.read(async |conn| store::find(conn, id, conversation, &caller.member).await).await?;
        let session = session.ok_or(Error::NoSession)?;
        if session.expires_at.remaining() < SESSION_TTL - EXTEND_AFTER {
            self.db.write(async |tx| store::extend(tx, id, Time::now() + SESSION_TTL).await).await?;
        }
        Ok((session, head))
    }

    pub(crate) async fn end(&self, session: &Session) -> Result<()> {
        self.db.write(async |tx| store::delete(tx, session.id).await).await?;
        let ended =
            Event { kind: Some(Kind::SessionEnded(SessionEnded { session_id: session.id.to_string() })) };
        self.db.bus().publish(News::transient(log::conversation_stream(session.conversation), 0, &ended));
        Ok(())
    }

    /// The head is read before access is checked. A removal that the check missed therefore comes after
    /// the head, where the stream will meet it.
    async fn authorize(&self, caller: &Caller, reference: &ConversationRef) -> Result<(Id, Head)> {
        let mut found = None;
        if let Ok(id) = reference.id.parse() {
            let head =
                self.db.read(async |conn| log::head(conn, &log::conversation_stream(id)).await).await?;
            found = head.map(|head| (id, head));
        }
        let check = CheckAccessRequest { conversation: Some(reference.clone()) };
        self.conversations().check_access(caller.request(check)).await?;
        found.ok_or(Error::NoSession)
    }

    /// Deletes expired sessions, and what replicas that are gone left behind. It may run on every replica at once.
    pub async fn sweep_sessions(self) -> Infallible {
        loop {
            let swept = self.db.write(async |tx| {
                store::delete_dead_replicas(tx, Time::now() - SWEEP_INTERVAL).await?;
                store::delete_expired(tx, SWEEP_BATCH).await
            });
            match swept.await {
                Ok(SWEEP_BATCH) => continue,
                Ok(_) => {}
                Err(error) => tracing::warn!(%error, "could not sweep sessions"),
            }
            tokio::time::sleep(SWEEP_INTERVAL).await;
        }
    }
}
