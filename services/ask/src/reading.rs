//! Finding messages, listing them, and waiting for one to settle.

use std::time::Duration;

use liaison_asks_api::{Fault, Kind, MessageId, ProjectId, SessionId, Status};
use liaison_platform::db::{Conn, Tx};
use tokio::{sync::OwnedSemaphorePermit, time::Instant};

use crate::{
    Asks,
    error::{Error, Result},
    limits,
    message::Message,
    origin::agent_key,
    paging::Window,
    store::{self, listing::Filter},
    viewer::Viewer,
};

/// Nothing wakes a long poll when its answer link ends.
const RECHECK_LINK_EVERY: Duration = Duration::from_secs(2);

/// What a caller asks a list to be narrowed to.
pub struct Wish<'a> {
    pub project: Option<&'a str>,
    pub agent: Option<&'a str>,
    pub session: Option<&'a str>,
    pub kind: Option<Kind>,
    pub status: Option<Status>,
    pub cutover: bool,
}

pub fn patience(seconds: u32) -> Result<Duration> {
    Fault::unless(
        seconds <= limits::WAIT_SECONDS,
        "wait",
        format_args!("must be at most {}", limits::WAIT_SECONDS),
    )?;
    Ok(Duration::from_secs(seconds.into()))
}

fn visible(viewer: &Viewer, message: Option<Message>) -> Result<Message> {
    message.filter(|message| viewer.sees(message)).ok_or(Error::NotFound("message"))
}

impl Asks {
    pub(crate) async fn lock(&self, tx: &mut Tx, viewer: &Viewer, id: MessageId) -> Result<Message> {
        visible(viewer, store::messages::lock(tx, id).await?)
    }

    pub(crate) async fn find(&self, viewer: &Viewer, id: MessageId) -> Result<Message> {
        let message =
            visible(viewer, self.db.read(async |conn| store::messages::find(conn, id).await).await?)?;
        if message.is_overdue() { visible(viewer, self.expire(id).await?) } else { Ok(message) }
    }

    async fn find_again(&self, viewer: &Viewer, id: MessageId) -> Result<Message> {
        if let Some(link) = viewer.link() {
            self.space_of_link(link).await?;
        }
        self.find(viewer, id).await
    }

    pub(crate) fn admit_waiter(&self) -> Result<OwnedSemaphorePermit> {
        self.waiters.clone().try_acquire_owned().map_err(|_| Error::TooManyWaiters)
    }

    /// Returns the message once it is not pending, or as it is when `patience` runs out. It holds no
    /// database connection meanwhile.
    pub(crate) async fn wait_for(
        &self,
        viewer: &Viewer,
        id: MessageId,
        patience: Duration,
    ) -> Result<Message> {
        if patience.is_zero() {
            return self.find(viewer, id).await;
        }
        let (_permit, deadline) = (self.admit_waiter()?, Instant::now() + patience);
        let mut listener = self.db.bus().listen(Message::topic(id));
        let mut message = Box::pin(self.find(viewer, id)).await?;
        let next_look =
            || viewer.link().map_or(deadline, |_| deadline.min(Instant::now() + RECHECK_LINK_EVERY));
        let mut look_by = next_look();
        while message.status == Status::Pending && Instant::now() < deadline {
            let woken = tokio::time::timeout_at(look_by, listener.woken());
            if self.stopping.run_until_cancelled(woken).await.is_none() {
                break;
            }
            // Boxed, so that a waiter does not carry the room for a query.
            match Box::pin(self.find_again(viewer, id)).await {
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
        viewer: &Viewer,
        wish: &Wish<'_>,
        window: &Window,
    ) -> Result<Vec<Message>> {
        self.db
            .read(async |conn| match self.filter(conn, viewer, wish).await? {
                Some(filter) => Ok(store::listing::page(conn, viewer.space(), &filter, window).await?),
                None => Ok(Vec::new()),
            })
            .await
    }

    /// `None` if nothing can match.
    async fn filter(&self, conn: &mut Conn, viewer: &Viewer, wish: &Wish<'_>) -> Result<Option<Filter>> {
        let (space, everything) = (viewer.space(), Filter::everything());
        let since = self.config.cutover.filter(|_| wish.cutover).unwrap_or(everything.since);
        let mut filter = Filter { kind: wish.kind, status: wish.status, since, ..everything };
        let mut projects = Vec::<Option<ProjectId>>::new();
        let mut agents = Vec::new();
        match viewer {
            Viewer::Person(person) => filter.recipient = Some(person.recipient),
            Viewer::Key(key) => {
                projects.extend(key.api.project.as_ref().map(|_| key.project));
                agents.extend(key.agent());
                filter.with_operations = key.sees_operations();
            }
        }
        if let Some(name) = wish.project {
            projects.push(store::projects::named(conn, space, name).await?.map(|project| project.id));
        }
        match wish.agent.map(|name| name.parse().map_err(|_| name)) {
            Some(Ok(id)) => {
                let agent = store::agents::find(conn, space, id).await?;
                projects.push(agent.as_ref().map(|agent| agent.project));
                agents.extend(agent.map(|agent| agent.key));
            }
            Some(Err(name)) => agents.push(agent_key(name)),
            None => {}
        }
        projects.dedup();
        agents.dedup();
        let session = wish.session.map(str::parse::<SessionId>).transpose();
        let (Ok(session), [] | [Some(_)], [] | [_]) = (session, &projects[..], &agents[..]) else {
            return Ok(None);
        };
        Ok(Some(Filter { project: projects.pop().flatten(), agent: agents.pop(), session, ..filter }))
    }
}
