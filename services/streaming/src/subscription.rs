//! One subscriber's stream: stored messages that it missed, and then the live log.

use std::collections::VecDeque;

use liaison_platform::log::{Entry, Follower};
use liaison_proto::conversation::{SnapshotMessagesRequest, event::Kind};
use liaison_types::Id;
use prost::Message;
use tonic::Code;

use crate::{
    Streaming,
    access::Access,
    cursor::{Cursor, EventIds},
    error::{Error, Result},
    presence::OpenStream,
    render::{Renderer, SharedEvent},
    replay::{self, PartialMessage},
    sessions::Session,
};

/// A batch ends once it passes this size, so that a long replay is sent piece by piece.
const BATCH_BYTES: usize = 64 << 10;

pub struct StartOptions {
    pub session: Option<Session>,
    pub last_event_id: Option<String>,
    /// Messages to replay from their start.
    pub pending: Vec<Id>,
}

pub struct Subscription<R: Renderer> {
    service: Streaming,
    access: Access,
    session: Option<Session>,
    /// Counts the session towards its owner's limit, if there is one.
    _counted: Option<OpenStream>,
    renderer: R,
    ids: EventIds,
    source: Source,
    queue: VecDeque<R::Item>,
    /// Messages that were replayed from storage, and the last event number that the replay covered.
    replayed: (Vec<String>, i64),
    /// The last event that closed a block or a message. A delta from before it is stale.
    last_closed_at: i64,
}

enum Source {
    Storage(Cursor),
    Log { follower: Follower, position: i64 },
    Ended,
}

impl<R: Renderer> Subscription<R> {
    pub async fn start(
        service: Streaming,
        access: Access,
        options: StartOptions,
        renderer: R,
    ) -> Result<Self> {
        let counted = match &options.session {
            Some(session) => service.count_stream(&access, session).await?,
            None => None,
        };
        let mut subscription = Self {
            ids: EventIds::new(access.conversation, access.head.epoch),
            last_closed_at: access.head.position,
            service,
            access,
            session: options.session,
            _counted: counted,
            renderer,
            source: Source::Ended,
            queue: VecDeque::new(),
            replayed: (Vec::new(), 0),
        };
        match (subscription.seek(&options).await, &options.session) {
            (Err(Error::Unresumable), Some(session)) => {
                subscription.service.end_session(session).await?;
                Err(Error::SessionUnresumable)
            }
            (sought, _) => sought.map(|()| subscription),
        }
    }

    /// The next batch of what has happened already, or `None` once the subscription has caught up or ended.
    pub async fn next_missed(&mut self) -> Result<Option<Vec<R::Item>>> {
        while self.queue.is_empty() {
            match &mut self.source {
                &mut Source::Storage(from) => self.replay(from, &[]).await?,
                Source::Log { follower, .. } => {
                    let entries = follower.backlog().await?;
                    if entries.is_empty() {
                        return Ok(None);
                    }
                    entries.iter().try_for_each(|entry| self.accept(entry))?;
                }
                Source::Ended => return Ok(None),
            }
        }
        Ok(Some(self.take_batch()))
    }

    /// Waits for the next batch. `None` is the end of the stream.
    pub async fn next(&mut self) -> Result<Option<Vec<R::Item>>> {
        while self.queue.is_empty() {
            match &mut self.source {
                // Boxed, to keep the future of an idle stream small.
                &mut Source::Storage(from) => Box::pin(self.replay(from, &[])).await?,
                Source::Log { follower, .. } => {
                    let Some(entries) = self.service.stopping.run_until_cancelled(follower.next()).await
                    else {
                        return Ok(None);
                    };
                    entries?.iter().try_for_each(|entry| self.accept(entry))?;
                }
                Source::Ended => return Ok(None),
            }
        }
        Ok(Some(self.take_batch()))
    }

    /// The id of the last event that was read from the log, if the subscription is following it.
    pub fn last_event_id(&self) -> Option<String> {
        let Source::Log { position, .. } = self.source else { return None };
        Some(self.ids.write(Cursor::Event(position)))
    }

    fn take_batch(&mut self) -> Vec<R::Item> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(item) = self.queue.pop_front_if(|_| bytes < BATCH_BYTES) {
            bytes += item.encoded_len();
            batch.push(item);
        }
        if self.queue.is_empty() {
            self.queue.shrink_to_fit();
        }
        batch
    }

    async fn seek(&mut self, options: &StartOptions) -> Result<()> {
        let head = self.access.head;
        let from = match (&options.last_event_id, &options.session) {
            // A message's seq carries no epoch, so the session's is checked.
            (_, Some(session)) if session.epoch != head.epoch => None,
            (Some(id), _) => self.ids.read(id),
            (None, Some(session)) => Some(Cursor::Event(session.position)),
            (None, None) => Some(Cursor::Event(head.position)),
        };
        let mut begun: Vec<_> =
            options.pending.iter().map(|&message| PartialMessage { message, frames: 0 }).collect();
        match from.ok_or(Error::Unresumable)? {
            Cursor::Event(number) if number > head.position => Err(Error::Unresumable),
            Cursor::Event(number) if begun.is_empty() => {
                self.source = self.log_after(number);
                Ok(())
            }
            from => {
                if let Cursor::Within { message, frames, .. } = from
                    && !options.pending.contains(&message)
                {
                    begun.push(PartialMessage { message, frames });
                }
                self.replay(from, &begun).await
            }
        }
    }

    /// Queues one page of stored messages, and decides what follows it.
    async fn replay(&mut self, from: Cursor, begun: &[PartialMessage]) -> Result<()> {
        let message_ids: Vec<_> = begun.iter().map(|begun| begun.message.to_string()).collect();
        let request = self.access.caller.request(SnapshotMessagesRequest {
            conversation: Some(self.access.conversation_ref()),
            after_seq: from.message_seq(),
            message_ids: message_ids.clone(),
        });
        let snapshot = match self.service.conversations().snapshot_messages(request).await {
            Err(status) if status.code() == Code::OutOfRange => return Err(Error::Unresumable),
            answer => answer?.into_inner(),
        };
        let position = snapshot.position;
        let next_page =
            snapshot.later.last().filter(|_| snapshot.has_more).map(|last| Cursor::Message(last.seq));
        for (cursor, event) in replay::events(snapshot, from, begun) {
            self.queue.extend(self.renderer.render(self.ids.write(cursor), &SharedEvent::new(event))?);
        }
        self.last_closed_at = position;
        self.replayed = (message_ids, position);
        self.source = match (next_page, from) {
            (Some(cursor), _) => Source::Storage(cursor),
            (None, Cursor::Event(number)) => self.log_after(number),
            (None, _) => self.log_after(position),
        };
        Ok(())
    }

    fn log_after(&self, position: i64) -> Source {
        let stream = liaison_proto::streams::conversation(self.access.conversation);
        Source::Log { follower: Follower::new(&self.service.db, stream, position), position }
    }

    /// Queues an entry of the log, unless it is stale or was replayed from storage.
    fn accept(&mut self, entry: &Entry) -> Result<()> {
        let Source::Log { position, .. } = &mut self.source else { return Ok(()) };
        *position = entry.number.max(*position);
        let Some(event) = SharedEvent::of(entry) else { return Ok(()) };
        if self.is_ended_by(&event.kind, entry.number) {
            self.source = Source::Ended;
        }
        match event.kind {
            Kind::TextDelta(_) if entry.number < self.last_closed_at => return Ok(()),
            Kind::BlockAdded(_)
            | Kind::ProvisionalBlockAdded(_)
            | Kind::BlockAdopted(_)
            | Kind::MessageCompleted(_)
            | Kind::MessageRemoved(_) => self.last_closed_at = self.last_closed_at.max(entry.number),
            _ => {}
        }
        let (replayed, up_to) = &self.replayed;
        if entry.number > *up_to || !message_of(&event.kind).is_some_and(|id| replayed.contains(id)) {
            let id = if entry.logged { self.ids.write(Cursor::Event(entry.number)) } else { String::new() };
            self.queue.extend(self.renderer.render(id, event)?);
        }
        Ok(())
    }

    fn is_ended_by(&self, event: &Kind, number: i64) -> bool {
        match event {
            Kind::ConversationDeleted(_) => true,
            // An earlier revocation has been undone, since the member passed the access check.
            Kind::AccessRevoked(revoked) => {
                revoked.member == self.access.caller.member && number > self.access.head.position
            }
            Kind::SessionEnded(ended) => {
                self.session.is_some_and(|session| session.id.to_string() == ended.session_id)
            }
            _ => false,
        }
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
