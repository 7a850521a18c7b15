//! Saves the text of all open blocks together, so that it outlasts a crash and every replica can read it.

use std::{convert::Infallible, time::Duration};

use liaison_platform::jobs::{self, Backlog};
use tokio::time::{sleep, timeout};

use crate::{
    Conversations,
    error::Result,
    store::{self, topics},
};

/// The longest that text stays unsaved. A block that ends sooner is never saved.
const INTERVAL: Duration = Duration::from_secs(1);
/// However many streams ask for checkpoints, there is this long between two.
const MIN_INTERVAL: Duration = Duration::from_millis(100);
const PRUNING_INTERVAL: Duration = Duration::from_secs(10);
const BLOCKS_PER_COMMIT: usize = 500;

pub async fn run(service: &Conversations) -> Infallible {
    let mut requests = service.db.bus().listen(topics::CHECKPOINTS.into());
    loop {
        // A request that comes with nothing to save must not hurry the next checkpoint.
        tokio::select! {
            biased;
            () = service.unsaved_text.until_any() => {}
            () = requests.woken() => continue,
        }
        service.stopping.run_until_cancelled(timeout(INTERVAL, requests.woken())).await;
        // The health check reports an outage, and the text waits for the next round.
        if let Err(error) = save(service).await {
            tracing::debug!(%error, "a checkpoint failed");
        }
        sleep(MIN_INTERVAL).await;
    }
}

async fn save(service: &Conversations) -> Result<()> {
    for checkpoints in service.unsaved_text.all().chunks(BLOCKS_PER_COMMIT) {
        service.db.write(async |tx| store::open_text::insert(tx, checkpoints).await).await?;
        service.unsaved_text.mark_saved(checkpoints);
    }
    Ok(())
}

pub async fn prune(service: &Conversations) -> Infallible {
    jobs::sweep("checkpoints", PRUNING_INTERVAL, || delete_ended(service)).await
}

async fn delete_ended(service: &Conversations) -> Result<Backlog> {
    service.unsaved_text.prune();
    let has_ended = service.db.read(async |conn| store::open_text::has_ended(conn).await).await;
    if !has_ended.unwrap_or(false) {
        return Ok(Backlog::Empty);
    }
    let has_more = service.db.write_throttled(async |tx| store::open_text::delete_ended(tx).await).await?;
    Ok(if has_more { Backlog::More } else { Backlog::Empty })
}
