//! Finding projects, and changing their names, aliases and appearance.

use liaison_asks_api::Appearance;
use liaison_platform::{
    bounded::Filled,
    db::{Conn, Tx},
    grpc::Scope,
};

use super::{Visibility, unbound};
use crate::{
    Asks,
    actor::Actor,
    error::{Error, Result},
    media,
    origin::Project,
    paging::Window,
    store,
    tenant::Tenant,
};

/// A project and its aliases.
type Entry = (Project, Vec<String>);

pub struct ProjectChange {
    pub name: Option<Filled<64>>,
    /// Normalised.
    pub aliases: Option<Vec<String>>,
    pub appearance: Option<Appearance>,
}

async fn find(conn: &mut Conn, actor: &Actor, name: &str) -> Result<Entry> {
    let named = store::projects::named(conn, actor.tenant(), name).await?;
    let visibility = named
        .and_then(|project| Visibility::of(actor)?.within(project.id))
        .ok_or(Error::NotFound("project"))?;
    store::projects::list(conn, &visibility, &Window::new(None)?)
        .await?
        .pop()
        .ok_or(Error::NotFound("project"))
}

/// Locks a project that the caller may change or delete.
pub(super) async fn lock(tx: &mut Tx, actor: &Actor, name: &str) -> Result<Project> {
    if actor.key(Scope::OrgWrite)?.api.agent.is_some() {
        return Err(Error::Forbidden("A key that is bound to an agent cannot change a project."));
    }
    let (project, _) = find(tx, actor, name).await?;
    project.unless_assistants()?;
    if store::projects::lock(tx, project.id).await? { Ok(project) } else { Err(Error::NotFound("project")) }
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

impl Asks {
    pub(crate) async fn projects(&self, actor: &Actor, window: &Window) -> Result<Vec<Entry>> {
        let Some(visibility) = Visibility::of(actor) else { return Ok(Vec::new()) };
        Ok(self.db.read(async |conn| store::projects::list(conn, &visibility, window).await).await?)
    }

    pub(crate) async fn project(&self, actor: &Actor, name: &str) -> Result<Entry> {
        self.db.read(async |conn| find(conn, actor, name).await).await
    }

    pub(crate) async fn change_project(
        &self,
        actor: &Actor,
        name: &str,
        change: &ProjectChange,
    ) -> Result<Entry> {
        if change.aliases.is_some() {
            // An alias draws in what other keys send to that slug.
            unbound(actor)?;
        }
        let appearance = change.appearance.as_ref();
        self.check_icon(actor, appearance).await?;
        self.db
            .write(async |tx| {
                let project = lock(tx, actor, name).await?;
                let id = project.id.to_string();
                store::projects::update(tx, project.id, change.name.as_deref().map(str::trim), appearance)
                    .await?;
                if let Some(aliases) = &change.aliases {
                    set_aliases(tx, actor.tenant(), &project, aliases).await?;
                }
                if let Some(appearance) = appearance {
                    media::hold_icon(tx, &id, Some(project.id), appearance).await?;
                }
                find(tx, actor, &id).await
            })
            .await
    }
}
