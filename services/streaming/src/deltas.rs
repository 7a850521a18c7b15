//! One stream's deltas: each block's text from its start, with no gap and no overlap, whatever the bus brought.

use std::sync::Arc;

use liaison_proto::conversation::TextDelta;
use liaison_types::text;
use tokio::sync::watch;

use crate::open_blocks::{OpenBlock, Watch, is_same_block};

/// The most in a delta that makes up for missed ones.
const PIECE_CHARS: usize = 4096;

/// Where a stream stands in its conversation's log.
#[derive(Clone, Copy)]
pub struct Standing {
    pub position: i64,
    /// The last event that closed a block or a message. What was seen open before it may be stale.
    pub last_closed_at: i64,
}

/// A stream has one while a reply may be open.
pub struct DeltaFeed {
    watch: Arc<Watch>,
    reads: watch::Receiver<()>,
    /// The position from which a reply may be open.
    pub since: i64,
    sent: Sent,
}

/// The block whose text the stream has begun, with the length so far as its offset.
#[derive(Default)]
struct Sent(Option<TextDelta>);

impl DeltaFeed {
    pub fn new(watch: Arc<Watch>, since: i64) -> Self {
        Self { reads: watch.shared.read.subscribe(), watch, since, sent: Sent::default() }
    }

    /// For a stream that was not there when the block began.
    pub fn catch_up(&self) {
        if self.watch.shared.block.lock().seen.1 < self.since {
            self.watch.shared.want_read();
        }
    }

    /// Returns whether the delta is the very text that the stream needs next. If not, [`Self::missed`] brings that.
    pub fn accept(&mut self, delta: &TextDelta, number: i64, at: Standing) -> bool {
        let mut block = self.watch.shared.block.lock();
        block.add_delta(delta, number);
        if self.sent.accept(delta, number, at) {
            return true;
        }
        let is_held = is_same_block(&block.place, delta) && delta.offset <= block.text.chars() as i64;
        if !is_held || block.seen.1 < at.last_closed_at {
            self.watch.shared.report_gap(&mut block);
        }
        false
    }

    pub fn close_block_of(&mut self, message_id: &str) {
        self.sent.0.take_if(|sent| sent.message_id == message_id);
    }

    /// The next piece of what the process knows of the open block, and the stream lacks.
    pub fn missed(&mut self, at: Standing) -> Option<TextDelta> {
        self.sent.missed(&self.watch.shared.block.lock(), at)
    }

    /// Whether the conversation was found to have no open reply.
    pub fn is_idle(&self) -> bool {
        self.watch.shared.block.lock().idle_at >= Some(self.since)
    }

    /// Returns when the block has been read again. With no feed, that is never.
    pub async fn changed(feed: Option<&mut Self>) {
        let Some(feed) = feed else { return std::future::pending().await };
        let _sender_is_held = feed.reads.changed().await;
    }
}

impl Sent {
    /// How much of a block the stream has. `None` unless it is open as far as the stream knows.
    fn held(&self, block: &TextDelta, seen_open_at: i64, at: Standing) -> Option<i64> {
        let begun = self.0.as_ref().filter(|sent| is_same_block(sent, block));
        begun.map(|sent| sent.offset).or((seen_open_at >= at.last_closed_at).then_some(0))
    }

    fn accept(&mut self, delta: &TextDelta, number: i64, at: Standing) -> bool {
        if self.held(delta, number, at) != Some(delta.offset) {
            return false;
        }
        let offset = delta.offset + delta.text.chars().count() as i64;
        match &mut self.0 {
            Some(sent) if is_same_block(sent, delta) => sent.offset = offset,
            sent => {
                *sent = Some(TextDelta {
                    offset,
                    text: String::new(),
                    message_id: delta.message_id.clone(),
                    ..*delta
                })
            }
        }
        true
    }

    fn missed(&mut self, block: &OpenBlock, at: Standing) -> Option<TextDelta> {
        // The events that lead up to the block go first.
        let offset = self.held(&block.place, block.seen.1, at).filter(|_| at.position >= block.seen.0)?;
        let held = Some(offset as usize).filter(|held| *held < block.text.chars())?;
        let text = text::cut(text::unseen(0, block.text.start(), held)?, PIECE_CHARS).into();
        Some(TextDelta { offset, text, ..block.place.clone() }).filter(|it| self.accept(it, block.seen.1, at))
    }
}

#[cfg(test)]
mod tests {
    use liaison_proto::conversation::GetOpenBlockResponse;

    use super::*;

    fn delta(block_seq: i64, offset: i64, text: &str) -> TextDelta {
        TextDelta { message_id: "m".into(), block_seq, shown_seq: block_seq, offset, text: text.into() }
    }

    fn read(block: &mut OpenBlock, text: TextDelta, position: i64) {
        block.add_read(&GetOpenBlockResponse { position, text: Some(text) });
    }

    fn at(position: i64, last_closed_at: i64) -> Standing {
        Standing { position, last_closed_at }
    }

    #[test]
    fn a_lost_delta_is_made_up_for_and_none_is_repeated() {
        let (mut block, mut sent, at) = (OpenBlock::default(), Sent::default(), at(5, 4));
        for (delta, is_next) in
            [(delta(0, 0, "Oné"), true), (delta(0, 0, "Oné"), false), (delta(0, 7, " three"), false)]
        {
            block.add_delta(&delta, 5);
            assert_eq!((sent.accept(&delta, 5, at), sent.missed(&block, at)), (is_next, None));
        }
        read(&mut block, delta(0, 0, "Oné two"), 5);
        assert_eq!(
            [sent.missed(&block, at), sent.missed(&block, at)],
            [Some(delta(0, 3, " two three")), None]
        );
        assert!(sent.accept(&delta(0, 13, "."), 5, at));
    }

    #[test]
    fn a_late_stream_gets_the_text_after_the_events_before_it_and_only_while_the_block_is_open() {
        let (mut block, long) = (OpenBlock::default(), "é".repeat(PIECE_CHARS));
        read(&mut block, delta(1, 0, &format!("{long}end")), 9);
        block.add_delta(&delta(0, 0, "An earlier block"), 5);
        for too_early_or_late in [at(8, 8), at(10, 10)] {
            assert_eq!(Sent::default().missed(&block, too_early_or_late), None);
        }
        let mut sent = Sent::default();
        let pieces = Vec::from_iter(std::iter::from_fn(|| sent.missed(&block, at(9, 9))));
        assert_eq!(pieces, [delta(1, 0, &long), delta(1, PIECE_CHARS as i64, "end")]);
        // Its worker last wrote before the event at which the stream opened.
        assert!(sent.accept(&delta(1, PIECE_CHARS as i64 + 3, "."), 7, at(9, 9)));
    }
}
