//! One subscriber's stream: stored messages that it missed, and then the live log.

use std::{collections::VecDeque, sync::Arc};

use liaison_platform::{
    budget::{Reservation, Share},
    cpu,
    log::{Entry, Follower, RETRY},
    task::spawned,
};
use liaison_proto::conversation::{Indicator, SnapshotMessagesRequest, event::Kind};
use liaison_types::Id;
use prost::Message;
use tonic::Code;

use crate::{
    Streaming,
    access::Access,
    artifacts::{self, MAX_PAYLOAD_BYTES},
    cursor::Cursor,
    deltas::{DeltaFeed, Standing},
    error::{Error, Result},
    presence::OpenStream,
    render::{Renderer, SharedEvent},
    replay::{PartialMessage, Replay},
    sessions::Session,
};

/// A batch ends once it passes this size, so that a long replay is sent piece by piece.
const BATCH_BYTES: usize = 32 << 10;
/// The most in a page of stored messages, unless a single message is larger.
const PAGE_BYTES: usize = 256 << 10;

pub struct StartOptions {
    pub session: Option<Session>,
    pub last_event_id: Option<String>,
    /// Messages to replay from their start.
    pub pending: Vec<Id>,
}

pub struct Subscription<R: Renderer> {
    service: Streaming,
    access: Access,
    session: Option<Id>,
    /// Counts the session towards its owner's limit, if there is one.
    _counted: Option<OpenStream>,
    renderer: R,
    source: Source,
    /// Whether the queue holds the last event that the subscriber may see.
    is_ended: bool,
    /// Events are rendered as they leave it. Each has the cursor that follows it, if it is logged.
    queue: VecDeque<(Option<Cursor>, Arc<SharedEvent>)>,
    /// For the stored messages in the queue. A follower counts what it has returned.
    held_page: Reservation,
    /// For the artifact in the last batch.
    held_payload: Reservation,
    /// Messages that were replayed from storage, each with the last event number that its replay covered.
    replayed: Vec<(String, i64)>,
    /// The last event that closed a block or a message. A delta from before it is stale.
    last_closed_at: i64,
    /// Set while a reply may be open, if the subscriber wants its text.
    deltas: Option<Box<DeltaFeed>>,
}

enum Source {
    Storage(Box<Replay>),
    Log { follower: Follower, position: i64 },
}

impl<R: Renderer> Subscription<R> {
    pub async fn start(
        service: Streaming,
        access: Access,
        options: StartOptions,
        renderer: R,
    ) -> Result<Self> {
        let started = Self::try_start(service.clone(), access, &options, renderer).await;
        if let (Err(Error::Unresumable), Some(session)) = (&started, &options.session) {
            service.end_session(session).await?;
            return Err(Error::SessionUnresumable);
        }
        started
    }

    async fn try_start(
        service: Streaming,
        access: Access,
        options: &StartOptions,
        renderer: R,
    ) -> Result<Self> {
        let counted = match &options.session {
            Some(session) => service.count_stream(&access, session).await?,
            None => None,
        };
        let mut subscription = Self {
            source: Source::first(&service, &access, options)?,
            last_closed_at: access.head.position,
            service,
            access,
            session: options.session.map(|session| session.id),
            _counted: counted,
            renderer,
            is_ended: false,
            queue: VecDeque::new(),
            held_page: Reservation::default(),
            held_payload: Reservation::default(),
            replayed: Vec::new(),
            deltas: None,
        };
        subscription.join_open_block();
        // The first page shows whether a seq can be resumed from.
        subscription.replay().await?;
        Ok(subscription)
    }

    /// The next batch of what has happened already, or `None` once the subscription has caught up or ended.
    pub async fn next_missed(&mut self) -> Result<Option<Vec<R::Item>>> {
        loop {
            let batch = self.take_batch().await?;
            if !batch.is_empty() || self.is_ended {
                return Ok(Some(batch).filter(|batch| !batch.is_empty()));
            }
            let Source::Log { follower, .. } = &mut self.source else {
                Box::pin(self.replay()).await?;
                continue;
            };
            let entries = follower.backlog().await?;
            if entries.is_empty() {
                return Ok(None);
            }
            entries.iter().for_each(|entry| self.accept(entry));
        }
    }

    /// Waits for the next batch, also through an outage of the database or another service. `None` is the end of the
    /// stream. Asking shows that the last batch has been sent.
    pub async fn next_batch(&mut self) -> Result<Option<Vec<R::Item>>> {
        let mut failures = 0;
        loop {
            match self.try_next_batch().await {
                Err(error) if error.is_transient() => failures += 1,
                outcome => return outcome,
            }
            // Rare futures are boxed, to keep that of an idle stream small.
            Box::pin(tokio::time::sleep(RETRY.delay(failures))).await;
        }
    }

    async fn try_next_batch(&mut self) -> Result<Option<Vec<R::Item>>> {
        loop {
            let batch = self.take_batch().await?;
            if !batch.is_empty() || self.is_ended {
                return Ok(Some(batch).filter(|batch| !batch.is_empty()));
            }
            if self.queue_missed_text() {
                continue;
            }
            let Source::Log { follower, .. } = &mut self.source else {
                Box::pin(self.replay()).await?;
                continue;
            };
            let entries = tokio::select! {
                biased;
                entries = follower.next() => entries?,
                () = DeltaFeed::changed(self.deltas.as_deref_mut()) => continue,
            };
            entries.iter().for_each(|entry| self.accept(entry));
        }
    }

    pub fn renderer(&self) -> &R {
        &self.renderer
    }

    /// The number of the last event that was read from the log, if the subscription is following it.
    pub fn position(&self) -> Option<i64> {
        if let Source::Log { position, .. } = self.source {
            (!self.is_ended).then_some(position)
        } else {
            None
        }
    }

    /// Renders the front of the queue. If the batch is empty, so is the queue, and nothing is reserved for it.
    async fn take_batch(&mut self) -> Result<Vec<R::Item>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        self.held_payload = Reservation::default();
        while let Some((cursor, event)) = self.queue.front().filter(|_| bytes < BATCH_BYTES) {
            if self.renderer.is_quick(event) && !self.needs_payload(event) {
                let item = self.renderer.render(*cursor, event)?;
                bytes += item.as_ref().map_or(0, Message::encoded_len);
                batch.extend(item);
            } else if batch.is_empty() {
                let (cursor, event) = (*cursor, event.clone());
                batch.extend(Box::pin(self.render_elsewhere(cursor, event)).await?);
                bytes = if batch.is_empty() { 0 } else { BATCH_BYTES };
            } else {
                break;
            }
            self.queue.pop_front();
        }
        if batch.is_empty() {
            self.queue.shrink_to(4);
            (self.held_page, self.held_payload) = Default::default();
        }
        Ok(batch)
    }

    fn needs_payload(&self, event: &SharedEvent) -> bool {
        artifacts::lacking_payload(event).is_some() && self.renderer.shows_artifacts()
    }

    /// Renders an event that is large, or whose payload must be read first.
    async fn render_elsewhere(
        &mut self,
        cursor: Option<Cursor>,
        event: Arc<SharedEvent>,
    ) -> Result<Option<R::Item>> {
        if self.needs_payload(&event) {
            self.held_payload = Reservation::default();
            let share = self.access.share_of(&self.service.memory.payloads);
            self.held_payload = share.reserve(MAX_PAYLOAD_BYTES).await;
        }
        let (service, conversation, renderer) =
            (self.service.clone(), self.access.conversation, self.renderer.clone());
        spawned(async move {
            let Some(event) = service.with_payload(conversation, event).await? else { return Ok(None) };
            cpu::offload(event.bytes, move || renderer.render(cursor, &event)).await
        })
        .await
    }

    /// Queues a page of stored messages if a replay is under way, and decides what follows it.
    async fn replay(&mut self) -> Result<()> {
        let Source::Storage(replay) = &mut self.source else { return Ok(()) };
        let share = self.access.share_of(&self.service.memory.events);
        let (held, max_bytes) = match replay.needed_bytes {
            0 => match share.try_reserve(PAGE_BYTES) {
                Some(held) => (held, PAGE_BYTES),
                None => (Reservation::default(), Share::FREE_BYTES),
            },
            needed => {
                // An open message grows meanwhile.
                let room = needed + needed / 8;
                (share.reserve(room).await, room)
            }
        };
        let request = self.access.caller.request(SnapshotMessagesRequest {
            conversation: Some(self.access.conversation_ref()),
            max_bytes: Some(max_bytes as i64),
            ..replay.request()
        });
        let mut conversations = self.service.conversations();
        let snapshot = match spawned(async move { conversations.snapshot_messages(request).await }).await {
            Err(status) if status.code() == Code::OutOfRange => return Err(Error::Unresumable),
            answer => answer?.into_inner(),
        };
        let (events, end) = replay.add(snapshot);
        self.queue.extend(events.into_iter().map(|(cursor, event)| (Some(cursor), SharedEvent::new(event))));
        self.held_page = held;
        if let Some(end) = end {
            (self.last_closed_at, self.replayed) = (end.reflects, end.replayed);
            self.source = Source::log(&self.service, &self.access, end.follow_after);
            self.join_open_block();
        }
        Ok(())
    }

    /// Queues an entry of the log, unless it is stale or was replayed from storage.
    fn accept(&mut self, entry: &Entry) {
        let (Source::Log { position, .. }, false) = (&mut self.source, self.is_ended) else { return };
        *position = entry.number.max(*position);
        let at = Standing { position: *position, last_closed_at: self.last_closed_at };
        let Some(event) = SharedEvent::of(entry) else { return };
        self.is_ended = self.is_ended_by(&event.kind, entry.number);
        match &event.kind {
            Kind::TextDelta(delta) => {
                if entry.number >= self.last_closed_at {
                    self.follow_text(entry.number);
                }
                if self.deltas.as_mut().is_some_and(|feed| feed.accept(delta, entry.number, at)) {
                    self.queue.push_back((None, event.clone()));
                }
                return;
            }
            Kind::IndicatorChanged(change) if change.indicator() == Indicator::Typing => match change.on {
                true if entry.number > self.access.head.position => self.follow_text(entry.number),
                true => {}
                false => drop(self.deltas.take_if(|feed| entry.number > feed.since)),
            },
            Kind::BlockAdded(_)
            | Kind::ProvisionalBlockAdded(_)
            | Kind::BlockAdopted(_)
            | Kind::MessageCompleted(_)
            | Kind::MessageRemoved(_) => {
                self.last_closed_at = self.last_closed_at.max(entry.number);
                if let (Some(feed), Some(message)) = (&mut self.deltas, message_of(&event.kind)) {
                    feed.close_block_of(message);
                }
            }
            _ => {}
        }
        let covers =
            |(id, up_to): &(String, i64)| entry.number <= *up_to && message_of(&event.kind) == Some(id);
        if !self.replayed.iter().any(covers) {
            self.queue.push_back((entry.logged.then_some(Cursor::Event(entry.number)), event.clone()));
        }
    }

    /// A reply is open at `position`, or may be.
    fn follow_text(&mut self, position: i64) {
        if let Some(feed) = &mut self.deltas {
            feed.since = feed.since.max(position);
        } else if self.renderer.shows_deltas() {
            let watch = self.service.watch_open_block(self.access.conversation);
            self.deltas = Some(Box::new(DeltaFeed::new(watch, position)));
        }
    }

    /// Asks for the text so far as the log takes over, if a worker had the turn or a replay has passed over events.
    fn join_open_block(&mut self) {
        let head = self.access.head;
        if self.position().is_some() && (head.fence.is_some() || self.last_closed_at > head.position) {
            self.follow_text(self.last_closed_at);
            self.deltas.iter().for_each(|feed| feed.catch_up());
        }
    }

    /// Returns whether there was any.
    fn queue_missed_text(&mut self) -> bool {
        self.deltas.take_if(|feed| feed.is_idle());
        let (Some(position), Some(feed)) = (self.position(), &mut self.deltas) else { return false };
        let Some(delta) = feed.missed(Standing { position, last_closed_at: self.last_closed_at }) else {
            return false;
        };
        self.queue.push_back((None, SharedEvent::new(Kind::TextDelta(delta))));
        true
    }

    fn is_ended_by(&self, event: &Kind, number: i64) -> bool {
        match event {
            Kind::ConversationDeleted(_) => true,
            // An earlier revocation has been undone, since the member passed the access check.
            Kind::AccessRevoked(revoked) => {
                revoked.member == self.access.caller.member && number > self.access.head.position
            }
            Kind::SessionEnded(ended) => {
                self.session.is_some_and(|session| session.to_string() == ended.session_id)
            }
            _ => false,
        }
    }
}

impl Source {
    fn first(service: &Streaming, access: &Access, options: &StartOptions) -> Result<Self> {
        let head = access.head;
        let from = match (&options.last_event_id, &options.session) {
            // A message's seq carries no epoch, so the session's is checked.
            (_, Some(session)) if session.epoch != head.epoch => None,
            (Some(id), _) => access.event_ids().read(id),
            (None, Some(session)) => Some(Cursor::Event(session.position)),
            (None, None) => Some(Cursor::Event(head.position)),
        };
        let mut begun: Vec<_> =
            options.pending.iter().map(|&message| PartialMessage { message, frames: 0 }).collect();
        match from.ok_or(Error::Unresumable)? {
            Cursor::Event(number) if number > head.position => Err(Error::Unresumable),
            Cursor::Event(number) if begun.is_empty() => Ok(Self::log(service, access, number)),
            from => {
                if let Cursor::Within { message, frames, .. } = from
                    && !options.pending.contains(&message)
                {
                    begun.push(PartialMessage { message, frames });
                }
                Ok(Self::Storage(Box::new(Replay::new(from, begun))))
            }
        }
    }

    fn log(service: &Streaming, access: &Access, position: i64) -> Self {
        let stream = liaison_proto::streams::conversation(access.conversation);
        let follower =
            Follower::new(&service.db, stream, position).within(access.share_of(&service.memory.events));
        Self::Log { follower, position }
    }
}

/// The message that a logged event is part of.
fn message_of(event: &Kind) -> Option<&String> {
    match event {
        Kind::MessageCreated(message) | Kind::MessageOpened(message) => Some(&message.id),
        Kind::BlockAdded(added) => Some(&added.message_id),
        Kind::ProvisionalBlockAdded(added) => Some(&added.message_id),
        Kind::BlockPinned(pinned) => Some(&pinned.message_id),
        Kind::BlockAdopted(adopted) => Some(&adopted.message_id),
        Kind::MessageCompleted(end) => Some(&end.message_id),
        Kind::MessageRemoved(removed) => Some(&removed.message_id),
        _ => None,
    }
}
