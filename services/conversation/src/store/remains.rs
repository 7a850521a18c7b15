//! What a deleted conversation leaves in the tables that grow with it. Nothing reaches these rows, and they go in pages.

use liaison_platform::{
    args,
    db::{Result, Tx},
};
use liaison_types::Id;

/// A page of one table ends with this many rows, or once it passes this many bytes.
const PAGE_ROWS: i64 = 500;
const PAGE_BYTES: i64 = 1 << 20;

/// Deletes the first page of a table's rows that meet a condition, in the order of a key that is unique among them.
macro_rules! delete_page {
    ($table:literal, $condition:literal, $key:literal, $bytes:literal) => {
        concat!(
            "DELETE FROM ",
            $table,
            " WHERE ",
            $condition,
            " AND (",
            $key,
            ") IN (SELECT ",
            $key,
            " FROM (SELECT ",
            $key,
            ", SUM(bytes) OVER (ORDER BY ",
            $key,
            ") - bytes AS earlier",
            " FROM (SELECT ",
            $key,
            ", ",
            $bytes,
            " AS bytes FROM ",
            $table,
            " WHERE ",
            $condition,
            " ORDER BY ",
            $key,
            " LIMIT $2) AS page) AS sized WHERE earlier < CAST($3 AS BIGINT))"
        )
    };
}

/// Deletes a page of each table. Returns false if there was nothing left.
pub async fn delete_page(tx: &mut Tx, conversation: Id) -> Result<bool> {
    let mut deleted = 0;
    for sql in [
        delete_page!("message_blocks", "conversation_id = $1", "message_seq, shown_seq", "LENGTH(block)"),
        delete_page!("messages", "conversation_id = $1", "seq", "0"),
        delete_page!(
            "message_feedback",
            "conversation_id = $1",
            "member, message_seq",
            "COALESCE(LENGTH(comment), 0)"
        ),
        delete_page!("thread_events", "conversation_id = $1", "number", "LENGTH(event)"),
        delete_page!("operation_requests", "conversation_id = $1", "id", "LENGTH(record)"),
        delete_page!("open_text", "conversation_id = $1", "id", "LENGTH(record)"),
        delete_page!("shared_files", "conversation_id = $1", "file_id", "0"),
        delete_page!(
            "turn_steps",
            "turn_id IN (SELECT id FROM turns WHERE conversation_id = $1 AND (outcome IS NULL OR outcome = 'parked'))",
            "turn_id, step",
            "LENGTH(state)"
        ),
        delete_page!(
            "turns",
            "conversation_id = $1 AND NOT EXISTS (SELECT 1 FROM turn_steps WHERE turn_id = turns.id)",
            "input_seq, version",
            "COALESCE(LENGTH(transcript), 0)"
        ),
    ] {
        deleted += tx.execute(sql, args![conversation, PAGE_ROWS, PAGE_BYTES]).await?;
    }
    Ok(deleted > 0)
}
