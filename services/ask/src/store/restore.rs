//! Finding the open asks and steers of a restored backup.

use liaison_asks_api::MessageId;
use liaison_platform::{
    args,
    db::{Conn, Result},
};

use crate::tenant::Tenant;

pub async fn has_unsettled(conn: &mut Conn) -> Result<bool> {
    let sql =
        "SELECT 1 FROM ask_messages WHERE status IN ('pending', 'queued', 'leased', 'received') LIMIT 1";
    Ok(conn.optional(sql, &[]).await?.is_some())
}

pub async fn pending_asks(conn: &mut Conn, after: Option<MessageId>, limit: i64) -> Result<Vec<MessageId>> {
    let sql =
        "SELECT id FROM ask_messages WHERE status = 'pending' AND id > COALESCE($1, '') ORDER BY id LIMIT $2";
    conn.all(sql, args![after, limit]).await?.iter().map(|row| row.get("id")).collect()
}

pub async fn open_steers(
    conn: &mut Conn,
    tenant: &Tenant,
    after: Option<MessageId>,
    limit: i64,
) -> Result<Vec<MessageId>> {
    let sql = "SELECT id FROM ask_messages
               WHERE space = $1 AND status IN ('queued', 'leased', 'received') AND id > COALESCE($2, '')
               ORDER BY id LIMIT $3";
    conn.all(sql, args![tenant.name(), after, limit]).await?.iter().map(|row| row.get("id")).collect()
}
