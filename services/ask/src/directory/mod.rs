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
    actor::{Actor, Key},
    error::{Error, Result},
    media, origin, store,
    tenant::Tenant,
};

/// The projects and agents that a caller sees. Each part that is set narrows it.
pub struct Visibility<'a> {
    pub tenant: &'a Tenant,
    pub project: Option<ProjectId>,
    /// An agent's key.
    pub agent: Option<String>,
    /// Only those that this person has had messages from.
    pub recipient: Option<RecipientId>,
}

impl<'a> Visibility<'a> {
    /// `None` for a key whose project does not exist.
    fn of(actor: &'a Actor) -> Option<Self> {
        let all = Self { tenant: actor.tenant(), project: None, agent: None, recipient: None };
        match actor {
            Actor::Key(key) if key.api.project.is_some() && key.project.is_none() => None,
            Actor::Key(key) => Some(Self { project: key.project, agent: key.agent(), ..all }),
            Actor::Person(person) => Some(Self { recipient: Some(person.recipient), ..all }),
        }
    }

    /// `None` if that project is out of sight.
    fn within(self, project: ProjectId) -> Option<Self> {
        self.project.is_none_or(|own| own == project).then_some(Self { project: Some(project), ..self })
    }
}

/// For changes that reach beyond any one project or agent.
fn unbound(actor: &Actor) -> Result<&Key> {
    let key = actor.key(Scope::OrgWrite)?;
    if key.api.project.is_some() || key.api.agent.is_some() {
        return Err(Error::Forbidden("This takes a key that is bound to no project and no agent."));
    }
    Ok(key)
}

impl Asks {
    pub(crate) async fn org_appearance(&self, tenant: &Tenant) -> Result<Appearance> {
        Ok(self
            .db
            .read(async |conn| store::tenants::appearance(conn, tenant).await)
            .await?
            .unwrap_or_default())
    }

    pub(crate) async fn change_org(
        &self,
        actor: &Actor,
        appearance: Option<&Appearance>,
    ) -> Result<Appearance> {
        let tenant = &unbound(actor)?.tenant;
        self.check_icon(actor, appearance).await?;
        let Some(appearance) = appearance else { return self.org_appearance(tenant).await };
        self.db
            .write(async |tx| {
                origin::ensure_tenant(tx, tenant).await?;
                store::tenants::set_appearance(tx, tenant, appearance).await?;
                media::hold_icon(tx, tenant.name(), None, appearance).await
            })
            .await?;
        Ok(appearance.clone())
    }
}
