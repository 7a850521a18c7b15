//! One client's stream: what it missed from storage, and then the live log.

use std::collections::VecDeque;

use bytes::Bytes;
use liaison_blocks::Capabilities;
use liaison_platform::{
    Id,
    grpc::Caller,
    log::{self, Entry, Follower},
};
use liaison_proto::{
    conversation::{ConversationRef, SnapshotMessagesRequest, event::Kind},
    streaming::Frame,
};
use tonic::Code;

use crate::{
    Streaming,
    cursor::{Cursor, EventIds},
    error::{Error, Result},
    presence::OpenStream,
    render::{self, SharedEvent},
    replay::{self, PartialMessage},
    sessions::Session,
};

/// A batch of frames ends once it passes this size, so that a long replay is sent piece by piece.
const BATCH_BYTES: usize = 64 << 10;

/// What a client asks for when it connects.
pub struct StartOptions<'a> {
    pub session_id: &'a str,
    pub last_event_id: Option<&'a str>,
    pub pending: Vec<Id>,
    pub capabilities: Capabilities,
}

pub struct Subscription {
    service: Streaming,
    caller: Caller,
    conversation: ConversationRef,
    session: Session,
    /// Keeps the session's place under the cap, if there is one.
    _counted: Option<OpenStream>,
    capabilities: Capabilities,
    ids: EventIds,
    source: Source,
    queue: VecDeque<Frame>,
    /// Where the log stood when access was checked. Revocations up to here have been undone since.
    authorized_at: i64,
    /// Messages that were replayed from storage, and the event up to which that covered them.
    replayed: (Vec<String>, i64),
    /// The last event that closed a block or a message. A delta from before it is stale.
    last_closed_at: i64,
}

enum Source {
    Storage(Cursor),
    Log(Follower),
    Ended,
}

impl Streaming {
    pub(crate) async fn follow(
        &self,
        caller: Caller,
        mut conversation: ConversationRef,
        options: StartOptions<'_>,
    ) -> Result<Subscription> {
        let (session, head) = self.resume(&caller, &conversation, options.session_id).await?;
        conversation.id = session.conversation.to_string();
        let mut subscription = Subscription {
            _counted: self.count_stream(&caller, &conversation.kind, &session).await?,
            service: self.clone(),
            caller,
            conversation,
            session,
            capabilities: session.capabilities.union(options.capabilities),
            ids: EventIds::new(session.conversation, head.epoch),
            source: Source::Ended,
            queue: VecDeque::new(),
            authorized_at: head.position,
            replayed: (Vec::new(), 0),
            last_closed_at: head.position,
        };
        let started = subscription.start(head.epoch, options).await;
        if let Err(Error::Unresumable) = started {
            self.end(&session).await?;
        }
        started.map(|()| subscription)
    }
}

impl Subscription {
    /// The next frames, or `None` at the end of the stream.
    pub async fn next(&mut self) -> Result<Option<Vec<Frame>>> {
        while self.queue.is_empty() {
            match &mut self.source {
                // Boxed, so that a stream at rest does not carry the room for a call.
                &mut Source::Storage(from) => Box::pin(self.replay(from, &[])).await?,
                Source::Log(follower) => {
                    let Some(entries) = self.service.stopping.run_until_cancelled(follower.next()).await
                    else {
                        return Ok(None);
                    };
                    entries?.iter().try_for_each(|entry| self.accept(entry))?;
                }
                Source::Ended => return Ok(None),
            }
        }
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(frame) = self.queue.pop_front_if(|_| bytes < BATCH_BYTES) {
            bytes += frame.json.len();
            batch.push(frame);
        }
        if self.queue.is_empty() {
            self.queue.shrink_to_fit();
        }
        Ok(Some(batch))
    }

    async fn start(&mut self, epoch: i64, options: StartOptions<'_>) -> Result<()> {
        let from = match options.last_event_id {
            // A message's seq has no epoch in it, so the session's stands for it.
            _ if self.session.epoch != epoch => None,
            Some(id) => self.ids.read(id),
            None => Some(Cursor::Event(self.session.position)),
        };
        let mut begun: Vec<_> =
            options.pending.iter().map(|&message| PartialMessage { message, frames: 0 }).collect();
        match from.ok_or(Error::Unresumable)? {
            Cursor::Event(number) if number > self.authorized_at => Err(Error::Unresumable),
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
        let request = SnapshotMessagesRequest {
            conversation: Some(self.conversation.clone()),
            after_seq: match from {
                Cursor::Event(_) => None,
                Cursor::Message(seq) | Cursor::Within { seq, .. } => Some(seq),
            },
            message_ids: message_ids.clone(),
        };
        let snapshot =
            match self.service.conversations().snapshot_messages(self.caller.request(request)).await {
                Err(status) if status.code() == Code::OutOfRange => return Err(Error::Unresumable),
                answer => answer?.into_inner(),
            };
        let position = snapshot.position;
        let next_page =
            snapshot.later.last().filter(|_| snapshot.has_more).map(|last| Cursor::Message(last.seq));
        for (cursor, event) in replay::events(snapshot, from, begun) {
            let line = render::line(&event, &self.conversation.id, self.capabilities)?;
            self.push(Some(cursor), line);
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

    fn log_after(&self, number: i64) -> Source {
        Source::Log(Follower::new(
            &self.service.db,
            log::conversation_stream(self.session.conversation),
            number,
        ))
    }

    fn accept(&mut self, entry: &Entry) -> Result<()> {
        let event = SharedEvent::of(entry);
        let (Some(kind), Source::Log(_)) = (&event.kind, &self.source) else { return Ok(()) };
        if self.is_ended_by(kind, entry.number) {
            self.source = Source::Ended;
            return Ok(());
        }
        match kind {
            Kind::TextDelta(_) if entry.number < self.last_closed_at => return Ok(()),
            Kind::BlockAdded(_)
            | Kind::ProvisionalBlockAdded(_)
            | Kind::BlockAdopted(_)
            | Kind::MessageCompleted(_)
            | Kind::MessageRemoved(_) => {
                self.last_closed_at = self.last_closed_at.max(entry.number);
            }
            _ => {}
        }
        let (replayed, up_to) = &self.replayed;
        if entry.number > *up_to || !message_of(kind).is_some_and(|id| replayed.contains(id)) {
            let line = event.line(&self.conversation.id, self.capabilities)?;
            self.push(entry.logged.then_some(Cursor::Event(entry.number)), line);
        }
        Ok(())
    }

    fn is_ended_by(&self, event: &Kind, number: i64) -> bool {
        match event {
            Kind::ConversationDeleted(_) => true,
            Kind::AccessRevoked(revoked) => {
                revoked.member == self.caller.member && number > self.authorized_at
            }
            Kind::SessionEnded(ended) => ended.session_id == self.session.id.to_string(),
            _ => false,
        }
    }

    fn push(&mut self, cursor: Option<Cursor>, line: Option<Bytes>) {
        if let Some(json) = line {
            self.queue.push_back(Frame {
                id: cursor.map(|cursor| self.ids.write(cursor)).unwrap_or_default(),
                json,
            });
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
