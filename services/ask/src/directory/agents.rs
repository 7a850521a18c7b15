//! Finding agents, and changing their appearance.

use liaison_asks_api::{AgentId, Appearance};
use liaison_platform::db::Conn;

use super::Sight;
use crate::{
    Asks,
    error::{Error, Result},
    media,
    origin::Agent,
    paging::Window,
    store,
    viewer::Viewer,
};

async fn find(conn: &mut Conn, viewer: &Viewer, id: AgentId) -> Result<Agent> {
    let sight = store::agents::find(conn, viewer.space(), id).await?.and_then(|agent| {
        let sight = Sight::of(viewer)?.within(agent.project)?;
        let is_own = sight.agent.as_ref().is_none_or(|own| *own == agent.key);
        is_own.then_some(Sight { agent: Some(agent.key), ..sight })
    });
    let sight = sight.ok_or(Error::NotFound("agent"))?;
    store::agents::list(conn, &sight, &Window::new(None)?).await?.pop().ok_or(Error::NotFound("agent"))
}

impl Asks {
    pub(crate) async fn agents(
        &self,
        viewer: &Viewer,
        project: Option<&str>,
        window: &Window,
    ) -> Result<Vec<Agent>> {
        self.db
            .read(async |conn| {
                let mut sight = Sight::of(viewer);
                if let Some(name) = project {
                    let named = store::projects::named(conn, viewer.space(), name).await?;
                    sight = named.and_then(|project| sight?.within(project.id));
                }
                let Some(sight) = sight else { return Ok(Vec::new()) };
                Ok(store::agents::list(conn, &sight, window).await?)
            })
            .await
    }

    pub(crate) async fn agent(&self, viewer: &Viewer, id: AgentId) -> Result<Agent> {
        self.db.read(async |conn| find(conn, viewer, id).await).await
    }

    pub(crate) async fn change_agent(
        &self,
        viewer: &Viewer,
        id: AgentId,
        appearance: Option<&Appearance>,
    ) -> Result<Agent> {
        self.check_icon(viewer, appearance).await?;
        let Some(appearance) = appearance else { return self.agent(viewer, id).await };
        self.db
            .write(async |tx| {
                let agent = find(tx, viewer, id).await?;
                let project = store::projects::keep(tx, viewer.space(), &agent.project.to_string()).await?;
                let project = project.ok_or(Error::NotFound("agent"))?;
                store::agents::set_appearance(tx, id, appearance).await?;
                media::hold_icon(tx, &id.to_string(), Some(project.id), appearance).await?;
                Ok(Agent { appearance: appearance.clone(), ..agent })
            })
            .await
    }
}
