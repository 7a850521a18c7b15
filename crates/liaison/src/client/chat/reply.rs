//! Folds frames into the text of the reply to one message.

use liaison_assistant_api::Received as Frame;
use liaison_types::text;

use crate::client::printable;

pub enum End {
    Answered,
    Stopped,
    /// With its finish reason.
    CutOff(String),
    /// The turn is parked until somebody answers an ask.
    Waiting,
    /// The message was replaced by an edit or a regeneration from another client.
    Replaced,
    /// With the reason.
    Failed(String),
}

#[derive(Default)]
pub struct Reply {
    input_id: String,
    message_id: Option<String>,
    /// Whether the message is the notice of a failure, and not an answer.
    notice: bool,
    /// The finished blocks, each followed by a blank line.
    blocks: String,
    open: String,
    open_chars: usize,
}

impl Reply {
    pub fn to(input_id: String) -> Self {
        Self { input_id, ..Self::default() }
    }

    pub fn text(&self) -> String {
        if self.notice { String::new() } else { format!("{}{}", self.blocks, self.open).trim_end().into() }
    }

    /// The text so far, which is then no longer part of the reply.
    pub fn take_text(&mut self) -> String {
        let text = self.text();
        (self.blocks, self.open, self.open_chars) = Default::default();
        text
    }

    pub fn is_in(&self, message_id: &str) -> bool {
        self.message_id.as_deref() == Some(message_id)
    }

    /// Returns how the message ended, if this frame ends it.
    pub fn apply(&mut self, frame: Frame) -> Option<End> {
        let mine = |id: &String| self.is_in(id);
        match frame {
            Frame::Opened { message_id, message_type, input_id, .. }
                if input_id.as_ref() == Some(&self.input_id) =>
            {
                *self =
                    Self { message_id: Some(message_id), notice: message_type == "update", ..self.reset() };
            }
            // After a reconnection the block's text comes again from its start.
            Frame::Delta { message_id, offset, text } if mine(&message_id) => {
                let new = text::unseen(offset, &text, self.open_chars)?;
                self.open_chars += new.chars().count();
                self.open += &printable(new);
            }
            Frame::Block { message_id, block } if mine(&message_id) => {
                self.blocks += printable(&block.to_markdown()).trim_end();
                self.blocks += "\n\n";
                (self.open, self.open_chars) = (String::new(), 0);
            }
            Frame::Removed { message_id } if message_id == self.input_id => {
                *self = self.reset();
                return Some(End::Replaced);
            }
            Frame::Removed { message_id } if mine(&message_id) => *self = self.reset(),
            Frame::Complete { message_id, stopped, finish_reason } if mine(&message_id) => {
                self.open.clear();
                return Some(match (self.notice, stopped) {
                    (true, _) => End::Failed(self.blocks.trim_end().into()),
                    (false, true) => End::Stopped,
                    (false, false) => finish_reason.map_or(End::Answered, End::CutOff),
                });
            }
            _ => {}
        }
        None
    }

    fn reset(&self) -> Self {
        Self::to(self.input_id.clone())
    }
}
