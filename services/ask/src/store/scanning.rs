//! Reading through all of a tenant's messages or sessions, a page at a time, for erasing a member.

use liaison_asks_api::{MessageId, RecipientId, SessionId, Status};
use liaison_platform::{
    args,
    db::{Conn, Result, Row},
};
use liaison_types::Time;

use super::message_row;
use crate::{
    messages::{Operation, Resolution},
    paging::Window,
    tenant::Tenant,
};

pub struct MessageSummary {
    pub id: MessageId,
    pub created_at: Time,
    pub session: Option<SessionId>,
    pub status: Status,
    pub to: Vec<RecipientId>,
    pub operation: Option<Operation>,
    pub resolution: Option<Resolution>,
}

fn read(row: Row) -> Result<MessageSummary> {
    let record = super::record(&row)?;
    Ok(MessageSummary {
        id: row.get("id")?,
        created_at: row.get("created_at")?,
        session: row.get_optional("session_id")?,
        status: row.get("status")?,
        to: message_row::recipients(&record)?,
        operation: message_row::operation(&record)?,
        resolution: record.resolution.map(TryInto::try_into).transpose()?,
    })
}

pub async fn messages(conn: &mut Conn, tenant: &Tenant, window: &Window) -> Result<Vec<MessageSummary>> {
    let sql = "SELECT id, created_at, session_id, status, record FROM ask_messages
               WHERE space = $1 AND (created_at, id) > ($2, $3) ORDER BY created_at, id LIMIT $4";
    conn.all(sql, args![tenant.name(), window.time, &window.id, window.limit])
        .await?
        .into_iter()
        .map(read)
        .collect()
}

pub async fn sessions(
    conn: &mut Conn,
    tenant: &Tenant,
    recipient: RecipientId,
    window: &Window,
) -> Result<Vec<(Time, SessionId)>> {
    let sql = "SELECT created_at, id FROM ask_sessions
               WHERE recipient_id = $1 AND space = $2 AND (created_at, id) > ($3, $4) ORDER BY created_at, id LIMIT $5";
    let rows = conn.all(sql, args![recipient, tenant.name(), window.time, &window.id, window.limit]).await?;
    rows.iter().map(|row| Ok((row.get("created_at")?, row.get("id")?))).collect()
}
