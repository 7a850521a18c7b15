//! The `open_text` table: checkpoints of blocks that are still being written.

use liaison_platform::{
    args,
    db::{Arg, Conn, Result, Tx},
};
use liaison_proto::{
    conversation::TextDelta,
    storage::conversation::{OpenText, TextPiece},
};
use liaison_types::Id;
use prost::Message;

use super::required;
use crate::domain::reply::Reply;

/// Up to `$1` rows whose blocks have ended.
macro_rules! ended {
    () => {
        "SELECT conversation_id, id FROM open_text AS t WHERE NOT EXISTS (
             SELECT 1 FROM conversations AS c
             WHERE c.id = t.conversation_id AND c.reply_id = t.message_id AND c.reply_blocks = t.shown_seq
         ) LIMIT $1"
    };
}

/// Rows that one statement deletes.
const PAGE: i64 = 500;

/// Some of one block's text.
#[derive(Clone)]
pub struct Checkpoint {
    pub conversation: Id,
    pub message_id: String,
    pub shown_seq: i64,
    pub pieces: Vec<TextPiece>,
}

impl Checkpoint {
    pub fn empty(conversation: Id, block: &TextDelta) -> Self {
        Self {
            conversation,
            message_id: block.message_id.clone(),
            shown_seq: block.shown_seq,
            pieces: Vec::new(),
        }
    }

    pub fn is_of(&self, message_id: &str, shown_seq: i64) -> bool {
        self.message_id == message_id && self.shown_seq == shown_seq
    }
}

pub async fn insert(tx: &mut Tx, checkpoints: &[Checkpoint]) -> Result<()> {
    let records =
        Vec::from_iter(checkpoints.iter().map(|it| OpenText { pieces: it.pieces.clone() }.encode_to_vec()));
    let mut rows: Vec<[Arg; 5]> = Vec::new();
    for (it, record) in checkpoints.iter().zip(&records) {
        let message = it.message_id.as_str();
        rows.push([
            it.conversation.into(),
            Id::sorted().into(),
            message.into(),
            it.shown_seq.into(),
            record.into(),
        ]);
    }
    tx.insert("open_text (conversation_id, id, message_id, shown_seq, record)", &rows).await
}

/// Those of the reply's open block.
pub async fn pieces(conn: &mut Conn, conversation: Id, reply: &Reply) -> Result<Vec<TextPiece>> {
    let sql =
        "SELECT record FROM open_text WHERE conversation_id = $1 AND message_id = $2 AND shown_seq = $3";
    let mut pieces = Vec::new();
    for row in conn.all(sql, args![conversation, reply.id, reply.blocks]).await? {
        pieces.extend(required(row.message::<OpenText>("record")?, "checkpoint")?.pieces);
    }
    Ok(pieces)
}

pub async fn has_ended(conn: &mut Conn) -> Result<bool> {
    Ok(conn.optional(ended!(), args![1_i64]).await?.is_some())
}

/// Deletes a page of the rows whose blocks have ended. Returns whether there may be more.
pub async fn delete_ended(tx: &mut Tx) -> Result<bool> {
    let sql = concat!("DELETE FROM open_text WHERE (conversation_id, id) IN (", ended!(), ")");
    Ok(tx.execute(sql, args![PAGE]).await? >= PAGE as u64)
}
