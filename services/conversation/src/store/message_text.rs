//! The text by which a message is found.

use liaison_blocks::Block;
use liaison_platform::{
    db::{Arg, Result, Row},
    search::TEXT_BYTES,
};
use liaison_types::{Id, Time};

/// A block is read if it starts within the first of these sizes of its message's JSON, and is no larger than the second.
const JSON_BYTES: i64 = 256 << 10;
const BLOCK_BYTES: i64 = 1 << 20;

/// The first blocks of a message that is complete and current. It takes [`arguments`].
pub const SQL: &str = "SELECT m.id, m.created_at, b.block FROM messages m CROSS JOIN message_blocks b
    WHERE m.conversation_id = $1 AND m.seq = $2 AND m.completed_at IS NOT NULL AND m.replaced_at IS NULL
      AND b.conversation_id = $1 AND b.message_seq = $2 AND LENGTH(b.block) <= $4
      AND b.shown_seq <= CASE WHEN m.size <= $3 THEN $3 ELSE (
          SELECT MAX(shown_seq) FROM (
              SELECT shown_seq, SUM(LENGTH(block)) OVER (ORDER BY shown_seq) - LENGTH(block) AS earlier
              FROM message_blocks WHERE conversation_id = $1 AND message_seq = $2 AND shown_seq < 4096
          ) AS sized WHERE earlier < $3) END
    ORDER BY b.shown_seq";

pub fn arguments(conversation: Id, seq: i64) -> [Arg<'static>; 4] {
    [conversation.into(), seq.into(), JSON_BYTES.into(), BLOCK_BYTES.into()]
}

pub struct MessageText {
    pub id: Id,
    pub created_at: Time,
    blocks: Vec<Vec<u8>>,
}

impl MessageText {
    /// From the rows of [`SQL`].
    pub fn read(rows: &[Row]) -> Result<Option<Self>> {
        let Some(first) = rows.first() else { return Ok(None) };
        let blocks = rows.iter().map(|row| row.get("block")).collect::<Result<_>>()?;
        Ok(Some(Self { id: first.get("id")?, created_at: first.get("created_at")?, blocks }))
    }

    /// What [`Self::text`] has to parse.
    pub fn bytes(&self) -> usize {
        self.blocks.iter().map(Vec::len).sum()
    }

    /// Without a model's reasoning, which is not part of its answer.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for json in &self.blocks {
            match serde_json::from_slice::<Block>(json) {
                Ok(Block::Reasoning(_)) => {}
                // It names an approver, whose erasure must leave nothing in the index.
                Ok(Block::Ask(ask)) if ask.for_somebody_else => {}
                Ok(block) => text += &block.to_text(),
                // Failing would hold up the indexing of every other conversation.
                Err(_) => tracing::warn!(message_id = %self.id, "a damaged block is not searched"),
            }
            if text.len() >= TEXT_BYTES {
                break;
            }
        }
        text
    }
}
