//! The limit on a member's concurrent sessions with one assistant.
//!
//! A session counts while it has an open stream, and during a short reservation beforehand. An abandoned session
//! does not count. It can still be resumed, if the limit allows.

use std::{num::NonZeroU32, time::Duration};

use liaison_auth::Caller;
use liaison_platform::db::Tx;
use liaison_types::{Id, Time, hash};

use crate::{
    Streaming,
    access::Access,
    error::{Error, Result},
    presence::OpenStream,
    sessions::Session,
    store,
};

/// How long a session counts before its stream opens.
pub const RESERVATION: Duration = Duration::from_secs(15);
/// A reservation with less than this left is renewed, or it might expire before the stream is recorded.
const TIME_TO_RECORD: Duration = Duration::from_secs(5);

/// What the limit applies to: a hash of the org, the member and the kind of assistant.
pub type OwnerKey = Vec<u8>;

pub fn owner(caller: &Caller, kind: &str) -> OwnerKey {
    hash::of_parts([&caller.org, &caller.member, kind])
}

/// Succeeds if `session` fits under the limit. The owner stays locked until the transaction ends.
pub async fn check_limit(tx: &mut Tx, owner: &OwnerKey, limit: NonZeroU32, session: Id) -> Result<()> {
    let others = store::lock_and_count(tx, owner, session).await?;
    if others < i64::from(limit.get()) { Ok(()) } else { Err(Error::TooManySessions) }
}

impl Streaming {
    /// Counts the session towards the limit until the result is dropped. `None` if the assistant has no limit.
    pub(crate) async fn count_stream(
        &self,
        access: &Access,
        session: &Session,
    ) -> Result<Option<OpenStream>> {
        let Some(&limit) = self.session_limits.get(&access.kind) else { return Ok(None) };
        let (owner, mut reserved_until) = (owner(&access.caller, &access.kind), session.reserved_until);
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
