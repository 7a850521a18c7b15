//! Finding and blanking what is a member's.

use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_types::Id;

use super::{first_id, search};
use crate::domain::turn::TurnId;

#[derive(Clone, Copy)]
pub struct TurnRef {
    pub id: TurnId,
    pub input_seq: i64,
    pub input_id: Id,
    /// Whether the member sent its input.
    pub is_own: bool,
}

fn own_turn(row: &Row) -> Result<TurnRef> {
    Ok(TurnRef {
        id: row.get("id")?,
        input_seq: row.get("input_seq")?,
        input_id: row.get("input_id")?,
        is_own: true,
    })
}

/// Each conversation's id and org, and whether `member` takes part in it or has a turn in it.
pub async fn page(
    conn: &mut Conn,
    member: &str,
    after: Option<Id>,
    limit: i64,
) -> Result<Vec<(Id, String, bool)>> {
    let sql = "SELECT id, org, EXISTS (SELECT 1 FROM participants WHERE conversation_id = c.id AND member = $1)
                            OR EXISTS (SELECT 1 FROM turns WHERE conversation_id = c.id AND member = $1) AS has_member
               FROM conversations c WHERE id > $2 ORDER BY id LIMIT $3";
    let rows = conn.all(sql, args![member, after.unwrap_or_else(first_id), limit]).await?;
    rows.iter().map(|row| Ok((row.get("id")?, row.get("org")?, row.get("has_member")?))).collect()
}

pub async fn turns_of(conn: &mut Conn, conversation: Id, member: &str) -> Result<Vec<TurnRef>> {
    let sql = "SELECT id, input_seq, input_id FROM turns WHERE conversation_id = $1 AND member = $2 ORDER BY input_seq";
    conn.all(sql, args![conversation, member]).await?.iter().map(own_turn).collect()
}

pub async fn first_sender(conn: &mut Conn, conversation: Id) -> Result<Option<String>> {
    let sql = "SELECT member FROM turns WHERE conversation_id = $1 ORDER BY input_seq LIMIT 1";
    conn.optional(sql, args![conversation]).await?.map(|row| row.get("member")).transpose()
}

pub async fn operations(conn: &mut Conn, turn: TurnId) -> Result<Vec<Id>> {
    conn.all("SELECT id FROM operations WHERE turn_id = $1", args![turn])
        .await?
        .iter()
        .map(|row| row.get("id"))
        .collect()
}

pub async fn thread_events(
    conn: &mut Conn,
    conversation: Id,
    after: i64,
    limit: i64,
) -> Result<Vec<(i64, Vec<u8>)>> {
    let sql = "SELECT number, event FROM thread_events WHERE conversation_id = $1 AND number > $2 ORDER BY number LIMIT $3";
    let rows = conn.all(sql, args![conversation, after, limit]).await?;
    rows.iter().map(|row| Ok((row.get("number")?, row.get("event")?))).collect()
}

pub async fn set_thread_event(tx: &mut Tx, conversation: Id, number: i64, event: &[u8]) -> Result<()> {
    let sql = "UPDATE thread_events SET event = $3 WHERE conversation_id = $1 AND number = $2";
    tx.defer(sql, args![conversation, number, event]).await
}

pub async fn forget_context(tx: &mut Tx, conversation: Id) -> Result<()> {
    tx.defer("UPDATE conversations SET referrer = NULL, context = NULL WHERE id = $1", args![conversation])
        .await
}

pub async fn unshare(tx: &mut Tx, conversation: Id, file: Id) -> Result<()> {
    let sql = "DELETE FROM shared_files WHERE conversation_id = $1 AND file_id = $2";
    tx.defer(sql, args![conversation, file]).await
}

pub async fn replace_block(tx: &mut Tx, conversation: Id, message: Id, old: &str, new: &str) -> Result<()> {
    let sql = "UPDATE message_blocks SET block = $4
               WHERE conversation_id = $1 AND message_seq = (SELECT seq FROM messages WHERE id = $2) AND block = $3";
    tx.defer(sql, args![conversation, message, old.as_bytes(), new.as_bytes()]).await
}

pub async fn forget_transcript(tx: &mut Tx, turn: TurnId) -> Result<()> {
    let sql =
        "UPDATE turns SET size = size - COALESCE(LENGTH(transcript), 0), transcript = NULL WHERE id = $1";
    tx.defer(sql, args![turn]).await
}

/// Leaves `block` alone in each of a turn's replies, and drops its transcript. If the turn is the member's own,
/// its input goes the same way, and is `nobody`'s from then on.
pub async fn blank_turn(
    tx: &mut Tx,
    conversation: Id,
    turn: &TurnRef,
    block: &str,
    nobody: &str,
) -> Result<()> {
    let (TurnRef { id, input_seq, input_id, is_own }, size) = (*turn, block.len() as i64);
    let sql = "UPDATE messages SET size = $5
               WHERE conversation_id = $1 AND seq >= $2 AND (input_id = $3 OR ($4 AND seq = $2)) RETURNING seq";
    for row in tx.all(sql, args![conversation, input_seq, input_id, is_own, size]).await? {
        let seq: i64 = row.get("seq")?;
        let sql =
            "DELETE FROM message_blocks WHERE conversation_id = $1 AND message_seq = $2 AND shown_seq > 0";
        tx.execute(sql, args![conversation, seq]).await?;
        let sql = "UPDATE message_blocks SET block = $3, artifact_id = NULL, provisional = FALSE, adopted_seq = NULL
                   WHERE conversation_id = $1 AND message_seq = $2";
        tx.execute(sql, args![conversation, seq, block.as_bytes()]).await?;
    }
    search::forget_from(tx, conversation, input_seq).await?;
    forget_transcript(tx, id).await?;
    if is_own {
        let sql =
            "UPDATE messages SET author = $3, display_name = NULL WHERE conversation_id = $1 AND seq = $2";
        tx.execute(sql, args![conversation, input_seq, nobody]).await?;
        let sql = "UPDATE turns SET member = $2, size = $3, proxy = NULL, context = NULL, claims = NULL WHERE id = $1";
        tx.execute(sql, args![id, nobody, size]).await?;
    }
    Ok(())
}
