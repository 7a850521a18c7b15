//! Finding messages, listing them, and waiting for one to settle.

use std::time::Duration;

use liaison_asks_api::{Fault, Kind, MessageId, ProjectId, SessionId, Status};
use liaison_platform::db::{Conn, Tx};
use tokio::{sync::OwnedSemaphorePermit, time::Instant};

use crate::{
    Asks,
    actor::Actor,
    error::{Error, Result},
    limits,
    message::Message,
    origin::agent_key,
    paging::Window,
    store::{self, listing::Filter},
};

/// Nothing wakes a long poll when its answer link ends.
const RECHECK_LINK_EVERY: Duration = Duration::from_secs(2);

/// What a caller asks a list to be narrowed to.
pub struct ListFilter<'a> {
    pub project: Option<&'a str>,
    pub agent: Option<&'a str>,
    pub session: Option<&'a str>,
    pub kind: Option<Kind>,
    pub status: Option<Status>,
    pub cutover: bool,
}

pub fn max_wait(seconds: u32) -> Result<Duration> {
    Fault::unless(
        seconds <= limits::WAIT_SECONDS,
        "wait",
        format_args!("must be at most {}", limits::WAIT_SECONDS),
    )?;
    Ok(Duration::from_secs(seconds.into()))
}

fn visible(actor: &Actor, message: Option<Message>) -> Result<Message> {
    message.filter(|message| actor.sees(message)).ok_or(Error::NotFound("message"))
}

impl Asks {
    pub(crate) async fn lock(&self, tx: &mut Tx, actor: &Actor, id: MessageId) -> Result<Message> {
        visible(actor, store::messages::lock(tx, id).await?)
    }

    pub(crate) async fn find(&self, actor: &Actor, id: MessageId) -> Result<Message> {
        let message =
            visible(actor, self.db.read(async |conn| store::messages::find(conn, id).await).await?)?;
        if message.is_overdue() { visible(actor, self.expire(id).await?) } else { Ok(message) }
    }

    async fn find_again(&self, actor: &Actor, id: MessageId) -> Result<Message> {
        if let Some(link) = actor.link() {
            self.tenant_of_link(link).await?;
        }
        self.find(actor, id).await
    }

    pub(crate) fn admit_waiter(&self) -> Result<OwnedSemaphorePermit> {
        self.waiters.clone().try_acquire_owned().map_err(|_| Error::TooManyWaiters)
    }

    /// Returns the message once it is not pending, or as it is when `patience` runs out. It holds no
    /// database connection meanwhile.
    pub(crate) async fn wait_for(&self, actor: &Actor, id: MessageId, max_wait: Duration) -> Result<Message> {
        if max_wait.is_zero() {
            return self.find(actor, id).await;
        }
        let (_permit, deadline) = (self.admit_waiter()?, Instant::now() + max_wait);
        let mut listener = self.db.bus().listen(Message::topic(id));
        let mut message = Box::pin(self.find(actor, id)).await?;
        let next_look =
            || actor.link().map_or(deadline, |_| deadline.min(Instant::now() + RECHECK_LINK_EVERY));
        let mut look_by = next_look();
        while message.status == Status::Pending && Instant::now() < deadline {
            let woken = tokio::time::timeout_at(look_by, listener.woken());
            if self.stopping.run_until_cancelled(woken).await.is_none() {
                break;
            }
            // Boxed, so that a waiter does not carry the room for a query.
            match Box::pin(self.find_again(actor, id)).await {
                Ok(current) => (message, look_by) = (current, next_look()),
                // Every waiter is woken when Redis reconnects, which can be more than the database takes at once.
                Err(Error::Store(_)) => look_by = deadline.min(Instant::now() + Duration::from_secs(1)),
                Err(error) => return Err(error),
            }
        }
        Ok(message)
    }

    pub(crate) async fn list(
        &self,
        actor: &Actor,
        requested: &ListFilter<'_>,
        window: &Window,
    ) -> Result<Vec<Message>> {
        self.db
            .read(async |conn| match self.filter(conn, actor, requested).await? {
                Some(filter) => Ok(store::listing::page(conn, actor.tenant(), &filter, window).await?),
                None => Ok(Vec::new()),
            })
            .await
    }

    /// `None` if nothing can match.
    async fn filter(
        &self,
        conn: &mut Conn,
        actor: &Actor,
        requested: &ListFilter<'_>,
    ) -> Result<Option<Filter>> {
        let (tenant, everything) = (actor.tenant(), Filter::everything());
        let since = self.config.cutover.filter(|_| requested.cutover).unwrap_or(everything.since);
        let mut filter = Filter { kind: requested.kind, status: requested.status, since, ..everything };
        let mut projects = Vec::<Option<ProjectId>>::new();
        let mut agents = Vec::new();
        match actor {
            Actor::Person(person) => filter.recipient = Some(person.recipient),
            Actor::Key(key) => {
                projects.extend(key.api.project.as_ref().map(|_| key.project));
                agents.extend(key.agent());
                filter.with_operations = key.sees_operations();
            }
        }
        if let Some(name) = requested.project {
            projects.push(store::projects::named(conn, tenant, name).await?.map(|project| project.id));
        }
        match requested.agent.map(|name| name.parse().map_err(|_| name)) {
            Some(Ok(id)) => {
                let agent = store::agents::find(conn, tenant, id).await?;
                projects.push(agent.as_ref().map(|agent| agent.project));
                agents.extend(agent.map(|agent| agent.key));
            }
            Some(Err(name)) => agents.push(agent_key(name)),
            None => {}
        }
        projects.dedup();
        agents.dedup();
        let session = requested.session.map(str::parse::<SessionId>).transpose();
        let (Ok(session), [] | [Some(_)], [] | [_]) = (session, &projects[..], &agents[..]) else {
            return Ok(None);
        };
        Ok(Some(Filter { project: projects.pop().flatten(), agent: agents.pop(), session, ..filter }))
    }
}
