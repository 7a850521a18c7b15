//! The `ask_ended_access` table.

use liaison_asks_api::RecipientId;
use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};
use liaison_types::Time;

/// Whose access ended.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// With the token's id.
    Token(RecipientId, &'a str),
    Recipient(RecipientId),
    Everybody,
}

impl<'a> Subject<'a> {
    pub fn recipient(self) -> Option<RecipientId> {
        match self {
            Self::Token(recipient, _) | Self::Recipient(recipient) => Some(recipient),
            Self::Everybody => None,
        }
    }

    pub fn token_id(self) -> Option<&'a str> {
        if let Self::Token(_, id) = self { Some(id) } else { None }
    }
}

/// It never shortens a refusal.
pub async fn save(tx: &mut Tx, subject: Subject<'_>, refused_until: Time) -> Result<()> {
    let sql = "INSERT INTO ask_ended_access (recipient_id, token_id, refused_until)
               VALUES (COALESCE($1, ''), COALESCE($2, ''), $3)
               ON CONFLICT (recipient_id, token_id) DO UPDATE SET refused_until = $3
               WHERE ask_ended_access.refused_until < $3";
    tx.execute(sql, args![subject.recipient(), subject.token_id(), refused_until]).await.map(drop)
}

/// Ends the refusal of a recipient. The row stays, for `has_any`.
pub async fn lift(tx: &mut Tx, recipient: RecipientId) -> Result<()> {
    let sql = "UPDATE ask_ended_access SET refused_until = $2
               WHERE recipient_id = $1 AND token_id = '' AND refused_until > $2";
    let now = tx.now();
    tx.execute(sql, args![recipient, now]).await.map(drop)
}

/// The end of the longest refusal that covers this recipient, or this token of theirs.
pub async fn refused_until(
    conn: &mut Conn,
    recipient: RecipientId,
    token_id: Option<&str>,
) -> Result<Option<Time>> {
    let sql = "SELECT MAX(refused_until) AS latest FROM ask_ended_access
               WHERE recipient_id IN ($1, '') AND token_id IN ($2, '')";
    conn.one(sql, args![recipient, token_id]).await?.get_optional("latest")
}

/// Whether any of the recipient's tokens has ended.
pub async fn has_any(conn: &mut Conn, recipient: RecipientId) -> Result<bool> {
    let sql = "SELECT token_id FROM ask_ended_access WHERE recipient_id IN ($1, '') LIMIT 1";
    Ok(conn.optional(sql, args![recipient]).await?.is_some())
}

/// A few at a time, and more than each call of `save` adds.
pub async fn forget_before(tx: &mut Tx, time: Time) -> Result<()> {
    let sql = "DELETE FROM ask_ended_access WHERE refused_until + 0 < $1 AND (recipient_id, token_id) IN
               (SELECT recipient_id, token_id FROM ask_ended_access WHERE refused_until < $1 LIMIT 100)";
    tx.defer(sql, args![time]).await
}
