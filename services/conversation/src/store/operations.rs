//! The `operations` table.

use liaison_platform::{
    Id, args,
    db::{Conn, Result, Row, Tx},
};
use liaison_proto::conversation::{self as pb, OperationRecord};
use prost::Message;

use super::required;
use crate::operations::{Operation, Status};

macro_rules! select {
    ($rest:expr) => {
        select!("arguments, result", $rest)
    };
    ($content:literal, $rest:expr) => {
        concat!(
            "SELECT id, conversation_id, input_seq, step, position, status, record, ",
            $content,
            " FROM operations ",
            $rest
        )
    };
}

/// Written as the index has it.
macro_rules! is_open {
    () => {
        "status IN ('awaiting_confirmation', 'queued', 'running', 'waiting', 'reconciling')"
    };
}
pub(super) use is_open;

fn read(row: Row) -> Result<Operation> {
    let mut record: OperationRecord = required(row.message("record")?, "operation")?;
    let public = pb::Operation {
        arguments: row.get_optional("arguments")?.unwrap_or_default(),
        result: row.message("result")?,
        ..required(record.operation.take(), "operation")?
    };
    Ok(Operation {
        id: row.get("id")?,
        conversation: row.get("conversation_id")?,
        input_seq: row.get("input_seq")?,
        step: row.get("step")?,
        position: row.get("position")?,
        status: row.get("status")?,
        public,
        record,
    })
}

fn read_all(rows: Vec<Row>) -> Result<Vec<Operation>> {
    rows.into_iter().map(read).collect()
}

pub async fn find(conn: &mut Conn, id: Id) -> Result<Option<Operation>> {
    conn.optional(select!("WHERE id = $1"), args![id]).await?.map(read).transpose()
}

/// For one whose conversation is gone. Any other is changed under its conversation's lock.
pub async fn lock(tx: &mut Tx, id: Id) -> Result<Option<Operation>> {
    tx.optional(select!("WHERE id = $1 FOR UPDATE"), args![id]).await?.map(read).transpose()
}

/// Those of a turn's steps from `first_step` on, in order.
pub async fn of_turn(
    conn: &mut Conn,
    conversation: Id,
    input_seq: i64,
    first_step: i64,
) -> Result<Vec<Operation>> {
    let sql = select!("WHERE conversation_id = $1 AND input_seq = $2 AND step >= $3 ORDER BY step, position");
    read_all(conn.all(sql, args![conversation, input_seq, first_step]).await?)
}

pub async fn count_in_turn(conn: &mut Conn, conversation: Id, input_seq: i64) -> Result<i64> {
    let sql = "SELECT COUNT(*) AS calls FROM operations WHERE conversation_id = $1 AND input_seq = $2";
    conn.one(sql, args![conversation, input_seq]).await?.get("calls")
}

/// Those that have not ended, or are reconciling.
pub async fn open(conn: &mut Conn, conversation: Id) -> Result<Vec<Operation>> {
    let sql = select!(concat!("WHERE conversation_id = $1 AND ", is_open!(), " ORDER BY id"));
    read_all(conn.all(sql, args![conversation]).await?)
}

/// The same in every conversation, or those with one status. Oldest first.
pub async fn open_anywhere(
    conn: &mut Conn,
    status: Option<Status>,
    after: Option<Id>,
    limit: i64,
) -> Result<Vec<Operation>> {
    let sql = select!(concat!(
        "WHERE ",
        is_open!(),
        " AND ($1 IS NULL OR status = $1) AND ($2 IS NULL OR id > $2) ORDER BY id LIMIT $3"
    ));
    read_all(conn.all(sql, args![status, after, limit]).await?)
}

/// Those of every conversation, oldest first. Only `with_content` do they have their arguments and results.
pub async fn everywhere(
    conn: &mut Conn,
    after: Option<Id>,
    with_content: bool,
    limit: i64,
) -> Result<Vec<Operation>> {
    let sql = select!(
        "CASE WHEN $2 THEN arguments END AS arguments, CASE WHEN $2 THEN result END AS result",
        "WHERE id > $1 ORDER BY id LIMIT $3"
    );
    read_all(conn.all(sql, args![after.unwrap_or(Id::from_bytes([0; 16])), with_content, limit]).await?)
}

/// An operation's place in its conversation.
#[derive(Clone, Copy)]
pub struct Position(i64, i64, i64);

impl Position {
    pub const START: Self = Self(0, 0, -1);

    pub fn of(operation: &Operation) -> Self {
        Self(operation.input_seq, operation.step, operation.position)
    }
}

/// A conversation's next ones, without their arguments and results.
pub async fn outlines(
    conn: &mut Conn,
    conversation: Id,
    after: Position,
    limit: i64,
) -> Result<Vec<Operation>> {
    let sql = select!(
        "CAST(NULL AS BYTEA) AS arguments, CAST(NULL AS BYTEA) AS result",
        "WHERE conversation_id = $1 AND (input_seq, step, position) > ($2, $3, $4)
         ORDER BY input_seq, step, position LIMIT $5"
    );
    read_all(conn.all(sql, args![conversation, after.0, after.1, after.2, limit]).await?)
}

/// Newest first, without their arguments and results.
pub async fn newest(conn: &mut Conn, conversation: Id, limit: i64) -> Result<Vec<Operation>> {
    let sql = select!(
        "CAST(NULL AS BYTEA) AS arguments, CAST(NULL AS BYTEA) AS result",
        "WHERE conversation_id = $1 ORDER BY input_seq DESC, step DESC, position DESC LIMIT $2"
    );
    read_all(conn.all(sql, args![conversation, limit]).await?)
}

pub async fn save(tx: &mut Tx, operation: &Operation) -> Result<()> {
    let Operation { id, conversation, input_seq, step, position, status, ref public, ref record } =
        *operation;
    let sql = "INSERT INTO operations (id, conversation_id, input_seq, step, position, status, record, arguments, result)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
               ON CONFLICT (id) DO UPDATE SET status = $6, record = $7, arguments = $8, result = $9";
    let mut slim = public.clone();
    let (arguments, result) =
        (std::mem::take(&mut slim.arguments), slim.result.take().map(|it| it.encode_to_vec()));
    let record = OperationRecord { operation: Some(slim), ..record.clone() }.encode_to_vec();
    let args =
        args![id, conversation, input_seq, step, position, status, &record, &arguments, result.as_ref()];
    tx.execute(sql, args).await.map(drop)
}

pub async fn delete(tx: &mut Tx, id: Id) -> Result<()> {
    tx.execute("DELETE FROM operations WHERE id = $1", args![id]).await.map(drop)
}
