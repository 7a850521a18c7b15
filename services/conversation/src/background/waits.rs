//! Tells the clients of a turn that has been waiting for a worker that it is in line.

use std::{convert::Infallible, time::Duration};

use liaison_platform::jobs::{self, Backlog};
use liaison_types::Time;

use crate::{
    Conversations,
    error::{Error, Result},
    store,
};

/// A shorter wait is not worth a mention.
const NOTICEABLE: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_secs(1);
const BATCH: i64 = 64;

pub async fn run(service: &Conversations) -> Infallible {
    jobs::sweep("waiting turns", INTERVAL, || show_waits(service)).await
}

async fn show_waits(service: &Conversations) -> Result<Backlog> {
    service.open_replies.prune();
    let since = Time::now() - NOTICEABLE;
    // The health check reports an outage.
    let found =
        service.db.read(async |conn| store::conversations::offered_before(conn, since, BATCH).await).await;
    let Some(ids) = found.ok().filter(|ids| !ids.is_empty()) else { return Ok(Backlog::Empty) };
    let shown = service.db.write(async |tx| {
        let conversations = store::lock_free(tx, &ids).await?;
        let count = conversations.len() as i64;
        for mut conversation in conversations {
            conversation.show_wait(since);
            store::commit(tx, conversation).await?;
        }
        Ok::<_, Error>(count)
    });
    Ok(Backlog::after_batch(shown.await?, BATCH))
}
