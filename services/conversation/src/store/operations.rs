//! The `operations` table.

use std::ops::Range;

use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_proto::storage::conversation::{OperationRecord, OperationResult};
use liaison_types::Id;
use prost::{Message, encoding};

use super::{first_id, records::OperationRow, required};
use crate::{
    domain::{operation::Status, turn::TurnId},
    limits,
};

macro_rules! select {
    ($content:expr, $rest:expr) => {
        concat!(
            "SELECT id, conversation_id, turn_id, input_seq, seq, step, position, status, record, ",
            $content,
            " FROM operations ",
            $rest
        )
    };
}

macro_rules! content {
    () => {
        "arguments, result"
    };
}

macro_rules! no_content {
    () => {
        "CAST(NULL AS BYTEA) AS arguments, CAST(NULL AS BYTEA) AS result"
    };
}

/// The first `$2` bytes of each.
macro_rules! abridged {
    () => {
        "SUBSTR(arguments, 1, CAST(CAST($2 AS BIGINT) AS INTEGER)) AS arguments, CAST(NULL AS BYTEA) AS result,
         SUBSTR(result, 1, CAST(CAST($2 AS BIGINT) AS INTEGER)) AS result_start"
    };
}

/// Enough to tell that a text is too long to show, wherever its last character ends.
const ABRIDGED_BYTES: i64 = limits::SHOWN_ARGUMENT_BYTES as i64 + 16;

macro_rules! is_replaced {
    () => {
        "EXISTS (SELECT 1 FROM turns WHERE turns.id = operations.turn_id AND turns.replaced)"
    };
}

/// Written as the index has it.
macro_rules! is_open {
    () => {
        "status IN ('awaiting_confirmation', 'queued', 'running', 'waiting', 'reconciling')"
    };
}

fn read(row: Row) -> Result<OperationRow> {
    let mut record: OperationRecord = required(row.message("record")?, "operation")?;
    Ok(OperationRow {
        id: row.get("id")?,
        conversation: row.get("conversation_id")?,
        turn: row.get("turn_id")?,
        input_seq: row.get("input_seq")?,
        seq: row.get("seq")?,
        step: row.get("step")?,
        position: row.get("position")?,
        status: row.get("status")?,
        fields: required(record.operation.take(), "operation")?,
        record,
        // NULL if the query left the content out. Only those of a refused call can be other than UTF-8.
        arguments: String::from_utf8_lossy(&row.get_optional::<Vec<u8>>("arguments")?.unwrap_or_default())
            .into(),
        result: row.message("result")?,
    })
}

fn read_all(rows: Vec<Row>) -> Result<Vec<OperationRow>> {
    rows.into_iter().map(read).collect()
}

pub async fn find(conn: &mut Conn, id: Id) -> Result<Option<OperationRow>> {
    conn.optional(select!(content!(), "WHERE id = $1"), args![id]).await?.map(read).transpose()
}

/// Without its arguments and its result.
pub async fn outline(conn: &mut Conn, id: Id) -> Result<Option<OperationRow>> {
    conn.optional(select!(no_content!(), "WHERE id = $1"), args![id]).await?.map(read).transpose()
}

/// For one whose conversation may be gone. Any other is changed under its conversation's lock.
pub async fn lock(tx: &mut Tx, id: Id) -> Result<Option<OperationRow>> {
    tx.optional(select!(content!(), "WHERE id = $1 FOR UPDATE"), args![id]).await?.map(read).transpose()
}

/// Those of a turn's steps from `first_step` on, in order.
pub async fn of_turn(conn: &mut Conn, turn: TurnId, first_step: i64) -> Result<Vec<OperationRow>> {
    let sql = select!(content!(), "WHERE turn_id = $1 AND step >= $2 ORDER BY step, position");
    read_all(conn.all(sql, args![turn, first_step]).await?)
}

pub async fn count_in_turn(conn: &mut Conn, turn: TurnId) -> Result<i64> {
    conn.one("SELECT COUNT(*) AS calls FROM operations WHERE turn_id = $1", args![turn]).await?.get("calls")
}

/// The tools of a turn's calls that succeeded, and that its thread shows.
pub async fn took_effect(conn: &mut Conn, turn: TurnId) -> Result<Vec<String>> {
    let sql = select!(no_content!(), "WHERE turn_id = $1 AND status = 'succeeded' ORDER BY step, position");
    let rows = read_all(conn.all(sql, args![turn]).await?)?;
    Ok(rows.into_iter().filter(|row| row.record.in_thread).map(|row| row.fields.capability).collect())
}

pub(super) async fn under_way(conn: &mut Conn, conversation: Id) -> Result<Vec<OperationRow>> {
    let sql = select!(
        content!(),
        concat!("WHERE conversation_id = $1 AND ", is_open!(), " AND status <> 'reconciling' ORDER BY id")
    );
    read_all(conn.all(sql, args![conversation]).await?)
}

pub async fn reconciling(conn: &mut Conn, conversation: Id) -> Result<Vec<Id>> {
    let sql = concat!(
        "SELECT id FROM operations WHERE conversation_id = $1 AND ",
        is_open!(),
        " AND status = 'reconciling'"
    );
    conn.all(sql, args![conversation]).await?.iter().map(|row| row.get("id")).collect()
}

/// Those that are under way or reconciling in any conversation, or those of them with one status. Oldest first.
pub async fn open_anywhere(
    conn: &mut Conn,
    status: Option<Status>,
    after: Option<Id>,
    limit: i64,
) -> Result<Vec<OperationRow>> {
    let sql = select!(
        content!(),
        concat!(
            "WHERE ",
            is_open!(),
            " AND ($1 IS NULL OR status = $1) AND ($2 IS NULL OR id > $2) ORDER BY id LIMIT $3"
        )
    );
    read_all(conn.all(sql, args![status, after, limit]).await?)
}

/// The conversations with a turn that is queued or active, or an operation that is under way or reconciling.
pub async fn busy_conversations(conn: &mut Conn, after: Id, limit: i64) -> Result<Vec<Id>> {
    let sql = concat!(
        "SELECT conversation_id FROM turns WHERE outcome IS NULL AND conversation_id > $1
         UNION SELECT conversation_id FROM operations WHERE conversation_id > $1 AND ",
        is_open!(),
        " ORDER BY conversation_id LIMIT $2"
    );
    conn.all(sql, args![after, limit]).await?.iter().map(|row| row.get("conversation_id")).collect()
}

/// Those of every conversation, oldest first. Only `with_content` do they have their arguments and results.
pub async fn everywhere(
    conn: &mut Conn,
    after: Option<Id>,
    with_content: bool,
    limit: i64,
) -> Result<Vec<OperationRow>> {
    let sql = select!(
        "CASE WHEN $2 THEN arguments END AS arguments, CASE WHEN $2 THEN result END AS result",
        "WHERE id > $1 ORDER BY id LIMIT $3"
    );
    read_all(conn.all(sql, args![after.unwrap_or_else(first_id), with_content, limit]).await?)
}

/// All of a conversation's, without their arguments and results, after `after` if there is one.
pub async fn outlines(
    conn: &mut Conn,
    conversation: Id,
    after: Option<&OperationRow>,
    limit: i64,
) -> Result<Vec<OperationRow>> {
    let sql = select!(
        no_content!(),
        "WHERE conversation_id = $1 AND (input_seq, step, position, id) > ($2, $3, $4, $5)
         ORDER BY input_seq, step, position, id LIMIT $6"
    );
    // The versions of an exchange can share all but the id.
    let (input_seq, step, position, id) =
        after.map_or((0, 0, 0, first_id()), |row| (row.input_seq, row.step, row.position, row.id));
    read_all(conn.all(sql, args![conversation, input_seq, step, position, id, limit]).await?)
}

/// Those of replaced turns in `seqs`, without their arguments and results. The last come first, starting
/// before `before` if there is one.
pub async fn of_replaced_turns(
    conn: &mut Conn,
    conversation: Id,
    seqs: &Range<i64>,
    before: Option<&OperationRow>,
    limit: i64,
) -> Result<Vec<OperationRow>> {
    let sql = select!(
        no_content!(),
        "WHERE turn_id IN (SELECT id FROM turns WHERE conversation_id = $1 AND input_seq >= $2 AND input_seq < $6
                             AND replaced AND steps > 0)
           AND (input_seq, id) < ($3, $4)
         ORDER BY input_seq DESC, id DESC LIMIT $5"
    );
    let (input_seq, id) = before.map_or((i64::MAX, first_id()), |row| (row.input_seq, row.id));
    read_all(conn.all(sql, args![conversation, seqs.start, input_seq, id, limit, seqs.end]).await?)
}

/// Newest first, without their arguments and results.
pub async fn newest(conn: &mut Conn, conversation: Id, limit: i64) -> Result<Vec<OperationRow>> {
    let sql = select!(
        no_content!(),
        "WHERE conversation_id = $1 ORDER BY input_seq DESC, step DESC, position DESC LIMIT $2"
    );
    read_all(conn.all(sql, args![conversation, limit]).await?)
}

/// Both ends are included.
#[derive(Clone, Copy)]
pub struct SeqRange {
    pub from: i64,
    pub to: i64,
    /// Of those at `from`, only the ones after this.
    pub after: Option<Id>,
}

/// Oldest first and [abridged](read_abridged), each with whether its turn was replaced.
pub async fn in_range(
    conn: &mut Conn,
    conversation: Id,
    SeqRange { from, to, after }: SeqRange,
    limit: i64,
) -> Result<Vec<(OperationRow, bool)>> {
    let sql = select!(
        concat!(abridged!(), ", ", is_replaced!(), " AS replaced"),
        "WHERE conversation_id = $1 AND (seq, id) > ($3, $4) AND seq <= $5 ORDER BY seq, id LIMIT $6"
    );
    let args = args![conversation, ABRIDGED_BYTES, from, after.unwrap_or_else(first_id), to, limit];
    let read = |row: Row| -> Result<_> {
        let replaced = row.get("replaced")?;
        Ok((read_abridged(row)?, replaced))
    };
    conn.all(sql, args).await?.into_iter().map(read).collect()
}

/// The newest of the current turns' from `input_seq` on, [abridged](read_abridged).
pub(super) async fn current_from(
    conn: &mut Conn,
    conversation: Id,
    input_seq: i64,
    limit: i64,
) -> Result<Vec<OperationRow>> {
    let sql = select!(
        abridged!(),
        concat!(
            "WHERE conversation_id = $1 AND input_seq >= $3 AND NOT ",
            is_replaced!(),
            " ORDER BY input_seq DESC, step DESC, position DESC LIMIT $4"
        )
    );
    conn.all(sql, args![conversation, ABRIDGED_BYTES, input_seq, limit])
        .await?
        .into_iter()
        .map(read_abridged)
        .collect()
}

/// With little more of its arguments and its result than members see, so it must not be saved.
fn read_abridged(row: Row) -> Result<OperationRow> {
    let text =
        row.get_optional::<Vec<u8>>("result_start")?.as_deref().and_then(leading_text).unwrap_or_default();
    Ok(OperationRow { result: Some(OperationResult { text, ..Default::default() }), ..read(row)? })
}

/// The start of a result's text or, if it has none, of its data. They are the first two fields of its encoding.
fn leading_text(mut encoded: &[u8]) -> Option<String> {
    encoding::decode_key(&mut encoded).ok().filter(|(field, _)| *field <= 2)?;
    let length = prost::decode_length_delimiter(&mut encoded).ok()?;
    Some(String::from_utf8_lossy(encoded.get(..length).unwrap_or(encoded)).into())
}

pub async fn save(tx: &mut Tx, row: &OperationRow) -> Result<()> {
    let sql = "INSERT INTO operations
                   (id, conversation_id, turn_id, input_seq, step, position, status, record, arguments, result, seq)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
               ON CONFLICT (id) DO UPDATE SET status = $7, record = $8, arguments = $9, result = $10";
    let OperationRow { id, conversation, turn, input_seq, step, position, status, .. } = *row;
    let arguments = row.arguments.as_bytes();
    let record =
        OperationRecord { operation: Some(row.fields.clone()), ..row.record.clone() }.encode_to_vec();
    let result = row.result.as_ref().map(Message::encode_to_vec);
    let args = args![
        id,
        conversation,
        turn,
        input_seq,
        step,
        position,
        status,
        &record,
        arguments,
        result.as_ref(),
        row.seq
    ];
    tx.defer(sql, args).await
}

pub async fn delete(tx: &mut Tx, id: Id) -> Result<()> {
    tx.defer("DELETE FROM operations WHERE id = $1", args![id]).await
}
