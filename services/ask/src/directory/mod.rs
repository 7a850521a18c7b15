//! Who messages are from and to: orgs, projects, agents and recipients. Each is created on first use.

pub mod agents;
pub mod names;
pub mod orgs;
pub mod origin;
pub mod projects;
pub mod purge;
pub mod recipients;

pub use agents::Agent;
use liaison_asks_api::{ProjectId, RecipientId};
use liaison_auth::Scope;
pub use origin::Origin;
pub use projects::Project;
pub use recipients::Recipient;

use crate::{
    auth::{Actor, Key},
    error::{Error, Result},
    tenant::Tenant,
};

/// The projects and agents that an actor sees. Each field that is set narrows it.
pub struct Visibility<'a> {
    pub tenant: &'a Tenant,
    pub project: Option<ProjectId>,
    /// An agent's slug.
    pub agent: Option<String>,
    /// Only those that this person has had messages from.
    pub recipient: Option<RecipientId>,
}

impl<'a> Visibility<'a> {
    /// `None` for a key whose project does not exist.
    pub fn of(actor: &'a Actor) -> Option<Self> {
        let all = Self { tenant: actor.tenant(), project: None, agent: None, recipient: None };
        match actor {
            Actor::Key(key) if key.api.project.is_some() && key.project.is_none() => None,
            Actor::Key(key) => Some(Self { project: key.project, agent: key.agent(), ..all }),
            Actor::Person(person) => Some(Self { recipient: Some(person.recipient), ..all }),
        }
    }

    /// `None` if that project is not visible.
    fn within(self, project: ProjectId) -> Option<Self> {
        self.project.is_none_or(|own| own == project).then_some(Self { project: Some(project), ..self })
    }
}

/// For changes that affect more than one project or agent.
fn require_unbound_key(actor: &Actor) -> Result<&Key> {
    let key = actor.key(Scope::OrgWrite)?;
    if key.api.project.is_some() || key.api.agent.is_some() {
        return Err(Error::Forbidden("This takes a key that is bound to no project and no agent."));
    }
    Ok(key)
}
