//! The tool calls that a worker has under way, which it waits for before it shuts down.

use std::sync::Arc;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct InFlight {
    calls: watch::Sender<Vec<Arc<Call>>>,
    draining: CancellationToken,
}

struct Call {
    /// The lease of the turn that made it.
    lease: String,
    /// For the log.
    name: String,
}

/// Counts a call as under way until it is dropped.
pub struct CallGuard {
    calls: watch::Sender<Vec<Arc<Call>>>,
    call: Arc<Call>,
}

impl InFlight {
    pub fn track(&self, lease: &str, name: String) -> CallGuard {
        let call = Arc::new(Call { lease: lease.into(), name });
        self.calls.send_modify(|calls| calls.push(call.clone()));
        CallGuard { calls: self.calls.clone(), call }
    }

    /// Makes turns hand themselves over before their next call.
    pub fn start_draining(&self) {
        self.draining.cancel();
    }

    pub fn is_draining(&self) -> bool {
        self.draining.is_cancelled()
    }

    pub fn names(&self) -> Vec<String> {
        self.calls.borrow().iter().map(|call| call.name.clone()).collect()
    }

    /// Returns once no call is under way. One can outlive its turn.
    pub async fn idle(&self) {
        let _ = self.calls.subscribe().wait_for(Vec::is_empty).await;
    }

    /// Returns once the turn with this lease has no call under way.
    pub async fn idle_in_turn(&self, lease: &str) {
        let _ = self.calls.subscribe().wait_for(|calls| calls.iter().all(|call| call.lease != lease)).await;
    }
}

impl Drop for CallGuard {
    fn drop(&mut self) {
        self.calls.send_modify(|calls| calls.retain(|call| !Arc::ptr_eq(call, &self.call)));
    }
}
