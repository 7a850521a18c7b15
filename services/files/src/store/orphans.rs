//! Orphans: objects that no file refers to, in the table `loose_objects`.
//!
//! An object is listed here from before its first byte is written until a file holds it, and again from when
//! the file goes until its last byte has. So no crash leaves an object that nothing knows of.

use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};
use liaison_types::{Id, Time};

/// Lists an object that is about to be written.
pub async fn begin_write(tx: &mut Tx, object: &str, file: Id) -> Result<()> {
    let sql = "INSERT INTO loose_objects (object, file_id, writing_since) VALUES ($1, $2, $3)";
    let now = tx.now();
    tx.execute(sql, args![object, file, now]).await.map(drop)
}

/// Lists an object that nothing writes or needs any more.
pub async fn release(tx: &mut Tx, object: &str, file: Id) -> Result<()> {
    let sql = "INSERT INTO loose_objects (object, file_id) VALUES ($1, $2)
               ON CONFLICT (object) DO UPDATE SET writing_since = NULL";
    tx.execute(sql, args![object, file]).await.map(drop)
}

pub async fn forget(tx: &mut Tx, object: &str) -> Result<()> {
    tx.execute("DELETE FROM loose_objects WHERE object = $1", args![object]).await.map(drop)
}

/// Objects that can be deleted: those released, and those whose writer has had since `begun_before` to finish.
///
/// Only a pending file can take an object, so the latter wait until theirs is not. So clock skew cannot delete a live object.
pub async fn deletable(conn: &mut Conn, begun_before: Time, limit: i64) -> Result<Vec<String>> {
    let sql = "SELECT object FROM loose_objects WHERE writing_since IS NULL OR (writing_since <= $1
                   AND NOT EXISTS (SELECT 1 FROM files WHERE id = file_id AND files.object IS NULL))
               LIMIT $2";
    conn.all(sql, args![begun_before, limit]).await?.iter().map(|row| row.get("object")).collect()
}
