//! Keeps a process's revocations and signing keys current, with one query about twice a second.

use std::{convert::Infallible, sync::Arc, time::Duration};

use liaison_platform::db::{Db, Result};
use tokio::time::Instant;

use crate::{Tokens, store};

const PAGE: usize = 5000;
const SWEEP_INTERVAL: Duration = Duration::from_mins(10);

impl Tokens {
    /// Without this, a process lets in only the other processes.
    pub async fn poll_revocations(self: Arc<Self>, db: Db) -> Infallible {
        let (mut position, mut swept_at, mut was_failing) = (0, Instant::now(), false);
        loop {
            let began = Instant::now();
            let outcome = self.catch_up(&db, &mut position).await;
            if let (Err(error), false) = (&outcome, was_failing) {
                tracing::warn!(%error, "cannot read the revocations; still trying");
            }
            was_failing = outcome.is_err();
            if swept_at.elapsed() >= SWEEP_INTERVAL {
                self.revocations().forget_expired();
                swept_at = began;
            }
            self.revocations().finish_read(began, outcome).await;
        }
    }

    async fn catch_up(&self, db: &Db, position: &mut i64) -> Result<()> {
        loop {
            let after = *position;
            let (page, last) =
                db.read(async |conn| store::revocations::after(conn, after, PAGE as i64).await).await?;
            if page.iter().any(|(target, _)| target.is_signing_key()) {
                self.reload_keys(db).await?;
            }
            let is_last = page.len() < PAGE;
            self.revocations().insert(page);
            *position = last;
            if is_last {
                return Ok(());
            }
        }
    }
}
