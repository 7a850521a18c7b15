//! The `stream_cursors` table.

use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};

pub async fn position(conn: &mut Conn, stream: &str) -> Result<i64> {
    let row = conn.optional("SELECT position FROM stream_cursors WHERE stream = $1", args![stream]).await?;
    row.map_or(Ok(0), |row| row.get("position"))
}

/// Moves the cursor up to `to`, and never back.
pub async fn advance(tx: &mut Tx, stream: &str, to: i64) -> Result<()> {
    let sql = "INSERT INTO stream_cursors (stream, position) VALUES ($1, $2)
               ON CONFLICT (stream) DO UPDATE SET position = $2 WHERE stream_cursors.position < $2";
    tx.defer(sql, args![stream, to]).await
}
