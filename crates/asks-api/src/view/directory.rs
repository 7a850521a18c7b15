//! Who messages are from and to.

use liaison_assistant_api::Timestamp;
use liaison_proto::{
    ask as pb,
    convert::{InvalidField, field},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Appearance;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Org {
    #[schemars(extend("const" = "org"))]
    object: &'static str,
    id: String,
    livemode: bool,
    appearance: Appearance,
}

impl TryFrom<pb::Org> for Org {
    type Error = InvalidField;

    fn try_from(org: pb::Org) -> Result<Self, InvalidField> {
        Ok(Self {
            object: "org",
            id: org.id,
            livemode: org.livemode,
            appearance: field("appearance", org.appearance)?,
        })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Project {
    #[schemars(extend("const" = "project"))]
    object: &'static str,
    id: String,
    livemode: bool,
    name: String,
    /// The name that it was first given, normalised. It never changes.
    slug: String,
    /// Its other slugs, normalised.
    aliases: Vec<String>,
    /// Its own, without what it inherits.
    appearance: Appearance,
    created_at: Timestamp,
}

impl TryFrom<pb::Project> for Project {
    type Error = InvalidField;

    fn try_from(project: pb::Project) -> Result<Self, InvalidField> {
        Ok(Self {
            object: "project",
            id: project.id,
            livemode: project.livemode,
            name: project.name,
            slug: project.slug,
            aliases: project.aliases,
            appearance: field("appearance", project.appearance)?,
            created_at: project.created_at.into(),
        })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Agent {
    #[schemars(extend("const" = "agent"))]
    object: &'static str,
    id: String,
    livemode: bool,
    project: String,
    name: String,
    /// Its name, normalised.
    slug: String,
    /// Its own, without what it inherits.
    appearance: Appearance,
    created_at: Timestamp,
}

impl TryFrom<pb::Agent> for Agent {
    type Error = InvalidField;

    fn try_from(agent: pb::Agent) -> Result<Self, InvalidField> {
        Ok(Self {
            object: "agent",
            id: agent.id,
            livemode: agent.livemode,
            project: agent.project,
            name: agent.name,
            slug: agent.slug,
            appearance: field("appearance", agent.appearance)?,
            created_at: agent.created_at.into(),
        })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Recipient {
    #[schemars(extend("const" = "recipient"))]
    object: &'static str,
    id: String,
    livemode: bool,
    /// The member.
    external_id: String,
    name: Option<String>,
    /// Its own, without what it inherits.
    appearance: Appearance,
    /// No sound and no voice, whatever a sender asks for.
    silent: bool,
    created_at: Timestamp,
}

impl TryFrom<pb::Recipient> for Recipient {
    type Error = InvalidField;

    fn try_from(recipient: pb::Recipient) -> Result<Self, InvalidField> {
        Ok(Self {
            object: "recipient",
            id: recipient.id,
            livemode: recipient.livemode,
            external_id: recipient.external_id,
            name: recipient.name,
            appearance: field("appearance", recipient.appearance)?,
            silent: recipient.silent,
            created_at: recipient.created_at.into(),
        })
    }
}
