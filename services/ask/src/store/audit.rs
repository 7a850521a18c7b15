//! What the audit reads: `ask_messages`, and the `ask_archived_asks` that deleted projects leave.

use liaison_asks_api::{Draft, Kind, MessageId, Status};
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_proto::storage::ask::MessageRecord;
use liaison_types::Time;
use prost::Message as _;

use crate::tenant::Tenant;

pub struct AuditRow {
    pub id: MessageId,
    pub tenant: Tenant,
    pub project_name: String,
    pub kind: Kind,
    pub status: Status,
    pub created_at: Time,
    pub settled_at: Option<Time>,
    pub record: MessageRecord,
    pub content: Option<Box<Draft>>,
}

pub(super) fn read(row: Row) -> Result<AuditRow> {
    Ok(AuditRow {
        id: row.get("id")?,
        tenant: row.parse("space", Tenant::from_name)?,
        project_name: super::project_name(&row)?,
        kind: row.get("kind")?,
        status: row.get("status")?,
        created_at: row.get("created_at")?,
        settled_at: row.get_optional("settled_at")?,
        record: super::record(&row)?,
        content: row.decode("content", |json| serde_json::from_slice(&json).ok())?,
    })
}

/// One statement reads both tables, so an ask that is being archived is found exactly once.
pub async fn page(conn: &mut Conn, after: Option<MessageId>, limit: i64) -> Result<Vec<AuditRow>> {
    let sql = "SELECT * FROM (
                   SELECT m.id, m.space, p.name AS project_name, p.key AS project_key, m.kind, m.status, m.created_at,
                          m.settled_at, m.record, m.content
                   FROM ask_messages m CROSS JOIN ask_projects p
                   WHERE p.id = m.project_id AND m.id > $1 ORDER BY m.id LIMIT $2
               ) AS stored UNION ALL SELECT * FROM (
                   SELECT id, space, project_name, '' AS project_key, 'ask' AS kind, status, created_at,
                          settled_at, record, CAST(NULL AS BYTEA) AS content
                   FROM ask_archived_asks WHERE id > $1 ORDER BY id LIMIT $2
               ) AS archived ORDER BY id LIMIT $2";
    let after = after.map_or(String::new(), |id| id.to_string());
    conn.all(sql, args![&after, limit]).await?.into_iter().map(read).collect()
}

/// Keeps neither content nor any person's name, so that erasing a member has nothing to do in the archive.
pub async fn archive(tx: &mut Tx, mut ask: AuditRow) -> Result<()> {
    let record = &mut ask.record;
    record.erased_at.get_or_insert(tx.now().into());
    (record.attachments, record.channels) = (Vec::new(), Vec::new());
    if let Some(resolution) = &mut record.resolution {
        resolution.answer.clear();
        resolution.responded_by.iter_mut().for_each(|person| person.name = None);
    }
    let sql =
        "INSERT INTO ask_archived_asks (id, space, project_name, status, created_at, settled_at, record)
               VALUES ($1, $2, $3, $4, $5, $6, $7)";
    let (AuditRow { id, status, created_at, settled_at, .. }, record) = (&ask, ask.record.encode_to_vec());
    let args = args![*id, ask.tenant.name(), &ask.project_name, *status, *created_at, *settled_at, &record];
    tx.execute(sql, args).await.map(drop)
}
