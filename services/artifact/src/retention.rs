//! Deletes old drafts, and the artifacts of a deleted conversation.

use std::{convert::Infallible, num::NonZeroU64, time::Duration};

use liaison_platform::{
    idempotency,
    jobs::{self, Backlog},
    log,
};
use liaison_types::{Id, Time};

use crate::{
    Artifacts,
    commands::key_scope,
    error::{Error, Result},
    store,
};

const SWEEP_INTERVAL: Duration = Duration::from_mins(10);
/// One transaction deletes this many rows, or stops once their payloads pass this size. Other writers are waiting.
const BATCH: i64 = 100;
const BATCH_BYTES: i64 = 2 << 20;
const THIRTY_DAYS: NonZeroU64 = NonZeroU64::new(30 * 24 * 3600).expect("it is not zero");

/// The `[artifacts]` table of the configuration.
#[derive(Debug, Clone, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ArtifactsConfig {
    /// How long a draft is kept after its writer has replaced it.
    draft_retention_seconds: NonZeroU64,
}

impl Default for ArtifactsConfig {
    fn default() -> Self {
        Self { draft_retention_seconds: THIRTY_DAYS }
    }
}

impl Artifacts {
    /// Deletes old drafts. A draft never becomes a milestone again, so this takes no lock, and may run on
    /// every replica at once.
    pub async fn sweep(self) -> Infallible {
        let retention = Duration::from_secs(self.config.draft_retention_seconds.get());
        jobs::sweep("drafts", SWEEP_INTERVAL.min(retention), || self.delete_drafts(Time::now() - retention))
            .await
    }

    async fn delete_drafts(&self, cutoff: Time) -> Result<Backlog> {
        let deleted = self
            .db
            .write_throttled(async |tx| store::versions::delete_drafts(tx, cutoff, BATCH, BATCH_BYTES).await)
            .await?;
        Ok(if deleted == 0 { Backlog::Empty } else { Backlog::More })
    }

    /// No write commits once the stream is closed, so no artifact appears during the purge. An interrupted
    /// call keeps its progress.
    pub async fn purge(&self, conversation: Id) -> Result<()> {
        let stream = liaison_proto::streams::conversation(conversation);
        if self.db.read(async |conn| log::head(conn, &stream).await).await?.is_some() {
            return Err(Error::NotDeleted);
        }
        while self.purge_batch(conversation).await? == Backlog::More {}
        Ok(())
    }

    async fn purge_batch(&self, conversation: Id) -> Result<Backlog> {
        self.db
            .write_throttled(async |tx| {
                if !store::totals::lock_if_any(tx, conversation).await? {
                    return Ok(Backlog::Empty);
                }
                store::versions::delete_batch(tx, conversation, BATCH, BATCH_BYTES).await?;
                // A sweep may have taken that very batch, so its count would not tell whether any are left.
                let more = store::artifacts::delete_batch(tx, conversation, BATCH).await? > 0
                    || store::versions::any(tx, conversation).await?
                    || idempotency::forget_page(tx, &key_scope(conversation)).await?;
                if more {
                    return Ok(Backlog::More);
                }
                store::totals::delete(tx, conversation).await?;
                Ok(Backlog::Empty)
            })
            .await
    }
}
