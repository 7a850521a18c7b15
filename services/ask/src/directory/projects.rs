//! Finding projects, and changing their names, aliases and appearance.

use liaison_asks_api::Appearance;
use liaison_platform::{
    bounded::Filled,
    db::{Conn, Tx},
    grpc::Scope,
};

use super::{Sight, unbound};
use crate::{
    Asks,
    error::{Error, Result},
    media,
    origin::Project,
    paging::Window,
    space::Space,
    store,
    viewer::Viewer,
};

/// A project and its aliases.
type Entry = (Project, Vec<String>);

pub struct ProjectChange {
    pub name: Option<Filled<64>>,
    /// Normalised.
    pub aliases: Option<Vec<String>>,
    pub appearance: Option<Appearance>,
}

async fn find(conn: &mut Conn, viewer: &Viewer, name: &str) -> Result<Entry> {
    let named = store::projects::named(conn, viewer.space(), name).await?;
    let sight =
        named.and_then(|project| Sight::of(viewer)?.within(project.id)).ok_or(Error::NotFound("project"))?;
    store::projects::list(conn, &sight, &Window::new(None)?).await?.pop().ok_or(Error::NotFound("project"))
}

/// Locks a project that the caller may change or delete.
pub(super) async fn lock(tx: &mut Tx, viewer: &Viewer, name: &str) -> Result<Project> {
    if viewer.key(Scope::OrgWrite)?.api.agent.is_some() {
        return Err(Error::Forbidden("A key that is bound to an agent cannot change a project."));
    }
    let (project, _) = find(tx, viewer, name).await?;
    project.unless_assistants()?;
    if store::projects::lock(tx, project.id).await? { Ok(project) } else { Err(Error::NotFound("project")) }
}

async fn set_aliases(tx: &mut Tx, space: &Space, project: &Project, aliases: &[String]) -> Result<()> {
    store::spaces::lock(tx, space).await?;
    store::projects::clear_aliases(tx, project).await?;
    for alias in aliases {
        match store::projects::named(tx, space, alias).await? {
            None => store::projects::add_alias(tx, space, project.id, alias).await?,
            Some(named) if named.id == project.id => {}
            Some(_) => return Err(Error::AliasTaken(alias.clone())),
        }
    }
    Ok(())
}

impl Asks {
    pub(crate) async fn projects(&self, viewer: &Viewer, window: &Window) -> Result<Vec<Entry>> {
        let Some(sight) = Sight::of(viewer) else { return Ok(Vec::new()) };
        Ok(self.db.read(async |conn| store::projects::list(conn, &sight, window).await).await?)
    }

    pub(crate) async fn project(&self, viewer: &Viewer, name: &str) -> Result<Entry> {
        self.db.read(async |conn| find(conn, viewer, name).await).await
    }

    pub(crate) async fn change_project(
        &self,
        viewer: &Viewer,
        name: &str,
        change: &ProjectChange,
    ) -> Result<Entry> {
        if change.aliases.is_some() {
            // An alias draws in what other keys send to that slug.
            unbound(viewer)?;
        }
        let appearance = change.appearance.as_ref();
        self.check_icon(viewer, appearance).await?;
        self.db
            .write(async |tx| {
                let project = lock(tx, viewer, name).await?;
                let id = project.id.to_string();
                store::projects::update(tx, project.id, change.name.as_deref().map(str::trim), appearance)
                    .await?;
                if let Some(aliases) = &change.aliases {
                    set_aliases(tx, viewer.space(), &project, aliases).await?;
                }
                if let Some(appearance) = appearance {
                    media::hold_icon(tx, &id, Some(project.id), appearance).await?;
                }
                find(tx, viewer, &id).await
            })
            .await
    }
}
