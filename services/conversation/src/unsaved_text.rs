//! The deltas that this process has published since its last checkpoint. Other replicas may hold those between them.

use std::{collections::HashMap, time::Duration};

use liaison_proto::{conversation::TextDelta, storage::conversation::TextPiece};
use liaison_types::{
    Id,
    text::{self, PartialText},
};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use crate::store::open_text::Checkpoint;

/// How long a block with no new text is remembered, in case its run ends in another process.
const IDLE_LIFETIME: Duration = Duration::from_mins(1);

#[derive(Default)]
pub struct UnsavedText {
    /// By the conversation.
    blocks: Mutex<HashMap<Id, Block>>,
    added: Notify,
}

struct Block {
    unsaved: Checkpoint,
    /// Where its last piece ends, saved or not. No text is taken twice, which bounds the pieces and the rows.
    end: usize,
    changed_at: Instant,
}

impl UnsavedText {
    pub fn add(&self, conversation: Id, delta: &TextDelta) {
        let mut blocks = self.blocks.lock();
        let new =
            || Block { unsaved: Checkpoint::empty(conversation, delta), end: 0, changed_at: Instant::now() };
        let block = blocks.entry(conversation).or_insert_with(new);
        if !block.unsaved.is_of(&delta.message_id, delta.shown_seq) {
            *block = new();
        }
        let offset = block.end.max(delta.offset as usize);
        let text = text::unseen(delta.offset as usize, &delta.text, offset).unwrap_or_default();
        let text = text::cut(text, PartialText::MAX_CHARS.saturating_sub(offset));
        if !text.is_empty() {
            (block.end, block.changed_at) = (offset + text.chars().count(), Instant::now());
            block.unsaved.pieces.push(TextPiece { offset: offset as i64, text: text.into() });
            self.added.notify_one();
        }
    }

    /// Forgets a conversation's text, unless it is of the block of `open`.
    pub fn keep_only(&self, conversation: Id, open: Option<&TextDelta>) {
        let mut blocks = self.blocks.lock();
        let is_open =
            |it: &Block| open.is_some_and(|open| it.unsaved.is_of(&open.message_id, open.shown_seq));
        if !blocks.get(&conversation).is_some_and(is_open) {
            blocks.remove(&conversation);
        }
    }

    pub fn of(&self, conversation: Id) -> Option<Checkpoint> {
        self.blocks.lock().get(&conversation).map(|block| block.unsaved.clone())
    }

    pub async fn until_any(&self) {
        while self.blocks.lock().values().all(|block| block.unsaved.pieces.is_empty()) {
            self.added.notified().await;
        }
    }

    /// They stay here until they are [saved](Self::mark_saved), so that a reader finds each in one place at least.
    pub fn all(&self) -> Vec<Checkpoint> {
        self.blocks
            .lock()
            .values()
            .map(|it| &it.unsaved)
            .filter(|it| !it.pieces.is_empty())
            .cloned()
            .collect()
    }

    pub fn mark_saved(&self, checkpoints: &[Checkpoint]) {
        let mut blocks = self.blocks.lock();
        for saved in checkpoints {
            if let (Some(Block { unsaved, .. }), Some(last)) =
                (blocks.get_mut(&saved.conversation), saved.pieces.last())
                && unsaved.is_of(&saved.message_id, saved.shown_seq)
            {
                unsaved.pieces.retain(|piece| piece.offset > last.offset);
            }
        }
    }

    pub fn prune(&self) {
        self.blocks.lock().retain(|_, block| block.changed_at.elapsed() < IDLE_LIFETIME);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_piece_of_an_open_block_is_saved_once() {
        let (unsaved, id) = (UnsavedText::default(), Id::sorted());
        let delta = |shown_seq, offset, text: &str| TextDelta {
            shown_seq,
            offset,
            text: text.into(),
            ..Default::default()
        };
        let pieces = || {
            Vec::from_iter(unsaved.all().into_iter().flat_map(|it| it.pieces).map(|it| (it.offset, it.text)))
        };
        unsaved.add(id, &delta(0, 0, "ab"));
        let first = unsaved.all();
        for (offset, text) in [(0, "ab"), (1, "bç"), (5, "f"), (i64::MAX, "z")] {
            unsaved.add(id, &delta(0, offset, text));
        }
        unsaved.mark_saved(&first);
        unsaved.keep_only(id, Some(&delta(0, 0, "")));
        assert_eq!(pieces(), [(2, "ç".into()), (5, "f".into())]);

        unsaved.add(id, &delta(1, 0, "Next"));
        unsaved.mark_saved(&first);
        assert_eq!(pieces(), [(0, "Next".into())]);
        unsaved.keep_only(id, None);
        assert_eq!(pieces(), []);
    }
}
