//! Expires asks and steers whose deadline has passed. Each step locks its row and checks again, so every replica can
//! run it.

use std::{convert::Infallible, time::Duration};

use futures_util::future::join_all;
use liaison_asks_api::MessageId;

use crate::{
    context::Context,
    error::{Error, Result},
    messages::withdraw,
    sessions::steer_queue::{self, STEERS},
    store,
};

const INTERVAL: Duration = Duration::from_millis(500);
const BATCH: i64 = 16;

pub async fn run(cx: &Context) -> Infallible {
    loop {
        match sweep_batch(cx).await {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => tracing::warn!(%error, "could not sweep asks"),
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

/// Returns whether there may be more.
async fn sweep_batch(cx: &Context) -> Result<bool> {
    let overdue = cx.db.read(async |conn| {
        Ok::<_, Error>((store::messages::overdue(conn, BATCH).await?, STEERS.overdue(conn, BATCH).await?))
    });
    let (asks, steers) = overdue.await?;
    let expired = join_all(asks.iter().map(|id| withdraw::expire(cx, *id))).await;
    let timed_out = join_all(steers.iter().map(|id| steer_queue::time_out(cx, MessageId(*id)))).await;
    expired.into_iter().map(|result| result.map(drop)).chain(timed_out).collect::<Result<()>>()?;
    Ok(asks.len().max(steers.len()) as i64 == BATCH)
}
