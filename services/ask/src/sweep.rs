//! What time alone brings about. Each step locks its row and looks again, so every replica can run it.

use std::{convert::Infallible, time::Duration};

use futures_util::future::join_all;
use liaison_asks_api::MessageId;
use liaison_platform::log;

use crate::{Asks, error::Result, steers::STEERS, store};

const INTERVAL: Duration = Duration::from_millis(500);
const BATCH: i64 = 16;

impl Asks {
    /// Expires asks, and takes back steers whose lease has run out.
    pub async fn sweep(self) -> Infallible {
        loop {
            match self.sweep_once().await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::warn!(%error, "could not sweep asks"),
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }

    /// Returns whether there may be more.
    async fn sweep_once(&self) -> Result<bool> {
        let due = self.db.read(async |conn| {
            let (asks, steers) =
                (store::messages::overdue(conn, BATCH).await?, STEERS.overdue(conn, BATCH).await?);
            Ok::<_, liaison_platform::db::Error>((asks, steers))
        });
        let (asks, steers) = due.await?;
        let expired = join_all(asks.iter().map(|id| self.expire(*id))).await;
        let reclaimed = join_all(steers.iter().map(|id| self.reclaim_steer(MessageId(*id)))).await;
        expired.into_iter().map(|outcome| outcome.map(drop)).chain(reclaimed).collect::<Result<()>>()?;
        Ok(asks.len().max(steers.len()) as i64 == BATCH)
    }

    /// Wakes the long polls of an ask that has settled, in case the bus did not.
    pub async fn poll_settled(self) -> Infallible {
        log::poll_changes(self.db, store::messages::SETTLED_SINCE).await
    }
}
