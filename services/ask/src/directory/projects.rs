//! Projects: groups of agents and their messages, found by id, slug or alias.

use liaison_asks_api::{Appearance, ProjectId};
use liaison_auth::Scope;
use liaison_platform::db::{Conn, Db, Tx};
use liaison_types::{Time, bounded::Filled};

use super::{
    Visibility,
    names::{self, ASSISTANTS_NAME, ASSISTANTS_SLUG},
    orgs,
};
use crate::{
    auth::Actor,
    context::Context,
    error::{Error, Result},
    limits, media,
    paging::Window,
    store,
    tenant::Tenant,
};

const UNKNOWN: Error = Error::NotFound("project");

#[derive(Debug, Clone)]
pub struct Project {
    pub id: ProjectId,
    pub name: String,
    pub slug: String,
    pub appearance: Appearance,
    pub created_at: Time,
}

pub struct ProjectWithAliases {
    pub project: Project,
    pub aliases: Vec<String>,
}

pub struct ProjectUpdate {
    pub name: Option<Filled<64>>,
    /// As slugs.
    pub aliases: Option<Vec<String>>,
    pub appearance: Option<Appearance>,
}

impl Project {
    pub(super) fn require_not_assistants(&self) -> Result<()> {
        if self.slug == ASSISTANTS_SLUG {
            Err(Error::Forbidden("That project is the assistants' own."))
        } else {
            Ok(())
        }
    }
}

pub async fn list(db: &Db, actor: &Actor, window: &Window) -> Result<Vec<ProjectWithAliases>> {
    let Some(visibility) = Visibility::of(actor) else { return Ok(Vec::new()) };
    Ok(db.read(async |conn| store::projects::list(conn, &visibility, window).await).await?)
}

pub async fn get(db: &Db, actor: &Actor, name: &str) -> Result<ProjectWithAliases> {
    db.read(async |conn| find(conn, actor, name).await).await
}

pub async fn update(
    cx: &Context,
    actor: &Actor,
    name: &str,
    update: &ProjectUpdate,
) -> Result<ProjectWithAliases> {
    if update.aliases.is_some() {
        // An alias captures what other keys send to that slug.
        super::require_unbound_key(actor)?;
    }
    let appearance = update.appearance.as_ref();
    media::check_icon(cx, actor, appearance).await?;
    cx.db
        .write(async |tx| {
            let project = lock(tx, actor, name).await?;
            let id = project.id.to_string();
            store::projects::update(tx, project.id, update.name.as_deref().map(str::trim), appearance)
                .await?;
            if let Some(aliases) = &update.aliases {
                set_aliases(tx, actor.tenant(), &project, aliases).await?;
            }
            if let Some(appearance) = appearance {
                media::gc::replace_icon(tx, &id, Some(project.id), appearance).await?;
            }
            find(tx, actor, &id).await
        })
        .await
}

async fn find(conn: &mut Conn, actor: &Actor, name: &str) -> Result<ProjectWithAliases> {
    let named = store::projects::named(conn, actor.tenant(), name).await?;
    let visibility = named.and_then(|project| Visibility::of(actor)?.within(project.id)).ok_or(UNKNOWN)?;
    store::projects::list(conn, &visibility, &Window::from_oldest(1)).await?.pop().ok_or(UNKNOWN)
}

/// Locks a project that the actor may change or delete.
pub(super) async fn lock(tx: &mut Tx, actor: &Actor, name: &str) -> Result<Project> {
    if actor.key(Scope::OrgWrite)?.api.agent.is_some() {
        return Err(Error::Forbidden("A key that is bound to an agent cannot change a project."));
    }
    let project = find(tx, actor, name).await?.project;
    project.require_not_assistants()?;
    if store::projects::lock(tx, project.id).await? { Ok(project) } else { Err(UNKNOWN) }
}

async fn set_aliases(tx: &mut Tx, tenant: &Tenant, project: &Project, aliases: &[String]) -> Result<()> {
    store::tenants::lock(tx, tenant).await?;
    store::projects::clear_aliases(tx, project).await?;
    for alias in aliases {
        match store::projects::named(tx, tenant, alias).await? {
            None => store::projects::add_alias(tx, tenant, project.id, alias).await?,
            Some(named) if named.id == project.id => {}
            Some(_) => return Err(Error::AliasTaken(alias.clone())),
        }
    }
    Ok(())
}

/// With its org's appearance.
pub(super) async fn find_or_create(
    tx: &mut Tx,
    tenant: &Tenant,
    name: &str,
) -> Result<(Project, Appearance)> {
    let slug = names::required_slug("project", name)?;
    if let Some(found) = store::projects::lock_shared(tx, tenant, &slug).await? {
        return Ok(found);
    }
    if name.parse::<ProjectId>().is_ok() {
        return Err(UNKNOWN);
    }
    names::check_not_reserved("project", name)?;
    let org = orgs::lock(tx, tenant).await?;
    if let Some(found) = store::projects::lock_shared(tx, tenant, &slug).await? {
        return Ok(found);
    }
    if store::projects::count(tx, tenant).await? >= limits::PROJECTS {
        return Err(Error::Quota(limits::PROJECTS, "projects"));
    }
    Ok((create(tx, tenant, name.trim(), slug).await?, org))
}

/// The same for the project of operations' asks, to which no quota applies.
pub(super) async fn find_or_create_assistants(tx: &mut Tx, tenant: &Tenant) -> Result<(Project, Appearance)> {
    if let Some(found) = store::projects::lock_shared(tx, tenant, ASSISTANTS_SLUG).await? {
        return Ok(found);
    }
    let org = orgs::lock(tx, tenant).await?;
    match store::projects::lock_shared(tx, tenant, ASSISTANTS_SLUG).await? {
        Some(found) => Ok(found),
        None => Ok((create(tx, tenant, ASSISTANTS_NAME, ASSISTANTS_SLUG.into()).await?, org)),
    }
}

async fn create(tx: &mut Tx, tenant: &Tenant, name: &str, slug: String) -> Result<Project> {
    let (id, appearance) = (ProjectId::fresh(), Appearance::default());
    let project = Project { id, name: name.into(), slug, appearance, created_at: tx.now() };
    store::projects::insert(tx, tenant, &project).await?;
    Ok(project)
}
