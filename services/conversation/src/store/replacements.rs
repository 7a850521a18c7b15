//! Marking messages and turns as replaced, and finding those that were.

use std::ops::{Range, RangeInclusive};

use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_proto::conversation::{MessageKind, ReplacedCursor};
use liaison_types::Id;

use crate::domain::replacement::CurrentMessage;

/// Oldest first.
pub async fn current_from(
    conn: &mut Conn,
    conversation: Id,
    seq: i64,
    limit: i64,
) -> Result<Vec<CurrentMessage>> {
    let sql = "SELECT id, seq, CASE WHEN kind = $3 THEN author END AS member,
                      (SELECT seq FROM messages WHERE id = m.input_id) AS input_seq
               FROM messages m WHERE conversation_id = $1 AND seq >= $2 AND replaced_at IS NULL ORDER BY seq LIMIT $4";
    let read = |row: &Row| {
        Ok(CurrentMessage {
            id: row.get("id")?,
            seq: row.get("seq")?,
            member: row.get_optional("member")?,
            input_seq: row.get_optional("input_seq")?,
        })
    };
    conn.all(sql, args![conversation, seq, MessageKind::User.as_str_name(), limit])
        .await?
        .iter()
        .map(read)
        .collect()
}

pub(super) async fn mark_messages(
    tx: &mut Tx,
    conversation: Id,
    seqs: RangeInclusive<i64>,
    replaced_seq: i64,
) -> Result<()> {
    let sql = "UPDATE messages SET replaced_at = $4, replaced_seq = $5
               WHERE conversation_id = $1 AND seq >= $2 AND seq <= $3 AND replaced_at IS NULL";
    let now = tx.now();
    tx.defer(sql, args![conversation, *seqs.start(), *seqs.end(), now, replaced_seq]).await
}

pub(super) async fn mark_turns(tx: &mut Tx, conversation: Id, from_seq: i64) -> Result<()> {
    let sql =
        "UPDATE turns SET replaced = TRUE WHERE conversation_id = $1 AND input_seq >= $2 AND NOT replaced";
    tx.defer(sql, args![conversation, from_seq]).await
}

/// The ids of the replaced messages up to `last_seq` that come after a cursor, each with its own.
pub async fn replaced_after(
    conn: &mut Conn,
    conversation: Id,
    after: ReplacedCursor,
    last_seq: i64,
    limit: i64,
) -> Result<Vec<(String, ReplacedCursor)>> {
    let sql = "SELECT id, replaced_seq, seq FROM messages
               WHERE conversation_id = $1 AND replaced_seq IS NOT NULL AND (replaced_seq, seq) > ($2, $3) AND seq <= $4
               ORDER BY replaced_seq, seq LIMIT $5";
    let read = |row: &Row| {
        Ok((row.get("id")?, ReplacedCursor { replaced_seq: row.get("replaced_seq")?, seq: row.get("seq")? }))
    };
    conn.all(sql, args![conversation, after.replaced_seq, after.seq, last_seq, limit])
        .await?
        .iter()
        .map(read)
        .collect()
}

/// Where the first current exchange after that of `input_seq` began, or `i64::MAX` if there is none.
pub async fn next_start(conn: &mut Conn, conversation: Id, input_seq: i64) -> Result<i64> {
    let sql = "SELECT COALESCE(first_seq, input_seq) AS seq FROM turns
               WHERE conversation_id = $1 AND input_seq > $2 AND NOT replaced ORDER BY input_seq LIMIT 1";
    conn.optional(sql, args![conversation, input_seq]).await?.map_or(Ok(i64::MAX), |row| row.get("seq"))
}

/// The transcripts of the last replaced turns in `seqs` that recorded a step, within `max_bytes` in all.
/// Oldest first, each with its input's seq.
pub async fn transcripts(
    conn: &mut Conn,
    conversation: Id,
    seqs: &Range<i64>,
    limit: i64,
    max_bytes: i64,
) -> Result<Vec<(i64, Vec<u8>)>> {
    let sql = "SELECT input_seq, transcript FROM turns WHERE id IN (
                   SELECT id FROM (
                       SELECT id, SUM(bytes) OVER (ORDER BY input_seq DESC, version DESC) AS total
                       FROM (SELECT id, input_seq, version, LENGTH(transcript) AS bytes FROM turns
                             WHERE conversation_id = $1 AND input_seq >= $2 AND input_seq < $5 AND replaced AND steps > 0
                               AND LENGTH(transcript) <= CAST($4 AS BIGINT)
                             ORDER BY input_seq DESC, version DESC LIMIT $3) AS last_turns
                   ) AS sized WHERE total <= CAST($4 AS BIGINT)
               ) ORDER BY input_seq, version";
    let rows = conn.all(sql, args![conversation, seqs.start, limit, max_bytes, seqs.end]).await?;
    rows.iter().map(|row| Ok((row.get("input_seq")?, row.get("transcript")?))).collect()
}
