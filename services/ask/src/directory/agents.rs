//! Agents: the named senders in a project.

use liaison_asks_api::{AgentId, Appearance, ProjectId};
use liaison_platform::db::{Conn, Db, Tx};
use liaison_types::Time;

use super::{
    Visibility,
    names::{required_slug, slug_of},
};
use crate::{
    auth::Actor,
    context::Context,
    error::{Error, Result},
    limits, media,
    messages::Party,
    paging::Window,
    store,
    tenant::Tenant,
};

const UNKNOWN: Error = Error::NotFound("agent");

#[derive(Debug, Clone)]
pub struct Agent {
    pub id: AgentId,
    pub project: ProjectId,
    pub name: String,
    pub slug: String,
    pub appearance: Appearance,
    pub created_at: Time,
}

impl Agent {
    pub fn party(&self) -> Party {
        Party::agent(self.id, Some(self.name.clone()))
    }
}

pub async fn list(db: &Db, actor: &Actor, project: Option<&str>, window: &Window) -> Result<Vec<Agent>> {
    db.read(async |conn| {
        let mut visibility = Visibility::of(actor);
        if let Some(name) = project {
            let named = store::projects::named(conn, actor.tenant(), name).await?;
            visibility = named.and_then(|project| visibility?.within(project.id));
        }
        let Some(visibility) = visibility else { return Ok(Vec::new()) };
        Ok(store::agents::list(conn, &visibility, window).await?)
    })
    .await
}

pub async fn get(db: &Db, actor: &Actor, id: AgentId) -> Result<Agent> {
    db.read(async |conn| find(conn, actor, id).await).await
}

pub async fn update(
    cx: &Context,
    actor: &Actor,
    id: AgentId,
    appearance: Option<&Appearance>,
) -> Result<Agent> {
    media::check_icon(cx, actor, appearance).await?;
    let Some(appearance) = appearance else { return get(&cx.db, actor, id).await };
    cx.db
        .write(async |tx| {
            let agent = find(tx, actor, id).await?;
            store::projects::lock_shared(tx, actor.tenant(), &slug_of(&agent.project.to_string()))
                .await?
                .ok_or(UNKNOWN)?;
            store::agents::set_appearance(tx, id, appearance).await?;
            media::gc::replace_icon(tx, &id.to_string(), Some(agent.project), appearance).await?;
            Ok(Agent { appearance: appearance.clone(), ..agent })
        })
        .await
}

async fn find(conn: &mut Conn, actor: &Actor, id: AgentId) -> Result<Agent> {
    let agent = store::agents::find(conn, actor.tenant(), id).await?.ok_or(UNKNOWN)?;
    let visibility = Visibility::of(actor).and_then(|all| all.within(agent.project));
    let visibility =
        visibility.filter(|it| it.agent.as_ref().is_none_or(|own| *own == agent.slug)).ok_or(UNKNOWN)?;
    let visibility = Visibility { agent: Some(agent.slug), ..visibility };
    store::agents::list(conn, &visibility, &Window::from_oldest(1)).await?.pop().ok_or(UNKNOWN)
}

pub(super) async fn find_or_create(
    tx: &mut Tx,
    tenant: &Tenant,
    project: ProjectId,
    name: &str,
) -> Result<Agent> {
    let slug = required_slug("agent", name)?;
    if let Some(agent) = find_or_lock_tenant(tx, tenant, project, &slug).await? {
        return Ok(agent);
    }
    let counts = store::agents::counts(tx, tenant, &slug).await?;
    if !counts.has_name && counts.names >= limits::AGENT_NAMES {
        return Err(Error::Quota(limits::AGENT_NAMES, "agent names"));
    }
    if counts.agents >= limits::AGENTS {
        return Err(Error::Quota(limits::AGENTS, "agents"));
    }
    create(tx, tenant, project, name).await
}

/// No quota applies, so that scripts cannot stop an assistant from asking.
pub(super) async fn find_or_create_assistant(
    tx: &mut Tx,
    tenant: &Tenant,
    project: ProjectId,
    name: &str,
) -> Result<Agent> {
    match find_or_lock_tenant(tx, tenant, project, &slug_of(name)).await? {
        Some(agent) => Ok(agent),
        None => create(tx, tenant, project, name).await,
    }
}

/// After `None` the caller holds the tenant's lock, and may create the agent.
async fn find_or_lock_tenant(
    tx: &mut Tx,
    tenant: &Tenant,
    project: ProjectId,
    slug: &str,
) -> Result<Option<Agent>> {
    if let Some(agent) = store::agents::with_slug(tx, project, slug).await? {
        return Ok(Some(agent));
    }
    store::tenants::lock(tx, tenant).await?;
    Ok(store::agents::with_slug(tx, project, slug).await?)
}

async fn create(tx: &mut Tx, tenant: &Tenant, project: ProjectId, name: &str) -> Result<Agent> {
    let (id, slug, appearance) = (AgentId::fresh(), required_slug("agent", name)?, Appearance::default());
    let agent = Agent { id, project, name: name.trim().into(), slug, appearance, created_at: tx.now() };
    store::agents::insert(tx, tenant, &agent).await?;
    Ok(agent)
}
