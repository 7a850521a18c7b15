//! The `messages` table.

use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_proto::conversation::{
    AssistantAuthor, MemberAuthor, Message, MessageKind, MessageState, message::Author,
};
use liaison_types::{Id, Time};

use super::{blocks, required};
use crate::domain::{
    reply::{self, Finish, FinishReason},
    turn::Turn,
};

/// Messages whose seq lies strictly between `after` and `before`.
#[derive(Debug, Clone, Copy)]
pub struct Range {
    pub after: i64,
    pub before: i64,
    pub limit: i64,
    pub newest_first: bool,
    pub include_replaced: bool,
}

macro_rules! select {
    ($rest:literal) => {
        concat!(
            "SELECT conversation_id, seq, id, kind, author, display_name, assistant_version,
                    parameters_version, input_id, size, stopped, finish_reason, redacted, created_at,
                    completed_at, version, replaced_at
             FROM messages WHERE conversation_id = $1 AND ",
            $rest
        )
    };
}

pub(super) async fn insert(
    tx: &mut Tx,
    conversation: Id,
    message: &Message,
    event: Option<i64>,
) -> Result<()> {
    let sql = "INSERT INTO messages (conversation_id, seq, id, kind, author, display_name, assistant_version,
                                     parameters_version, input_id, size, redacted, created_at, completed_at,
                                     event_number, version)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)";
    let (author, name, versions) = match &message.author {
        Some(Author::Member(by)) => (Some(&by.member), by.display_name.as_ref(), None),
        Some(Author::Assistant(by)) => (Some(&by.kind), None, Some(by)),
        None => (None, None, None),
    };
    let args = args![
        conversation,
        message.seq,
        &message.id,
        message.kind().as_str_name(),
        author,
        name,
        versions.map(|by| &by.version),
        versions.map(|by| &by.parameters_version),
        message.input_id.as_ref(),
        reply::size(&message.blocks),
        message.redacted,
        message.create_time.map(Time::from),
        message.complete_time.map(Time::from),
        event,
        message.version,
    ];
    tx.defer(sql, args).await
}

pub(super) async fn complete(
    tx: &mut Tx,
    conversation: Id,
    seq: i64,
    bytes: i64,
    finish: &Finish,
    event: Option<i64>,
) -> Result<()> {
    let sql = "UPDATE messages SET size = $3, stopped = $4, completed_at = $5, event_number = $6, finish_reason = $7
               WHERE conversation_id = $1 AND seq = $2";
    let (now, reason) = (tx.now(), finish.reason.as_ref().map(FinishReason::as_str));
    tx.defer(sql, args![conversation, seq, bytes, finish.stopped, now, event, reason]).await
}

pub async fn delete(tx: &mut Tx, conversation: Id, seq: i64) -> Result<()> {
    let args = args![conversation, seq];
    tx.defer("DELETE FROM message_blocks WHERE conversation_id = $1 AND message_seq = $2", args).await?;
    tx.defer("DELETE FROM messages WHERE conversation_id = $1 AND seq = $2", args).await
}

pub async fn seq_of(conn: &mut Conn, conversation: Id, id: Id) -> Result<Option<i64>> {
    let sql = "SELECT seq FROM messages WHERE id = $1 AND conversation_id = $2";
    conn.optional(sql, args![id, conversation]).await?.map(|row| row.get("seq")).transpose()
}

/// Without its blocks.
pub async fn outline(conn: &mut Conn, conversation: Id, id: Id) -> Result<Option<Message>> {
    conn.optional(select!("id = $2"), args![conversation, id]).await?.as_ref().map(read).transpose()
}

/// The seq of a turn's newest message, or zero.
pub async fn last_reply(conn: &mut Conn, conversation: Id, turn: &Turn) -> Result<i64> {
    let sql = "SELECT COALESCE(MAX(seq), 0) AS seq FROM messages
               WHERE conversation_id = $1 AND seq > $2 AND input_id = $3 AND version = $4";
    conn.one(sql, args![conversation, turn.input_seq, turn.input_id, turn.version]).await?.get("seq")
}

pub async fn find(conn: &mut Conn, conversation: Id, seq: i64) -> Result<Option<Message>> {
    let queries: [(_, &[_]); _] = [
        (select!("seq = $2"), args![conversation, seq]),
        (blocks::OF_MESSAGES, args![conversation, seq, seq]),
    ];
    let [found, rows] = conn.batch(queries).await?;
    let mut message = found.first().map(read).transpose()?;
    blocks::fill(message.as_mut_slice(), &rows).map(|()| message)
}

pub async fn get(conn: &mut Conn, conversation: Id, seq: i64) -> Result<Message> {
    required(find(conn, conversation, seq).await?, "message")
}

/// Returns a page, and whether the range holds more. The page ends early once it holds `max_bytes`.
pub async fn page(
    conn: &mut Conn,
    conversation: Id,
    range: Range,
    max_bytes: i64,
) -> Result<(Vec<Message>, bool)> {
    // Current messages have an index of their own, which a parameter in the condition would not reach.
    let sql = match (range.include_replaced, range.newest_first) {
        (true, true) => select!("seq > $2 AND seq < $3 ORDER BY seq DESC LIMIT $4"),
        (true, false) => select!("seq > $2 AND seq < $3 ORDER BY seq LIMIT $4"),
        (false, true) => select!("seq > $2 AND seq < $3 AND replaced_at IS NULL ORDER BY seq DESC LIMIT $4"),
        (false, false) => select!("seq > $2 AND seq < $3 AND replaced_at IS NULL ORDER BY seq LIMIT $4"),
    };
    let rows = conn.all(sql, args![conversation, range.after, range.before, range.limit + 1]).await?;
    let (mut messages, has_more) = read_page(conn, conversation, &rows, range.limit, max_bytes).await?;
    if range.newest_first {
        messages.reverse();
    }
    Ok((messages, has_more))
}

/// The first page of a turn's input and its replies, and whether there are more.
pub async fn of_turn(
    conn: &mut Conn,
    conversation: Id,
    turn: &Turn,
    limit: i64,
    max_bytes: i64,
) -> Result<(Vec<Message>, bool)> {
    let sql = select!("seq >= $2 AND (seq = $2 OR (input_id = $3 AND version = $4)) ORDER BY seq LIMIT $5");
    let rows =
        conn.all(sql, args![conversation, turn.input_seq, turn.input_id, turn.version, limit + 1]).await?;
    read_page(conn, conversation, &rows, limit, max_bytes).await
}

/// The first of `rows` that fit, oldest first, and whether any is left.
async fn read_page(
    conn: &mut Conn,
    conversation: Id,
    rows: &[Row],
    limit: i64,
    max_bytes: i64,
) -> Result<(Vec<Message>, bool)> {
    let (mut messages, mut bytes) = (Vec::new(), 0);
    for row in rows.iter().take(limit as usize) {
        if bytes >= max_bytes {
            break;
        }
        bytes += row.get::<i64>("size")?;
        messages.push(read(row)?);
    }
    let has_more = rows.len() > messages.len();
    messages.sort_by_key(|message| message.seq);
    blocks::load(conn, conversation, &mut messages).await?;
    Ok((messages, has_more))
}

fn read(row: &Row) -> Result<Message> {
    let kind = row.parse("kind", MessageKind::from_str_name)?;
    let author = match kind {
        MessageKind::User => Author::Member(MemberAuthor {
            member: row.get("author")?,
            display_name: row.get_optional("display_name")?,
        }),
        _ => Author::Assistant(AssistantAuthor {
            kind: row.get("author")?,
            version: row.get("assistant_version")?,
            parameters_version: row.get("parameters_version")?,
        }),
    };
    let completed_at: Option<Time> = row.get_optional("completed_at")?;
    Ok(Message {
        id: row.get("id")?,
        conversation_id: row.get("conversation_id")?,
        seq: row.get("seq")?,
        kind: kind.into(),
        state: if completed_at.is_some() { MessageState::Complete } else { MessageState::Pending }.into(),
        author: Some(author),
        blocks: Vec::new(),
        input_id: row.get_optional("input_id")?,
        provisional: Vec::new(),
        stopped: row.get("stopped")?,
        finish_reason: row.get_optional("finish_reason")?,
        redacted: row.get("redacted")?,
        create_time: Some(row.get::<Time>("created_at")?.into()),
        complete_time: completed_at.map(Into::into),
        version: row.get("version")?,
        replace_time: row.get_optional::<Time>("replaced_at")?.map(Into::into),
        feedback: None,
    })
}
