//! Deleting a project: one short transaction hides it, and a job then removes what was in it.
//!
//! Idempotency keys stay, so a retry of a request that made something there makes nothing again. Decisions and their
//! receipts stay for the audit.

use std::{convert::Infallible, time::Duration};

use liaison_asks_api::{ProjectId, Status};
use liaison_platform::{
    db::{self, Db, Tx},
    jobs::{JobKind, Timing},
};

use super::projects;
use crate::{auth::Actor, error::Result, media, messages::Message, sessions::steer_queue::STEERS, store};

const PURGES: JobKind = JobKind("project-purge");
const QUEUE: &str = "projects";
/// A purge may outlast this. Replicas that then work on it together are serialised by the project's lock.
const LEASE: Duration = Duration::from_secs(12);
/// Rows in one transaction, which on SQLite blocks every other writer.
const BATCH: i64 = 100;
/// Fewer, since each can hold a mebibyte, which SQLite overwrites.
const MESSAGES: i64 = 25;
/// The waiters of any further asks are woken as those are removed.
const WOKEN_AT_ONCE: i64 = 1000;

pub async fn delete_project(db: &Db, actor: &Actor, name: &str) -> Result<()> {
    db.write(async |tx| {
        let project = projects::lock(tx, actor, name).await?.id;
        store::projects::mark_deleted(tx, project).await?;
        for ask in store::purging::pending(tx, actor.tenant(), project, WOKEN_AT_ONCE).await? {
            tx.wake(Message::topic(ask));
        }
        Ok(PURGES.enqueue(tx, QUEUE, project.0, 0).await?)
    })
    .await
}

pub async fn run(db: &Db) -> Infallible {
    PURGES.run(db, Timing::with_lease(LEASE), |project, _| purge(db, ProjectId(project))).await
}

async fn purge(db: &Db, project: ProjectId) -> db::Result<()> {
    while db.write(async |tx| purge_batch(tx, project).await).await? {}
    db.scrub().await
}

/// Returns whether there may be more.
async fn purge_batch(tx: &mut Tx, project: ProjectId) -> db::Result<bool> {
    let Some(tenant) = store::purging::lock(tx, project).await? else { return Ok(false) };
    let messages = store::purging::messages(tx, project, MESSAGES).await?;
    let had_messages = !messages.is_empty();
    for message in messages {
        store::search::remove(tx, message.id).await?;
        match message.status {
            Status::Pending => tx.wake(Message::topic(message.id)),
            Status::Queued | Status::Leased | Status::Received => STEERS.remove(tx, message.id.0).await?,
            _ if tenant.is_live() && message.record.resolution.is_some() => {
                store::audit::archive(tx, message).await?
            }
            _ => {}
        }
    }
    if had_messages
        || store::purging::sessions(tx, project, BATCH).await?
        || store::purging::contacts(tx, project, BATCH).await?
        || store::purging::agents(tx, project, BATCH).await?
    {
        return Ok(true);
    }
    let mut files = store::holds::release_in(tx, project, BATCH).await?;
    files.extend(store::media::unused_in(tx, &tenant, project, BATCH).await?);
    if files.is_empty() {
        return store::purging::project(tx, project).await.map(|()| false);
    }
    media::gc::discard_unheld(tx, files).await.map(|()| true)
}
