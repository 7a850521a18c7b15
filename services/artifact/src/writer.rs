//! Who writes a version, and what the version records of that.

use liaison_proto::artifact::{Origin, TurnOutcome, Version};
use liaison_types::Id;

pub enum Writer {
    Agent(Agent),
    Member { member: String, origin: Origin, caused_by: Option<String> },
}

pub struct Agent {
    pub kind: String,
    /// The id of the turn's input message, which is the same for all its attempts.
    pub input: Id,
    pub fence: Id,
    pub turn_final: Option<bool>,
    pub idempotency_key: Option<String>,
}

impl Writer {
    pub fn agent(&self) -> Option<&Agent> {
        if let Self::Agent(agent) = self { Some(agent) } else { None }
    }

    /// A version with only the fields that describe its writer.
    pub fn attribution(&self) -> Version {
        let (author, origin, caused_by, turn_final) = match self {
            Self::Agent(it) => (&it.kind, Origin::AgentEdit, Some(it.input.to_string()), it.turn_final),
            Self::Member { member, origin, caused_by } => (member, *origin, caused_by.clone(), None),
        };
        Version { author: author.clone(), origin: origin.into(), caused_by, turn_final, ..Version::default() }
    }

    /// Whether this write continues the edit that `autosave` recorded. If not, that autosave may be the only
    /// copy of a member's text, and is kept.
    pub fn continues(&self, autosave: &Version) -> bool {
        matches!(
            self,
            Self::Member { member, origin: Origin::MemberEdit | Origin::Autosave, .. } if *member == autosave.author
        )
    }
}

impl Agent {
    /// The turn's outcome once this write is added to those that gave `so_far`.
    pub fn outcome(&self, so_far: TurnOutcome) -> TurnOutcome {
        so_far.max(match self.turn_final {
            Some(true) => TurnOutcome::Settled,
            Some(false) => TurnOutcome::Abandoned,
            None => TurnOutcome::Unknown,
        })
    }
}
