//! Listing the messages that an actor may see.

use liaison_asks_api::{Decision, Kind, ProjectId, SessionId, Status};
use liaison_platform::{db::Conn, search};
use liaison_types::Time;

use crate::{
    auth::Actor,
    context::Context,
    directory::names,
    error::Result,
    paging::Window,
    store::{
        self,
        listing::{MessagePage, Query},
    },
};

/// What a caller narrows a list to.
pub struct ListFilter<'a> {
    pub project: Option<&'a str>,
    pub agent: Option<&'a str>,
    pub session: Option<&'a str>,
    pub kind: Option<Kind>,
    pub status: Option<Status>,
    pub settled: bool,
    pub decision: Option<Decision>,
    pub words: Option<&'a str>,
    pub since: Option<Time>,
    pub until: Option<Time>,
}

pub async fn list(
    cx: &Context,
    actor: &Actor,
    filter: &ListFilter<'_>,
    window: &Window,
) -> Result<MessagePage> {
    match cx.db.read(async |conn| query(conn, actor, filter).await).await? {
        Some(query) => Ok(store::listing::page(
            &cx.db,
            &actor.share_of(&cx.memory.reads),
            actor.tenant(),
            &query,
            window,
        )
        .await?),
        None => Ok(MessagePage::default()),
    }
}

/// Combines the filter with the actor's own bounds. `None` if nothing can match both.
async fn query(conn: &mut Conn, actor: &Actor, filter: &ListFilter<'_>) -> Result<Option<Query>> {
    let (tenant, all) = (actor.tenant(), Query::all());
    let mut query = Query {
        kind: filter.kind,
        status: filter.status,
        settled: filter.settled,
        decision: filter.decision,
        words: filter.words.and_then(search::Query::parse),
        since: filter.since.unwrap_or(all.since),
        until: filter.until.unwrap_or(all.until),
        ..all
    };
    // Each project and agent that a message must have. `None` is a project that does not exist.
    let (mut projects, mut agents) = (Vec::<Option<ProjectId>>::new(), Vec::new());
    match actor {
        Actor::Person(person) => query.recipient = Some(person.recipient),
        Actor::Key(key) => {
            projects.extend(key.api.project.as_ref().map(|_| key.project));
            agents.extend(key.agent());
            query.with_operations = key.sees_operations();
        }
    }
    if let Some(name) = filter.project {
        projects.push(store::projects::named(conn, tenant, name).await?.map(|project| project.id));
    }
    match filter.agent.map(|name| name.parse().map_err(|_| name)) {
        Some(Ok(id)) => {
            let agent = store::agents::find(conn, tenant, id).await?;
            projects.push(agent.as_ref().map(|agent| agent.project));
            agents.extend(agent.map(|agent| agent.slug));
        }
        Some(Err(name)) => agents.push(names::agent_slug(name)),
        None => {}
    }
    projects.dedup();
    agents.dedup();
    let session = filter.session.map(str::parse::<SessionId>).transpose();
    let (Ok(session), [] | [Some(_)], [] | [_]) = (session, &projects[..], &agents[..]) else {
        return Ok(None);
    };
    Ok(Some(Query { project: projects.pop().flatten(), agent: agents.pop(), session, ..query }))
}
