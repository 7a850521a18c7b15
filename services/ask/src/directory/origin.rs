//! The project and the agent that a message or a session comes from.

use liaison_asks_api::{AgentId, Appearance, ProjectId};
use liaison_platform::db::Tx;

use super::{
    Agent, Project, agents,
    names::{NO_AGENT, slug_of},
    projects,
};
use crate::{
    auth::Key,
    error::{Error, Result},
    messages::Party,
    store,
    tenant::Tenant,
};

const DEFAULT_PROJECT: &str = "default";

#[derive(Debug, Clone)]
pub struct Origin {
    pub tenant: Tenant,
    pub project: ProjectId,
    pub project_name: String,
    pub agent: Option<AgentId>,
    /// Empty if there is no agent.
    pub agent_slug: String,
}

/// An origin, with what a new message takes from it.
pub struct Sender {
    pub origin: Origin,
    pub party: Party,
    /// The agent's, over the project's, over the org's.
    pub appearance: Appearance,
}

impl Sender {
    fn new(tenant: &Tenant, org: Appearance, project: Project, agent: Option<Agent>, party: Party) -> Self {
        let inherited = project.appearance.over(org);
        let (agent, agent_slug, appearance) = match agent {
            Some(agent) => (Some(agent.id), agent.slug, agent.appearance.over(inherited)),
            None => (None, String::new(), inherited),
        };
        let origin = Origin {
            tenant: tenant.clone(),
            project: project.id,
            project_name: project.name,
            agent,
            agent_slug,
        };
        Self { origin, party, appearance }
    }
}

/// Finds or creates the project and the agent that a request names. A bound key gets its own.
pub async fn resolve(tx: &mut Tx, key: &Key, project: Option<&str>, agent: Option<&str>) -> Result<Sender> {
    let tenant = &key.tenant;
    let mut agent = key.api.agent.as_deref().or(agent).map(String::from);
    let mut agents_project = None;
    if let Some(id) = agent.as_ref().and_then(|name| name.parse().ok()) {
        let known = store::agents::find(tx, tenant, id).await?.ok_or(Error::NotFound("agent"))?;
        (agents_project, agent) = (Some(known.project), Some(known.name));
    }

    let fallback = agents_project.map_or(DEFAULT_PROJECT.into(), |id| id.to_string());
    let bound = key.api.project.as_deref();
    let (found, org) = projects::find_or_create(tx, tenant, bound.or(project).unwrap_or(&fallback)).await?;
    if let Some(named) = project.filter(|_| bound.is_some())
        && store::projects::named(tx, tenant, named).await?.is_none_or(|named| named.id != found.id)
    {
        return Err(Error::Forbidden("The key is bound to another project."));
    }
    if agents_project.is_some_and(|id| id != found.id) {
        return Err(Error::invalid("agent", "belongs to another project"));
    }
    found.require_not_assistants()?;

    let agent = match agent.filter(|name| slug_of(name) != NO_AGENT) {
        Some(name) => Some(agents::find_or_create(tx, tenant, found.id, &name).await?),
        None => None,
    };
    let party = agent.as_ref().map_or_else(|| key.party(), Agent::party);
    Ok(Sender::new(tenant, org, found, agent, party))
}

/// The same for an assistant.
pub async fn resolve_assistant(tx: &mut Tx, tenant: &Tenant, assistant: &str) -> Result<Sender> {
    let (project, org) = projects::find_or_create_assistants(tx, tenant).await?;
    let agent = agents::find_or_create_assistant(tx, tenant, project.id, assistant).await?;
    let party = agent.party();
    Ok(Sender::new(tenant, org, project, Some(agent), party))
}
