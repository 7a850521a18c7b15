//! The `thread_events` table, and conversations as threads.

use liaison_auth::Caller;
use liaison_platform::{
    args,
    db::{Conn, Result, Row, Tx},
};
use liaison_proto::{
    conversation::{ListThreadsRequest, Thread, ThreadEvent},
    convert::Convert,
};
use liaison_threads_api::Event;
use liaison_types::{Id, Time};

use super::{participants, required};

/// The threads in which member `$1` of org `$2` is more than invited.
macro_rules! select {
    ($rest:literal) => {
        concat!(
            "SELECT id, p.kind, p.archived, created_at, last_event, needs_attention
             FROM participants p CROSS JOIN conversations
             WHERE member = $1 AND p.org = $2 AND role <> 'ROLE_INVITED' AND id = conversation_id ",
            $rest
        )
    };
}

fn read(row: &Row) -> Result<Thread> {
    Ok(Thread {
        id: row.get("id")?,
        kind: row.get("kind")?,
        archived: row.get("archived")?,
        needs_attention: row.get("needs_attention")?,
        create_time: Some(row.get::<Time>("created_at")?.into()),
    })
}

/// The caller's thread, and the number of its last event.
pub async fn find(conn: &mut Conn, caller: &Caller, id: Id) -> Result<Option<(Thread, i64)>> {
    let row =
        conn.optional(select!("AND conversation_id = $3"), args![&caller.member, &caller.org, id]).await?;
    row.map(|row| Ok((read(&row)?, row.get("last_event")?))).transpose()
}

/// Newest first, with one more than the limit if there is one.
pub async fn list(
    conn: &mut Conn,
    caller: &Caller,
    filter: &ListThreadsRequest,
    before: Id,
) -> Result<Vec<Thread>> {
    // The index has a sorted run for each value of a filter. So a filter that is left open takes a query for each.
    let sql = select!(
        "AND p.kind = $3 AND p.archived = $4 AND needs_attention = $5 AND conversation_id < $6
         ORDER BY conversation_id DESC LIMIT $7"
    );
    let kinds = match &filter.kind {
        Some(kind) => vec![kind.clone()],
        None => participants::kinds(conn, caller).await?,
    };
    let (limit, mut queries) = (filter.limit + 1, Vec::new());
    for attention in
        [false, true].into_iter().filter(|it| filter.needs_attention.is_none_or(|only| only == *it))
    {
        for kind in &kinds {
            let (member, org) = (&caller.member, &caller.org);
            queries.push([
                member.into(),
                org.into(),
                kind.into(),
                filter.archived.into(),
                attention.into(),
                before.into(),
                limit.into(),
            ]);
        }
    }
    let mut threads =
        conn.all_for_each(sql, &queries).await?.iter().flatten().map(read).collect::<Result<Vec<_>>>()?;
    threads.sort_by(|one, other| other.id.cmp(&one.id));
    threads.truncate(limit as usize);
    Ok(threads)
}

pub async fn insert_event(tx: &mut Tx, conversation: Id, number: i64, id: Id, event: &Event) -> Result<()> {
    let sql = "INSERT INTO thread_events (conversation_id, number, id, from_caller, event, created_at)
               VALUES ($1, $2, $3, $4, $5, $6)";
    let now = tx.now();
    tx.defer(sql, args![conversation, number, id, event.is_from_caller(), event.to_json().as_slice(), now])
        .await
}

/// The thread and the number of an event, which may be a message.
pub async fn place_of(conn: &mut Conn, event: Id) -> Result<Option<(Id, i64)>> {
    let sql = "SELECT conversation_id, number FROM thread_events WHERE id = $1
               UNION ALL SELECT conversation_id, event_number FROM messages WHERE id = $1 AND event_number IS NOT NULL";
    conn.optional(sql, args![event])
        .await?
        .map(|row| Ok((row.get("conversation_id")?, row.get("number")?)))
        .transpose()
}

/// Where an event is kept.
pub enum Stored {
    Event(Box<ThreadEvent>),
    Message { number: i64, seq: i64 },
}

/// `last`, or the number of the event with which those after `after` pass `max_bytes`. Messages do not count.
pub async fn last_within(
    conn: &mut Conn,
    conversation: Id,
    after: i64,
    last: i64,
    max_bytes: i64,
) -> Result<i64> {
    let sql = "SELECT COALESCE(MIN(number), $3) AS last
               FROM (SELECT number, SUM(LENGTH(event)) OVER (ORDER BY number) AS total FROM thread_events
                     WHERE conversation_id = $1 AND number > $2 AND number <= $3) AS sized
               WHERE total >= $4";
    conn.one(sql, args![conversation, after, last, max_bytes]).await?.get("last")
}

/// The events with numbers above `after` and up to `last`, in order.
pub async fn events(conn: &mut Conn, conversation: Id, after: i64, last: i64) -> Result<Vec<Stored>> {
    let sql =
        "SELECT number, CAST(NULL AS BIGINT) AS seq, id, from_caller, event, created_at FROM thread_events
               WHERE conversation_id = $1 AND number > $2 AND number <= $3
               UNION ALL SELECT event_number, seq, NULL, NULL, NULL, NULL FROM messages
               WHERE conversation_id = $1 AND event_number > $2 AND event_number <= $3
               ORDER BY number";
    let stored = |row: &Row| {
        let number = row.get("number")?;
        Ok(match row.get_optional("seq")? {
            Some(seq) => Stored::Message { number, seq },
            None => Stored::Event(Box::new(ThreadEvent {
                id: row.get("id")?,
                number,
                from_caller: row.get("from_caller")?,
                event: required(
                    row.decode("event", |json| serde_json::from_slice::<Event>(&json).ok())?,
                    "event",
                )?
                .to_proto(),
                create_time: Some(row.get::<Time>("created_at")?.into()),
            })),
        })
    };
    conn.all(sql, args![conversation, after, last]).await?.iter().map(stored).collect()
}
