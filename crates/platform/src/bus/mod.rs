//! The fast path for live events: topics within one process, or across processes through Redis.
//!
//! The bus may lose, repeat or reorder anything. So every listener also polls the database.

mod inbox;
mod payload;
mod redis;
mod topics;

use std::sync::Arc;

use bytes::Bytes;
use liaison_types::Time;

pub(crate) use self::inbox::{Inbox, Wanted};
pub use self::redis::InvalidUrl;
use self::{
    payload::{Events, Kind, Payload, Transient},
    topics::Topics,
};
use crate::log::Entry;

/// The most that waits in an inbox, or goes through Redis as one message. Followers read anything larger from the log.
const MAX_BYTES: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Bus {
    topics: Arc<Topics>,
    redis: Option<Arc<redis::Relay>>,
}

/// A message for the listeners of a topic.
pub struct Publication {
    topic: String,
    payload: Payload,
}

/// What a listener hears. Entries are shared, so the listeners of a topic decode each one once.
#[derive(Clone)]
pub(crate) enum Notice {
    /// With the time of their write, for the follower that measures the lag.
    Entries(Arc<[Arc<Entry>]>, Option<Time>),
    /// The stream reached this number at this time.
    Head(i64, Time),
    /// Something happened, or may have been missed: look in the database.
    Wake,
}

impl Notice {
    fn bytes(&self) -> usize {
        if let Self::Entries(entries, _) = self { entries.iter().map(|entry| entry.bytes()).sum() } else { 0 }
    }

    fn is_transient(&self) -> bool {
        matches!(self, Self::Entries(entries, _) if entries.first().is_some_and(|entry| !entry.logged))
    }
}

impl Publication {
    pub fn wake(topic: String) -> Self {
        Self { topic, payload: Payload { kind: None } }
    }

    pub(crate) fn events(topic: String, first: i64, payloads: Vec<Bytes>, written_at: Time) -> Self {
        let events = Events { first, payloads, written_at: written_at.unix_micros() };
        Self { topic, payload: Payload { kind: Some(Kind::Events(events)) } }
    }

    /// A payload that skips the log, for those who follow `stream` now. They see event `after` first.
    pub fn transient(stream: String, after: i64, payload: &impl prost::Message) -> Self {
        Self::encoded_transient(stream, after, payload.encode_to_vec().into())
    }

    pub(crate) fn encoded_transient(stream: String, after: i64, payload: Bytes) -> Self {
        let kind = Kind::Transient(Transient { after, payload });
        Self { topic: stream, payload: Payload { kind: Some(kind) } }
    }
}

impl From<Payload> for Notice {
    fn from(payload: Payload) -> Self {
        match payload.kind {
            Some(Kind::Events(Events { first, payloads, written_at })) => Self::Entries(
                (first..).zip(payloads).map(|(n, payload)| Entry::logged(n, payload)).collect(),
                Some(Time::from_unix_micros(written_at)),
            ),
            Some(Kind::Transient(Transient { after, payload })) => {
                Self::Entries([Entry::transient(after, payload)].into(), None)
            }
            None => Self::Wake,
        }
    }
}

impl Bus {
    /// A bus within this process.
    pub fn local() -> Self {
        Self::default()
    }

    /// A bus through Redis. It connects in the background, and reconnects for as long as the process runs.
    pub fn redis(url: &str) -> Result<Self, InvalidUrl> {
        let topics = Arc::<Topics>::default();
        Ok(Self { redis: Some(redis::Relay::start(url, topics.clone())?), topics })
    }

    /// Never waits, and never fails.
    pub fn publish(&self, publication: Publication) {
        match &self.redis {
            Some(relay) => relay.publish(publication),
            None => self.topics.notify(&publication.topic, || publication.payload.into()),
        }
    }

    pub fn listen(&self, topic: String) -> Listener {
        let inbox = Arc::default();
        if self.topics.subscribe(&topic, &inbox) {
            self.interest_changed(&topic);
        }
        Listener { bus: self.clone(), topic, inbox }
    }

    /// Returns once Redis has confirmed this process's subscriptions, or is found to be slow or out of reach.
    pub(crate) async fn flush(&self) {
        if let Some(relay) = &self.redis {
            relay.flush().await;
        }
    }

    /// Tells this process's listeners, and no others.
    pub(crate) fn notify(&self, topic: &str, notice: Notice) {
        self.topics.notify(topic, || notice);
    }

    fn interest_changed(&self, topic: &str) {
        if let Some(relay) = &self.redis {
            relay.interest_changed(topic);
        }
    }
}

/// A subscription to one topic, which ends when it is dropped.
pub struct Listener {
    bus: Bus,
    topic: String,
    inbox: Arc<Inbox>,
}

impl Listener {
    /// Returns once the listener should query the database again. Wake-ups that came together count as one.
    pub async fn woken(&mut self) {
        self.inbox.readable(Wanted::Any).await;
        while self.inbox.take().is_some() {}
    }

    pub(crate) fn topic(&self) -> &str {
        &self.topic
    }

    pub(crate) fn inbox(&self) -> &Inbox {
        &self.inbox
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.bus.topics.unsubscribe(&self.topic, &self.inbox) {
            self.bus.interest_changed(&self.topic);
        }
    }
}
