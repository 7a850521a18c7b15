//! One run of an agent.

use liaison_asks_api::{RecipientId, SessionId, SessionStatus};
pub use liaison_proto::storage::ask::Progress;
use liaison_types::Time;

use crate::{
    directory::Origin,
    error::{Error, Result},
    messages::Party,
};

#[derive(Debug, Clone)]
pub struct Session {
    pub id: SessionId,
    pub origin: Origin,
    pub sender: Party,
    /// Who may steer it.
    pub recipient: RecipientId,
    pub status: SessionStatus,
    pub content: SessionContent,
    /// Rises with each event. It is 0 until the session is stored.
    pub version: i64,
    pub created_at: Time,
    pub updated_at: Time,
    pub ended_at: Option<Time>,
}

/// What the agent wrote, and what erasure removes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SessionContent {
    pub title: String,
    pub external_id: Option<String>,
    pub headline: Option<String>,
    pub progress: Option<Progress>,
    pub outcome: Option<String>,
    pub summary: Option<String>,
}

impl Session {
    pub fn has_ended(&self) -> bool {
        self.status == SessionStatus::Ended
    }

    pub fn require_not_ended(&self) -> Result<()> {
        if self.has_ended() { Err(Error::SessionEnded) } else { Ok(()) }
    }
}
