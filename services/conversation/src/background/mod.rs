//! The loops that run commands which no request starts. Each may run on every replica at once.

mod files;
mod leases;
mod purge;
mod requests;

use std::convert::Infallible;

use crate::Conversations;

impl Conversations {
    pub async fn purge_artifacts(self) -> Infallible {
        purge::run(&self).await
    }

    pub async fn tend_requests(self) -> Infallible {
        requests::run(&self).await
    }

    pub async fn sweep_files(self) -> Infallible {
        files::sweep(&self).await
    }

    pub async fn hold_media(self) -> Infallible {
        files::hold_media(&self).await
    }

    pub async fn reap_leases(self) -> Infallible {
        leases::run(&self).await
    }
}
