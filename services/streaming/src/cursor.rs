//! Event ids: a client's position in a conversation, in a form that any replica can resume from.

use liaison_types::Id;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cursor {
    /// The client has every event up to this number.
    Event(i64),
    /// The client has every message up to this seq.
    Message(i64),
    /// The client has every message before `seq`, and the first `frames` frames of that one.
    Within { seq: i64, message: Id, frames: usize },
}

impl Cursor {
    /// The seq of the last message that the client has begun. `None` for a position in the log.
    pub fn message_seq(self) -> Option<i64> {
        match self {
            Self::Event(_) => None,
            Self::Message(seq) | Self::Within { seq, .. } => Some(seq),
        }
    }
}

/// Writes and reads the ids of one conversation in one epoch. Those of any other are refused.
#[derive(Clone)]
pub struct EventIds {
    pub epoch: i64,
    prefix: String,
}

impl EventIds {
    pub fn new(conversation: Id, epoch: i64) -> Self {
        // The end of an id is its random part.
        Self { epoch, prefix: format!("{}-{epoch}-", &conversation.to_string()[24..]) }
    }

    pub fn write(&self, cursor: Cursor) -> String {
        let prefix = &self.prefix;
        match cursor {
            Cursor::Event(number) => format!("{prefix}{number}"),
            Cursor::Message(seq) => format!("{prefix}m{seq}"),
            Cursor::Within { seq, message, frames } => format!("{prefix}m{seq}.{message}.{frames}"),
        }
    }

    /// Digits alone are a message's seq, which a client can also take from the history.
    pub fn read(&self, text: &str) -> Option<Cursor> {
        let Some(rest) = text.strip_prefix(&self.prefix) else { return digits(text).map(Cursor::Message) };
        let Some(rest) = rest.strip_prefix('m') else { return digits(rest).map(Cursor::Event) };
        match rest.splitn(3, '.').collect::<Vec<_>>()[..] {
            [seq] => digits(seq).map(Cursor::Message),
            [seq, message, frames] => Some(Cursor::Within {
                seq: digits(seq)?,
                message: message.parse().ok()?,
                frames: digits(frames)?,
            }),
            _ => None,
        }
    }
}

fn digits<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_good_only_in_its_own_conversation_and_epoch() {
        let conversation = Id::sorted();
        let ids = EventIds::new(conversation, 1);
        for cursor in [
            Cursor::Event(7),
            Cursor::Message(0),
            Cursor::Within { seq: 2, message: Id::sorted(), frames: 3 },
        ] {
            let text = ids.write(cursor);
            assert_eq!(ids.read(&text), Some(cursor));
            assert_eq!(EventIds::new(conversation, 2).read(&text), None);
            assert_eq!(EventIds::new(Id::sorted(), 1).read(&text), None);
        }
    }
}
