//! The project and the agent that something comes from. Both are created on first use.

use liaison_asks_api::{AgentId, Appearance, ProjectId};
use liaison_platform::{Time, db::Tx, log};
use liaison_proto::ask as pb;

use crate::{
    consents,
    error::{Error, Result},
    limits,
    space::Space,
    store,
    viewer::Key,
};

const DEFAULT_PROJECT: &str = "default";
/// As an agent's name, this stands for none.
const NO_AGENT: &str = "script";

#[derive(Debug, Clone)]
pub struct Origin {
    pub space: Space,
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
pub fn normalised(name: &str) -> String {
    name.chars().flat_map(char::to_lowercase).filter(|c| c.is_alphanumeric()).collect()
}

/// What messages of the agent with this name are filed under.
pub fn agent_key(name: &str) -> String {
    Some(normalised(name)).filter(|key| key != NO_AGENT).unwrap_or_default()
}

pub fn key_of(param: &str, name: &str) -> Result<String> {
    let key = Some(normalised(name)).filter(|key| !key.is_empty());
    key.ok_or_else(|| Error::invalid(param, "must have a letter or a digit"))
}

/// Finds or creates what a key names. A key that is bound to a project or an agent gets that one.
pub async fn locate(tx: &mut Tx, key: &Key, project: Option<&str>, agent: Option<&str>) -> Result<Source> {
    let space = &key.space;
    let org_appearance = open_space(tx, space).await?;
    let mut agent = key.api.agent.as_deref().or(agent).map(String::from);
    let mut home = None;
    if let Some(id) = agent.as_ref().and_then(|name| name.parse().ok()) {
        let known = store::agents::find(tx, space, id).await?.ok_or(Error::NotFound("agent"))?;
        (home, agent) = (Some(known.project), Some(known.name));
    }

    let fallback = home.map_or(DEFAULT_PROJECT.into(), |project| project.to_string());
    let bound = key.api.project.as_deref();
    let found = find_or_create_project(tx, space, bound.or(project).unwrap_or(&fallback)).await?;
    if let Some(named) = project.filter(|_| bound.is_some())
        && store::projects::named(tx, space, named).await?.is_none_or(|named| named.id != found.id)
    {
        return Err(Error::Forbidden("The key is bound to another project."));
    }
    if home.is_some_and(|home| home != found.id) {
        return Err(Error::invalid("agent", "belongs to another project"));
    }
    found.unless_assistants()?;
    let agent = match agent.filter(|name| normalised(name) != NO_AGENT) {
        Some(name) => Some(find_or_create_agent(tx, space, found.id, &name).await?),
        None => None,
    };

    let mut source = Source {
        origin: Origin {
            space: space.clone(),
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

/// Creates the space if it is new, and returns its appearance.
pub async fn open_space(tx: &mut Tx, space: &Space) -> Result<Appearance> {
    let known = store::spaces::appearance(tx, space).await?;
    if known.is_none() && store::spaces::insert(tx, space).await? {
        log::create(tx, &space.feed()).await?;
    }
    Ok(known.unwrap_or_default())
}

async fn find_or_create_project(tx: &mut Tx, space: &Space, name: &str) -> Result<Project> {
    let key = key_of("project", name)?;
    if let Some(project) = store::projects::keep(tx, space, name).await? {
        return Ok(project);
    }
    if name.parse::<ProjectId>().is_ok() {
        return Err(Error::NotFound("project"));
    }
    consents::check_not_reserved("project", name)?;
    store::spaces::lock(tx, space).await?;
    if let Some(project) = store::projects::keep(tx, space, name).await? {
        return Ok(project);
    }
    if store::projects::count(tx, space).await? >= limits::PROJECTS {
        return Err(Error::Quota(limits::PROJECTS, "projects"));
    }
    let (id, appearance) = (ProjectId::fresh(), Appearance::default());
    let project = Project { id, name: name.trim().into(), key, appearance, created_at: tx.now() };
    store::projects::insert(tx, space, &project).await?;
    Ok(project)
}

async fn find_or_create_agent(tx: &mut Tx, space: &Space, project: ProjectId, name: &str) -> Result<Agent> {
    let key = key_of("agent", name)?;
    if let Some(agent) = store::agents::named(tx, project, &key).await? {
        return Ok(agent);
    }
    store::spaces::lock(tx, space).await?;
    if let Some(agent) = store::agents::named(tx, project, &key).await? {
        return Ok(agent);
    }
    let census = store::agents::census(tx, space, &key).await?;
    if !census.has_name && census.names >= limits::AGENT_NAMES {
        return Err(Error::Quota(limits::AGENT_NAMES, "agent names"));
    }
    if census.agents >= limits::AGENTS {
        return Err(Error::Quota(limits::AGENTS, "agents"));
    }
    create_agent(tx, space, project, name).await
}

/// The caller holds the space's lock. No quota applies here.
pub async fn create_agent(tx: &mut Tx, space: &Space, project: ProjectId, name: &str) -> Result<Agent> {
    let (id, key, appearance) = (AgentId::fresh(), key_of("agent", name)?, Appearance::default());
    let agent = Agent { id, project, name: name.trim().into(), key, appearance, created_at: tx.now() };
    store::agents::insert(tx, space, &agent).await?;
    Ok(agent)
}
