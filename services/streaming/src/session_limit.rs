//! The cap on concurrent sessions.
//!
//! A session holds a place while it has an open stream, and for a moment beforehand, by a reservation. So one
//! that is abandoned holds none. It can still be resumed, and then takes a place again.

use std::{num::NonZeroU32, time::Duration};

use liaison_platform::{Id, Time, db::Tx, grpc::Caller, hash};

use crate::{
    Streaming,
    error::{Error, Result},
    presence::OpenStream,
    sessions::Session,
    store,
};

/// How long a place waits for its stream.
pub const RESERVATION: Duration = Duration::from_secs(15);
/// A reservation with less than this left might run out before the stream is on record.
const TIME_TO_RECORD: Duration = Duration::from_secs(5);

/// Whose places they are: one member's, with one assistant.
pub type OwnerKey = Vec<u8>;

pub fn owner(caller: &Caller, kind: &str) -> OwnerKey {
    hash::of_parts([&caller.org, &caller.member, kind])
}

/// Succeeds if there is a place for `session`, which stays free until the transaction ends.
pub async fn check_limit(tx: &mut Tx, owner: &OwnerKey, limit: NonZeroU32, session: Id) -> Result<()> {
    let taken = store::lock_and_count(tx, owner, session).await?;
    if taken < i64::from(limit.get()) { Ok(()) } else { Err(Error::TooManySessions) }
}

impl Streaming {
    /// Holds the session's place for as long as the result lives. Without a cap there is nothing to hold.
    pub(crate) async fn count_stream(
        &self,
        caller: &Caller,
        kind: &str,
        session: &Session,
    ) -> Result<Option<OpenStream>> {
        let Some(&limit) = self.session_limits.get(kind) else { return Ok(None) };
        let (owner, mut reserved_until) = (owner(caller, kind), session.reserved_until);
        if reserved_until.remaining() < TIME_TO_RECORD {
            reserved_until = Time::now() + RESERVATION;
            let reserved = self.db.write(async |tx| {
                check_limit(tx, &owner, limit, session.id).await?;
                Ok::<_, Error>(store::reserve(tx, session.id, reserved_until).await?)
            });
            reserved.await?;
        }
        Ok(Some(self.presence.open(session.id, owner, reserved_until)))
    }
}
