//! What a state machine asks `commit` to do, besides saving the message.

use liaison_asks_api::{EventType, RecipientId};

use crate::{approvals::grants::NewGrant, sessions::Session};

#[derive(Debug)]
pub enum Effect {
    /// Raises the version, appends the event to the feeds, and queues its deliveries.
    Emit(EventType),
    /// Signs the receipt of the message's resolution. The digest is taken here, since an erasure may follow.
    SignReceipt {
        answer_digest: String,
    },
    SaveGrant(Box<NewGrant>),
    RemoveFromInbox(RecipientId),
    ReleaseMedia,
    SteerJob(SteerJob),
    UpdateSession(Box<Session>),
}

/// A change to the leased job that stands for an open steer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SteerJob {
    Enqueue,
    /// Leases it for the time that the agent has to acknowledge it.
    AwaitAck,
    /// Leases it for the time that the agent has to report the outcome.
    AwaitOutcome,
    Remove,
}
