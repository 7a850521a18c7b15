//! Turns stored messages back into the events that made them, for a client that resumes.

use std::mem::take;

use liaison_proto::conversation::{
    BlockAdded, BlockAdopted, BlockPinned, Message, MessageCompleted, MessageKind, MessageRemoved,
    MessageState, ProvisionalBlockAdded, SnapshotMessagesResponse, event::Kind,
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

/// The events of one snapshot for a client at `from`, each with the cursor that the client has after it.
pub fn events(
    snapshot: SnapshotMessagesResponse,
    from: Cursor,
    begun: &[PartialMessage],
) -> Vec<(Cursor, Kind)> {
    let SnapshotMessagesResponse { later, has_more, named, position } = snapshot;
    let mut replay = Vec::new();

    let find = |id: &str| begun.iter().find(|begun| begun.message.to_string() == id);
    let gone =
        begun.iter().map(|begun| begun.message.to_string()).filter(|id| named.iter().all(|m| m.id != *id));
    replay.extend(gone.map(|message_id| (from, Kind::MessageRemoved(MessageRemoved { message_id }))));

    let is_later = |seq| from.message_seq().is_some_and(|after| seq > after);
    let mut builder = ReplayBuilder { cursor: from, behind_open_message: false, replay };
    for message in named.into_iter().filter(|message| !is_later(message.seq)) {
        let skip = find(&message.id).map_or(0, |begun| begun.frames);
        let resumed = matches!(from, Cursor::Within { seq, .. } if seq == message.seq);
        builder.add(message, skip, if resumed { CursorMove::Advance } else { CursorMove::Keep });
    }
    for message in later {
        builder.add(message, 0, CursorMove::Advance);
    }

    let mut replay = builder.replay;
    if let (Some((last, _)), Cursor::Message(_) | Cursor::Within { .. }, false) =
        (replay.last_mut(), from, has_more)
    {
        *last = Cursor::Event(position);
    }
    replay
}

/// A message from before the cursor is replayed without moving it.
#[derive(Clone, Copy)]
enum CursorMove {
    Advance,
    Keep,
}

struct ReplayBuilder {
    cursor: Cursor,
    /// A cursor must not pass a message that is still open, or resuming from it would lose that one's end.
    /// A client that disconnects in the messages after an open one gets those again.
    behind_open_message: bool,
    replay: Vec<(Cursor, Kind)>,
}

impl ReplayBuilder {
    fn add(&mut self, message: Message, skip: usize, cursor_move: CursorMove) {
        let (seq, id, open) =
            (message.seq, message.id.parse().ok(), message.state() == MessageState::Pending);
        let events = events_of(message);
        let count = events.len();
        for (frames, event) in (1..).zip(events).skip(skip) {
            if let (Some(message), CursorMove::Advance, false) = (id, cursor_move, self.behind_open_message) {
                let whole = frames == count && !open;
                self.cursor =
                    if whole { Cursor::Message(seq) } else { Cursor::Within { seq, message, frames } };
            }
            self.replay.push((self.cursor, event));
        }
        self.behind_open_message |= open;
    }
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
            has_more: false,
            position: POSITION,
        };
        events(snapshot, from, &begun)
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
