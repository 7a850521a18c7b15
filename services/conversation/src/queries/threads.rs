//! Reading and listing threads: conversations, seen as typed events.

use std::time::Duration;

use liaison_blocks::Block;
use liaison_platform::{
    cpu,
    db::{Conn, Db},
    log,
};
use liaison_proto::{
    conversation::{self as pb, MessageKind},
    convert::Convert,
};
use liaison_threads_api::{AssetType, Event, Part};
use liaison_types::Id;
use prost::Message as _;
use tokio::time::{Instant, timeout_at};

use crate::{
    Conversations,
    error::{Error, Result},
    limits,
    party::Party,
    store::{self, threads::Stored},
    view,
};

/// How often a reader looks for an event whose wake-up was lost.
const POLL: Duration = Duration::from_secs(2);

/// The caller's thread, and the number of its last event.
pub async fn find(db: &Db, party: &Party, id: Id) -> Result<(pb::Thread, i64)> {
    db.read(async |conn| store::threads::find(conn, &party.caller, id).await).await?.ok_or(Error::NoAccess)
}

pub async fn read(
    service: &Conversations,
    party: &Party,
    id: Id,
    of_epoch: Option<i64>,
    after: i64,
    limit: i64,
    wait: Duration,
) -> Result<pb::GetThreadResponse> {
    let db = &service.db;
    let epoch = db.read(async |conn| log::epoch(conn).await).await?;
    // The start of a thread is the same place in every epoch.
    if after > 0 && of_epoch.is_some_and(|given| given != epoch) {
        return Err(Error::CursorOfOtherEpoch);
    }
    if !wait.is_zero() {
        let (mut events, deadline) = (db.bus().listen(store::topics::thread(id)), Instant::now() + wait);
        while find(db, party, id).await?.1 == after && Instant::now() < deadline {
            let woken = timeout_at(deadline.min(Instant::now() + POLL), events.woken());
            if service.stopping.run_until_cancelled(woken).await.is_none() {
                break;
            }
        }
    }
    db.snapshot(async |conn| {
        let (thread, last) = store::threads::find(conn, &party.caller, id).await?.ok_or(Error::NoAccess)?;
        if after > last {
            return Err(Error::CursorNotReached);
        }
        let events = page(conn, id, after, after + limit).await?;
        let cursor = events.last().map_or(after, |event| event.number);
        let operations = store::operations::newest(conn, id, limits::THREAD_STATE).await?;
        let requests = store::requests::newest(conn, id, limits::THREAD_STATE, limits::PAGE_BYTES).await?;
        Ok(pb::GetThreadResponse {
            thread: Some(thread),
            events,
            cursor,
            epoch,
            has_more: cursor < last,
            operations: operations.into_iter().rev().map(view::outline).collect::<Result<_>>()?,
            requests: requests.into_iter().rev().map(view::request).collect(),
        })
    })
    .await
}

pub async fn list(
    db: &Db,
    party: &Party,
    filter: &pb::ListThreadsRequest,
    before: Id,
) -> Result<pb::ListThreadsResponse> {
    let mut threads =
        db.snapshot(async |conn| store::threads::list(conn, &party.caller, filter, before).await).await?;
    let has_more = threads.len() as i64 > filter.limit;
    threads.truncate(filter.limit as usize);
    Ok(pb::ListThreadsResponse {
        next_cursor: threads.last().filter(|_| has_more).map(|last| last.id.clone()),
        threads,
    })
}

/// It ends early once it is large.
async fn page(conn: &mut Conn, conversation: Id, after: i64, last: i64) -> Result<Vec<pb::ThreadEvent>> {
    let (mut events, mut bytes) = (Vec::new(), 0);
    let last = store::threads::last_within(conn, conversation, after, last, limits::PAGE_BYTES).await?;
    for stored in store::threads::events(conn, conversation, after, last).await? {
        if bytes >= limits::PAGE_BYTES {
            break;
        }
        let event = match stored {
            Stored::Event(event) => *event,
            Stored::Message { number, seq } => {
                let message = store::messages::get(conn, conversation, seq).await?;
                let from_caller = message.kind() == MessageKind::User;
                let event =
                    Event::Message { parts: parts(conn, conversation, message.blocks).await? }.to_proto();
                pb::ThreadEvent {
                    id: message.id,
                    number,
                    from_caller,
                    event,
                    create_time: message.create_time,
                }
            }
        };
        bytes += event.encoded_len() as i64;
        events.push(event);
    }
    Ok(events)
}

/// A message's blocks as Markdown, and then its files.
async fn parts(conn: &mut Conn, conversation: Id, blocks: Vec<String>) -> Result<Vec<Part>> {
    let (markdown, files) =
        cpu::offload(blocks.iter().map(String::len).sum(), move || text_and_files(&blocks)).await?;
    let mut assets = Vec::new();
    for id in files {
        let known_as = store::files::asset(conn, conversation, id).await?;
        let (kind, name) = known_as.unwrap_or_else(|| (AssetType::File, id.to_string()));
        assets.push(Part::asset(kind, name));
    }
    Ok(Part::all(&markdown, assets))
}

fn text_and_files(blocks: &[String]) -> Result<(String, Vec<Id>)> {
    let (mut texts, mut files) = (Vec::new(), Vec::new());
    for json in blocks {
        match store::required(serde_json::from_str(json).ok(), "block")? {
            Block::UserFileRef(file) if let Some(id) = file.file_id().and_then(|id| id.parse().ok()) => {
                files.push(id)
            }
            Block::Reasoning(_) => {}
            other => texts.push(other.to_markdown()),
        }
    }
    Ok((texts.join("\n\n"), files))
}
