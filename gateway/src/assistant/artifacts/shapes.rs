//! The JSON of artifacts and versions.

use liaison_assistant_api::Timestamp;
use liaison_proto::artifact as pb;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, value::RawValue};

use crate::{assistant::Problem, peer::required};

/// A JSON object, with its keys in the order and its numbers in the digits that its writer gave.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Payload(#[schemars(with = "Map<String, Value>")] Box<RawValue>);

impl From<Payload> for String {
    fn from(payload: Payload) -> Self {
        Box::<str>::from(payload.0).into()
    }
}

/// An artifact as it is now.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactHead {
    id: String,
    #[serde(flatten)]
    artifact: ArtifactFields,
    #[serde(flatten)]
    version: VersionFields,
    last_changed_at: Timestamp,
    payload: Payload,
}

/// An artifact as it was at one version.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactVersionDetail {
    artifact_id: String,
    #[serde(flatten)]
    artifact: ArtifactFields,
    #[serde(flatten)]
    details: VersionDetails,
    payload: Payload,
}

/// An entry in a history. It has no payload.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactVersionSummary {
    artifact_id: String,
    #[serde(flatten)]
    details: VersionDetails,
    /// Set on the last version that a turn wrote.
    turn_outcome: Option<TurnOutcome>,
    is_head: bool,
    /// True for the head, members' edits, restores, and the last version that each turn wrote.
    is_milestone: bool,
}

// What all versions of an artifact share.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ArtifactFields {
    uri: String,
    artifact_type: String,
    provenance: Provenance,
    /// When members were first shown the artifact.
    presented_at: Option<Timestamp>,
}

// The fields of a version that every response has.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct VersionFields {
    version_id: String,
    /// Orders the versions. A sweep leaves holes, so it does not count them.
    version_ordinal: i64,
    parent_version_id: Option<String>,
    /// A member's id, or the assistant's kind.
    author: String,
    name_hint: Option<String>,
}

// All the fields of a version.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct VersionDetails {
    #[serde(flatten)]
    version: VersionFields,
    origin: Option<Origin>,
    /// The `inputId` of the turn that wrote it, or whatever a restore was sent with.
    caused_by: Option<String>,
    /// Whether the agent declared it the turn's last write to the artifact.
    turn_final: Option<bool>,
    restored_from_version_id: Option<String>,
    created_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Provenance {
    Snapshot,
    Authored,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Origin {
    AgentEdit,
    MemberEdit,
    Autosave,
    Restore,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum TurnOutcome {
    Settled,
    Abandoned,
    Unknown,
}

impl ArtifactHead {
    pub fn new(artifact: Option<pb::Artifact>) -> Result<Self, Problem> {
        let ArtifactVersionDetail { artifact_id, artifact, details, payload } =
            ArtifactVersionDetail::new(artifact)?;
        Ok(Self {
            id: artifact_id,
            artifact,
            version: details.version,
            last_changed_at: details.created_at,
            payload,
        })
    }
}

impl ArtifactVersionDetail {
    pub fn new(artifact: Option<pb::Artifact>) -> Result<Self, Problem> {
        let artifact = required(artifact)?;
        let provenance = match artifact.provenance() {
            pb::Provenance::Authored => Provenance::Authored,
            pb::Provenance::Snapshot | pb::Provenance::Unspecified => Provenance::Snapshot,
        };
        let presented_at = artifact.present_time.map(Into::into);
        Ok(Self {
            artifact_id: artifact.id,
            artifact: ArtifactFields {
                uri: artifact.uri,
                artifact_type: artifact.r#type,
                provenance,
                presented_at,
            },
            details: required(artifact.version)?.into(),
            payload: serde_json::from_str(&artifact.payload)?,
        })
    }
}

impl ArtifactVersionSummary {
    pub fn new(artifact_id: &str, entry: pb::HistoryEntry) -> Result<Self, Problem> {
        Ok(Self {
            artifact_id: artifact_id.into(),
            turn_outcome: match entry.turn_outcome() {
                pb::TurnOutcome::Settled => Some(TurnOutcome::Settled),
                pb::TurnOutcome::Abandoned => Some(TurnOutcome::Abandoned),
                pb::TurnOutcome::Unknown => Some(TurnOutcome::Unknown),
                pb::TurnOutcome::Unspecified => None,
            },
            is_head: entry.head,
            is_milestone: entry.milestone,
            details: required(entry.version)?.into(),
        })
    }
}

impl From<pb::Version> for VersionDetails {
    fn from(version: pb::Version) -> Self {
        Self {
            origin: match version.origin() {
                pb::Origin::AgentEdit => Some(Origin::AgentEdit),
                pb::Origin::MemberEdit => Some(Origin::MemberEdit),
                pb::Origin::Autosave => Some(Origin::Autosave),
                pb::Origin::Restore => Some(Origin::Restore),
                pb::Origin::Unspecified => None,
            },
            version: VersionFields {
                version_id: version.id,
                version_ordinal: version.ordinal,
                parent_version_id: version.parent_id,
                author: version.author,
                name_hint: version.name_hint,
            },
            caused_by: version.caused_by,
            turn_final: version.turn_final,
            restored_from_version_id: version.restored_from_id,
            created_at: version.create_time.into(),
        }
    }
}
