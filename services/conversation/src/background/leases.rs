//! Takes turns away from workers that have gone silent.

use std::{convert::Infallible, time::Duration};

use futures_util::future::join_all;

use crate::{Conversations, commands::expire::expire_lease, store::jobs::TURNS};

const INTERVAL: Duration = Duration::from_millis(500);
const BATCH: i64 = 64;

pub async fn run(service: &Conversations) -> Infallible {
    let mut reachable = true;
    loop {
        tokio::time::sleep(INTERVAL).await;
        let overdue = service.db.read(async |conn| TURNS.overdue(conn, BATCH).await).await;
        // Nobody could renew during an outage, so workers get time to do so first.
        if !std::mem::replace(&mut reachable, overdue.is_ok()) && reachable {
            tokio::time::sleep(service.config.lease / 3).await;
            continue;
        }
        join_all(overdue.into_iter().flatten().map(async |conversation| {
            match expire_lease(&service.db, conversation).await {
                Ok(true) => tracing::warn!(%conversation, "a turn's lease ran out"),
                Ok(false) => {}
                Err(error) => tracing::warn!(%conversation, %error, "could not take back a turn"),
            }
        }))
        .await;
    }
}
