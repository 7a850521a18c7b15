//! What a member may use of an assistant. A window opens with the first message after the last one closed.
//!
//! Tokens are known only when a run ends, so the quota stops the next message and never cuts a reply.

use std::time::Duration;

use liaison_proto::conversation::Usage;
use liaison_types::Time;

use super::changes::{Changes, RowChange};
use crate::{
    error::{Error, Result},
    limits,
};

/// What one member may use. `None` is no limit.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub concurrent_conversations: Option<i64>,
    pub quota_window: Duration,
    pub turns_per_window: Option<i64>,
    pub tokens_per_window: Option<i64>,
    pub tool_calls_per_turn: i64,
    pub tasks_per_input: i64,
}

/// A member's use of an assistant, with the message that they are sending counted.
pub struct Quota {
    pub limits: Limits,
    pub turns: i64,
    pub tokens: i64,
    pub reset_at: Time,
    /// The other conversations in which a message of theirs waits for its answer.
    pub busy_conversations: i64,
}

impl Quota {
    pub(super) fn check(&self) -> Result<()> {
        let &Self { limits, turns, tokens, reset_at, busy_conversations } = self;
        if limits.turns_per_window.is_some_and(|most| turns > most) {
            Err(Error::TurnsUsedUp { reset_at })
        } else if limits.tokens_per_window.is_some_and(|most| tokens >= most) {
            Err(Error::TokensUsedUp { reset_at })
        } else if limits.concurrent_conversations.is_some_and(|most| busy_conversations >= most) {
            Err(Error::TooManyConversations)
        } else {
            Ok(())
        }
    }
}

pub(super) fn charge(member: &str, usage: Usage, changes: &mut Changes) {
    let [input, output] =
        [usage.input_tokens, usage.output_tokens].map(|it| it.clamp(0, limits::TOKENS_PER_RUN));
    changes.header.usage.input_tokens += input;
    changes.header.usage.output_tokens += output;
    if input + output > 0 {
        changes.rows.push(RowChange::ChargeTokens { member: member.into(), tokens: input + output });
    }
}
