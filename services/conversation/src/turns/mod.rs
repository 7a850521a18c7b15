//! The turn queue. One turn runs in a conversation at a time, in the order of its messages.
//!
//! The active turn is the conversation's one job. Members' calls are in `sending`, workers' calls in
//! `leasing`, `history` and `writing`, and the transitions that they share in `lifecycle`, `parking`, `reply` and `tasks`.

mod history;
mod leasing;
mod lifecycle;
mod parking;
mod progress;
mod reaper;
mod reply;
mod restoring;
mod sending;
mod tasks;
mod writing;

use std::{fmt, str::FromStr};

use liaison_platform::{Id, grpc::Client, jobs::Family};
pub use lifecycle::Ending;
pub use parking::steps;
pub use reply::{FinishReason, Versions};
pub use restoring::{GivenUp, give_up_unfinished};
pub use tasks::{Task, TaskChange};
pub use writing::{Output, Write};

use crate::{
    conversation::{Conversation, Run},
    error::{Error, Result},
};

/// A job's subject is a conversation, and its queue the assistant's kind.
pub const TURNS: Family = Family("turn");

/// A worker's right to write one try at one turn.
#[derive(Debug, Clone, Copy)]
pub struct Lease {
    pub conversation: Id,
    pub fence: Id,
}

impl Lease {
    /// The run that this lease stands for, if it is still the conversation's current one.
    pub fn run_in(self, conversation: &Conversation, client: &Client) -> Result<Run> {
        check_kind(client, &conversation.kind)?;
        conversation.run().filter(|run| run.lease == self.fence).ok_or(Error::LeaseLost)
    }
}

impl fmt::Display for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.conversation, self.fence)
    }
}

impl FromStr for Lease {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |(conversation, fence): (&str, &str)| {
            Some(Self { conversation: conversation.parse().ok()?, fence: fence.parse().ok()? })
        };
        text.split_once('.')
            .and_then(parse)
            .ok_or_else(|| Error::invalid("lease", "is not one that LeaseTurns gave"))
    }
}

pub fn check_kind(client: &Client, wanted: &str) -> Result<()> {
    match client {
        Client::Worker { kind } if kind != wanted => Err(Error::WrongKind),
        _ => Ok(()),
    }
}

/// Wakes the worker's long poll when its turn should stop.
fn stop_topic(conversation: Id) -> String {
    format!("stop/{conversation}")
}
