//! A notice, an ask or a steer.

use liaison_asks_api::{
    ActorType, Appearance, Decision, Draft, EventType, Kind, MessageId, Question, RecipientId, SessionId,
    Status,
};
use liaison_types::{Id, Time};

use super::{
    Effect, Resolution,
    ask::{self, AskState},
};
use crate::{
    delivery::status::TargetStatus,
    directory::Origin,
    media::Media,
    sessions::steer::{self, Steer},
};

#[derive(Debug, Clone)]
pub struct Message {
    pub id: MessageId,
    pub origin: Origin,
    pub session: Option<SessionId>,
    /// `None` for a steer whose person was already erased.
    pub sender: Option<Party>,
    /// The id of the API key that sent it.
    pub api_key: Option<String>,
    pub to: Vec<RecipientId>,
    pub operation: Option<Operation>,
    pub state: State,
    /// `None` once it is erased.
    pub content: Option<Box<Draft>>,
    /// The size of `content` as it was read from the store.
    pub content_bytes: usize,
    pub attachments: Vec<Attachment>,
    /// What its org, project and agent had when it was sent.
    pub inherited_appearance: Appearance,
    /// The SHA-256 of what was shown. A steer has none.
    pub digest: Option<String>,
    pub traceparent: Option<String>,
    /// How far it got towards each device and webhook.
    pub deliveries: Vec<TargetStatus>,
    /// Rises with each event. It is 0 until the message is stored.
    pub version: i64,
    pub created_at: Time,
    pub updated_at: Time,
    pub expires_at: Option<Time>,
    pub erased_at: Option<Time>,
}

#[derive(Debug, Clone)]
pub enum State {
    Notice,
    Ask(AskState),
    Steer(Steer),
}

/// A sender or a responder.
#[derive(Debug, Clone, PartialEq)]
pub struct Party {
    pub kind: ActorType,
    /// The id of an agent, a key or a recipient, or `system`.
    pub id: String,
    pub name: Option<String>,
}

impl Party {
    pub fn agent(id: impl ToString, name: Option<String>) -> Self {
        Self { kind: ActorType::Agent, id: id.to_string(), name }
    }
}

/// The assistant's operation that waits for an ask.
#[derive(Debug, Clone)]
pub struct Operation {
    pub id: Id,
    /// The member or the API key that asked for it, unless they were erased.
    pub requester: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Attachment {
    pub media: Media,
    pub caption: Option<String>,
}

impl Message {
    /// A pending ask if the draft has a question, and otherwise a notice. It has no sender or recipients yet.
    pub fn new(id: MessageId, origin: Origin, content: Draft, now: Time) -> Self {
        let expires_at = content.lifetime().map(|lifetime| now + lifetime);
        let state = match (&content.ask, expires_at) {
            (Some(_), Some(deadline)) => State::Ask(AskState::Pending { deadline }),
            _ => State::Notice,
        };
        Self {
            id,
            origin,
            session: None,
            sender: None,
            api_key: None,
            to: Vec::new(),
            operation: None,
            state,
            content: Some(content.into()),
            attachments: Vec::new(),
            inherited_appearance: Appearance::default(),
            digest: None,
            traceparent: None,
            deliveries: Vec::new(),
            version: 0,
            created_at: now,
            updated_at: now,
            expires_at,
            erased_at: None,
            content_bytes: 0,
        }
    }

    pub fn kind(&self) -> Kind {
        match self.state {
            State::Notice => Kind::Notify,
            State::Ask(_) => Kind::Ask,
            State::Steer(_) => Kind::Steer,
        }
    }

    pub fn status(&self) -> Status {
        match &self.state {
            State::Notice => Status::Sent,
            State::Ask(ask) => ask.status(),
            State::Steer(steer) => steer.state.status(),
        }
    }

    pub fn settled_at(&self) -> Option<Time> {
        match &self.state {
            State::Notice => None,
            State::Ask(ask) => ask.settled_at(),
            State::Steer(steer) => steer.state.settled_at(),
        }
    }

    pub fn question(&self) -> Option<&Question> {
        self.content.as_ref()?.ask.as_ref()
    }

    pub fn resolution(&self) -> Option<&Resolution> {
        if let State::Ask(ask) = &self.state { ask.resolution() } else { None }
    }

    pub fn decision(&self) -> Option<Decision> {
        self.resolution().map(|resolution| resolution.decision)
    }

    /// The recipient whose answer settled it.
    pub fn answered_by(&self) -> Option<RecipientId> {
        self.resolution()?.responder.recipient()
    }

    pub fn resolution_mut(&mut self) -> Option<&mut Resolution> {
        if let State::Ask(ask) = &mut self.state { ask.resolution_mut() } else { None }
    }

    pub fn cancel_reason(&self) -> Option<&str> {
        if let State::Ask(AskState::Withdrawn { reason, .. }) = &self.state {
            reason.as_deref()
        } else {
            None
        }
    }

    pub fn steer(&self) -> Option<&Steer> {
        if let State::Steer(steer) = &self.state { Some(steer) } else { None }
    }

    /// Also forgets how far the message got towards the recipient's devices.
    pub fn remove_recipient(&mut self, recipient: RecipientId) -> Effect {
        self.to.retain(|id| *id != recipient);
        self.deliveries.retain(|delivery| delivery.target.recipient() != Some(recipient));
        Effect::RemoveFromInbox(recipient)
    }

    /// Removes all content. Events and queued deliveries hold only ids, and idempotency keys only a hash.
    pub fn erase(&mut self, now: Time) -> Vec<Effect> {
        if self.content.is_none() {
            return Vec::new();
        }
        let mut effects = match self.state {
            State::Notice => Vec::new(),
            State::Ask(_) => ask::erase(self, now),
            State::Steer(_) => steer::erase(self, now),
        };
        (self.content, self.attachments, self.erased_at) = (None, Vec::new(), Some(now));
        effects.extend([Effect::ReleaseMedia, Effect::Emit(EventType::MessageErased)]);
        effects
    }

    /// The bus topic that wakes the message's long polls.
    pub fn topic(id: MessageId) -> String {
        format!("asks/{id}")
    }
}
