//! How an ask was settled.

use liaison_assistant_api::Timestamp;
use liaison_proto::ask as pb;
use schemars::JsonSchema;
use serde::Serialize;

use super::Actor;
use crate::{Answer, Decision};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Resolution {
    #[schemars(with = "Decision")]
    decision: String,
    #[serde(flatten)]
    answer: Answer,
    grant: Option<Grant>,
    /// Whether the answer to a quiz is right.
    correct: Option<bool>,
    /// `human` or `system`.
    source: String,
    via: String,
    assurance: String,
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
    scope: String,
    agent: Option<String>,
    session: Option<String>,
    action_digest: Option<String>,
    expires_at: Option<Timestamp>,
}

impl Resolution {
    pub fn new(resolution: pb::Resolution, digest: String) -> serde_json::Result<Self> {
        let erased = resolution.answer.is_empty();
        Ok(Self {
            decision: resolution.decision,
            answer: if erased { Answer::default() } else { serde_json::from_slice(&resolution.answer)? },
            grant: resolution.grant.map(|pb::Grant { scope, agent, session, action_digest, expires_at }| {
                Grant { scope, agent, session, action_digest, expires_at: expires_at.map(Into::into) }
            }),
            correct: resolution.correct,
            source: resolution.source,
            via: resolution.via,
            assurance: resolution.assurance,
            responded_by: resolution.responded_by.into(),
            asserted_by: resolution.asserted_by,
            responded_at: resolution.responded_at.into(),
            digest,
            receipt: resolution.receipt,
        })
    }
}
