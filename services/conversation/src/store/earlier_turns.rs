//! The current turns before a given one, as a worker's history needs them: first their sizes, and then what has room.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Range,
};

use liaison_platform::{
    args,
    db::{Conn, Result, Row},
};
use liaison_proto::{
    conversation::{MemberAuthor, MessageKind},
    worker::Exchange,
};
use liaison_types::Id;

use super::turns::{read_context, read_state};
use crate::{
    domain::turn::{TurnId, TurnState},
    view,
};

pub struct EarlierTurn {
    pub id: TurnId,
    pub seq: i64,
    pub input_id: Id,
    /// The seq at which its exchange began, unless it is the first version.
    pub first_seq: Option<i64>,
    pub state: TurnState,
    pub has_steps: bool,
    pub input_bytes: usize,
    pub transcript_bytes: usize,
}

/// The operations of one turn.
#[derive(Default, Clone, Copy)]
pub struct Calls {
    pub count: usize,
    /// Of their arguments and results.
    pub bytes: usize,
    /// Whether each has succeeded or failed.
    pub all_reported: bool,
}

fn size(row: &Row, column: &str) -> Result<usize> {
    Ok(row.get::<i64>(column)?.max(0) as usize)
}

/// Newest first.
pub async fn before(conn: &mut Conn, conversation: Id, seq: i64, limit: i64) -> Result<Vec<EarlierTurn>> {
    let sql = "SELECT id, input_seq, input_id, first_seq, outcome, steps, size,
                      CAST(COALESCE(LENGTH(transcript), 0) AS BIGINT) AS transcript_bytes
               FROM turns WHERE conversation_id = $1 AND input_seq < $2 AND NOT replaced
               ORDER BY input_seq DESC LIMIT $3";
    let read = |row: &Row| {
        let transcript_bytes = size(row, "transcript_bytes")?;
        Ok(EarlierTurn {
            id: row.get("id")?,
            seq: row.get("input_seq")?,
            input_id: row.get("input_id")?,
            first_seq: row.get_optional("first_seq")?,
            state: read_state(row)?,
            has_steps: row.get::<i64>("steps")? > 0,
            input_bytes: size(row, "size")?.saturating_sub(transcript_bytes),
            transcript_bytes,
        })
    };
    conn.all(sql, args![conversation, seq, limit]).await?.iter().map(read).collect()
}

/// By the turn's seq.
pub async fn calls(conn: &mut Conn, conversation: Id, seqs: Range<i64>) -> Result<BTreeMap<i64, Calls>> {
    let sql = "SELECT turns.input_seq, COUNT(*) AS calls,
                      CAST(SUM(LENGTH(arguments) + COALESCE(LENGTH(result), 0)) AS BIGINT) AS size,
                      COUNT(CASE WHEN status NOT IN ('succeeded', 'failed') THEN 1 END) AS unreported
               FROM turns CROSS JOIN operations
               WHERE turns.conversation_id = $1 AND turns.input_seq >= $2 AND turns.input_seq < $3
                 AND NOT turns.replaced AND steps > 0 AND turn_id = turns.id
               GROUP BY turns.input_seq";
    let read = |row: &Row| {
        let all_reported = size(row, "unreported")? == 0;
        Ok((
            row.get("input_seq")?,
            Calls { count: size(row, "calls")?, bytes: size(row, "size")?, all_reported },
        ))
    };
    conn.all(sql, args![conversation, seqs.start, seqs.end]).await?.iter().map(read).collect()
}

/// The ids of a turn's first operations, each with the bytes of its arguments and its result.
pub async fn call_sizes(conn: &mut Conn, turn: TurnId, limit: i64) -> Result<Vec<(Id, usize)>> {
    let sql = "SELECT id, CAST(LENGTH(arguments) + COALESCE(LENGTH(result), 0) AS BIGINT) AS size
               FROM operations WHERE turn_id = $1 ORDER BY step, position LIMIT $2";
    let read = |row: &Row| Ok((row.get("id")?, size(row, "size")?));
    conn.all(sql, args![turn, limit]).await?.iter().map(read).collect()
}

/// The inputs that a notice after `seq` is about.
pub async fn with_notices(conn: &mut Conn, conversation: Id, seq: i64) -> Result<HashSet<Id>> {
    let sql = "SELECT DISTINCT input_id FROM messages
               WHERE conversation_id = $1 AND seq > $2 AND kind = $3 AND input_id IS NOT NULL AND replaced_at IS NULL";
    let rows = conn.all(sql, args![conversation, seq, MessageKind::Update.as_str_name()]).await?;
    rows.iter().map(|row| row.get("input_id")).collect()
}

/// Each turn's input and, if it has at most `max_bytes`, its transcript. By the turn's seq.
pub async fn exchanges(
    conn: &mut Conn,
    conversation: Id,
    seqs: Range<i64>,
    max_bytes: i64,
) -> Result<BTreeMap<i64, Exchange>> {
    let sql = "SELECT input_seq, turns.input_id, block, member, display_name, created_at,
                      CASE WHEN shown_seq = 0 AND LENGTH(transcript) <= $4 THEN transcript END AS transcript,
                      CASE WHEN shown_seq = 0 THEN context END AS context, CASE WHEN shown_seq = 0 THEN claims END AS claims
               FROM turns CROSS JOIN messages CROSS JOIN message_blocks
               WHERE turns.conversation_id = $1 AND input_seq >= $2 AND input_seq < $3 AND NOT replaced
                 AND messages.conversation_id = $1 AND seq = input_seq AND seq >= $2 AND seq < $3
                 AND message_blocks.conversation_id = $1 AND message_seq = input_seq
                 AND message_seq >= $2 AND message_seq < $3
               ORDER BY input_seq, shown_seq";
    let mut exchanges = BTreeMap::<i64, Exchange>::new();
    for row in conn.all(sql, args![conversation, seqs.start, seqs.end, max_bytes]).await? {
        let exchange = exchanges.entry(row.get("input_seq")?).or_default();
        if exchange.input_blocks.is_empty() {
            let author =
                MemberAuthor { member: row.get("member")?, display_name: row.get_optional("display_name")? };
            let sent_at = row.get("created_at")?;
            exchange.input_id = row.get("input_id")?;
            exchange.input_context =
                Some(view::message_context(Some(author), Some(sent_at), read_context(&row)?));
        }
        exchange.input_blocks.push(row.utf8("block")?);
        // The reply stands in for a transcript of release 0.1.0 that is not text.
        if let Some(Ok(transcript)) = row.get_optional("transcript")?.map(String::from_utf8) {
            exchange.transcript = transcript;
        }
    }
    Ok(exchanges)
}

/// The blocks of a turn's replies that start within their first `max_bytes`, and whether there are more.
pub async fn reply_blocks(
    conn: &mut Conn,
    conversation: Id,
    turn: &EarlierTurn,
    max_bytes: i64,
) -> Result<(Vec<String>, bool)> {
    let sql = "SELECT block, total > upto AS has_more
               FROM (SELECT seq, shown_seq AS place, LENGTH(block) AS bytes,
                            SUM(LENGTH(block)) OVER (ORDER BY seq, shown_seq) AS upto,
                            SUM(LENGTH(block)) OVER () AS total
                     FROM messages CROSS JOIN message_blocks
                     WHERE messages.conversation_id = $1 AND seq > $2 AND input_id = $3 AND kind = $4
                       AND replaced_at IS NULL
                       AND message_blocks.conversation_id = $1 AND message_seq = seq) AS sized
               CROSS JOIN message_blocks
               WHERE upto - bytes < $5 AND conversation_id = $1 AND message_seq = seq AND shown_seq = place
               ORDER BY seq, place";
    let kind = MessageKind::Response.as_str_name();
    let rows = conn.all(sql, args![conversation, turn.seq, turn.input_id, kind, max_bytes]).await?;
    let has_more = rows.last().map_or(Ok(false), |last| last.get("has_more"))?;
    Ok((rows.iter().map(|row| row.utf8("block")).collect::<Result<_>>()?, has_more))
}
