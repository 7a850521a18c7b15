//! The `tasks` table.

use std::collections::BTreeMap;

use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};
use liaison_types::Id;

pub async fn insert(tx: &mut Tx, conversation: Id, id: &str, title: &str) -> Result<()> {
    let sql = "INSERT INTO tasks (conversation_id, id, title) VALUES ($1, $2, $3)";
    tx.defer(sql, args![conversation, id, title]).await
}

/// Their titles, by id.
pub async fn all(conn: &mut Conn, conversation: Id) -> Result<BTreeMap<String, String>> {
    let rows =
        conn.all("SELECT id, title FROM tasks WHERE conversation_id = $1", args![conversation]).await?;
    rows.iter().map(|row| Ok((row.get("id")?, row.get("title")?))).collect()
}

pub async fn delete(tx: &mut Tx, conversation: Id, id: &str) -> Result<()> {
    tx.defer("DELETE FROM tasks WHERE conversation_id = $1 AND id = $2", args![conversation, id]).await
}
