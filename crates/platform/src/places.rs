//! A limit on concurrent work, of which no tenant can have more than a quarter.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::context::Context;

/// Tenants are hashed onto this many lanes.
const LANES: usize = 251;

pub struct Places {
    lanes: Vec<Arc<Semaphore>>,
    all: Arc<Semaphore>,
}

/// Held until it is dropped.
pub struct Place {
    _permits: [Option<OwnedSemaphorePermit>; 2],
}

impl Places {
    pub fn new(per_tenant: usize) -> Self {
        let lanes = std::iter::repeat_with(|| Semaphore::new(per_tenant).into()).take(LANES).collect();
        Self { lanes, all: Semaphore::new(4 * per_tenant).into() }
    }

    /// Waits for a place for the current context's tenant.
    pub async fn take(&self) -> Place {
        let lane = self.lanes[(Context::current_tenant() % LANES as u64) as usize].clone();
        Place { _permits: [lane.acquire_owned().await.ok(), self.all.clone().acquire_owned().await.ok()] }
    }
}
