//! Editing a message, and answering one again. Either makes the next version of an exchange, and replaces all that
//! followed the message. What is replaced is marked, and never deleted.

use liaison_proto::conversation::{MessageRemoved, OnBusy, Role, event::Kind};
use liaison_types::Id;

use super::{
    changes::RowChange,
    conversation::{Conversation, Submission},
    input::Input,
    quota::Quota,
    turn::{Sender, Turn, TurnSource, TurnState},
};
use crate::{error::Result, limits};

#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum NotReplaceable {
    /// A turn runs with the rights and the quota of its message's author.
    #[error("Only its author can edit a message, or have it answered again.")]
    NotAuthor,
    #[error("That is a thread's action, and not a message. Send the action again.")]
    NotAMessage,
    #[error("That message has been replaced already.")]
    AlreadyReplaced,
    #[error("Somebody else has written since, and only an owner can replace that. Send a new message.")]
    OthersWroteSince,
    #[error("At most {} messages can be replaced at once. Send a new message.", limits::REPLACED_MESSAGES)]
    TooManyMessages,
}

/// The exchange that is to get a new version, as the store has it under the lock.
pub struct Target {
    /// The latest turn of the member's message.
    pub turn: Turn,
    /// The current messages from that one on, oldest first. One more than the limit shows that there are too many.
    pub messages: Vec<CurrentMessage>,
    /// The role of the member who asks.
    pub role: Option<Role>,
}

#[derive(Clone)]
pub struct CurrentMessage {
    pub id: Id,
    pub seq: i64,
    /// `None` if it is the assistant's.
    pub member: Option<String>,
    /// The seq of the message that it answers. The prepared reply to a rejected message has none.
    pub input_seq: Option<i64>,
}

impl Turn {
    /// The checks whose outcome no later replacement changes.
    pub fn check_author(&self, member: &str) -> Result<(), NotReplaceable> {
        if self.sender.member != member {
            Err(NotReplaceable::NotAuthor)
        } else if self.is_direct() {
            Err(NotReplaceable::NotAMessage)
        } else {
            Ok(())
        }
    }
}

impl Target {
    pub fn check(&self, member: &str) -> Result<(), NotReplaceable> {
        self.turn.check_author(member)?;
        let mut authors = self.messages.iter().filter_map(|message| message.member.as_deref());
        if self.turn.replaced {
            Err(NotReplaceable::AlreadyReplaced)
        } else if self.role != Some(Role::Owner) && authors.any(|author| author != member) {
            Err(NotReplaceable::OthersWroteSince)
        } else if self.messages.len() > limits::REPLACED_MESSAGES {
            Err(NotReplaceable::TooManyMessages)
        } else {
            Ok(())
        }
    }

    fn next_version(&self, turn: Turn) -> Turn {
        Turn { version: self.turn.version + 1, first_seq: self.turn.first_seq, ..turn }
    }
}

impl Conversation {
    /// Stores a message in place of the target's. If that gave the conversation the title `given_title`, and nobody has
    /// changed it, the new one gives the title.
    pub fn edit(
        &mut self,
        target: &Target,
        submission: &Submission,
        quota: &Quota,
        given_title: Option<&str>,
    ) -> Result<()> {
        self.replace(target, &submission.author.member, target.turn.input_seq, quota)?;
        if given_title.is_some() && given_title == self.header().title.as_deref() {
            self.rename(Some(&submission.input.title()));
        }
        let turn = self.store_input(submission, target.turn.version + 1);
        self.add_turn(target.next_version(turn), submission.input);
        Ok(())
    }

    /// Queues another turn for the target's message, which is `input`.
    pub fn regenerate(&mut self, target: &Target, member: &str, input: &Input, quota: &Quota) -> Result<()> {
        let Turn { input_id, input_seq, .. } = target.turn;
        self.replace(target, member, input_seq + 1, quota)?;
        let sender = Sender { member: member.into(), proxy: None, source: TurnSource::Chat };
        self.add_turn(target.next_version(Turn::new(input_id, input_seq, sender)), input);
        Ok(())
    }

    /// Replaces the target's turn with all later ones, and their messages from `from_seq` on.
    fn replace(&mut self, target: &Target, member: &str, from_seq: i64, quota: &Quota) -> Result<()> {
        target.check(member)?;
        let (input_seq, changes) = (target.turn.input_seq, &mut self.changes);
        for turn in self.turns.iter_mut().filter(|turn| turn.input_seq >= input_seq) {
            turn.replaced = true;
            if let TurnState::Running(run) = &mut turn.state {
                run.set_reply_aside(changes);
            }
        }
        changes.rows.push(RowChange::ReplaceTurns { from_seq: input_seq });

        // The answer to an earlier message stays, however late it came.
        let stays =
            |it: &CurrentMessage| it.seq < from_seq || it.input_seq.is_some_and(|seq| seq < input_seq);
        changes.header.last_seq += 1;
        changes.header.updated_at = changes.now;
        for replaced in target.messages.split(stays) {
            let (Some(first), Some(last)) = (replaced.first(), replaced.last()) else { continue };
            let (seqs, replaced_seq) = (first.seq..=last.seq, changes.header.last_seq);
            changes.rows.push(RowChange::ReplaceMessages { seqs, replaced_seq });
            changes.header.message_count -= replaced.len() as i64;
            let removals = replaced.iter().map(|it| MessageRemoved { message_id: it.id.to_string() });
            changes.events.extend(removals.map(Kind::MessageRemoved));
        }
        self.stop_replaced()?;
        self.admit_turn(OnBusy::Enqueue, quota)
    }
}
