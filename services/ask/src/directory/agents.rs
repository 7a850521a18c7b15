//! Finding agents, and changing their appearance.

use liaison_asks_api::{AgentId, Appearance};
use liaison_platform::db::Conn;

use super::Visibility;
use crate::{
    Asks,
    actor::Actor,
    error::{Error, Result},
    media,
    origin::Agent,
    paging::Window,
    store,
};

async fn find(conn: &mut Conn, actor: &Actor, id: AgentId) -> Result<Agent> {
    let visibility = store::agents::find(conn, actor.tenant(), id).await?.and_then(|agent| {
        let visibility = Visibility::of(actor)?.within(agent.project)?;
        let is_own = visibility.agent.as_ref().is_none_or(|own| *own == agent.key);
        is_own.then_some(Visibility { agent: Some(agent.key), ..visibility })
    });
    let visibility = visibility.ok_or(Error::NotFound("agent"))?;
    store::agents::list(conn, &visibility, &Window::new(None)?).await?.pop().ok_or(Error::NotFound("agent"))
}

impl Asks {
    pub(crate) async fn agents(
        &self,
        actor: &Actor,
        project: Option<&str>,
        window: &Window,
    ) -> Result<Vec<Agent>> {
        self.db
            .read(async |conn| {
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

    pub(crate) async fn agent(&self, actor: &Actor, id: AgentId) -> Result<Agent> {
        self.db.read(async |conn| find(conn, actor, id).await).await
    }

    pub(crate) async fn change_agent(
        &self,
        actor: &Actor,
        id: AgentId,
        appearance: Option<&Appearance>,
    ) -> Result<Agent> {
        self.check_icon(actor, appearance).await?;
        let Some(appearance) = appearance else { return self.agent(actor, id).await };
        self.db
            .write(async |tx| {
                let agent = find(tx, actor, id).await?;
                let project = store::projects::keep(tx, actor.tenant(), &agent.project.to_string()).await?;
                let project = project.ok_or(Error::NotFound("agent"))?;
                store::agents::set_appearance(tx, id, appearance).await?;
                media::hold_icon(tx, &id.to_string(), Some(project.id), appearance).await?;
                Ok(Agent { appearance: appearance.clone(), ..agent })
            })
            .await
    }
}
