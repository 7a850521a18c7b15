//! The project and the agent that something comes from. Both are created on first use.

use liaison_asks_api::{AgentId, Appearance, ProjectId};
use liaison_platform::{Time, db::Tx, log};
use liaison_proto::ask as pb;

use crate::{
    actor::Key,
    consents,
    error::{Error, Result},
    limits, store,
    tenant::Tenant,
};

const DEFAULT_PROJECT: &str = "default";
/// As an agent's name, this stands for none.
const NO_AGENT: &str = "script";

#[derive(Debug, Clone)]
pub struct Origin {
    pub tenant: Tenant,
    pub project: ProjectId,
    pub project_name: String,
    pub agent: Option<AgentId>,
    /// Empty if there is no agent.
    pub agent_key: String,
}

#[derive(Debug, Clone)]
pub struct Project {
    pub id: ProjectId,
    pub name: String,
    pub key: String,
    pub appearance: Appearance,
    pub created_at: Time,
}

#[derive(Debug, Clone)]
pub struct Agent {
    pub id: AgentId,
    pub project: ProjectId,
    pub name: String,
    pub key: String,
    pub appearance: Appearance,
    pub created_at: Time,
}

/// An origin, with what a new message takes from it.
pub struct Source {
    pub origin: Origin,
    pub sender: pb::Actor,
    pub appearance: Appearance,
}

/// Names that are the same in lower case, and without all but letters and digits, are one name.
pub fn slug_of(name: &str) -> String {
    name.chars().flat_map(char::to_lowercase).filter(|c| c.is_alphanumeric()).collect()
}

/// What messages of the agent with this name are filed under.
pub fn agent_key(name: &str) -> String {
    Some(slug_of(name)).filter(|key| key != NO_AGENT).unwrap_or_default()
}

pub fn key_of(param: &str, name: &str) -> Result<String> {
    let key = Some(slug_of(name)).filter(|key| !key.is_empty());
    key.ok_or_else(|| Error::invalid(param, "must have a letter or a digit"))
}

/// Finds or creates what a key names. A key that is bound to a project or an agent gets that one.
pub async fn locate(tx: &mut Tx, key: &Key, project: Option<&str>, agent: Option<&str>) -> Result<Source> {
    let tenant = &key.tenant;
    let org_appearance = ensure_tenant(tx, tenant).await?;
    let mut agent = key.api.agent.as_deref().or(agent).map(String::from);
    let mut home = None;
    if let Some(id) = agent.as_ref().and_then(|name| name.parse().ok()) {
        let known = store::agents::find(tx, tenant, id).await?.ok_or(Error::NotFound("agent"))?;
        (home, agent) = (Some(known.project), Some(known.name));
    }

    let fallback = home.map_or(DEFAULT_PROJECT.into(), |project| project.to_string());
    let bound = key.api.project.as_deref();
    let found = find_or_create_project(tx, tenant, bound.or(project).unwrap_or(&fallback)).await?;
    if let Some(named) = project.filter(|_| bound.is_some())
        && store::projects::named(tx, tenant, named).await?.is_none_or(|named| named.id != found.id)
    {
        return Err(Error::Forbidden("The key is bound to another project."));
    }
    if home.is_some_and(|home| home != found.id) {
        return Err(Error::invalid("agent", "belongs to another project"));
    }
    found.unless_assistants()?;
    let agent = match agent.filter(|name| slug_of(name) != NO_AGENT) {
        Some(name) => Some(find_or_create_agent(tx, tenant, found.id, &name).await?),
        None => None,
    };

    let mut source = Source {
        origin: Origin {
            tenant: tenant.clone(),
            project: found.id,
            project_name: found.name,
            agent: None,
            agent_key: String::new(),
        },
        sender: key.actor(),
        appearance: found.appearance.over(org_appearance),
    };
    if let Some(Agent { id, name, key, appearance, .. }) = agent {
        (source.origin.agent, source.origin.agent_key) = (Some(id), key);
        (source.sender.id, source.sender.name) = (id.to_string(), Some(name));
        source.appearance = appearance.over(source.appearance);
    }
    Ok(source)
}

/// Creates the tenant if it is new, and returns its appearance.
pub async fn ensure_tenant(tx: &mut Tx, tenant: &Tenant) -> Result<Appearance> {
    let known = store::tenants::appearance(tx, tenant).await?;
    if known.is_none() && store::tenants::insert(tx, tenant).await? {
        log::create(tx, &tenant.feed()).await?;
    }
    Ok(known.unwrap_or_default())
}

async fn find_or_create_project(tx: &mut Tx, tenant: &Tenant, name: &str) -> Result<Project> {
    let key = key_of("project", name)?;
    if let Some(project) = store::projects::keep(tx, tenant, name).await? {
        return Ok(project);
    }
    if name.parse::<ProjectId>().is_ok() {
        return Err(Error::NotFound("project"));
    }
    consents::check_not_reserved("project", name)?;
    store::tenants::lock(tx, tenant).await?;
    if let Some(project) = store::projects::keep(tx, tenant, name).await? {
        return Ok(project);
    }
    if store::projects::count(tx, tenant).await? >= limits::PROJECTS {
        return Err(Error::Quota(limits::PROJECTS, "projects"));
    }
    let (id, appearance) = (ProjectId::fresh(), Appearance::default());
    let project = Project { id, name: name.trim().into(), key, appearance, created_at: tx.now() };
    store::projects::insert(tx, tenant, &project).await?;
    Ok(project)
}

async fn find_or_create_agent(tx: &mut Tx, tenant: &Tenant, project: ProjectId, name: &str) -> Result<Agent> {
    let key = key_of("agent", name)?;
    if let Some(agent) = store::agents::named(tx, project, &key).await? {
        return Ok(agent);
    }
    store::tenants::lock(tx, tenant).await?;
    if let Some(agent) = store::agents::named(tx, project, &key).await? {
        return Ok(agent);
    }
    let counts = store::agents::counts(tx, tenant, &key).await?;
    if !counts.has_name && counts.names >= limits::AGENT_NAMES {
        return Err(Error::Quota(limits::AGENT_NAMES, "agent names"));
    }
    if counts.agents >= limits::AGENTS {
        return Err(Error::Quota(limits::AGENTS, "agents"));
    }
    create_agent(tx, tenant, project, name).await
}

/// The caller holds the tenant's lock. No quota applies here.
pub async fn create_agent(tx: &mut Tx, tenant: &Tenant, project: ProjectId, name: &str) -> Result<Agent> {
    let (id, key, appearance) = (AgentId::fresh(), key_of("agent", name)?, Appearance::default());
    let agent = Agent { id, project, name: name.trim().into(), key, appearance, created_at: tx.now() };
    store::agents::insert(tx, tenant, &agent).await?;
    Ok(agent)
}
