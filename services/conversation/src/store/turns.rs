//! The `turns` table. Which turn is active, and its run, are in the conversation's row.

use liaison_platform::{
    args,
    context::Context,
    db::{Conn, Result, Row, Tx},
    trace,
};
use liaison_types::Id;

use super::required;
use crate::domain::{
    context::TurnContext,
    turn::{Sender, Turn, TurnId, TurnState},
};

/// Stands in the `outcome` column, although a parked turn has not ended.
const PARKED: &str = "parked";

macro_rules! select {
    ($rest:literal) => {
        concat!(
            "SELECT id, input_id, input_seq, member, proxy, door, steps, shown_steps, outcome, version, replaced,
                    COALESCE(first_seq, input_seq) AS first_seq,
                    context IS NOT NULL OR claims IS NOT NULL AS has_context FROM turns ",
            $rest
        )
    };
}

/// An active turn reads as queued.
pub(super) fn read(row: Row) -> Result<Turn> {
    Ok(Turn {
        id: row.get("id")?,
        input_id: row.get("input_id")?,
        input_seq: row.get("input_seq")?,
        version: row.get("version")?,
        first_seq: row.get("first_seq")?,
        replaced: row.get("replaced")?,
        sender: Sender {
            member: row.get("member")?,
            proxy: row.get_optional("proxy")?,
            source: row.get("door")?,
        },
        steps: row.get("steps")?,
        shown_steps: row.get("shown_steps")?,
        has_context: row.get("has_context")?,
        state: read_state(&row)?,
    })
}

pub(super) fn read_state(row: &Row) -> Result<TurnState> {
    Ok(match row.get_optional::<String>("outcome")?.as_deref() {
        None => TurnState::Queued,
        Some(PARKED) => TurnState::Parked,
        Some(outcome) => TurnState::Ended(required(outcome.parse().ok(), "turn's outcome")?),
    })
}

fn outcome(state: &TurnState) -> Option<&'static str> {
    match state {
        TurnState::Queued | TurnState::Offered | TurnState::Running(_) => None,
        TurnState::Parked => Some(PARKED),
        TurnState::Ended(outcome) => Some(outcome.into()),
    }
}

pub(super) async fn insert(
    tx: &mut Tx,
    conversation: Id,
    turn: &Turn,
    size: i64,
    context: &TurnContext,
) -> Result<()> {
    let sql = "INSERT INTO turns (id, conversation_id, input_seq, input_id, member, proxy, door, steps, shown_steps,
                                  size, outcome, traceparent, context, claims, version, first_seq)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)";
    let (Sender { member, proxy, source }, traceparent) = (&turn.sender, Context::current_traceparent());
    let args = args![
        turn.id,
        conversation,
        turn.input_seq,
        turn.input_id,
        member,
        proxy.as_ref(),
        *source,
        turn.steps,
        turn.shown_steps,
        size,
        outcome(&turn.state),
        traceparent.as_ref(),
        context.context.as_deref().map(str::as_bytes),
        context.claims.as_deref().map(str::as_bytes),
        turn.version,
        (turn.version > 1).then_some(turn.first_seq)
    ];
    tx.defer(sql, args).await
}

pub(super) async fn update(tx: &mut Tx, turn: &Turn, transcript: &str) -> Result<()> {
    let sql =
        "UPDATE turns SET outcome = $2, steps = $3, shown_steps = $4, transcript = COALESCE($5, transcript),
                   size = size - COALESCE(LENGTH(transcript), 0) + COALESCE(LENGTH($5), LENGTH(transcript), 0)
               WHERE id = $1";
    let transcript = Some(transcript.as_bytes()).filter(|it| !it.is_empty());
    tx.defer(sql, args![turn.id, outcome(&turn.state), turn.steps, turn.shown_steps, transcript]).await
}

/// Those of conversation `$1`, oldest first.
pub(super) const UNFINISHED: &str =
    select!("WHERE conversation_id = $1 AND (outcome IS NULL OR outcome = 'parked') ORDER BY input_seq");

pub async fn get(conn: &mut Conn, id: TurnId) -> Result<Option<Turn>> {
    conn.optional(select!("WHERE id = $1"), args![id]).await?.map(read).transpose()
}

/// The oldest that is queued or active, and not replaced.
pub async fn next_in_line(conn: &mut Conn, conversation: Id) -> Result<Option<Turn>> {
    let sql =
        select!("WHERE conversation_id = $1 AND outcome IS NULL AND NOT replaced ORDER BY input_seq LIMIT 1");
    conn.optional(sql, args![conversation]).await?.map(read).transpose()
}

/// The latest turn that answers a message.
pub async fn of_input(conn: &mut Conn, conversation: Id, input: Id) -> Result<Option<Turn>> {
    let sql = select!(
        "WHERE conversation_id = $1 AND input_seq = (SELECT seq FROM messages WHERE id = $2 AND conversation_id = $1)
         ORDER BY version DESC LIMIT 1"
    );
    conn.optional(sql, args![conversation, input]).await?.map(read).transpose()
}

/// The latest version up to `version` of the exchange that began at `first_seq`.
pub async fn of_exchange(
    conn: &mut Conn,
    conversation: Id,
    first_seq: i64,
    version: i64,
) -> Result<Option<Turn>> {
    let later = select!(
        "WHERE conversation_id = $1 AND first_seq = $2 AND version <= $3 ORDER BY version DESC LIMIT 1"
    );
    let first = select!("WHERE conversation_id = $1 AND input_seq = $2 AND version = 1");
    let args: &[_] = args![conversation, first_seq, version];
    let found = conn.batch([(later, args), (first, &args[..2])]).await?;
    found.into_iter().flatten().next().map(read).transpose()
}

/// Whether a member's message was stored in the conversation before `seq`.
pub async fn any_before(conn: &mut Conn, conversation: Id, seq: i64) -> Result<bool> {
    let sql = "SELECT 1 FROM turns WHERE conversation_id = $1 AND input_seq < $2 LIMIT 1";
    Ok(conn.optional(sql, args![conversation, seq]).await?.is_some())
}

pub async fn context(conn: &mut Conn, turn: &Turn) -> Result<TurnContext> {
    if !turn.has_context {
        return Ok(TurnContext::default());
    }
    let row = conn.optional("SELECT context, claims FROM turns WHERE id = $1", args![turn.id]).await?;
    row.as_ref().map_or(Ok(TurnContext::default()), read_context)
}

pub(super) fn read_context(row: &Row) -> Result<TurnContext> {
    let json = |column| row.decode(column, |json| String::from_utf8(json.into()).ok());
    Ok(TurnContext { context: json("context")?, claims: json("claims")? })
}

/// The trace of the request that queued the turn. It is not looked up unless this process records spans.
pub async fn traceparent(conn: &mut Conn, turn: TurnId) -> Result<Option<String>> {
    if !trace::is_on() {
        return Ok(None);
    }
    let row = conn.optional("SELECT traceparent FROM turns WHERE id = $1", args![turn]).await?;
    row.map_or(Ok(None), |row| row.get_optional("traceparent"))
}
