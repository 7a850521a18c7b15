//! One run of an agent.

use liaison_assistant_api::Timestamp;
use liaison_proto::{
    ask as pb,
    convert::{InvalidField, field},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Actor;
use crate::SessionStatus;

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "AgentSession")]
pub struct Session {
    #[schemars(extend("const" = "session"))]
    object: &'static str,
    id: String,
    livemode: bool,
    project: String,
    project_name: String,
    agent: Option<String>,
    sender: Actor,
    /// Who may steer it.
    recipient: String,
    version: i64,
    /// `running`, `paused` or `ended`.
    #[schemars(with = "String")]
    status: SessionStatus,
    title: String,
    external_id: Option<String>,
    headline: Option<String>,
    progress: Option<Progress>,
    outcome: Option<String>,
    summary: Option<String>,
    created_at: Timestamp,
    updated_at: Timestamp,
    ended_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SessionProgress")]
pub struct Progress {
    /// From 0 to `total`.
    pub value: serde_json::Number,
    /// More than 0.
    pub total: serde_json::Number,
    #[schemars(length(max = 80))]
    pub label: Option<String>,
}

impl TryFrom<pb::Session> for Session {
    type Error = InvalidField;

    fn try_from(session: pb::Session) -> Result<Self, InvalidField> {
        Ok(Self {
            object: "session",
            id: session.id,
            livemode: session.livemode,
            project: session.project,
            project_name: session.project_name,
            agent: session.agent,
            sender: session.sender.try_into()?,
            recipient: session.recipient,
            version: session.version,
            status: field("status", session.status)?,
            title: session.title,
            external_id: session.external_id,
            headline: session.headline,
            progress: session.progress.map(|it| Progress {
                value: count(it.value),
                total: count(it.total),
                label: it.label,
            }),
            outcome: session.outcome,
            summary: session.summary,
            created_at: session.created_at.into(),
            updated_at: session.updated_at.into(),
            ended_at: session.ended_at.map(Into::into),
        })
    }
}

/// A whole number is written as one, for clients that read it into an integer.
fn count(value: f64) -> serde_json::Number {
    let whole = value as i64;
    serde_json::Number::from_f64(value).filter(|_| whole as f64 != value).unwrap_or(whole.into())
}
