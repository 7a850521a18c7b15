//! Reading and changing who messages are from and to. Creating them is part of sending, in `origin` and `recipient`.

mod agents;
mod deleting;
mod projects;
mod recipients;

use liaison_asks_api::{Appearance, ProjectId, RecipientId};
use liaison_platform::grpc::Scope;
pub use projects::ProjectChange;
pub use recipients::RecipientChange;

use crate::{
    Asks,
    error::{Error, Result},
    media, origin,
    space::Space,
    store,
    viewer::{Key, Viewer},
};

/// The projects and agents that a caller sees. Each part that is set narrows it.
pub struct Sight<'a> {
    pub space: &'a Space,
    pub project: Option<ProjectId>,
    /// An agent's key.
    pub agent: Option<String>,
    /// Only those that this person has had messages from.
    pub recipient: Option<RecipientId>,
}

impl<'a> Sight<'a> {
    /// `None` for a key whose project does not exist.
    fn of(viewer: &'a Viewer) -> Option<Self> {
        let all = Self { space: viewer.space(), project: None, agent: None, recipient: None };
        match viewer {
            Viewer::Key(key) if key.api.project.is_some() && key.project.is_none() => None,
            Viewer::Key(key) => Some(Self { project: key.project, agent: key.agent(), ..all }),
            Viewer::Person(person) => Some(Self { recipient: Some(person.recipient), ..all }),
        }
    }

    /// `None` if that project is out of sight.
    fn within(self, project: ProjectId) -> Option<Self> {
        self.project.is_none_or(|own| own == project).then_some(Self { project: Some(project), ..self })
    }
}

/// For changes that reach beyond any one project or agent.
fn unbound(viewer: &Viewer) -> Result<&Key> {
    let key = viewer.key(Scope::OrgWrite)?;
    if key.api.project.is_some() || key.api.agent.is_some() {
        return Err(Error::Forbidden("This takes a key that is bound to no project and no agent."));
    }
    Ok(key)
}

impl Asks {
    pub(crate) async fn org_appearance(&self, space: &Space) -> Result<Appearance> {
        Ok(self.db.read(async |conn| store::spaces::appearance(conn, space).await).await?.unwrap_or_default())
    }

    pub(crate) async fn change_org(
        &self,
        viewer: &Viewer,
        appearance: Option<&Appearance>,
    ) -> Result<Appearance> {
        let space = &unbound(viewer)?.space;
        self.check_icon(viewer, appearance).await?;
        let Some(appearance) = appearance else { return self.org_appearance(space).await };
        self.db
            .write(async |tx| {
                origin::open_space(tx, space).await?;
                store::spaces::set_appearance(tx, space, appearance).await?;
                media::hold_icon(tx, space.name(), None, appearance).await
            })
            .await?;
        Ok(appearance.clone())
    }
}
