//! The event feeds: one for each tenant, and an inbox for each recipient.
//!
//! An event holds only its subject's id and version. The subject is read when the event is sent, so erasure has
//! nothing to remove from the log.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use liaison_asks_api::{EventType, MessageId, RecipientId, SessionId};
use liaison_platform::{
    budget::{Budget, Reservation},
    db::{self, Conn, Db, Tx},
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
    paging::{self, Page},
    sessions::Session,
    store::{
        self,
        loading::{self, Measured},
    },
    tenant::Tenant,
};

/// Events in one message of a stream. A subject can take a mebibyte.
const BATCH: usize = 8;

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

/// The subjects of some events, as far as they still exist.
#[derive(Default)]
pub struct Subjects {
    messages: BTreeMap<MessageId, Measured>,
    sessions: BTreeMap<SessionId, Session>,
}

impl Subjects {
    pub async fn find(conn: &mut Conn, events: &[Event]) -> db::Result<Self> {
        let mut found = Self::default();
        for subject in BTreeSet::from_iter(events.iter().map(|event| event.change.subject)) {
            match subject {
                Subject::Message(id) => {
                    found.messages.extend(loading::measure(conn, id).await?.map(|it| (id, it)))
                }
                Subject::Session(id) => {
                    found.sessions.extend(store::sessions::find(conn, id).await?.map(|it| (id, it)))
                }
            }
        }
        Ok(found)
    }

    /// Each event counts, since each carries a copy of its subject.
    pub fn count_fitting(&self, events: &[Event]) -> usize {
        paging::count_fitting(events.iter().map(|event| match event.change.subject {
            Subject::Message(id) => self.messages.get(&id).map_or(0, |it| it.bytes),
            Subject::Session(_) => 0,
        }))
    }

    /// Those of `events` that the actor may see, and the room that they take.
    pub async fn load(
        mut self,
        db: &Db,
        actor: &Actor,
        budget: &Budget,
        events: &[Event],
    ) -> Result<(Vec<Message>, Vec<Session>, Reservation)> {
        self.messages
            .retain(|id, _| events.iter().any(|event| event.change.subject == Subject::Message(*id)));
        let (mut messages, held) =
            loading::load_all(db, &actor.share_of(budget), self.messages.into_values().collect()).await?;
        messages.retain(|message| actor.sees(message));
        Ok((messages, self.sessions.into_values().filter(|it| actor.sees_session(it)).collect(), held))
    }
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
