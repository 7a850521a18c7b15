//! The `ask_devices` table, which holds ntfy topics.

use liaison_asks_api::RecipientId;
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};

use crate::delivery::topics::Topic;

fn read(row: Row) -> Result<Topic> {
    Ok(Topic {
        id: row.get("id")?,
        url: row.parse("url", |url| url.parse().ok())?,
        token: row.get_optional("token")?,
        updated_at: row.get("updated_at")?,
        last_attempt: super::devices::last_attempt(&row)?,
    })
}

pub async fn find(conn: &mut Conn, recipient: RecipientId) -> Result<Option<Topic>> {
    let sql = "SELECT id, url, token, updated_at, attempted_at, failure FROM ask_devices
               WHERE recipient_id = $1 AND channel = 'ntfy'";
    conn.optional(sql, args![recipient]).await?.map(read).transpose()
}

pub async fn lock(tx: &mut Tx, recipient: RecipientId) -> Result<Option<Topic>> {
    let sql = "SELECT id, url, token, updated_at, attempted_at, failure FROM ask_devices
               WHERE recipient_id = $1 AND channel = 'ntfy' FOR UPDATE";
    tx.optional(sql, args![recipient]).await?.map(read).transpose()
}

/// A topic whose URL stays the same keeps its id, and so its answer links.
pub async fn save(tx: &mut Tx, recipient: RecipientId, topic: &Topic, token_id: Option<&str>) -> Result<()> {
    let sql = "INSERT INTO ask_devices (recipient_id, channel, url, token, updated_at, token_id, id)
               VALUES ($1, 'ntfy', $2, $3, $4, $5, $6)
               ON CONFLICT (recipient_id, channel) DO UPDATE SET url = $2, token = $3, updated_at = $4, token_id = $5,
                   id = CASE WHEN ask_devices.url = $2 THEN ask_devices.id ELSE $6 END, attempted_at = $7, failure = $8";
    let Topic { id, url, token, updated_at, last_attempt } = topic;
    let attempted_at = last_attempt.as_ref().map(|it| it.at);
    let failure = last_attempt.as_ref().and_then(|it| it.failure.as_ref());
    let args =
        args![recipient, url.as_str(), token.as_ref(), *updated_at, token_id, *id, attempted_at, failure];
    tx.execute(sql, args).await.map(drop)
}

/// With no token it deletes all of the recipient's, and with no recipient everybody's.
pub async fn delete_added_by(
    tx: &mut Tx,
    recipient: Option<RecipientId>,
    token_id: Option<&str>,
) -> Result<()> {
    let Some(recipient) = recipient else {
        return tx.execute("DELETE FROM ask_devices", &[]).await.map(drop);
    };
    let sql = "DELETE FROM ask_devices WHERE recipient_id = $1 AND ($2 IS NULL OR token_id IS NULL OR token_id = $2)";
    tx.execute(sql, args![recipient, token_id]).await.map(drop)
}

pub async fn delete(tx: &mut Tx, recipient: RecipientId) -> Result<()> {
    let sql = "DELETE FROM ask_devices WHERE recipient_id = $1 AND channel = 'ntfy'";
    tx.execute(sql, args![recipient]).await.map(drop)
}
