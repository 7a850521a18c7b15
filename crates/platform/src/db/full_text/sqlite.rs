//! The FTS5 index, which triggers keep in step with the entries.

use crate::{
    args,
    db::{Backend, Db, Result},
    jobs::Backlog,
};

/// One transaction takes this many bytes of tokens out of the index, or one entry's.
const GARBAGE_BYTES: i64 = 8 << 10;

pub(super) const LOOK_UP: &str =
    "SELECT e.subject, e.part, e.created_at FROM search_index CROSS JOIN search_entries e
    WHERE search_index MATCH $1 AND e.id = search_index.rowid AND e.scope = $2 AND e.terms LIKE $3 LIMIT $4";

/// Takes some deleted entries out of the index. With none to take, it only reads.
pub(crate) async fn collect_garbage(db: &Db) -> Result<Backlog> {
    let any = "SELECT 1 FROM search_index_garbage LIMIT 1";
    if !matches!(db.backend, Backend::Sqlite(_))
        || db.read(async |conn| conn.optional(any, &[]).await).await?.is_none()
    {
        return Ok(Backlog::Empty);
    }
    let sql = "DELETE FROM search_index_garbage WHERE id IN (
                   SELECT id FROM (SELECT id, SUM(bytes) OVER (ORDER BY id) - bytes AS earlier FROM (
                       SELECT id, LENGTH(tokens) AS bytes FROM search_index_garbage ORDER BY id LIMIT 64))
                   WHERE earlier < $1)";
    db.write_throttled(async |tx| tx.execute(sql, args![GARBAGE_BYTES]).await).await.map(|_| Backlog::More)
}
