//! The `turns` table.

use liaison_platform::{
    Id, args,
    context::Context,
    db::{Conn, Result, Row, Tx},
    trace,
};

use crate::conversation::{Conversation, Turn};

liaison_platform::words! {
    pub enum Outcome {
        Answered = "answered",
        Stopped = "stopped",
        Failed = "failed",
        /// Not for good: it is queued again when its operations can go on.
        Parked = "parked",
    }

    /// How a turn came in.
    pub enum Door {
        Chat = "chat",
        /// A thread's message.
        Thread = "thread",
        /// A thread's action_request.
        Direct = "direct",
    }
}

/// Whose turn it is.
pub struct Sender {
    pub member: String,
    /// For an API key, the member who is asked when a person is needed.
    pub proxy: Option<String>,
    pub door: Door,
}

macro_rules! select {
    ($rest:literal) => {
        concat!("SELECT input_id, input_seq, steps, door FROM turns WHERE conversation_id = $1 ", $rest)
    };
}

fn read(row: Row) -> Result<Turn> {
    let (steps, direct) = (row.get("steps")?, row.get::<Door>("door")? == Door::Direct);
    Ok(Turn { steps, shown_steps: steps, direct, ..Turn::new(row.get("input_id")?, row.get("input_seq")?) })
}

pub async fn insert(
    tx: &mut Tx,
    conversation: Id,
    turn: Turn,
    sender: &Sender,
    size: i64,
    outcome: Option<Outcome>,
) -> Result<()> {
    let sql =
        "INSERT INTO turns (conversation_id, input_seq, input_id, member, proxy, door, steps, size, outcome, traceparent)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)";
    let traceparent = Context::current_traceparent();
    let Sender { member, proxy, door } = sender;
    let args = args![
        conversation,
        turn.input_seq,
        turn.input_id,
        member,
        proxy.as_ref(),
        *door,
        turn.steps,
        size,
        outcome,
        traceparent.as_ref()
    ];
    tx.execute(sql, args).await.map(drop)
}

pub async fn sender(conn: &mut Conn, conversation: Id, input_seq: i64) -> Result<Sender> {
    let sql = "SELECT member, proxy, door FROM turns WHERE conversation_id = $1 AND input_seq = $2";
    let row = conn.one(sql, args![conversation, input_seq]).await?;
    Ok(Sender { member: row.get("member")?, proxy: row.get_optional("proxy")?, door: row.get("door")? })
}

/// The trace of the request that queued the turn. Unless this process records spans, nobody looks.
pub async fn traceparent(conn: &mut Conn, conversation: Id, input_seq: i64) -> Result<Option<String>> {
    if !trace::is_on() {
        return Ok(None);
    }
    let sql = "SELECT traceparent FROM turns WHERE conversation_id = $1 AND input_seq = $2";
    let row = conn.optional(sql, args![conversation, input_seq]).await?;
    row.map_or(Ok(None), |row| row.get_optional("traceparent"))
}

/// The same, for the turn whose operation made a request.
pub async fn traceparent_of_request(conn: &mut Conn, request: Id) -> Result<Option<String>> {
    let sql = "SELECT traceparent FROM operation_requests AS r JOIN operations AS o ON o.id = r.operation_id
               JOIN turns AS t ON t.conversation_id = o.conversation_id AND t.input_seq = o.input_seq
               WHERE r.id = $1";
    conn.optional(sql, args![request]).await?.map_or(Ok(None), |row| row.get_optional("traceparent"))
}

/// Whether a member's message was ever stored in the conversation.
pub async fn any(conn: &mut Conn, conversation: Id) -> Result<bool> {
    let sql = "SELECT 1 FROM turns WHERE conversation_id = $1 LIMIT 1";
    Ok(conn.optional(sql, args![conversation]).await?.is_some())
}

/// In how many other conversations of the same assistant a message of the member's waits for its answer.
pub async fn under_way_elsewhere(conn: &mut Conn, member: &str, this: &Conversation) -> Result<i64> {
    let sql = "SELECT COUNT(DISTINCT id) AS others FROM turns JOIN conversations ON id = conversation_id
               WHERE member = $1 AND outcome IS NULL AND org = $2 AND kind = $3 AND id <> $4";
    conn.one(sql, args![member, &this.org, &this.kind, this.id]).await?.get("others")
}

/// With no `transcript`, the one from when it parked stays.
pub async fn end(
    tx: &mut Tx,
    conversation: Id,
    turn: Turn,
    outcome: Outcome,
    transcript: Option<&[u8]>,
) -> Result<()> {
    let sql = "UPDATE turns SET outcome = $3, steps = $4, transcript = COALESCE($5, transcript),
                                size = size - COALESCE(LENGTH(transcript), 0) + COALESCE(LENGTH($5), LENGTH(transcript), 0)
               WHERE conversation_id = $1 AND input_seq = $2";
    tx.execute(sql, args![conversation, turn.input_seq, outcome, turn.steps, transcript]).await.map(drop)
}

/// Puts a parked turn back among those that are under way.
pub async fn reopen(tx: &mut Tx, conversation: Id, input_seq: i64) -> Result<()> {
    let sql = "UPDATE turns SET outcome = NULL WHERE conversation_id = $1 AND input_seq = $2";
    tx.execute(sql, args![conversation, input_seq]).await.map(drop)
}

/// The seq and the outcome of the turn that answers a message.
pub async fn standing(
    conn: &mut Conn,
    conversation: Id,
    input: Id,
) -> Result<Option<(i64, Option<Outcome>)>> {
    let sql =
        "SELECT input_seq, outcome FROM messages JOIN turns ON turns.conversation_id = $1 AND input_seq = seq
               WHERE id = $2 AND messages.conversation_id = $1";
    let row = conn.optional(sql, args![conversation, input]).await?;
    row.map(|row| Ok((row.get("input_seq")?, row.get_optional("outcome")?))).transpose()
}

pub async fn parked(conn: &mut Conn, conversation: Id, input_seq: i64) -> Result<Option<Turn>> {
    let sql = select!("AND input_seq = $2 AND outcome = 'parked'");
    conn.optional(sql, args![conversation, input_seq]).await?.map(read).transpose()
}

/// Up to `limit` turns that are queued or running, oldest first.
pub async fn in_line(conn: &mut Conn, conversation: Id, limit: i64) -> Result<Vec<Turn>> {
    let sql = select!("AND outcome IS NULL ORDER BY input_seq LIMIT $2");
    conn.all(sql, args![conversation, limit]).await?.into_iter().map(read).collect()
}
