//! Expires asks and steers whose deadline has passed, and indexes the messages of an earlier release. Each step locks its
//! row and checks again, so every replica can run it.

use std::{convert::Infallible, time::Duration};

use futures_util::future::join_all;
use liaison_asks_api::MessageId;
use liaison_platform::jobs::{self, Backlog};

use crate::{
    context::Context,
    error::Result,
    messages::withdraw,
    sessions::steer_queue::{self, STEERS},
    store,
};

const INTERVAL: Duration = Duration::from_millis(500);
const BATCH: i64 = 16;
/// Only an upgrade fills that backlog, so this is the wait after a failure.
const INDEX_INTERVAL: Duration = Duration::from_secs(30);

pub async fn run(cx: &Context) -> Infallible {
    tokio::select! {
        never = jobs::sweep("overdue asks", INTERVAL, || expire_asks(cx)) => never,
        never = jobs::sweep("unindexed asks", INDEX_INTERVAL, || index_backlog(cx)) => never,
        never = STEERS.run_expired(&cx.db, Duration::ZERO, |id| steer_queue::time_out(cx, MessageId(id))) => never,
    }
}

async fn expire_asks(cx: &Context) -> Result<Backlog> {
    let overdue = cx.db.read(async |conn| store::messages::overdue(conn, BATCH).await).await?;
    for expired in join_all(overdue.iter().map(|id| withdraw::expire(cx, *id))).await {
        expired?;
    }
    Ok(Backlog::after_batch(overdue.len() as i64, BATCH))
}

async fn index_backlog(cx: &Context) -> Result<Backlog> {
    let ids = cx.db.read(async |conn| store::search::backlog(conn, BATCH).await).await?;
    if !ids.is_empty() {
        cx.db.write_throttled(async |tx| store::search::catch_up(tx, &ids).await).await?;
    }
    Ok(if ids.is_empty() { Backlog::Empty } else { Backlog::More })
}
