//! Removing abandoned uploads, unused files, and objects that no file holds.
//!
//! Every step is idempotent, and removes only what is never needed again, so all replicas run it.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use liaison_platform::jobs::{self, Backlog};
use liaison_types::{Id, Time};

use crate::{Files, error::Result, store};

const INTERVAL: Duration = Duration::from_mins(10);
const BATCH: i64 = 200;

impl Files {
    /// Unused files are not among these steps, since only the conversation service knows which of them can go.
    pub async fn sweep(self) -> Infallible {
        jobs::sweep("files", self.sweep_interval(), || self.sweep_once()).await
    }

    /// A step that fails does not keep the others from running.
    async fn sweep_once(&self) -> Result<Backlog> {
        let outcomes = [self.sweep_abandoned().await, self.sweep_orphans().await, self.sweep_uploads().await];
        outcomes.into_iter().collect::<Result<()>>().map(|()| Backlog::Empty)
    }

    pub(crate) fn sweep_interval(&self) -> Duration {
        let unused = self.config.unused_after().unwrap_or(Duration::MAX);
        INTERVAL.min(self.config.abandoned_after() / 2).min(unused / 2)
    }

    async fn sweep_abandoned(&self) -> Result<()> {
        let since = Time::now() - self.config.abandoned_after();
        while self.db.write(async |tx| store::files::delete_abandoned(tx, since, BATCH).await).await? == BATCH
        {
        }
        Ok(())
    }

    fn unused_since(&self) -> Option<Time> {
        self.config.unused_after().map(|after| Time::now() - after)
    }

    pub(crate) async fn unused(&self) -> Result<Vec<Id>> {
        let Some(since) = self.unused_since() else { return Ok(Vec::new()) };
        Ok(self.db.read(async |conn| store::files::unused(conn, since, BATCH).await).await?)
    }

    pub(crate) async fn sweep_unused(
        &self,
        mut referenced: Vec<Id>,
        mut unreferenced: Vec<Id>,
    ) -> Result<()> {
        let Some(since) = self.unused_since() else { return Ok(()) };
        // Replicas that sweep the same files then lock them in the same order.
        referenced.sort();
        unreferenced.sort();
        self.db
            .write(async |tx| {
                for id in &referenced {
                    store::files::touch(tx, *id).await?;
                }
                for id in &unreferenced {
                    store::files::delete_if_unused(tx, *id, since).await?;
                }
                Ok(())
            })
            .await
    }

    pub(crate) async fn sweep_orphans(&self) -> Result<()> {
        let begun_before = Time::now() - self.config.abandoned_after();
        loop {
            let objects =
                self.db.read(async |conn| store::orphans::deletable(conn, begun_before, BATCH).await).await?;
            for object in &objects {
                self.delete_orphan(object).await?;
            }
            if (objects.len() as i64) < BATCH {
                return Ok(());
            }
        }
    }

    /// A bucket accepts a signed PUT even after its file is deleted or completed. So uploads are found by listing
    /// their prefix, which holds only those in flight. One of an unknown file may be another
    /// database's, so it stays until it is as old as an abandoned upload.
    async fn sweep_uploads(&self) -> Result<()> {
        let abandoned_before = Time::now() - self.config.abandoned_after();
        for uploads in self.storage.uploads().await?.chunks(BATCH as usize) {
            let ids: Vec<_> = uploads.iter().map(|upload| upload.file).collect();
            let files = self.db.read(async |conn| store::files::find_many(conn, &ids).await).await?;
            let is_active: HashMap<_, _> =
                files.iter().map(|file| (file.id, file.content.is_some())).collect();
            for upload in uploads {
                if is_active.get(&upload.file).copied().unwrap_or(upload.written_at <= abandoned_before) {
                    self.storage.delete_upload(upload).await?;
                }
            }
        }
        Ok(())
    }
}
