//! The event feeds: one for each tenant, and an inbox for each recipient.
//!
//! An event holds only its subject's id and version. The subject is read when the event is sent, so erasure has
//! nothing to remove from the log.

use std::{collections::BTreeSet, fmt, sync::Arc};

use liaison_asks_api::{EventType, MessageId, RecipientId, SessionId};
use liaison_platform::{
    db::{self, Db, Tx},
    log::{self, Entry, Follower, Order},
};
use liaison_proto::storage::ask as stored;
use liaison_types::Time;
use prost::Message as _;
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    auth::Actor,
    context::Context,
    cursor::Feed,
    error::{Error, Result, damaged},
    messages::Message,
    paging::Page,
    sessions::Session,
    store,
    tenant::Tenant,
};

/// Events whose subjects are loaded together, and that make one message of a stream. A subject can take a mebibyte.
pub const BATCH: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Message(MessageId),
    Session(SessionId),
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message(id) => id.fmt(f),
            Self::Session(id) => id.fmt(f),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Change {
    pub event: EventType,
    pub subject: Subject,
    /// The version that the change gave its subject.
    pub version: i64,
    pub at: Time,
}

/// A change at its place in a feed.
pub struct Event {
    /// Also a cursor.
    pub id: String,
    pub change: Change,
}

impl Event {
    fn decode(feed: &Feed, entry: &Entry) -> db::Result<Self> {
        let change = entry.view(|payload| Change::try_from(stored::Change::decode(payload).ok()?).ok());
        Ok(Self { id: feed.id(entry.number), change: change.ok_or_else(|| damaged("event"))? })
    }
}

/// The stream of the events of a recipient's messages and sessions.
pub fn inbox(recipient: RecipientId) -> String {
    format!("asks/inbox/{recipient}")
}

pub fn append(tx: &mut Tx, tenant: &Tenant, recipients: &[RecipientId], change: Change) {
    let change = stored::Change::from(change);
    tx.stream(tenant.feed()).append(&change);
    // Nobody can follow an inbox in test mode.
    for recipient in recipients.iter().filter(|_| tenant.is_live()) {
        tx.stream(inbox(*recipient)).append(&change);
    }
}

async fn feed_of(db: &Db, actor: &Actor) -> Result<Feed> {
    let stream = match actor {
        Actor::Key(key) => key.tenant.feed(),
        Actor::Person(person) => inbox(person.recipient),
    };
    // A stream can be followed before it exists.
    let head = db.read(async |conn| match log::head(conn, &stream).await? {
        Some(head) => Ok((head.epoch, head.position)),
        None => log::epoch(conn).await.map(|epoch| (epoch, 0)),
    });
    let (epoch, position) = head.await?;
    Ok(Feed::new(stream, epoch, position))
}

/// Reads one more than the page's limit, to tell whether another page follows.
pub async fn list(db: &Db, actor: &Actor, page: &Page) -> Result<Vec<Event>> {
    let feed = feed_of(db, actor).await?;
    let after = page.after.as_ref().map(|id| feed.number(id).ok_or(Error::StaleCursor)).transpose()?;
    let range = match after {
        Some(after) if page.oldest_first => after + 1..i64::MAX,
        after => 0..after.unwrap_or(i64::MAX),
    };
    let order = if page.oldest_first { Order::OldestFirst } else { Order::NewestFirst };
    let entries =
        db.read(async |conn| log::read(conn, &feed.stream, range, order, page.limit + 1).await).await?;
    Ok(entries.iter().map(|entry| Event::decode(&feed, entry)).collect::<db::Result<_>>()?)
}

/// The events' subjects that still exist, and that the actor may see.
pub async fn load_subjects(db: &Db, actor: &Actor, events: &[Event]) -> Result<(Vec<Message>, Vec<Session>)> {
    let subjects: BTreeSet<_> = events.iter().map(|event| event.change.subject).collect();
    let (mut message_ids, mut sessions) = (Vec::new(), Vec::new());
    for subject in subjects {
        match subject {
            Subject::Message(id) => message_ids.push(id),
            Subject::Session(id) => {
                sessions.extend(db.read(async |conn| store::sessions::find(conn, id).await).await?)
            }
        }
    }
    let mut messages = store::messages::load_all(db, &message_ids).await?;
    messages.retain(|message| actor.sees(message));
    sessions.retain(|session| actor.sees_session(session));
    Ok((messages, sessions))
}

pub struct Subscription {
    /// Where to resume after the events returned so far.
    pub cursor: String,
    feed: Feed,
    follower: Follower,
    /// Read from the log, and not yet returned.
    buffer: Vec<Arc<Entry>>,
    _permit: OwnedSemaphorePermit,
}

impl Subscription {
    pub async fn open(cx: &Context, actor: &Actor, after: Option<&str>) -> Result<Self> {
        let (permit, feed) = (cx.waiter_permit()?, feed_of(&cx.db, actor).await?);
        let start = after.map_or(Ok(feed.position), |id| feed.number(id).ok_or(Error::StaleCursor))?;
        let follower = Follower::new(&cx.db, feed.stream.clone(), start);
        Ok(Self { cursor: feed.id(start), feed, follower, buffer: Vec::new(), _permit: permit })
    }

    /// Waits for at least one event.
    pub async fn next(&mut self) -> Result<Vec<Event>> {
        while self.buffer.is_empty() {
            self.buffer = self.follower.next().await?;
        }
        let count = BATCH.min(self.buffer.len());
        self.cursor = self.feed.id(self.buffer[count - 1].number);
        Ok(self
            .buffer
            .drain(..count)
            .map(|entry| Event::decode(&self.feed, &entry))
            .collect::<db::Result<_>>()?)
    }
}
