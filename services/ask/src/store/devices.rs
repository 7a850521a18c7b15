//! The `ask_devices` table.

use liaison_asks_api::RecipientId;
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};

use crate::delivery::{Channel, Device};

fn read(row: Row) -> Result<Device> {
    Ok(Device {
        id: row.get("id")?,
        url: row.parse("url", |url| url.parse().ok())?,
        token: row.get_optional("token")?,
        updated_at: row.get("updated_at")?,
    })
}

pub async fn find(conn: &mut Conn, recipient: RecipientId, channel: Channel) -> Result<Option<Device>> {
    let sql = "SELECT id, url, token, updated_at FROM ask_devices WHERE recipient_id = $1 AND channel = $2";
    conn.optional(sql, args![recipient, channel]).await?.map(read).transpose()
}

/// The channels on which the recipient with this id has a device.
pub async fn channels(conn: &mut Conn, recipient: &str) -> Result<Vec<Channel>> {
    let sql = "SELECT channel FROM ask_devices WHERE recipient_id = $1 ORDER BY channel";
    conn.all(sql, args![recipient]).await?.iter().map(|row| row.get("channel")).collect()
}

/// A device whose URL stays the same keeps its id, and so its answer links.
pub async fn save(
    tx: &mut Tx,
    recipient: RecipientId,
    channel: Channel,
    device: &Device,
    token_id: Option<&str>,
) -> Result<()> {
    let sql = "INSERT INTO ask_devices (recipient_id, channel, url, token, updated_at, token_id, id)
               VALUES ($1, $2, $3, $4, $5, $6, $7)
               ON CONFLICT (recipient_id, channel) DO UPDATE SET url = $3, token = $4, updated_at = $5, token_id = $6,
                   id = CASE WHEN ask_devices.url = $3 THEN ask_devices.id ELSE $7 END";
    let Device { id, url, token, updated_at } = device;
    let args = args![recipient, channel, url.as_str(), token.as_ref(), *updated_at, token_id, *id];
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

pub async fn delete(tx: &mut Tx, recipient: RecipientId, channel: Channel) -> Result<()> {
    let sql = "DELETE FROM ask_devices WHERE recipient_id = $1 AND channel = $2";
    tx.execute(sql, args![recipient, channel]).await.map(drop)
}
