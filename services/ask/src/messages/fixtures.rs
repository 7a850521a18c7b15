//! Values for the tests of the state machines.

use liaison_asks_api::{EventType, ProjectId, RecipientId};
use liaison_types::{Id, Time};

use super::Effect;
use crate::{directory::Origin, tenant::Tenant};

pub fn at(seconds: i64) -> Time {
    Time::from_unix_seconds(seconds)
}

pub fn person(number: u8) -> RecipientId {
    RecipientId(Id::from_bytes([number; 16]))
}

pub fn origin() -> Origin {
    Origin {
        tenant: Tenant::live("acme"),
        project: ProjectId::fresh(),
        project_name: "shop".into(),
        agent: None,
        agent_slug: String::new(),
    }
}

pub fn events(effects: &[Effect]) -> Vec<EventType> {
    effects
        .iter()
        .filter_map(|effect| if let Effect::Emit(event) = effect { Some(*event) } else { None })
        .collect()
}
