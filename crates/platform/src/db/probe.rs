//! Whether the database can serve. One that answers may still take no writes, as when its disk is full.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Db, Error, Result};
use crate::args;

/// More than a usual transaction writes, or the probe would fit where real ones do not.
const PROBE_BYTES: usize = 256 << 10;

/// Writes are in doubt from the start, and from each one that fails, until a probe has been stored.
#[derive(Default)]
pub(super) struct WriteHealth {
    is_proven: AtomicBool,
}

impl WriteHealth {
    pub fn note(&self, failure: &Error) {
        if matches!(failure, Error::Unavailable(_)) && !failure.is_deadlock() {
            self.is_proven.store(false, Relaxed);
        }
    }
}

impl Db {
    /// Only reads, unless writes are in doubt.
    pub async fn check_health(&self) -> Result<()> {
        if self.writes.is_proven.load(Relaxed) {
            return self.read(async |conn| conn.all("SELECT 1", &[]).await.map(drop)).await;
        }
        let filler = vec![1; PROBE_BYTES];
        self.write(async |tx| {
            tx.defer("INSERT INTO write_probes (filler) VALUES ($1)", args![&filler]).await
        })
        .await?;
        self.write(async |tx| tx.defer("DELETE FROM write_probes", &[]).await).await?;
        self.writes.is_proven.store(true, Relaxed);
        Ok(())
    }
}
