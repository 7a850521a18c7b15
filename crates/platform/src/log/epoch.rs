//! Epochs. A restore rewinds every stream, so event numbers are reused; the epoch tells the two uses apart.

use crate::{
    args,
    db::{Conn, Result, Tx},
};

/// The epoch of every stream, also of one that does not exist yet. It is 1 until the first restore.
pub async fn epoch(conn: &mut Conn) -> Result<i64> {
    conn.one("SELECT COALESCE(MAX(epoch), 1) AS epoch FROM restores", &[]).await?.get("epoch")
}

/// Starts a new epoch, and returns it. A backup knows nothing of its earlier restores, so the clock tells them apart.
pub async fn raise_epoch(tx: &mut Tx) -> Result<i64> {
    let raised = (epoch(tx).await? + 1).max(tx.now().unix_micros() / 1000);
    tx.execute("INSERT INTO restores (epoch) VALUES ($1)", args![raised]).await.map(|_| raised)
}
