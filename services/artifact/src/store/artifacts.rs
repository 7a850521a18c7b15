//! The `artifacts` table, and artifacts joined with one of their versions.

use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_types::{Id, Time};

use super::versions;
use crate::artifact::{Artifact, Type};

/// A conversation's snapshots, or its documents.
#[derive(Clone, Copy)]
pub struct Filter {
    pub conversation: Id,
    pub snapshots: bool,
    pub include_unpresented: bool,
}

/// Selects what [`read`] needs, from the artifacts of the conversation `$1`.
macro_rules! select {
    ($($rest:expr),*) => {
        concat!(
            "SELECT v.artifact_id, a.type, a.presented_at, p.payload, ",
            version_columns!(),
            " FROM artifacts a
              JOIN artifact_versions v ON v.conversation_id = a.conversation_id AND v.artifact_id = a.id
              JOIN artifact_payloads p ON p.version_id = v.id
              WHERE a.conversation_id = $1 AND ",
            $($rest),*
        )
    };
}

macro_rules! filtered {
    () => {
        "a.is_snapshot = $2 AND ($3 OR a.presented_at IS NOT NULL) ORDER BY a.changed_at DESC, a.id DESC LIMIT $4"
    };
}

fn read(row: &Row) -> Result<Artifact> {
    Ok(Artifact {
        id: row.get("artifact_id")?,
        r#type: row.parse("type", Type::named)?,
        presented_at: row.get_optional("presented_at")?,
        version: versions::read(row)?,
        payload: row.utf8("payload")?,
    })
}

pub async fn head(conn: &mut Conn, conversation: Id, artifact: Id) -> Result<Option<Artifact>> {
    let sql = select!("a.id = $2 AND v.ordinal = a.head_ordinal");
    conn.optional(sql, args![conversation, artifact]).await?.as_ref().map(read).transpose()
}

/// The artifact that has this version, as of then.
pub async fn at(conn: &mut Conn, conversation: Id, version: Id) -> Result<Option<Artifact>> {
    conn.optional(select!("v.id = $2"), args![conversation, version]).await?.as_ref().map(read).transpose()
}

/// Most recently changed first.
pub async fn heads(conn: &mut Conn, filter: Filter, limit: i64) -> Result<Vec<Artifact>> {
    let sql = select!("v.ordinal = a.head_ordinal AND ", filtered!());
    let args = args![filter.conversation, filter.snapshots, filter.include_unpresented, limit];
    conn.all(sql, args).await?.iter().map(read).collect()
}

/// The sizes of the payloads that [`heads`] would bring.
pub async fn sizes(conn: &mut Conn, filter: Filter, limit: i64) -> Result<Vec<i64>> {
    let sql = concat!("SELECT a.size FROM artifacts a WHERE a.conversation_id = $1 AND ", filtered!());
    let args = args![filter.conversation, filter.snapshots, filter.include_unpresented, limit];
    conn.all(sql, args).await?.iter().map(|row| row.get("size")).collect()
}

pub async fn save(tx: &mut Tx, conversation: Id, head: &Artifact) -> Result<()> {
    let sql = "INSERT INTO artifacts (id, conversation_id, type, is_snapshot, head_ordinal, size, changed_at,
                                      presented_at)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
               ON CONFLICT (id) DO UPDATE SET head_ordinal = $5, size = $6, changed_at = $7, presented_at = $8";
    let args = args![
        head.id,
        conversation,
        head.r#type.name,
        head.r#type.is_snapshot,
        head.version.ordinal,
        head.size(),
        head.version.create_time.map(Time::from),
        head.presented_at,
    ];
    tx.execute(sql, args).await.map(drop)
}

pub async fn delete_batch(tx: &mut Tx, conversation: Id, limit: i64) -> Result<u64> {
    let sql =
        "DELETE FROM artifacts WHERE id IN (SELECT id FROM artifacts WHERE conversation_id = $1 LIMIT $2)";
    tx.execute(sql, args![conversation, limit]).await
}
