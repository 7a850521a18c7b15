//! The `conversation_names` table.

use liaison_platform::{
    args,
    db::{Conn, Result, Tx},
};
use liaison_types::Id;

pub async fn find(conn: &mut Conn, name: &[u8]) -> Result<Option<Id>> {
    let row =
        conn.optional("SELECT conversation_id FROM conversation_names WHERE name = $1", args![name]).await?;
    row.map(|row| row.get("conversation_id")).transpose()
}

/// False if the name is taken. A racing transaction with the same name waits here for the first to end.
pub async fn claim(tx: &mut Tx, name: &[u8], conversation: Id) -> Result<bool> {
    let sql = "INSERT INTO conversation_names (name, conversation_id) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    Ok(tx.execute(sql, args![name, conversation]).await? > 0)
}
