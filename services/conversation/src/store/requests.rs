//! The `operation_requests` table.

use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_proto::storage::conversation::{self as stored, RequestRecord};
use liaison_types::Id;
use prost::Message;

use super::{first_id, records::optional_id, required};
use crate::domain::request::Request;

macro_rules! select {
    ($rest:literal) => {
        concat!(
            "SELECT id, conversation_id, operation_id, type, status, record FROM operation_requests ",
            $rest
        )
    };
}

fn read(row: Row) -> Result<Request> {
    let record: RequestRecord = required(row.message("record")?, "request")?;
    let fields = required(record.request, "request")?;
    Ok(Request {
        id: row.get("id")?,
        conversation: row.get("conversation_id")?,
        operation: row.get("operation_id")?,
        kind: row.get("type")?,
        status: row.get("status")?,
        detail: fields.detail,
        expires_at: fields.expire_time.map(Into::into),
        created_at: required(fields.create_time, "request's time")?.into(),
        to: record.to,
        draft: record.draft,
        block: record.block,
        shown_in: optional_id(record.shown_in.as_ref())?,
        announced: record.announced,
        provider_id: record.provider_id,
        settled_by: optional_id(record.settled_by.as_ref())?,
    })
}

pub async fn find(conn: &mut Conn, id: Id) -> Result<Option<Request>> {
    conn.optional(select!("WHERE id = $1"), args![id]).await?.map(read).transpose()
}

pub async fn of_operation(conn: &mut Conn, conversation: Id, operation: Id) -> Result<Vec<Request>> {
    let sql = select!("WHERE conversation_id = $1 AND operation_id = $2");
    conn.all(sql, args![conversation, operation]).await?.into_iter().map(read).collect()
}

/// Those that a conversation's operations wait for.
pub async fn blocking(conn: &mut Conn, conversation: Id) -> Result<Vec<Request>> {
    let sql = select!("WHERE conversation_id = $1 AND status = 'pending' AND type <> 'completion_request'");
    conn.all(sql, args![conversation]).await?.into_iter().map(read).collect()
}

/// An operation has at most one.
pub async fn pending(conn: &mut Conn, conversation: Id, operation: Id) -> Result<Option<Request>> {
    let sql = select!("WHERE conversation_id = $1 AND operation_id = $2 AND status = 'pending'");
    conn.optional(sql, args![conversation, operation]).await?.map(read).transpose()
}

/// Those in every conversation that wait for a yes or no, in the order of their conversations and operations.
pub async fn pending_consents(conn: &mut Conn, after: Option<(Id, Id)>, limit: i64) -> Result<Vec<Request>> {
    let sql = select!(
        "WHERE status = 'pending' AND type IN ('action_request', 'approval_request')
           AND (conversation_id, operation_id) > ($1, $2) ORDER BY conversation_id, operation_id LIMIT $3"
    );
    let (conversation, operation) = after.unwrap_or((first_id(), first_id()));
    conn.all(sql, args![conversation, operation, limit]).await?.into_iter().map(read).collect()
}

/// Those that a thread shows, newest first. Where not all fit, the pending ones are kept before the others.
pub async fn newest(conn: &mut Conn, conversation: Id, limit: i64, max_bytes: i64) -> Result<Vec<Request>> {
    let sql = select!(
        "WHERE id IN (
             SELECT id FROM (
                 SELECT id, ROW_NUMBER() OVER kept AS place, SUM(LENGTH(record)) OVER kept AS total
                 FROM operation_requests WHERE conversation_id = $1 AND type <> 'question'
                 WINDOW kept AS (ORDER BY status = 'pending' DESC, id DESC)
             ) AS sized WHERE place <= $2 AND total <= $3
         ) ORDER BY id DESC"
    );
    conn.all(sql, args![conversation, limit, max_bytes]).await?.into_iter().map(read).collect()
}

pub async fn save(tx: &mut Tx, request: &Request) -> Result<()> {
    let Request { id, conversation, operation, kind, status, .. } = *request;
    let sql = "INSERT INTO operation_requests (id, conversation_id, operation_id, type, status, record)
               VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE SET status = $5, record = $6";
    let fields = stored::Request {
        detail: request.detail.clone(),
        expire_time: request.expires_at.map(Into::into),
        create_time: Some(request.created_at.into()),
    };
    let record = RequestRecord {
        request: Some(fields),
        to: request.to.clone(),
        draft: request.draft.clone(),
        block: request.block.clone(),
        shown_in: request.shown_in.map(|id| id.to_string()),
        announced: request.announced,
        provider_id: request.provider_id.clone(),
        settled_by: request.settled_by.map(|id| id.to_string()),
    };
    tx.defer(sql, args![id, conversation, operation, kind, status, &record.encode_to_vec()]).await
}
