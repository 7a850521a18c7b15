//! The event feed. The log holds ids and versions; each event's subject is read afresh, for whoever is looking.

use std::{collections::HashMap, sync::Arc};

use liaison_platform::log::{self, Entry, Follower};
use liaison_proto::ask::{self as pb, event::Data};
use prost::Message as _;
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    Asks,
    actor::Actor,
    cursor::Feed,
    error::{Error, Result, damaged},
    paging,
    recipient::inbox,
    store,
};

/// Events in one message of a stream. Their subjects can be large.
const BATCH: usize = 16;

pub struct Subscription {
    asks: Asks,
    actor: Actor,
    feed: Feed,
    follower: Follower,
    /// Read from the log, and not yet sent.
    waiting: Vec<Arc<Entry>>,
    _permit: OwnedSemaphorePermit,
}

impl Asks {
    async fn feed(&self, actor: &Actor) -> Result<Feed> {
        let stream = match actor {
            Actor::Key(key) => key.tenant.feed(),
            Actor::Person(person) => inbox(person.recipient),
        };
        // A stream is created with its first event, and can be followed before.
        let place = self.db.read(async |conn| match log::head(conn, &stream).await? {
            Some(head) => Ok((head.epoch, head.position)),
            None => log::epoch(conn).await.map(|epoch| (epoch, 0)),
        });
        let (epoch, position) = place.await?;
        Ok(Feed::new(stream, epoch, position))
    }

    pub(crate) async fn page_of_events(
        &self,
        actor: &Actor,
        page: &pb::Page,
    ) -> Result<pb::ListEventsResponse> {
        let (feed, limit) = (self.feed(actor).await?, paging::limit(page)?);
        let after = page.after.as_ref().map(|id| feed.number(id).ok_or(Error::StaleCursor)).transpose()?;
        let range = match after {
            Some(after) if page.oldest_first => after + 1..i64::MAX,
            after => 0..after.unwrap_or(i64::MAX),
        };
        let read = self
            .db
            .read(async |conn| log::read(conn, &feed.stream, range, !page.oldest_first, limit + 1).await);
        let entries = read.await?;
        let mut length = entries.len().min(limit as usize);
        let mut events = self.render(actor, &feed, &entries[..length]).await?;
        let fitting =
            paging::fitting(events.iter().map(|event| event.as_ref().map_or(0, pb::Event::encoded_len)));
        events.truncate(fitting);
        length = length.min(fitting);
        let next_cursor = (entries.len() > length).then(|| feed.id(entries[length - 1].number));
        Ok(pb::ListEventsResponse { events: events.into_iter().flatten().collect(), next_cursor })
    }

    /// Returns the subscription, and the cursor at which it starts.
    pub(crate) async fn follow(&self, actor: Actor, after: Option<&str>) -> Result<(Subscription, String)> {
        let (permit, feed) = (self.admit_waiter()?, self.feed(&actor).await?);
        let start = after.map_or(Ok(feed.position), |id| feed.number(id).ok_or(Error::StaleCursor))?;
        let (follower, cursor) = (Follower::new(&self.db, feed.stream.clone(), start), feed.id(start));
        Ok((
            Subscription { asks: self.clone(), actor, feed, follower, waiting: Vec::new(), _permit: permit },
            cursor,
        ))
    }

    /// One item for each entry: `None` where the subject is gone, or is not this caller's to see.
    async fn render(
        &self,
        actor: &Actor,
        feed: &Feed,
        entries: &[Arc<Entry>],
    ) -> Result<Vec<Option<pb::Event>>> {
        let changes =
            entries.iter().map(|entry| entry.view(|payload| pb::Change::decode(payload).ok()).as_ref());
        let changes = changes.collect::<Option<Vec<_>>>().ok_or_else(|| damaged("event"))?;
        let mut subjects: Vec<_> = changes.iter().map(|change| change.subject.as_str()).collect();
        subjects.sort_unstable();
        subjects.dedup();
        let (mut messages, mut sessions) = (Vec::new(), Vec::new());
        self.db
            .read(async |conn| {
                for subject in subjects {
                    if let Ok(id) = subject.parse() {
                        messages.extend(store::messages::find(conn, id).await?.filter(|it| actor.sees(it)));
                    } else {
                        let id = subject.parse().map_err(|_| damaged("subject of an event"))?;
                        sessions.extend(
                            store::sessions::find(conn, id).await?.filter(|it| actor.sees_session(it)),
                        );
                    }
                }
                Ok::<_, Error>(())
            })
            .await?;
        let messages =
            self.present(actor, messages).await?.into_iter().map(|it| (it.id.clone(), Data::Message(it)));
        let sessions = sessions.into_iter().map(|it| (it.id.to_string(), Data::Session(it.into())));
        let data: HashMap<_, _> = messages.chain(sessions).collect();
        let event = |(entry, change): (&Arc<Entry>, &pb::Change)| {
            let data = Some(data.get(&change.subject)?.clone());
            Some(pb::Event { id: feed.id(entry.number), change: Some(change.clone()), data })
        };
        Ok(entries.iter().zip(changes).map(event).collect())
    }
}

impl Subscription {
    /// `None` when the server stops.
    pub async fn next(&mut self) -> Result<Option<pb::FollowEventsResponse>> {
        while self.waiting.is_empty() {
            let Some(entries) = self.asks.stopping.run_until_cancelled(self.follower.next()).await else {
                return Ok(None);
            };
            self.waiting = entries?;
        }
        let entries: Vec<_> = self.waiting.drain(..BATCH.min(self.waiting.len())).collect();
        let cursor = self.feed.id(entries[entries.len() - 1].number);
        if let Actor::Key(key) = &self.actor
            && key.api.project.is_some()
        {
            // The project that it is bound to may have been created, or deleted, since the stream opened.
            self.actor =
                Box::pin(self.asks.actor(liaison_platform::grpc::Principal::Key(key.api.clone()))).await?;
        }
        let events = Box::pin(self.asks.render(&self.actor, &self.feed, &entries)).await?;
        Ok(Some(pb::FollowEventsResponse { events: events.into_iter().flatten().collect(), cursor }))
    }
}
