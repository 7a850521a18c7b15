//! A notice, an ask or a steer.

use liaison_asks_api::{Draft, Kind, MessageId, Question, RecipientId, SessionId, Status};
use liaison_platform::Time;
use liaison_proto::ask::MessageRecord;

use crate::origin::Origin;

#[derive(Debug, Clone)]
pub struct Message {
    pub id: MessageId,
    pub origin: Origin,
    pub session: Option<SessionId>,
    pub kind: Kind,
    pub status: Status,
    pub version: i64,
    pub created_at: Time,
    pub updated_at: Time,
    pub expires_at: Option<Time>,
    pub settled_at: Option<Time>,
    pub record: MessageRecord,
    /// `None` once it is erased.
    pub content: Option<Box<Draft>>,
}

impl Message {
    pub fn new(id: MessageId, kind: Kind, origin: Origin, content: Draft, now: Time) -> Self {
        Self {
            id,
            origin,
            session: None,
            kind,
            status: match kind {
                Kind::Notify => Status::Sent,
                Kind::Ask => Status::Pending,
                Kind::Steer => Status::Queued,
            },
            version: 1,
            created_at: now,
            updated_at: now,
            expires_at: content.lifetime().map(|lifetime| now + lifetime),
            settled_at: None,
            record: MessageRecord::default(),
            content: Some(content.into()),
        }
    }

    pub fn is_to(&self, recipient: RecipientId) -> bool {
        self.record.to.contains(&recipient.to_string())
    }

    pub fn question(&self) -> Option<&Question> {
        self.content.as_ref()?.ask.as_ref()
    }

    /// An ask can no longer be answered from its deadline on, whether or not that has been recorded yet.
    pub fn is_overdue(&self) -> bool {
        self.status == Status::Pending && self.expires_at.is_some_and(|deadline| deadline <= Time::now())
    }

    /// Gives it a status that it keeps.
    pub fn settle(&mut self, status: Status, now: Time) {
        (self.status, self.settled_at) = (status, Some(now));
    }

    /// The topic on which its waiters hear that it has settled.
    pub fn topic(id: MessageId) -> String {
        format!("asks/{id}")
    }
}
