//! The `ask_grants` table.

use liaison_asks_api::{MessageId, RecipientId, SessionId};
use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};
use liaison_proto::storage::ask as stored;
use liaison_types::Time;
use prost::Message as _;

use super::{
    message_row::read,
    messages::{select, select_with},
};
use crate::{
    approvals::grants::{GrantKey, NewGrant},
    messages::{Message, Resolution},
    paging::Window,
};

/// Selects the asks whose grants still hold at `$1`. One ends with its ask's content, without which nobody could
/// see what it approves.
macro_rules! select_active {
    ($($rest:expr),*) => {
        select!(
            "ask_grants g CROSS JOIN ask_messages m",
            "AND m.id = g.message_id AND m.content IS NOT NULL AND g.expires_at > $1
             AND NOT EXISTS (SELECT 1 FROM ask_sessions s WHERE s.id = g.session_id AND s.status = 'ended') AND ",
            $($rest),*
        )
    };
}

/// Also clears out a few grants that have run out, so they need no sweep. The first test of the time spares a grant
/// that another transaction has renewed, and its `+ 0` keeps the planner on the primary key.
pub async fn save(tx: &mut Tx, grant: &NewGrant) -> Result<()> {
    let sql = "DELETE FROM ask_grants WHERE expires_at + 0 <= $1 AND (session_id, sender, action_digest, recipient_id) IN
               (SELECT session_id, sender, action_digest, recipient_id FROM ask_grants
                WHERE expires_at <= $1 ORDER BY expires_at LIMIT 8)";
    tx.defer(sql, args![Time::now()]).await?;
    let sql = "INSERT INTO ask_grants (session_id, sender, action_digest, recipient_id, expires_at, resolution, message_id)
               VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (session_id, sender, action_digest, recipient_id)
               DO UPDATE SET expires_at = $5, resolution = $6, message_id = $7";
    let NewGrant { key: GrantKey { session, sender, action_digest }, ask, recipient, expires_at, resolution } =
        grant;
    let resolution = stored::Resolution::from(resolution.clone()).encode_to_vec();
    tx.defer(sql, args![*session, sender, action_digest, *recipient, *expires_at, &resolution, *ask]).await
}

/// The answers whose grants still hold.
pub async fn active(conn: &mut Conn, key: &GrantKey) -> Result<Vec<Resolution>> {
    let sql = select_active!("g.session_id = $2 AND g.sender = $3 AND g.action_digest = $4");
    let rows = conn.all(sql, args![Time::now(), key.session, &key.sender, &key.action_digest]).await?;
    rows.into_iter().filter_map(|row| read(row).map(|ask| ask.resolution().cloned()).transpose()).collect()
}

/// The asks that gave a recipient's grants, in the order of their answers.
pub async fn page(conn: &mut Conn, recipient: RecipientId, window: &Window) -> Result<Vec<Message>> {
    let sql = match window.oldest_first {
        true => select_active!(
            "g.recipient_id = $2 AND (m.settled_at, m.id) > ($3, $4) ORDER BY m.settled_at, m.id LIMIT $5"
        ),
        false => select_active!(
            "g.recipient_id = $2 AND (m.settled_at, m.id) < ($3, $4) ORDER BY m.settled_at DESC, m.id DESC LIMIT $5"
        ),
    };
    let args = args![Time::now(), recipient, window.time, &window.id, window.rows()];
    conn.all(sql, args).await?.into_iter().map(read).collect()
}

/// False if that ask gave this recipient no grant.
pub async fn delete(tx: &mut Tx, recipient: RecipientId, ask: MessageId) -> Result<bool> {
    let sql = "DELETE FROM ask_grants WHERE recipient_id = $1 AND message_id = $2";
    Ok(tx.execute(sql, args![recipient, ask]).await? > 0)
}

/// With no recipient, it deletes everybody's.
pub async fn delete_given_by(tx: &mut Tx, recipient: Option<RecipientId>) -> Result<()> {
    let Some(recipient) = recipient else { return delete_all(tx).await.map(drop) };
    tx.execute("DELETE FROM ask_grants WHERE recipient_id = $1", args![recipient]).await.map(drop)
}

/// Deletes those that an API key gave on a recipient's behalf. Grants last a day, so there are few to go through.
pub async fn delete_asserted_by(tx: &mut Tx, key: &str) -> Result<()> {
    let sql = "SELECT recipient_id, message_id, resolution FROM ask_grants WHERE message_id IS NOT NULL";
    for row in tx.all(sql, &[]).await? {
        if row
            .message::<stored::Resolution>("resolution")?
            .is_some_and(|it| it.asserted_by.as_deref() == Some(key))
        {
            delete(tx, row.get("recipient_id")?, row.get("message_id")?).await?;
        }
    }
    Ok(())
}

pub async fn delete_in(tx: &mut Tx, session: SessionId) -> Result<()> {
    tx.execute("DELETE FROM ask_grants WHERE session_id = $1", args![session]).await.map(drop)
}

/// Returns how many there were.
pub async fn delete_all(tx: &mut Tx) -> Result<u64> {
    tx.execute("DELETE FROM ask_grants", &[]).await
}
