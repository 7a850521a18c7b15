//! Turns stored messages back into the events that made them, for a client that resumes.

use std::mem::take;

use liaison_proto::conversation::{
    BlockAdded, BlockAdopted, BlockPinned, Message, MessageCompleted, MessageKind, MessageRemoved,
    MessageState, ProvisionalBlockAdded, ReplacedCursor, SnapshotMessagesRequest, SnapshotMessagesResponse,
    event::Kind,
};
use liaison_types::Id;

use crate::cursor::Cursor;

/// Messages that a client may name as open. The conversation service takes twice as many.
pub const MAX_PENDING: usize = 16;

/// A message that the client has begun, and how many of its frames it does not need again.
#[derive(Debug, Clone, Copy)]
pub struct PartialMessage {
    pub message: Id,
    pub frames: usize,
}

/// A replay for a client at one cursor, over as many snapshots as it takes.
pub struct Replay {
    from: Cursor,
    /// Where the client stands after the events so far.
    cursor: Cursor,
    /// The begun messages that no snapshot has brought yet.
    begun: Vec<PartialMessage>,
    /// The begun messages that are to come among the later ones.
    awaited: Vec<String>,
    after_seq: Option<i64>,
    /// How far the client has been told of messages that it holds and that were replaced.
    replaced_cursor: Option<ReplacedCursor>,
    /// Set once a message that is still open has been replayed. Its rest is in the log, so the replay ends where the
    /// conversation stood then. And the cursor must not pass it, or resuming would lose its end: a client that
    /// disconnects in the messages after it gets those again.
    open_at: Option<Moment>,
    replayed: Vec<(String, i64)>,
    /// The size of the next message, if the last snapshot had no room for it.
    pub needed_bytes: usize,
}

#[derive(Clone, Copy)]
struct Moment {
    position: i64,
    last_seq: i64,
}

/// Events, each with the cursor that the client has after it.
type Events = Vec<(Cursor, Kind)>;

/// How the log continues a replay.
#[derive(Debug, PartialEq)]
pub struct End {
    pub follow_after: i64,
    /// The number of the last event that the replay reflects.
    pub reflects: i64,
    /// The begun messages, each with the last event that its replay covered.
    pub replayed: Vec<(String, i64)>,
}

/// A message from before the cursor is replayed without moving it.
#[derive(Clone, Copy)]
enum CursorMove {
    Advance,
    Keep,
}

impl Replay {
    pub fn new(from: Cursor, begun: Vec<PartialMessage>) -> Self {
        let (awaited, replayed) = Default::default();
        let after_seq = from.message_seq();
        Self {
            from,
            cursor: from,
            begun,
            awaited,
            after_seq,
            replaced_cursor: None,
            open_at: None,
            replayed,
            needed_bytes: 0,
        }
    }

    /// The messages that the next snapshot should have.
    pub fn request(&self) -> SnapshotMessagesRequest {
        let message_ids = self.begun.iter().map(|begun| begun.message.to_string()).collect();
        SnapshotMessagesRequest {
            after_seq: self.after_seq,
            message_ids,
            replaced_cursor: self.replaced_cursor,
            ..Default::default()
        }
    }

    /// Returns the snapshot's events, and the end of the replay if they are its last.
    pub fn add(&mut self, snapshot: SnapshotMessagesResponse) -> (Events, Option<End>) {
        let SnapshotMessagesResponse {
            later,
            has_more,
            named,
            position,
            last_seq,
            deferred_ids,
            needed_bytes,
            replaced_ids,
            replaced_cursor,
        } = snapshot;
        let (mut events, now) = (Events::new(), Moment { position, last_seq });
        events.extend(replaced_ids.into_iter().map(|message_id| (self.cursor, removal(message_id))));
        (self.replaced_cursor, self.needed_bytes) = (replaced_cursor, needed_bytes as usize);
        if needed_bytes > 0 {
            return (events, None);
        }

        self.add_named(named, &deferred_ids, now, &mut events);
        self.after_seq = later.last().map(|last| last.seq).or(self.after_seq);
        let last_wanted = self.open_at.map_or(i64::MAX, |open_at| open_at.last_seq);
        for message in later.into_iter().filter(|message| message.seq <= last_wanted) {
            self.awaited.retain(|id| *id != message.id);
            self.add_message(message, 0, CursorMove::Advance, now, &mut events);
        }

        let end = self.open_at.unwrap_or(now);
        if has_more
            && (!self.begun.is_empty() || self.open_at.is_none() || self.after_seq < Some(end.last_seq))
        {
            return (events, None);
        }
        events.extend(self.awaited.drain(..).map(|message_id| (self.cursor, removal(message_id))));
        let follow_after = if let Cursor::Event(number) = self.from { number } else { end.position };
        if let Some((last, _)) = events.last_mut() {
            *last = Cursor::Event(follow_after);
        }
        (events, Some(End { follow_after, reflects: end.position, replayed: take(&mut self.replayed) }))
    }

    fn add_named(&mut self, named: Vec<Message>, deferred: &[String], now: Moment, events: &mut Events) {
        let answered: Vec<_> =
            self.begun.extract_if(.., |it| !deferred.contains(&it.message.to_string())).collect();
        for id in answered.iter().map(|begun| begun.message.to_string()) {
            if named.iter().all(|message| message.id != id) {
                events.push((self.cursor, removal(id.clone())));
            }
            self.replayed.push((id, now.position));
        }
        for message in named {
            if self.from.message_seq().is_some_and(|after| message.seq > after) {
                self.awaited.push(message.id);
                continue;
            }
            let begun = answered.iter().find(|begun| begun.message.to_string() == message.id);
            let is_resumed = matches!(self.from, Cursor::Within { seq, .. } if seq == message.seq);
            let cursor_move = if is_resumed { CursorMove::Advance } else { CursorMove::Keep };
            self.add_message(message, begun.map_or(0, |begun| begun.frames), cursor_move, now, events);
        }
    }

    fn add_message(
        &mut self,
        message: Message,
        skip: usize,
        cursor_move: CursorMove,
        now: Moment,
        replay: &mut Events,
    ) {
        let (seq, id, open) =
            (message.seq, message.id.parse().ok(), message.state() == MessageState::Pending);
        let events = events_of(message);
        let count = events.len();
        for (frames, event) in (1..).zip(events).skip(skip) {
            if let (Some(message), CursorMove::Advance, None) = (id, cursor_move, self.open_at) {
                let whole = frames == count && !open;
                self.cursor =
                    if whole { Cursor::Message(seq) } else { Cursor::Within { seq, message, frames } };
            }
            replay.push((self.cursor, event));
        }
        self.open_at = self.open_at.or(open.then_some(now));
    }
}

fn removal(message_id: String) -> Kind {
    Kind::MessageRemoved(MessageRemoved { message_id })
}

fn events_of(mut message: Message) -> Vec<Kind> {
    if message.kind() == MessageKind::User {
        return vec![Kind::MessageCreated(message)];
    }
    let message_id = message.id.clone();
    let end = (message.state() == MessageState::Complete).then(|| {
        Kind::MessageCompleted(MessageCompleted {
            message_id: message_id.clone(),
            complete_time: message.complete_time,
            stopped: message.stopped,
            finish_reason: message.finish_reason.take(),
        })
    });
    let blocks = block_events(&mut message);
    std::iter::once(Kind::MessageOpened(message)).chain(blocks).chain(end).collect()
}

/// A message that grows only adds to the end of these, which is what lets a cursor count them.
fn block_events(message: &mut Message) -> Vec<Kind> {
    let placed_order = liaison_assistant_api::placed_order(message);
    let (blocks, provisional) = (take(&mut message.blocks), take(&mut message.provisional).len());
    let message_id = || message.id.clone();
    let early = (0..).zip(&blocks).take(provisional).flat_map(|(shown_seq, block)| {
        let added = ProvisionalBlockAdded { message_id: message_id(), shown_seq, block: block.clone() };
        [
            Kind::ProvisionalBlockAdded(added),
            Kind::BlockPinned(BlockPinned { message_id: message_id(), shown_seq }),
        ]
    });
    let placed = (0..).zip(placed_order).map(|(block_seq, shown)| {
        let (message_id, shown_seq) = (message_id(), shown as i64);
        if shown < provisional {
            Kind::BlockAdopted(BlockAdopted { message_id, shown_seq, block_seq })
        } else {
            Kind::BlockAdded(BlockAdded { message_id, block_seq, shown_seq, block: blocks[shown].clone() })
        }
    });
    early.chain(placed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const POSITION: i64 = 40;

    fn reply(seq: i64, state: MessageState) -> Message {
        Message {
            id: Id::sorted().to_string(),
            seq,
            kind: MessageKind::Response.into(),
            state: state.into(),
            blocks: vec!["{}".into(); 2],
            ..Default::default()
        }
    }

    /// What the conversation service returns to a client at `from`.
    fn replay(messages: &[Message], from: Cursor) -> Vec<(Cursor, Kind)> {
        let begun = match from {
            Cursor::Within { message, frames, .. } => vec![PartialMessage { message, frames }],
            _ => Vec::new(),
        };
        let is_named = |message: &&Message| begun.iter().any(|it| it.message.to_string() == message.id);
        let snapshot = SnapshotMessagesResponse {
            later: messages.iter().filter(|it| Some(it.seq) > from.message_seq()).cloned().collect(),
            named: messages.iter().filter(is_named).cloned().collect(),
            position: POSITION,
            ..Default::default()
        };
        Replay::new(from, begun).add(snapshot).0
    }

    fn page(later: &[Message], position: i64, last_seq: i64) -> SnapshotMessagesResponse {
        let has_more = later.last().is_none_or(|last| last.seq < last_seq);
        SnapshotMessagesResponse { later: later.into(), has_more, position, last_seq, ..Default::default() }
    }

    #[test]
    fn after_an_open_message_the_replay_ends_where_the_conversation_stood_then() {
        let mut replay = Replay::new(Cursor::Message(0), Vec::new());
        assert_eq!(replay.add(page(&[reply(1, MessageState::Complete)], 30, 2)).1, None);
        assert_eq!(replay.add(page(&[reply(2, MessageState::Pending)], 40, 3)).1, None);
        assert_eq!(replay.request().after_seq, Some(2));

        let (events, end) = replay.add(page(&[3, 4].map(|seq| reply(seq, MessageState::Complete)), 50, 9));
        assert_eq!(end, Some(End { follow_after: 40, reflects: 40, replayed: Vec::new() }));
        assert!(matches!(events[..], [(Cursor::Within { seq: 2, .. }, _), _, _, (Cursor::Event(40), _)]));
    }

    #[test]
    fn a_begun_message_that_did_not_fit_is_asked_for_again_and_is_not_removed() {
        let messages = [reply(1, MessageState::Pending), reply(2, MessageState::Complete)];
        let [first, second] = messages.clone().map(|message| message.id);
        let begun = [&first, &second].map(|id| PartialMessage { message: id.parse().unwrap(), frames: 0 });
        let mut replay = Replay::new(Cursor::Event(5), begun.into());

        let no_room = SnapshotMessagesResponse { needed_bytes: 9000, ..page(&[], 30, 2) };
        assert_eq!((replay.add(no_room), replay.needed_bytes), ((Vec::new(), None), 9000));
        let (named, deferred_ids) = (messages[..1].into(), vec![second.clone()]);
        let (events, end) = replay.add(SnapshotMessagesResponse { named, deferred_ids, ..page(&[], 40, 2) });
        assert_eq!((events.len(), end, replay.request().message_ids), (3, None, vec![second.clone()]));

        let last =
            SnapshotMessagesResponse { named: messages[1..].into(), has_more: false, ..page(&[], 50, 2) };
        let replayed = vec![(first, 40), (second, 50)];
        assert_eq!(replay.add(last).1, Some(End { follow_after: 5, reflects: 40, replayed }));
    }

    #[test]
    fn a_begun_message_that_goes_between_two_pages_is_removed() {
        let open = reply(2, MessageState::Pending);
        let begun = vec![PartialMessage { message: open.id.parse().unwrap(), frames: 0 }];
        let mut replay = Replay::new(Cursor::Message(0), begun);
        replay.add(SnapshotMessagesResponse { named: vec![open.clone()], ..page(&[], 30, 2) });
        let (events, _) = replay.add(SnapshotMessagesResponse { has_more: false, ..page(&[], 40, 2) });
        assert_eq!(events, [(Cursor::Event(40), removal(open.id))]);
    }

    #[test]
    fn resuming_after_any_event_gives_exactly_the_rest() {
        let messages = [
            reply(1, MessageState::Complete),
            reply(3, MessageState::Complete),
            reply(4, MessageState::Pending),
        ];
        let all = replay(&messages, Cursor::Message(0));
        assert_eq!((all.len(), all[10].0), (11, Cursor::Event(POSITION)));
        for (index, (cursor, _)) in all[..10].iter().enumerate() {
            assert_eq!(replay(&messages, *cursor), all[index + 1..]);
        }
    }

    #[test]
    fn a_cursor_does_not_pass_an_open_message() {
        let all =
            replay(&[reply(1, MessageState::Pending), reply(2, MessageState::Complete)], Cursor::Message(0));
        assert!(
            all[..all.len() - 1].iter().all(|(cursor, _)| matches!(cursor, Cursor::Within { seq: 1, .. }))
        );
    }

    #[test]
    fn a_begun_message_that_is_gone_is_removed() {
        let message = Id::sorted();
        let removed = Kind::MessageRemoved(MessageRemoved { message_id: message.to_string() });
        assert_eq!(
            replay(&[], Cursor::Within { seq: 1, message, frames: 1 }),
            [(Cursor::Event(POSITION), removed)]
        );
    }
}
