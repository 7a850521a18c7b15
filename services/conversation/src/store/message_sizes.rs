//! The sizes of current messages, which tell how many to read.

use liaison_platform::{
    args,
    db::{Conn, Result, Row},
};
use liaison_types::Id;

pub struct MessageSize {
    pub seq: i64,
    pub id: String,
    /// Of its blocks. It is recorded when the message is complete.
    pub bytes: i64,
}

fn read(row: &Row) -> Result<MessageSize> {
    Ok(MessageSize { seq: row.get("seq")?, id: row.get("id")?, bytes: row.get("size")? })
}

pub async fn of(conn: &mut Conn, conversation: Id, message: Id) -> Result<Option<MessageSize>> {
    let sql =
        "SELECT seq, id, size FROM messages WHERE id = $1 AND conversation_id = $2 AND replaced_at IS NULL";
    conn.optional(sql, args![message, conversation]).await?.as_ref().map(read).transpose()
}

pub async fn after(conn: &mut Conn, conversation: Id, seq: i64, limit: i64) -> Result<Vec<MessageSize>> {
    let sql = "SELECT seq, id, size FROM messages
               WHERE conversation_id = $1 AND seq > $2 AND replaced_at IS NULL ORDER BY seq LIMIT $3";
    conn.all(sql, args![conversation, seq, limit]).await?.iter().map(read).collect()
}
