//! Revoking what would outlive a member's token: their devices, the answer links sent to those, and their grants.
//!
//! A gateway may accept a token for a few seconds after it has ended. So each revocation is stored, and refuses the
//! devices and grants that arrive late.

use std::time::Duration;

use liaison_asks_api::RecipientId;
use liaison_platform::{
    db::{self, Conn, Db, Tx},
    keys::HmacKey,
};
use liaison_types::Time;

use crate::{
    directory::{
        Recipient,
        recipients::{self, PSEUDONYMS},
    },
    error::{Error, Result},
    store::{self, ended_access::Subject},
    tenant::Tenant,
};

/// Longer than a gateway goes on accepting an ended token, plus the check of a device's URL.
const LATE_REQUEST_WINDOW: Duration = Duration::from_secs(10);
/// The longest life of an ask, and so of an answer link.
const RETENTION: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, Clone, Copy)]
pub enum Ended<'a> {
    /// It was signed out or revoked.
    Token { org: &'a str, member: &'a str, token_id: &'a str },
    /// They are disabled, until [`restore_access`].
    Member { org: &'a str, member: &'a str },
    /// The key that signs tokens was rotated.
    AllTokens,
}

/// For an operator's commands. It can be repeated.
pub async fn end_access(db: &Db, ended: Ended<'_>) -> db::Result<()> {
    match ended {
        Ended::Token { org, member, token_id } => {
            end_token(db, live_recipient(db, org, member).await?, token_id).await
        }
        Ended::Member { org, member } => {
            let recipient = live_recipient(db, org, member).await?;
            db.write(async |tx| end(tx, Subject::Recipient(recipient), until_enabled()).await).await
        }
        Ended::AllTokens => db.write(async |tx| end_tokens(tx, Subject::Everybody).await).await,
    }
}

/// For a member who is enabled again. Nothing that ended comes back.
pub async fn restore_access(db: &Db, org: &str, member: &str) -> db::Result<()> {
    let recipient = live_recipient(db, org, member).await?;
    db.write(async |tx| store::ended_access::lift(tx, recipient).await).await
}

async fn live_recipient(db: &Db, org: &str, member: &str) -> db::Result<RecipientId> {
    Ok(recipients::id_of(&HmacKey::load(db, PSEUDONYMS).await?, &Tenant::live(org), member))
}

fn until_enabled() -> Time {
    Time::from_unix_micros(i64::MAX)
}

pub async fn end_token(db: &Db, recipient: RecipientId, token_id: &str) -> db::Result<()> {
    db.write(async |tx| end_tokens(tx, Subject::Token(recipient, token_id)).await).await
}

/// For tokens that have ended, of members who may sign in again.
pub async fn end_tokens(tx: &mut Tx, subject: Subject<'_>) -> db::Result<()> {
    let refused_until = tx.now() + LATE_REQUEST_WINDOW;
    end(tx, subject, refused_until).await
}

async fn end(tx: &mut Tx, subject: Subject<'_>, refused_until: Time) -> db::Result<()> {
    let (recipient, token_id) = (subject.recipient(), subject.token_id());
    if let Some(recipient) = recipient {
        store::recipients::lock(tx, recipient).await?;
    }
    let too_old = tx.now() - RETENTION;
    store::ended_access::forget_before(tx, too_old).await?;
    store::ended_access::save(tx, subject, refused_until).await?;
    store::topics::delete_added_by(tx, recipient, token_id).await?;
    store::subscriptions::delete_added_by(tx, recipient, token_id).await?;
    if token_id.is_none() {
        store::grants::delete_given_by(tx, recipient).await?;
    }
    Ok(())
}

/// For an answer, also one that a key gives on the recipient's behalf.
pub async fn enabled_recipient(conn: &mut Conn, tenant: &Tenant, id: RecipientId) -> Result<Recipient> {
    let found = store::recipients::find_with_refusal(conn, tenant, id).await?;
    let (recipient, refused_until) = found.ok_or(Error::NotFound("message"))?;
    require_enabled(refused_until).map(|()| recipient)
}

fn require_enabled(refused_until: Option<Time>) -> Result<()> {
    match refused_until {
        Some(until) if until == until_enabled() => Err(Error::Forbidden("That member is disabled.")),
        _ => Ok(()),
    }
}

/// For a new device or grant. The recipient's lock orders it before or after any revocation.
pub async fn require_not_just_ended(
    tx: &mut Tx,
    recipient: RecipientId,
    token_id: Option<&str>,
) -> Result<()> {
    store::recipients::lock(tx, recipient).await?;
    let refused_until = store::ended_access::refused_until(tx, recipient, token_id).await?;
    require_enabled(refused_until)?;
    match refused_until {
        Some(until) if until > tx.now() => Err(Error::AccessJustEnded),
        _ => Ok(()),
    }
}
