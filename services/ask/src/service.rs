//! The service as the binary sees it: its gRPC routes, its background tasks and the operator's commands.

use std::{convert::Infallible, sync::Arc};

use liaison_platform::{
    db::{self, Db, Tx},
    grpc::{Peer, Server},
    log,
};
use liaison_types::Id;
use tokio_util::sync::CancellationToken;

use crate::{
    Config,
    context::Context,
    delivery, directory,
    error::Result,
    grpc, media,
    operator::{ErasurePreview, erasure, restore},
    store, sweep,
};

#[derive(Clone)]
pub struct Asks(Arc<Context>);

impl Asks {
    pub async fn open(db: Db, config: Config, files: Peer, stopping: CancellationToken) -> db::Result<Self> {
        Ok(Self(Context::load(db, config, files, stopping).await?.into()))
    }

    pub fn register(&self, server: &mut Server) {
        grpc::register(&self.0, server);
    }
}

/// Background tasks. Every replica runs each of them.
impl Asks {
    /// Sends queued notifications and webhooks.
    pub fn deliver(self) -> reqwest::Result<impl Future<Output = Infallible>> {
        delivery::attempt::run(self.0)
    }

    /// Expires asks and steers whose deadline has passed.
    pub async fn sweep(self) -> Infallible {
        sweep::run(&self.0).await
    }

    /// Wakes the long polls of settled asks, in case the bus did not.
    pub async fn poll_settled(self) -> Infallible {
        log::poll_changes(self.0.db.clone(), store::messages::SETTLED_SINCE).await
    }

    /// Removes what deleted projects leave behind.
    pub async fn purge_projects(self) -> Infallible {
        directory::purge::run(&self.0.db).await
    }

    /// Deletes the bytes of discarded uploads.
    pub async fn delete_files(self) -> Infallible {
        media::gc::run_deletions(&self.0).await
    }

    /// Discards uploads that were never used.
    pub async fn sweep_media(self) -> Infallible {
        media::gc::run_sweep(&self.0).await
    }
}

/// The operator's commands.
impl Asks {
    pub async fn preview_erasure(&self, org: &str, member: &str) -> Result<ErasurePreview> {
        erasure::preview(&self.0, org, member).await
    }

    /// The conversation and the id of each operation whose answer holds text that the member wrote.
    pub async fn operations_answered_by(&self, org: &str, member: &str) -> Result<Vec<(Id, Id)>> {
        erasure::operations_answered_by(&self.0, org, member).await
    }

    /// Returns how many messages it changed. Their receipts, decisions and digests stay.
    pub async fn erase_member(&self, org: &str, member: &str, progress: impl FnMut(u64)) -> Result<usize> {
        erasure::erase_member(&self.0, org, member, progress).await
    }

    /// Whether any ask or steer is open.
    pub async fn has_unfinished_work(db: &Db) -> db::Result<bool> {
        db.read(async |conn| store::restore::has_unsettled(conn).await).await
    }

    /// Returns how many there were.
    pub async fn end_all_grants(tx: &mut Tx) -> db::Result<u64> {
        store::grants::delete_all(tx).await
    }

    /// After a restore: withdraws every pending ask of an API key, and returns how many there were.
    pub async fn give_up_asks(&self) -> Result<usize> {
        restore::abandon_asks(&self.0).await
    }

    /// After a restore: makes every open steer `uncertain`, and returns how many there were.
    pub async fn give_up_steers(&self) -> Result<usize> {
        restore::abandon_steers(&self.0).await
    }
}
