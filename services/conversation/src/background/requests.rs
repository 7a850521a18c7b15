//! Moves requests on: applies the answers to their asks, retries what failed, and fires their timers. At
//! start-up it also takes pending asks away from former approvers.

use std::{collections::BTreeSet, convert::Infallible, time::Duration};

use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};
use liaison_asks_api::MessageId;
use liaison_platform::{
    jobs::Timing,
    log::{Entry, Follower},
};
use liaison_proto::{storage::ask::Change, streams};
use liaison_types::Id;
use prost::Message as _;
use tokio::time::timeout;

use crate::{
    Conversations,
    commands::{expire::fire_timer, readdress::readdress, sync_ask::sync_ask},
    error::{Error, Result},
    store::{
        self,
        jobs::{ASK_SYNC_QUEUE, ASK_SYNCS, REQUEST_TIMERS},
    },
};

/// Also how long a sync that failed waits for its next attempt.
const LEASE: Duration = Duration::from_secs(3);
const RETRY_DELAY: Duration = Duration::from_millis(500);
const PAGE: i64 = 200;
/// For each log of settled asks.
const CONCURRENT_SYNCS: usize = 2;
/// Entries between two saves of the cursor. After a restart these are read again, which changes nothing.
const CURSOR_LAG: i64 = 32;

pub async fn run(service: &Conversations) -> Infallible {
    tokio::select! {
        never = ASK_SYNCS.run(&service.db, Timing::with_lease(LEASE), |request, _| sync_ask(service, request)) => never,
        never = follow_settled_asks(service) => never,
        never = REQUEST_TIMERS.run_expired(&service.db, Duration::ZERO, |request| fire_timer(&service.db, request)) => never,
        never = review_approvers(service) => never,
    }
}

async fn follow_settled_asks(service: &Conversations) -> Infallible {
    let mut followers =
        FuturesUnordered::from_iter(streams::all_settled_consents().map(|stream| follow(service, stream)));
    followers.select_next_some().await
}

async fn follow(service: &Conversations, stream: String) -> Infallible {
    loop {
        let Err(error) = apply_settled_asks(service, &stream).await;
        tracing::debug!(%error, "could not follow settled asks");
        tokio::time::sleep(RETRY_DELAY).await;
    }
}

/// Syncs each request whose ask the log names. One that fails gets a job, in the commit that moves the cursor past it.
async fn apply_settled_asks(service: &Conversations, stream: &str) -> Result<Infallible> {
    let db = &service.db;
    let mut saved = db.read(async |conn| store::cursors::position(conn, stream).await).await?;
    let mut follower = Follower::new(db, stream.into(), saved);
    loop {
        let entries = follower.next().await?;
        let requests = Vec::from_iter(entries.iter().filter_map(|entry| request_of(entry)));
        // Sorted, which is the order in which a conversation locks the jobs of a step.
        let mut failed = BTreeSet::new();
        for requests in requests.chunks(CONCURRENT_SYNCS) {
            // A slow one is left to a job too, so that it holds up no later answer.
            let outcomes = join_all(requests.iter().map(|it| timeout(LEASE, sync_ask(service, *it)))).await;
            failed.extend(
                requests
                    .iter()
                    .zip(outcomes)
                    .filter(|(_, it)| !matches!(it, Ok(Ok(()))))
                    .map(|(request, _)| *request),
            );
        }

        let last = entries.last().map_or(saved, |entry| entry.number);
        if !failed.is_empty() || last >= saved + CURSOR_LAG {
            let checkpoint = db.write(async |tx| {
                store::cursors::advance(tx, stream, last).await?;
                for request in &failed {
                    ASK_SYNCS.enqueue(tx, ASK_SYNC_QUEUE, *request, 0).await?;
                }
                Ok::<_, Error>(last)
            });
            saved = checkpoint.await?;
        }
    }
}

fn request_of(entry: &Entry) -> Option<Id> {
    let ask = *entry.view(|payload| Change::decode(payload).ok()?.subject.parse::<MessageId>().ok());
    if ask.is_none() {
        tracing::error!(entry = entry.number, "an entry in the log of settled asks is damaged");
    }
    ask.map(|MessageId(request)| request)
}

/// The rules change only with a restart, so one pass is enough. An answer that comes before it is checked anyway.
async fn review_approvers(service: &Conversations) -> Infallible {
    let mut after = None;
    loop {
        match review_page(service, after).await {
            Ok(None) => return std::future::pending().await,
            Ok(last) => after = last,
            Err(error) => {
                tracing::debug!(%error, "could not review the pending approvals");
                tokio::time::sleep(RETRY_DELAY).await;
            }
        }
    }
}

/// Returns where to go on.
async fn review_page(service: &Conversations, after: Option<(Id, Id)>) -> Result<Option<(Id, Id)>> {
    let page =
        service.db.read(async |conn| store::requests::pending_consents(conn, after, PAGE).await).await?;
    for request in page.iter().filter(|request| request.has_ask()) {
        readdress(service, request).await?;
    }
    Ok(page.last().map(|request| (request.conversation, request.operation)))
}
