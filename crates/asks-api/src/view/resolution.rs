//! How an ask was settled.

use liaison_assistant_api::Timestamp;
use liaison_proto::{
    ask as pb,
    convert::{InvalidField, field},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::Actor;
use crate::{ActorType, Answer, Assurance, Decision, GrantScope, Via};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Resolution {
    decision: Decision,
    #[serde(flatten)]
    answer: Answer,
    grant: Option<Grant>,
    /// Whether the answer to a quiz is right.
    correct: Option<bool>,
    /// `human` or `system`.
    #[schemars(with = "String")]
    source: ActorType,
    #[schemars(with = "String")]
    via: Via,
    #[schemars(with = "String")]
    assurance: Assurance,
    responded_by: Actor,
    /// The key that answered on the person's behalf.
    asserted_by: Option<String>,
    responded_at: Timestamp,
    digest: String,
    /// A compact JWS, to be checked against `/.well-known/jwks.json`.
    receipt: String,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Grant {
    #[schemars(with = "String")]
    scope: GrantScope,
    agent: Option<String>,
    session: Option<String>,
    action_digest: Option<String>,
    expires_at: Option<Timestamp>,
}

impl Resolution {
    pub fn new(resolution: pb::Resolution, digest: String) -> Result<Self, InvalidField> {
        let answer: Option<Answer> = field("answer", resolution.answer)?;
        Ok(Self {
            decision: field("decision", resolution.decision)?,
            // An erased message has none.
            answer: answer.unwrap_or_default(),
            grant: resolution.grant.map(Grant::try_from).transpose()?,
            correct: resolution.correct,
            source: field("source", resolution.source)?,
            via: field("via", resolution.via)?,
            assurance: field("assurance", resolution.assurance)?,
            responded_by: resolution.responded_by.try_into()?,
            asserted_by: resolution.asserted_by,
            responded_at: resolution.responded_at.into(),
            digest,
            receipt: resolution.receipt,
        })
    }
}

impl TryFrom<pb::Grant> for Grant {
    type Error = InvalidField;

    fn try_from(
        pb::Grant { scope, agent, session, action_digest, expires_at }: pb::Grant,
    ) -> Result<Self, InvalidField> {
        Ok(Self {
            scope: field("scope", scope)?,
            agent,
            session,
            action_digest,
            expires_at: expires_at.map(Into::into),
        })
    }
}
