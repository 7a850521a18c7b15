//! The `conversations` table.

use std::collections::HashMap;

use liaison_auth::Caller;
use liaison_platform::{
    args,
    db::{Arg, Conn, Result, Row, Tx},
};
use liaison_proto::conversation::{Participant, Usage};
use liaison_types::{Id, Time};

use super::{
    blocks,
    participants::{self, select_participants},
    required, tasks,
};
use crate::domain::{conversation::Header, reply::Reply, run::Run, turn::Wait};

/// Named, because `*` would break prepared statements when a later release adds a column.
macro_rules! columns {
    () => {
        "id, org, kind, title, referrer, context, in_staff_group, served_model, last_seq, message_count, input_tokens,
         output_tokens, failed, created_at, updated_at, last_message_at, last_event, archived, turn_id,
         offered_at, wait_is_shown,
         lease, attempt, stop_requested, outputs, tasks, reply_id, reply_seq, reply_blocks, reply_bytes, reply_has_embeds"
    };
}

/// The ids of a page of the conversations of member `$1`, in org `$2`, of kind `$3`.
macro_rules! page_ids {
    () => {
        "SELECT conversation_id FROM participants WHERE member = $1 AND org = $2 AND kind = $3
         ORDER BY updated_at DESC, conversation_id DESC LIMIT $4 OFFSET $5"
    };
}

pub(super) const LOCK: &str = concat!("SELECT ", columns!(), " FROM conversations WHERE id = $1 FOR UPDATE");
pub(super) const LOCK_IF_FREE: &str =
    concat!("SELECT ", columns!(), " FROM conversations WHERE id = $1 FOR UPDATE SKIP LOCKED");

pub async fn insert(tx: &mut Tx, new: &Header) -> Result<()> {
    let sql = "INSERT INTO conversations (id, org, kind, title, referrer, in_staff_group, served_model,
                                          created_at, updated_at, context)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8, $9)";
    let args = args![
        new.id,
        &new.org,
        &new.kind,
        new.title.as_ref(),
        new.referrer.as_deref().map(str::as_bytes),
        new.in_staff_group,
        new.served_model.as_ref(),
        new.created_at,
        new.context.as_deref().map(str::as_bytes)
    ];
    tx.defer(sql, args).await
}

/// With the run of its active turn, if a worker has that.
pub async fn find(conn: &mut Conn, id: Id) -> Result<Option<(Header, Option<Run>)>> {
    let row =
        conn.all(concat!("SELECT ", columns!(), " FROM conversations WHERE id = $1"), args![id]).await?;
    read_with_run(conn, row).await
}

pub async fn lock(tx: &mut Tx, id: Id) -> Result<Option<(Header, Option<Run>)>> {
    let row = tx.all(LOCK, args![id]).await?;
    read_with_run(tx, row).await
}

/// Those whose turns have waited for a worker since before `time`, and whose clients have not been told so.
pub async fn offered_before(conn: &mut Conn, time: Time, limit: i64) -> Result<Vec<Id>> {
    let sql = "SELECT id FROM conversations WHERE offered_at < $1 ORDER BY offered_at LIMIT $2";
    conn.all(sql, args![time, limit]).await?.iter().map(|row| row.get("id")).collect()
}

pub(super) async fn save(tx: &mut Tx, header: &Header, run: Option<&Run>) -> Result<()> {
    let sql = "UPDATE conversations SET title = $2, served_model = $3, last_seq = $4, message_count = $5,
                   last_event = $6, archived = $7, input_tokens = $8, output_tokens = $9, failed = $10,
                   updated_at = $11, last_message_at = $12, turn_id = $13,
                   lease = $14, attempt = $15, stop_requested = $16, outputs = $17, tasks = $18,
                   reply_id = $19, reply_seq = $20, reply_blocks = $21, reply_bytes = $22, reply_has_embeds = $23,
                   offered_at = $24, wait_is_shown = $25
               WHERE id = $1";
    let reply = run.and_then(|run| run.reply.as_ref());
    let args = args![
        header.id,
        header.title.as_ref(),
        header.served_model.as_ref(),
        header.last_seq,
        header.message_count,
        header.last_event,
        header.archived,
        header.usage.input_tokens,
        header.usage.output_tokens,
        header.last_turn_failed,
        header.updated_at,
        header.last_message_at,
        header.active_turn,
        run.map(|run| run.lease),
        run.map(|run| run.attempt),
        run.map(|run| run.stop_requested),
        run.map(|run| run.outputs),
        run.map(|run| run.tasks_started),
        reply.map(|reply| reply.id),
        reply.map(|reply| reply.seq),
        reply.map(|reply| reply.blocks),
        reply.map(|reply| reply.bytes),
        reply.map(|reply| !reply.embedded.is_empty()),
        if let Some(Wait::Since(time)) = header.wait { Some(time) } else { None },
        header.wait == Some(Wait::Shown)
    ];
    tx.defer(sql, args).await
}

/// A page of the caller's conversations, each with its participants, and how many there are in all.
pub async fn page(
    conn: &mut Conn,
    caller: &Caller,
    kind: &str,
    offset: i64,
    limit: i64,
) -> Result<(Vec<(Header, Vec<Participant>)>, i64)> {
    let headers = concat!(
        "SELECT ",
        columns!(),
        " FROM conversations WHERE id IN (",
        page_ids!(),
        ") ORDER BY updated_at DESC, id DESC"
    );
    let members = concat!(
        select_participants!(),
        "WHERE conversation_id IN (",
        page_ids!(),
        ") ORDER BY added_at, role DESC, member"
    );
    let total = "SELECT total FROM conversation_counts WHERE member = $1 AND org = $2 AND kind = $3";
    let args: &[_] = args![&caller.member, &caller.org, kind, limit, offset];
    let [headers, members, total] =
        conn.batch([(headers, args), (members, args), (total, &args[..3])]).await?;

    let mut by_conversation = HashMap::<Id, Vec<Participant>>::new();
    for row in &members {
        by_conversation.entry(row.get("conversation_id")?).or_default().push(participants::read(row)?);
    }
    let listed =
        |row: &Row| Ok((read(row)?, required(by_conversation.remove(&row.get("id")?), "participant")?));
    Ok((
        headers.iter().map(listed).collect::<Result<_>>()?,
        total.first().map_or(Ok(0), |row| row.get("total"))?,
    ))
}

/// Those of these conversations that exist, each with its participants.
pub async fn with_participants(conn: &mut Conn, ids: &[Id]) -> Result<Vec<(Header, Vec<Participant>)>> {
    let args = Vec::from_iter(ids.iter().map(|id| [Arg::from(*id)]));
    let headers =
        conn.all_for_each(concat!("SELECT ", columns!(), " FROM conversations WHERE id = $1"), &args).await?;
    let members = conn.all_for_each(participants::ALL, &args).await?;
    let listed = |(header, members): (&Vec<Row>, &Vec<Row>)| {
        let members = members.iter().map(participants::read).collect::<Result<_>>();
        header.first().map(|header| Ok((read(header)?, members?)))
    };
    headers.iter().zip(&members).filter_map(listed).collect()
}

/// Deletes the rows through which a conversation is reached. [`super::remains`] has the others.
pub async fn delete(tx: &mut Tx, header: &Header) -> Result<()> {
    participants::remove(tx, header, None).await?;
    for sql in [
        "INSERT INTO deleted_conversations (id, org) SELECT id, org FROM conversations
         WHERE id = $1 AND EXISTS (SELECT 1 FROM operation_requests WHERE conversation_id = $1)",
        "DELETE FROM tasks WHERE conversation_id = $1",
        "DELETE FROM conversation_names WHERE conversation_id = $1",
        "DELETE FROM conversations WHERE id = $1",
    ] {
        tx.defer(sql, args![header.id]).await?;
    }
    Ok(())
}

/// `None` unless it was deleted, and may have had asks.
pub async fn org_of_deleted(conn: &mut Conn, id: Id) -> Result<Option<String>> {
    let row = conn.optional("SELECT org FROM deleted_conversations WHERE id = $1", args![id]).await?;
    row.map(|row| row.get("org")).transpose()
}

fn read(row: &Row) -> Result<Header> {
    Ok(Header {
        id: row.get("id")?,
        org: row.get("org")?,
        kind: row.get("kind")?,
        title: row.get_optional("title")?,
        referrer: row.decode("referrer", |json| String::from_utf8(json.into()).ok())?,
        context: row.decode("context", |json| String::from_utf8(json.into()).ok())?,
        in_staff_group: row.get("in_staff_group")?,
        served_model: row.get_optional("served_model")?,
        last_seq: row.get("last_seq")?,
        message_count: row.get("message_count")?,
        last_event: row.get("last_event")?,
        archived: row.get("archived")?,
        usage: Usage { input_tokens: row.get("input_tokens")?, output_tokens: row.get("output_tokens")? },
        last_turn_failed: row.get("failed")?,
        active_turn: row.get_optional("turn_id")?,
        wait: if row.get("wait_is_shown")? {
            Some(Wait::Shown)
        } else {
            row.get_optional("offered_at")?.map(Wait::Since)
        },
        created_at: row.get("created_at")?,
        updated_at: row.get("updated_at")?,
        last_message_at: row.get_optional("last_message_at")?,
    })
}

pub(super) async fn read_with_run(
    conn: &mut Conn,
    mut rows: Vec<Row>,
) -> Result<Option<(Header, Option<Run>)>> {
    let Some(row) = rows.pop() else { return Ok(None) };
    let (header, mut run) = (read(&row)?, read_run(&row)?);
    let id = header.id;
    if let Some(run) = &mut run {
        if run.tasks_started > 0 {
            run.open_tasks = tasks::all(conn, id).await?;
        }
        if let Some(reply) = &mut run.reply
            && row.get("reply_has_embeds")?
        {
            reply.embedded = blocks::embedded(conn, id, reply.seq).await?;
        }
    }
    Ok(Some((header, run)))
}

fn read_run(row: &Row) -> Result<Option<Run>> {
    let Some(lease) = row.get_optional("lease")? else { return Ok(None) };
    Ok(Some(Run {
        lease,
        attempt: row.get("attempt")?,
        stop_requested: row.get("stop_requested")?,
        outputs: row.get("outputs")?,
        tasks_started: row.get("tasks")?,
        open_tasks: Default::default(),
        reply: read_reply(row)?,
    }))
}

fn read_reply(row: &Row) -> Result<Option<Reply>> {
    let Some(id) = row.get_optional("reply_id")? else { return Ok(None) };
    let (seq, blocks, bytes) = (row.get("reply_seq")?, row.get("reply_blocks")?, row.get("reply_bytes")?);
    Ok(Some(Reply { id, seq, blocks, bytes, embedded: Vec::new() }))
}
