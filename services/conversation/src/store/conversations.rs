//! The `conversations` table.

use liaison_platform::{
    Id, args,
    db::{Conn, Result, Row, Tx},
    grpc::Caller,
};
use liaison_proto::conversation::{Participant, Usage};

use super::participants;
use crate::conversation::{Conversation, Reply, Run, Turn};

/// Named, because `*` would break prepared statements when a later release adds a column.
macro_rules! columns {
    () => {
        "id, org, kind, title, referrer, in_staff_group, served_model, last_seq, message_count, input_tokens,
         output_tokens, failed, waiting_turns, input_id, input_seq, lease, stop_requested, outputs, tasks,
         reply_id, reply_seq, reply_blocks, reply_unplaced, reply_bytes, created_at, updated_at, last_message_at,
         last_event, archived, steps, shown_steps, direct"
    };
}

/// The conversations of member `$1`, in org `$2`, of kind `$3`.
macro_rules! of_member {
    () => {
        " FROM participants JOIN conversations ON id = conversation_id
          WHERE member = $1 AND org = $2 AND kind = $3 "
    };
}

pub async fn insert(tx: &mut Tx, new: &Conversation) -> Result<()> {
    let sql = "INSERT INTO conversations (id, org, kind, title, referrer, in_staff_group, served_model,
                                          created_at, updated_at)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8)";
    let args = args![
        new.id,
        &new.org,
        &new.kind,
        new.title.as_ref(),
        new.referrer.as_ref(),
        new.in_staff_group,
        new.served_model.as_ref(),
        new.created_at
    ];
    tx.execute(sql, args).await.map(drop)
}

pub async fn find(conn: &mut Conn, id: Id) -> Result<Option<Conversation>> {
    let sql = concat!("SELECT ", columns!(), " FROM conversations WHERE id = $1");
    conn.optional(sql, args![id]).await?.as_ref().map(read).transpose()
}

pub async fn lock(tx: &mut Tx, id: Id) -> Result<Option<Conversation>> {
    let sql = concat!("SELECT ", columns!(), " FROM conversations WHERE id = $1 FOR UPDATE");
    tx.optional(sql, args![id]).await?.as_ref().map(read).transpose()
}

pub async fn save(tx: &mut Tx, state: &Conversation) -> Result<()> {
    let sql = "UPDATE conversations
               SET title = $2, last_seq = $3, message_count = $4, input_tokens = $5, output_tokens = $6,
                   failed = $7, waiting_turns = $8, input_id = $9, input_seq = $10, lease = $11,
                   stop_requested = $12, reply_id = $13, reply_seq = $14, reply_blocks = $15,
                   reply_bytes = $16, updated_at = $17, last_message_at = $18, served_model = $19,
                   outputs = $20, tasks = $21, reply_unplaced = $22, last_event = $23, archived = $24, steps = $25,
                   shown_steps = $26, direct = $27
               WHERE id = $1";
    let (turn, run) = (state.turn, state.run());
    let reply = run.and_then(|run| run.reply);
    let args = args![
        state.id,
        state.title.as_ref(),
        state.last_seq,
        state.message_count,
        state.usage.input_tokens,
        state.usage.output_tokens,
        state.failed,
        state.waiting_turns,
        turn.map(|turn| turn.input_id),
        turn.map(|turn| turn.input_seq),
        run.map(|run| run.lease),
        run.map(|run| run.stop_requested),
        reply.map(|reply| reply.id),
        reply.map(|reply| reply.seq),
        reply.map(|reply| reply.blocks),
        reply.map(|reply| reply.bytes),
        state.updated_at,
        state.last_message_at,
        state.served_model.as_ref(),
        run.map(|run| run.outputs),
        run.map(|run| run.tasks),
        reply.map(|reply| reply.unplaced),
        state.last_event,
        state.archived,
        turn.map(|turn| turn.steps),
        turn.map(|turn| turn.shown_steps),
        turn.map(|turn| turn.direct),
    ];
    tx.execute(sql, args).await.map(drop)
}

/// A page of the caller's conversations, each with its participants.
pub async fn page(
    conn: &mut Conn,
    caller: &Caller,
    kind: &str,
    offset: i64,
    limit: i64,
) -> Result<Vec<(Conversation, Vec<Participant>)>> {
    let sql = concat!(
        "SELECT ",
        columns!(),
        ", member, role, display_name FROM (SELECT id AS listed",
        of_member!(),
        "ORDER BY updated_at DESC, id DESC LIMIT $4 OFFSET $5) AS page
         JOIN conversations ON id = listed JOIN participants ON conversation_id = listed
         ORDER BY updated_at DESC, id DESC, added_at, role DESC, member"
    );
    let mut page: Vec<(Conversation, Vec<Participant>)> = Vec::new();
    for row in conn.all(sql, args![&caller.member, &caller.org, kind, limit, offset]).await? {
        let (id, participant) = (row.get("id")?, participants::read(&row)?);
        match page.last_mut() {
            Some((conversation, participants)) if conversation.id == id => participants.push(participant),
            _ => page.push((read(&row)?, vec![participant])),
        }
    }
    Ok(page)
}

pub async fn count(conn: &mut Conn, caller: &Caller, kind: &str) -> Result<i64> {
    let sql = concat!("SELECT COUNT(*) AS total", of_member!());
    conn.one(sql, args![&caller.member, &caller.org, kind]).await?.get("total")
}

/// Deletes a conversation from all of this service's tables.
pub async fn delete(tx: &mut Tx, id: Id) -> Result<()> {
    for sql in [
        "INSERT INTO deleted_conversations (id, org) SELECT id, org FROM conversations
         WHERE id = $1 AND EXISTS (SELECT 1 FROM operation_requests WHERE conversation_id = $1)",
        "DELETE FROM thread_events WHERE conversation_id = $1",
        "DELETE FROM operation_requests WHERE conversation_id = $1",
        "DELETE FROM turn_steps WHERE conversation_id = $1",
        "DELETE FROM shared_files WHERE conversation_id = $1",
        "DELETE FROM tasks WHERE conversation_id = $1",
        "DELETE FROM turns WHERE conversation_id = $1",
        "DELETE FROM message_blocks WHERE conversation_id = $1",
        "DELETE FROM messages WHERE conversation_id = $1",
        "DELETE FROM participants WHERE conversation_id = $1",
        "DELETE FROM conversation_names WHERE conversation_id = $1",
        "DELETE FROM conversations WHERE id = $1",
    ] {
        tx.execute(sql, args![id]).await?;
    }
    Ok(())
}

/// `None` unless it was deleted, and may have had asks.
pub async fn org_of_deleted(conn: &mut Conn, id: Id) -> Result<Option<String>> {
    let row = conn.optional("SELECT org FROM deleted_conversations WHERE id = $1", args![id]).await?;
    row.map(|row| row.get("org")).transpose()
}

fn read(row: &Row) -> Result<Conversation> {
    Ok(Conversation {
        id: row.get("id")?,
        org: row.get("org")?,
        kind: row.get("kind")?,
        title: row.get_optional("title")?,
        referrer: row.get_optional("referrer")?,
        in_staff_group: row.get("in_staff_group")?,
        served_model: row.get_optional("served_model")?,
        last_seq: row.get("last_seq")?,
        message_count: row.get("message_count")?,
        last_event: row.get("last_event")?,
        archived: row.get("archived")?,
        usage: Usage { input_tokens: row.get("input_tokens")?, output_tokens: row.get("output_tokens")? },
        failed: row.get("failed")?,
        turn: read_turn(row)?,
        waiting_turns: row.get("waiting_turns")?,
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
        last_message_at: row.get_optional("last_message_at")?,
    })
}

fn read_turn(row: &Row) -> Result<Option<Turn>> {
    let Some(input_id) = row.get_optional("input_id")? else { return Ok(None) };
    Ok(Some(Turn {
        input_id,
        input_seq: row.get("input_seq")?,
        steps: row.get("steps")?,
        shown_steps: row.get("shown_steps")?,
        direct: row.get("direct")?,
        run: read_run(row)?,
    }))
}

fn read_run(row: &Row) -> Result<Option<Run>> {
    let Some(lease) = row.get_optional("lease")? else { return Ok(None) };
    Ok(Some(Run {
        lease,
        stop_requested: row.get("stop_requested")?,
        outputs: row.get("outputs")?,
        tasks: row.get("tasks")?,
        reply: read_reply(row)?,
    }))
}

fn read_reply(row: &Row) -> Result<Option<Reply>> {
    let Some(id) = row.get_optional("reply_id")? else { return Ok(None) };
    let (seq, blocks, bytes) = (row.get("reply_seq")?, row.get("reply_blocks")?, row.get("reply_bytes")?);
    Ok(Some(Reply { id, seq, blocks, unplaced: row.get("reply_unplaced")?, bytes }))
}
