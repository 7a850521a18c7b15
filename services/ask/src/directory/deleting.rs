//! Deleting a project: one short transaction hides it, and a job then removes what was in it.
//!
//! Idempotency keys stay, so a repeat of a request that made something there makes nothing again. So do
//! decisions and their receipts, for the audit.

use std::{convert::Infallible, time::Duration};

use liaison_asks_api::{ProjectId, Status};
use liaison_platform::{
    db::{self, Tx},
    jobs::Family,
};

use super::projects;
use crate::{
    Asks,
    actor::Actor,
    error::Result,
    media,
    message::Message,
    steers::STEERS,
    store::{self, audit::Entry},
    withdrawing::erase_record,
};

const PURGES: Family = Family("project-purge");
const QUEUE: &str = "projects";
/// A purge may outlast this. Replicas that then work on it together take turns at the project's lock.
const LEASE: Duration = Duration::from_secs(12);
/// Rows in one transaction, which on SQLite holds up every other writer.
const BATCH: i64 = 100;
/// The waiters of any further asks are woken as those are removed.
const WOKEN_AT_ONCE: i64 = 1000;

impl Asks {
    pub(crate) async fn remove_project(&self, actor: &Actor, name: &str) -> Result<()> {
        self.db
            .write(async |tx| {
                let project = projects::lock(tx, actor, name).await?.id;
                store::projects::mark_deleted(tx, project).await?;
                for ask in store::purging::pending(tx, actor.tenant(), project, WOKEN_AT_ONCE).await? {
                    tx.wake(Message::topic(ask));
                }
                Ok(PURGES.enqueue(tx, QUEUE, project.0, 0).await?)
            })
            .await
    }

    /// Removes what deleted projects leave behind.
    pub async fn purge_projects(self) -> Infallible {
        PURGES.drive(&self.db, QUEUE, LEASE, |project| self.purge(ProjectId(project))).await
    }

    async fn purge(&self, project: ProjectId) -> db::Result<()> {
        while self.db.write(async |tx| purge_some(tx, project).await).await? {}
        self.db.scrub().await
    }
}

/// Returns whether there may be more.
async fn purge_some(tx: &mut Tx, project: ProjectId) -> db::Result<bool> {
    let Some(tenant) = store::purging::lock(tx, project).await? else { return Ok(false) };
    let messages = store::purging::messages(tx, project, BATCH).await?;
    let had_messages = !messages.is_empty();
    for message in messages {
        match message.status {
            Status::Pending => tx.wake(Message::topic(message.id)),
            Status::Queued | Status::Leased | Status::Received => STEERS.remove(tx, message.id.0).await?,
            _ if tenant.is_live() && message.record.resolution.is_some() => archive(tx, message).await?,
            _ => {}
        }
    }
    if had_messages
        || store::purging::sessions(tx, project, BATCH).await?
        || store::purging::contacts(tx, project, BATCH).await?
    {
        return Ok(true);
    }
    let mut files = store::holds::release_in(tx, project, BATCH).await?;
    files.extend(store::media::unused_in(tx, &tenant, project, BATCH).await?);
    if files.is_empty() {
        return store::purging::project(tx, project).await.map(|()| false);
    }
    media::discard_unheld(tx, files).await.map(|()| true)
}

/// It keeps no person's name, so erasing a member has nothing to do there.
async fn archive(tx: &mut Tx, mut ask: Entry) -> db::Result<()> {
    let record = &mut ask.record;
    erase_record(record, tx.now());
    record.channels.clear();
    record.resolution.iter_mut().flat_map(|it| &mut it.responded_by).for_each(|person| person.name = None);
    store::audit::archive(tx, &ask).await
}
