//! Reading through whole tables, a page at a time, for an operator's commands.

use liaison_asks_api::{MessageId, RecipientId, SessionId, Status};
use liaison_platform::{
    Time, args,
    db::{Conn, Result, Row},
};
use liaison_proto::ask::MessageRecord;

use crate::tenant::Tenant;

/// A message without its content.
pub struct MessageSummary {
    pub id: MessageId,
    pub created_at: Time,
    pub session: Option<SessionId>,
    pub status: Status,
    pub record: MessageRecord,
}

fn text(after: Option<MessageId>) -> String {
    after.map(|id| id.to_string()).unwrap_or_default()
}

pub async fn tenants(conn: &mut Conn) -> Result<Vec<Tenant>> {
    let rows = conn.all("SELECT space FROM ask_spaces", &[]).await?;
    rows.iter().map(|row| row.parse("space", Tenant::stored)).collect()
}

pub async fn open_steers(
    conn: &mut Conn,
    tenant: &Tenant,
    after: Option<MessageId>,
    limit: i64,
) -> Result<Vec<MessageId>> {
    let sql = "SELECT id FROM ask_messages WHERE space = $1 AND status IN ('queued', 'leased', 'received') AND id > $2
               ORDER BY id LIMIT $3";
    conn.all(sql, args![tenant.name(), &text(after), limit]).await?.iter().map(|row| row.get("id")).collect()
}

pub async fn summaries(
    conn: &mut Conn,
    tenant: &Tenant,
    after: &(Time, String),
    limit: i64,
) -> Result<Vec<MessageSummary>> {
    let sql = "SELECT id, created_at, session_id, status, record FROM ask_messages
               WHERE space = $1 AND (created_at, id) > ($2, $3) ORDER BY created_at, id LIMIT $4";
    let summary = |row: &Row| {
        Ok(MessageSummary {
            id: row.get("id")?,
            created_at: row.get("created_at")?,
            session: row.get_optional("session_id")?,
            status: row.get("status")?,
            record: row.message("record")?.unwrap_or_default(),
        })
    };
    conn.all(sql, args![tenant.name(), after.0, &after.1, limit]).await?.iter().map(summary).collect()
}

pub async fn sessions(
    conn: &mut Conn,
    tenant: &Tenant,
    recipient: RecipientId,
    after: &(Time, String),
    limit: i64,
) -> Result<Vec<(Time, SessionId)>> {
    let sql = "SELECT created_at, id FROM ask_sessions
               WHERE recipient_id = $1 AND space = $2 AND (created_at, id) > ($3, $4) ORDER BY created_at, id LIMIT $5";
    let rows = conn.all(sql, args![recipient, tenant.name(), after.0, &after.1, limit]).await?;
    rows.iter().map(|row| Ok((row.get("created_at")?, row.get("id")?))).collect()
}
