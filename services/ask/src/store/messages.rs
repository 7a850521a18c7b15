//! The `ask_messages` table, and the inboxes in `ask_audience`.

use liaison_asks_api::{MessageId, RecipientId};
use liaison_platform::{
    args,
    db::{Arg, Conn, Result, Row, Tx},
};
use liaison_types::Time;
use prost::Message as _;

use super::message_row::{self, read};
use crate::messages::Message;

/// For `log::poll_changes`.
pub const SETTLED_SINCE: &str = "SELECT 'asks/' || id AS topic, version AS position, settled_at AS changed_at
     FROM ask_messages WHERE settled_at > $1";

/// Selects whole messages from `$from`, which names them `m`. Those of a deleted project are left out.
macro_rules! select {
    ($from:expr, $($rest:expr),*) => {
        select_with!("m.record, m.content", $from, $($rest),*)
    };
}
pub(super) use select;

/// The same, with `$large` in place of the two columns that can be large.
macro_rules! select_with {
    ($large:expr, $from:expr, $($rest:expr),*) => {
        concat!(
            "SELECT m.id, m.space, m.project_id, p.name AS project_name, p.key AS project_key, m.agent_id, m.agent_key,
                    m.session_id, m.kind, m.status, m.version, m.created_at, m.updated_at, m.expires_at, m.settled_at,
                    CAST(LENGTH(m.record) + COALESCE(LENGTH(m.content), 0) AS BIGINT) AS size, ", $large,
            " FROM ", $from, " CROSS JOIN ask_projects p WHERE p.id = m.project_id AND p.deleted_at IS NULL ", $($rest),*
        )
    };
}
pub(super) use select_with;

pub(super) async fn row(conn: &mut Conn, id: MessageId) -> Result<Option<Row>> {
    conn.optional(select!("ask_messages m", "AND m.id = $1"), args![id]).await
}

pub async fn find(conn: &mut Conn, id: MessageId) -> Result<Option<Message>> {
    row(conn, id).await?.map(read).transpose()
}

pub async fn lock(tx: &mut Tx, id: MessageId) -> Result<Option<Message>> {
    lock_row(tx, id).await?.map(read).transpose()
}

pub(super) async fn lock_row(tx: &mut Tx, id: MessageId) -> Result<Option<Row>> {
    tx.optional(select!("ask_messages m", "AND m.id = $1 FOR UPDATE OF m"), args![id]).await
}

/// Pending asks whose time is up, longest overdue first.
pub async fn overdue(conn: &mut Conn, limit: i64) -> Result<Vec<MessageId>> {
    let sql = "SELECT m.id FROM ask_messages m CROSS JOIN ask_projects p
               WHERE m.status = 'pending' AND m.expires_at <= $1 AND p.id = m.project_id AND p.deleted_at IS NULL
               ORDER BY m.expires_at LIMIT $2";
    conn.all(sql, args![Time::now(), limit]).await?.iter().map(|row| row.get("id")).collect()
}

pub async fn insert(tx: &mut Tx, message: &Message) -> Result<()> {
    let Message { id, ref origin, session, version, created_at, updated_at, expires_at, .. } = *message;
    let (kind, status, settled_at) = (message.kind(), message.status(), message.settled_at());
    let (tenant, project, agent, slug) =
        (origin.tenant.name(), origin.project, origin.agent, &origin.agent_slug);
    let (record, content) = (message_row::record(message).encode_to_vec(), super::json(&message.content));
    let sql = "INSERT INTO ask_messages (id, space, project_id, agent_id, agent_key, session_id, kind, status, version,
                                         created_at, updated_at, expires_at, settled_at, record, content,
                                         of_operation, decision)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)";
    let args = args![
        id,
        tenant,
        project,
        agent,
        slug,
        session,
        kind,
        status,
        version,
        created_at,
        updated_at,
        expires_at,
        settled_at,
        &record,
        &content,
        message.operation.is_some(),
        message.decision()
    ];
    tx.defer(sql, args).await?;
    let audience = message.to.iter().map(|to| {
        let decision = message.decision().filter(|_| message.answered_by() == Some(*to));
        [
            Arg::from(id),
            (*to).into(),
            project.into(),
            slug.into(),
            status.into(),
            created_at.into(),
            decision.into(),
        ]
    });
    let into = "ask_audience (message_id, recipient_id, project_id, agent_key, status, created_at, decision)";
    tx.insert(into, &audience.collect::<Vec<_>>()).await
}

/// Content never changes, except that it can be erased.
pub async fn update(tx: &mut Tx, message: &Message) -> Result<()> {
    let Message { id, version, updated_at, .. } = *message;
    let (status, settled_at) = (message.status(), message.settled_at());
    let sql =
        "UPDATE ask_messages SET status = $2, version = $3, updated_at = $4, settled_at = $5, record = $6,
                                       content = CASE WHEN $7 THEN content END, decision = $8 WHERE id = $1";
    let record = message_row::record(message).encode_to_vec();
    let (has_content, decision) = (message.content.is_some(), message.decision());
    tx.defer(sql, args![id, status, version, updated_at, settled_at, &record, has_content, decision]).await?;
    let sql = "UPDATE ask_audience SET status = $2, decision = CASE WHEN recipient_id = $4 THEN $3 END
               WHERE message_id = $1 AND status <> $2";
    tx.defer(sql, args![id, status, decision, message.answered_by()]).await
}

/// For an ask that was decided before its rows had a column for that.
pub(super) async fn copy_decision(tx: &mut Tx, message: &Message) -> Result<()> {
    let Some(decision) = message.decision() else { return Ok(()) };
    tx.defer("UPDATE ask_messages SET decision = $2 WHERE id = $1", args![message.id, decision]).await?;
    let sql = "UPDATE ask_audience SET decision = $2 WHERE message_id = $1 AND recipient_id = $3";
    tx.defer(sql, args![message.id, decision, message.answered_by()]).await
}

pub async fn remove_from_inbox(tx: &mut Tx, id: MessageId, recipient: RecipientId) -> Result<()> {
    let sql = "DELETE FROM ask_audience WHERE message_id = $1 AND recipient_id = $2";
    tx.defer(sql, args![id, recipient]).await
}

pub async fn count_pending(conn: &mut Conn) -> Result<i64> {
    let sql = "SELECT COUNT(*) AS pending FROM ask_messages WHERE status = 'pending' AND expires_at > $1";
    conn.one(sql, args![Time::now()]).await?.get("pending")
}
