//! How an ask was decided, and by whom.

use liaison_asks_api::{
    ActorType, AgentId, Answer, Assurance, Decision, GrantScope, RecipientId, SessionId, Via,
};
use liaison_types::Time;

use super::Party;

#[derive(Debug, Clone)]
pub struct Resolution {
    pub decision: Decision,
    /// `None` once the message is erased.
    pub answer: Option<Answer>,
    pub grant: Option<Grant>,
    /// For a quiz.
    pub correct: Option<bool>,
    pub responder: Responder,
    pub responded_at: Time,
    /// A compact JWS, which `commit` signs.
    pub receipt: String,
}

/// Who gave an answer, and how that is known.
#[derive(Debug, Clone, PartialEq)]
pub struct Responder {
    pub party: Party,
    pub via: Via,
    pub assurance: Assurance,
    /// The id of the API key that answered on the person's behalf.
    pub asserted_by: Option<String>,
}

impl Responder {
    pub fn expiry() -> Self {
        let party = Party { kind: ActorType::System, id: "system".into(), name: None };
        Self { party, via: Via::Expiry, assurance: Assurance::System, asserted_by: None }
    }

    /// `None` for the system.
    pub fn recipient(&self) -> Option<RecipientId> {
        self.party.id.parse().ok()
    }
}

/// What else an approval allows.
#[derive(Debug, Clone, PartialEq)]
pub struct Grant {
    pub scope: GrantScope,
    pub agent: Option<AgentId>,
    pub session: Option<SessionId>,
    pub action_digest: Option<String>,
    /// For a session grant.
    pub expires_at: Option<Time>,
}
