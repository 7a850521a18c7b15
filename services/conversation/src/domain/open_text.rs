//! What a stopped reply keeps of a block that its worker never finished.

use super::{conversation::Conversation, reply::BlockOrigin, turn::TurnState};

/// The text that members were shown after a message's first `shown_seq` blocks.
pub struct OpenText {
    pub message_id: String,
    pub shown_seq: i64,
    pub blocks: Vec<String>,
}

impl Conversation {
    /// To precede the end of a run that broke off. Unless a member stopped it, its reply is about to be removed.
    pub fn keep_open_text(&mut self, text: Option<&OpenText>) {
        for turn in &mut self.turns {
            if let (TurnState::Running(run), Some(text)) = (&mut turn.state, text)
                && run.stop_requested
                && let Some(reply) = &mut run.reply
                && (reply.id.to_string() == text.message_id && reply.blocks == text.shown_seq)
                && !text.blocks.is_empty()
            {
                // A reply that is full still has to end.
                let _too_large = reply.add_blocks(&text.blocks, BlockOrigin::WRITTEN, &mut self.changes);
            }
        }
    }
}
