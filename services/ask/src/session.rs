//! One run of an agent.

use liaison_asks_api::{RecipientId, SessionId};
use liaison_platform::Time;
use liaison_proto::ask as pb;

use crate::origin::Origin;

liaison_platform::words! {
    pub enum SessionStatus {
        Running = "running",
        Paused = "paused",
        Ended = "ended",
    }
}

#[derive(Debug, Clone)]
pub struct Session {
    pub id: SessionId,
    pub origin: Origin,
    pub recipient: RecipientId,
    pub status: SessionStatus,
    pub created_at: Time,
    /// All else.
    pub record: pb::Session,
}

impl From<Session> for pb::Session {
    fn from(Session { id, origin, recipient, status, created_at, record }: Session) -> Self {
        Self {
            id: id.to_string(),
            livemode: origin.tenant.is_live(),
            project: origin.project.to_string(),
            project_name: origin.project_name,
            agent: origin.agent.map(|id| id.to_string()),
            recipient: recipient.to_string(),
            status: status.to_string(),
            created_at: Some(created_at.into()),
            ..record
        }
    }
}
