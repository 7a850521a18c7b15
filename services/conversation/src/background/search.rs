//! Indexes the messages that commands left on the backlog, and those of an earlier release.

use std::{convert::Infallible, time::Duration};

use liaison_platform::{
    db::{Db, Result},
    jobs::{self, Backlog},
};

use crate::store;

const INTERVAL: Duration = Duration::from_secs(1);
/// Conversations that get a page each in one round, so that a long one holds up no other.
const BATCH: i64 = 16;

pub async fn run(db: &Db) -> Infallible {
    jobs::sweep("unindexed messages", INTERVAL, || index_backlog(db)).await
}

async fn index_backlog(db: &Db) -> Result<Backlog> {
    // The health check reports an outage.
    let found = db.read(async |conn| store::search::backlog(conn, BATCH).await).await;
    let Some(ids) = found.ok().filter(|ids| !ids.is_empty()) else { return Ok(Backlog::Empty) };
    for id in ids {
        let indexed = db.write_throttled(async |tx| match store::conversations::lock(tx, id).await? {
            Some((header, _)) => store::search::catch_up(tx, &header).await,
            None => store::search::leave_backlog(tx, id).await,
        });
        indexed.await?;
    }
    Ok(Backlog::More)
}
