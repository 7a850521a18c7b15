//! The `rate_windows` table.

use liaison_platform::{
    args,
    db::{Result, Tx},
};

use crate::rate_limit::Window;

/// Locks the subject's window, inserting `fresh` if there is none.
pub async fn lock_window(tx: &mut Tx, subject: &[u8], fresh: Window) -> Result<Window> {
    let sql = "INSERT INTO rate_windows (subject, leased, ends_at) VALUES ($1, $2, $3)
               ON CONFLICT (subject) DO UPDATE SET leased = rate_windows.leased RETURNING leased, ends_at";
    let row = tx.one(sql, args![subject, fresh.leased, fresh.ends_at]).await?;
    Ok(Window { leased: row.get("leased")?, ends_at: row.get("ends_at")? })
}

pub async fn save_window(tx: &mut Tx, subject: &[u8], window: Window) -> Result<()> {
    let sql = "UPDATE rate_windows SET leased = $2, ends_at = $3 WHERE subject = $1";
    tx.defer(sql, args![subject, window.leased, window.ends_at]).await
}

/// Deletes up to `limit` windows that have ended, and returns how many those were.
pub async fn delete_ended_windows(tx: &mut Tx, limit: i64) -> Result<i64> {
    // PostgreSQL checks only the outer condition again on a row that was renewed meanwhile.
    let sql = "DELETE FROM rate_windows
               WHERE ends_at <= $1 AND subject IN (SELECT subject FROM rate_windows WHERE ends_at <= $1 LIMIT $2)";
    let now = tx.now();
    Ok(tx.execute(sql, args![now, limit]).await? as i64)
}
