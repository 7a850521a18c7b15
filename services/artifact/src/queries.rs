//! Reading heads, versions and histories.

use std::cmp::Reverse;

use liaison_proto::artifact::HistoryEntry;
use liaison_types::{Id, Time};

use crate::{
    Artifacts,
    artifact::Artifact,
    error::{Error, Result},
    limits,
    store::{self, artifacts::Filter, versions::Window},
};

pub struct ListOptions {
    pub include_unpresented: bool,
    pub include_snapshots: bool,
}

impl Artifacts {
    pub(crate) async fn head(&self, conversation: Id, artifact: Id) -> Result<Artifact> {
        let head = self.db.read(async |conn| store::artifacts::head(conn, conversation, artifact).await);
        head.await?.ok_or(Error::NotFound)
    }

    pub(crate) async fn version(&self, conversation: Id, artifact: Id, version: Id) -> Result<Artifact> {
        let found = self.db.read(async |conn| store::artifacts::at(conn, conversation, version).await);
        found.await?.filter(|found| found.id == artifact).ok_or(Error::NotFound)
    }

    /// Returns the heads, most recently changed first, and whether snapshots were left out.
    pub(crate) async fn list(
        &self,
        conversation: Id,
        ListOptions { include_unpresented, include_snapshots }: ListOptions,
    ) -> Result<(Vec<Artifact>, bool)> {
        let documents = Filter { conversation, include_unpresented, snapshots: false };
        let snapshots = Filter { snapshots: true, ..documents };
        self.db
            .snapshot(async |conn| {
                let mut heads = store::artifacts::heads(conn, documents, limits::DOCUMENTS).await?;
                if !include_snapshots {
                    return Ok((heads, false));
                }
                let sizes =
                    store::artifacts::sizes(conn, snapshots, limits::LISTED_SNAPSHOTS as i64 + 1).await?;
                let listed = snapshots_within_limits(&sizes);
                heads.extend(store::artifacts::heads(conn, snapshots, listed as i64).await?);
                heads.sort_by_key(|head| Reverse((head.version.create_time.map(Time::from), head.id)));
                Ok((heads, listed < sizes.len()))
            })
            .await
    }

    /// Returns a page, and where the next one starts.
    pub(crate) async fn history(
        &self,
        conversation: Id,
        artifact: Id,
        window: Window,
    ) -> Result<(Vec<HistoryEntry>, Option<i64>)> {
        let one_more = Window { limit: window.limit + 1, ..window };
        let page =
            self.db.read(async |conn| store::versions::page(conn, conversation, artifact, one_more).await);
        let mut page = page.await?;
        let has_more = page.len() as i64 > window.limit;
        page.truncate(window.limit as usize);
        let next = page.last().filter(|_| has_more).and_then(|last| Some(last.version.as_ref()?.ordinal));
        Ok((page, next))
    }
}

fn snapshots_within_limits(sizes: &[i64]) -> usize {
    let mut total = 0;
    let fits = |size: &&i64| {
        total += **size;
        total <= limits::LISTED_SNAPSHOT_BYTES
    };
    sizes.iter().take(limits::LISTED_SNAPSHOTS).take_while(fits).count()
}
