//! The SQL that only a restore needs.

use liaison_asks_api::MessageId;
use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};

pub async fn has_unsettled(conn: &mut Conn) -> Result<bool> {
    let sql =
        "SELECT 1 FROM ask_messages WHERE status IN ('pending', 'queued', 'leased', 'received') LIMIT 1";
    Ok(conn.optional(sql, &[]).await?.is_some())
}

pub async fn pending_asks(conn: &mut Conn, after: Option<MessageId>, limit: i64) -> Result<Vec<MessageId>> {
    let sql = "SELECT id FROM ask_messages WHERE status = 'pending' AND id > $1 ORDER BY id LIMIT $2";
    let after = after.map(|id| id.to_string()).unwrap_or_default();
    conn.all(sql, args![&after, limit]).await?.iter().map(|row| row.get("id")).collect()
}

pub async fn delete_grants(tx: &mut Tx) -> Result<u64> {
    tx.execute("DELETE FROM ask_grants", &[]).await
}
