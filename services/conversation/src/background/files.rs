//! Keeps a file for as long as a message refers to it.
//!
//! Only this service knows which files those are. So it drives the sweep of members' files, and holds API keys' uploads
//! in the ask service, which has a sweep of its own.

use std::{convert::Infallible, time::Duration};

use liaison_asks_api::MediaId;
use liaison_platform::jobs::Timing;
use liaison_proto::{
    ask::{HoldMediaRequest, ReleaseMediaRequest},
    files::{ListUnusedFilesRequest, SweepUnusedFilesRequest},
};
use liaison_types::{Backoff, Id};
use tonic::Status;

use crate::{
    Conversations,
    error::Result,
    store::{self, jobs::MEDIA_HOLDS},
};

const LEASE: Duration = Duration::from_secs(15);
const HOLDS_PER_CALL: usize = 100;
const SWEEP_BACKOFF: Backoff = Backoff::exponential(Duration::from_secs(2), Duration::from_mins(10));

pub async fn hold_media(service: &Conversations) -> Infallible {
    MEDIA_HOLDS
        .run(&service.db, Timing::with_lease(LEASE), |conversation, _| sync_holds(service, conversation))
        .await
}

async fn sync_holds(service: &Conversations, conversation: Id) -> Result<()> {
    let assets = service.db.read(async |conn| store::files::assets(conn, conversation).await).await?;
    let (mut media, conversation_id) = (service.peers.media(), conversation.to_string());
    for files in assets.chunks(HOLDS_PER_CALL) {
        let media_ids = files.iter().map(|file| MediaId(*file).to_string()).collect();
        media.hold_media(HoldMediaRequest { conversation_id: conversation_id.clone(), media_ids }).await?;
    }
    if assets.is_empty() {
        media.release_media(ReleaseMediaRequest { conversation_id }).await?;
    }
    Ok(())
}

/// Has members' unused files deleted, unless a message refers to them. It is no `jobs::sweep`, since the files service sets the interval.
pub async fn sweep(service: &Conversations) -> Infallible {
    let mut failures = 0;
    loop {
        let swept = sweep_page(service).await;
        failures = if swept.is_ok() { 0 } else { failures + 1 };
        // At the first attempt the files service may still be starting.
        if let (Err(error), 2..) = (&swept, failures) {
            tracing::warn!(%error, "could not sweep unused files");
        }
        tokio::time::sleep(swept.unwrap_or_else(|_| SWEEP_BACKOFF.delay(failures))).await;
    }
}

/// Returns how long to wait before the next. A send counts as a use before it shares its file, and the files
/// service looks at the last use again as it deletes, so a send that races with this loses nothing.
async fn sweep_page(service: &Conversations) -> Result<Duration> {
    let unused = service.peers.files().list_unused_files(ListUnusedFilesRequest {}).await?.into_inner();
    if unused.file_ids.is_empty() {
        return Ok(unused.interval.and_then(|it| it.try_into().ok()).unwrap_or(SWEEP_BACKOFF.max_delay()));
    }
    let mut verdicts = SweepUnusedFilesRequest::default();
    for text in unused.file_ids {
        let file = text.parse().map_err(|_| Status::internal("The files service gave a malformed id."))?;
        if service.db.read(async |conn| store::files::is_shared_anywhere(conn, file).await).await? {
            verdicts.referenced_file_ids.push(text);
        } else {
            verdicts.unreferenced_file_ids.push(text);
        }
    }
    service.peers.files().sweep_unused_files(verdicts).await?;
    Ok(Duration::ZERO)
}
