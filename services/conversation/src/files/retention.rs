//! Keeping a file for as long as a message refers to it.
//!
//! Only this service knows which files those are. So it drives the sweep of members' files, and holds API keys' uploads
//! in the ask service, which has a sweep of its own.

use std::{convert::Infallible, time::Duration};

use liaison_asks_api::MediaId;
use liaison_platform::{
    Id,
    db::{self, Tx},
    jobs::Family,
};
use liaison_proto::{
    ask::{HoldMediaRequest, ReleaseMediaRequest, media_service_client::MediaServiceClient},
    files::{ListUnusedFilesRequest, SweepUnusedFilesRequest},
};
use tonic::Status;

use crate::{Conversations, error::Result, store};

/// A job's subject is a conversation that has got an attachment through its thread, or was deleted with one.
const MEDIA_HOLDS: Family = Family("media-hold");
const QUEUE: &str = "ask";
const LEASE: Duration = Duration::from_secs(15);
const HOLDS_PER_CALL: usize = 100;
const FIRST_RETRY: Duration = Duration::from_secs(2);
const LAST_RETRY: Duration = Duration::from_mins(10);

/// Call it after an attachment is added, and before the conversation's rows are deleted.
pub async fn queue_media_hold(tx: &mut Tx, conversation: Id) -> db::Result<()> {
    if store::files::assets(tx, conversation).await?.is_empty() {
        return Ok(());
    }
    MEDIA_HOLDS.enqueue(tx, QUEUE, conversation, 0).await
}

impl Conversations {
    /// It may run on every replica at once.
    pub async fn hold_media(self) -> Infallible {
        MEDIA_HOLDS.drive(&self.db, QUEUE, LEASE, |conversation| self.sync_media_holds(conversation)).await
    }

    async fn sync_media_holds(&self, conversation: Id) -> Result<()> {
        let assets = self.db.read(async |conn| store::files::assets(conn, conversation).await).await?;
        let (mut media, conversation_id) =
            (MediaServiceClient::new(self.peers.ask.clone()), conversation.to_string());
        for files in assets.chunks(HOLDS_PER_CALL) {
            let media_ids = files.iter().map(|file| MediaId(*file).to_string()).collect();
            media
                .hold_media(HoldMediaRequest { conversation_id: conversation_id.clone(), media_ids })
                .await?;
        }
        if assets.is_empty() {
            media.release_media(ReleaseMediaRequest { conversation_id }).await?;
        }
        Ok(())
    }

    /// Has members' unused files deleted, unless a message refers to them. It may run on every replica at once.
    pub async fn sweep_files(self) -> Infallible {
        let mut retry = FIRST_RETRY;
        loop {
            match self.sweep_some_files().await {
                Ok(pause) => {
                    retry = FIRST_RETRY;
                    tokio::time::sleep(pause).await;
                }
                Err(error) => {
                    // At the first try the files service may still be starting.
                    if retry > FIRST_RETRY {
                        tracing::warn!(%error, "could not sweep unused files");
                    }
                    tokio::time::sleep(retry).await;
                    retry = LAST_RETRY.min(retry * 2);
                }
            }
        }
    }

    /// Returns how long to wait before the next. A send counts as a use before it shares its file, and the files
    /// service looks at the last use again as it deletes, so a send that races with this loses nothing.
    async fn sweep_some_files(&self) -> Result<Duration> {
        let unused = self.files().list_unused_files(ListUnusedFilesRequest {}).await?.into_inner();
        if unused.file_ids.is_empty() {
            return Ok(unused.interval.and_then(|interval| interval.try_into().ok()).unwrap_or(LAST_RETRY));
        }
        let mut verdicts = SweepUnusedFilesRequest::default();
        for text in unused.file_ids {
            let file =
                text.parse().map_err(|_| Status::internal("The files service gave a malformed id."))?;
            if self.db.read(async |conn| store::files::is_shared_anywhere(conn, file).await).await? {
                verdicts.referenced_file_ids.push(text);
            } else {
                verdicts.unreferenced_file_ids.push(text);
            }
        }
        self.files().sweep_unused_files(verdicts).await?;
        Ok(Duration::ZERO)
    }
}
