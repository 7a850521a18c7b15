//! Sessions: what a client understands, and where its stream starts.

use std::{convert::Infallible, time::Duration};

use liaison_blocks::Capabilities;
use liaison_platform::{
    bus::Publication,
    db,
    jobs::{self, Backlog},
};
use liaison_proto::conversation::{Event, SessionEnded, event::Kind};
use liaison_types::{Id, Time};

use crate::{
    Streaming,
    access::Access,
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
    /// Until then it counts towards its owner's limit without an open stream.
    pub reserved_until: Time,
    pub expires_at: Time,
}

impl Streaming {
    pub(crate) async fn start_session(&self, access: &Access, capabilities: Capabilities) -> Result<Session> {
        let session = Session {
            id: Id::random(),
            conversation: access.conversation,
            capabilities,
            epoch: access.head.epoch,
            position: access.head.position,
            reserved_until: Time::now() + RESERVATION,
            expires_at: Time::now() + SESSION_TTL,
        };
        let owner = session_limit::owner(&access.caller, &access.kind);
        let inserted = self.db.write(async |tx| {
            if let Some(&limit) = self.session_limits.get(&access.kind) {
                session_limit::check_limit(tx, &owner, limit, session.id).await?;
            }
            store::insert(tx, &access.caller.member, &owner, &session).await?;
            Ok(session)
        });
        inserted.await
    }

    /// Finds the caller's session, and postpones its expiry.
    pub(crate) async fn use_session(&self, access: &Access, id: &str) -> Result<Session> {
        let id = id.parse().map_err(|_| Error::NoSession)?;
        let found = self
            .db
            .read(async |conn| store::find(conn, id, access.conversation, &access.caller.member).await);
        let session = found.await?.ok_or(Error::NoSession)?;
        if session.expires_at.remaining() < SESSION_TTL - EXTEND_AFTER {
            // A database that is full must not keep a client from resuming. The next use tries again.
            match self.db.write(async |tx| store::extend(tx, id, Time::now() + SESSION_TTL).await).await {
                Ok(_) | Err(db::Error::Unavailable(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(session)
    }

    /// Deletes the session, and tells its streams on every replica to end.
    pub(crate) async fn end_session(&self, session: &Session) -> Result<()> {
        self.db.write(async |tx| store::delete(tx, session.id).await).await?;
        let ended =
            Event { kind: Some(Kind::SessionEnded(SessionEnded { session_id: session.id.to_string() })) };
        self.db.bus().publish(Publication::transient(
            liaison_proto::streams::conversation(session.conversation),
            0,
            &ended,
        ));
        Ok(())
    }

    /// Deletes expired sessions, and the stream records of dead replicas. It may run on every replica at once.
    pub async fn sweep_sessions(self) -> Infallible {
        let round = || {
            self.db.write(async |tx| {
                store::delete_dead_replicas(tx, Time::now() - SWEEP_INTERVAL).await?;
                let deleted = store::delete_expired(tx, SWEEP_BATCH).await?;
                Ok::<_, Error>(Backlog::after_batch(deleted, SWEEP_BATCH))
            })
        };
        jobs::sweep("sessions", SWEEP_INTERVAL, round).await
    }
}
