//! An artifact, its types, and the ways to name one.

use liaison_proto::{
    artifact::{self as pb, Provenance, Version},
    conversation::ArtifactUpdated,
};
use liaison_types::{Id, Time};

const SCHEME: &str = "art://";

#[derive(Debug, Clone, Copy)]
pub struct Type {
    pub name: &'static str,
    pub is_snapshot: bool,
}

impl Type {
    pub const ALL: [Self; 7] = [
        Self { name: "document", is_snapshot: false },
        Self { name: "agent-state", is_snapshot: false },
        Self { name: "search-results", is_snapshot: true },
        Self { name: "property-card", is_snapshot: true },
        Self { name: "listing-summary", is_snapshot: true },
        Self { name: "crisis-resource", is_snapshot: true },
        Self { name: "tool-result", is_snapshot: true },
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.name == name)
    }
}

/// Reads an artifact's id, or its URI.
pub fn parse_id(reference: &str) -> Option<Id> {
    let id = reference.strip_prefix(SCHEME).map_or(Some(reference), |path| path.rsplit('/').next());
    id?.parse().ok()
}

/// An artifact, as of one of its versions.
pub struct Artifact {
    pub id: Id,
    pub r#type: Type,
    pub presented_at: Option<Time>,
    pub version: Version,
    pub payload: String,
}

impl Artifact {
    pub fn size(&self) -> i64 {
        self.payload.len() as i64
    }

    /// It has no payload, which is stored once, with its version.
    pub fn event(&self) -> ArtifactUpdated {
        let Version { id, ordinal, parent_id, author, name_hint, .. } = self.version.clone();
        ArtifactUpdated {
            artifact_id: self.id.to_string(),
            version_id: id,
            version_ordinal: ordinal,
            parent_version_id: parent_id,
            author,
            name_hint,
            artifact_type: self.r#type.name.into(),
            provenance: if self.r#type.is_snapshot { "snapshot" } else { "authored" }.into(),
            payload: String::new(),
        }
    }
}

impl From<Artifact> for pb::Artifact {
    fn from(Artifact { id, r#type, presented_at, version, payload }: Artifact) -> Self {
        Self {
            id: id.to_string(),
            uri: format!("{SCHEME}{}/{id}", r#type.name),
            r#type: r#type.name.into(),
            provenance: if r#type.is_snapshot { Provenance::Snapshot } else { Provenance::Authored }.into(),
            version: Some(version),
            payload,
            present_time: presented_at.map(Into::into),
        }
    }
}
