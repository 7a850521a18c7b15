//! The workers whose long polls wait in this process. A send gives its turn to one of them in the message's own
//! transaction, which saves the commit of a claim.

use std::collections::{HashMap, VecDeque};

use parking_lot::Mutex;
use tokio::sync::mpsc::{self, OwnedPermit, Sender};

use crate::commands::claim::Claimed;

/// By the assistant's kind, longest waiting first.
#[derive(Default)]
pub struct IdleWorkers(Mutex<HashMap<String, VecDeque<Sender<Claimed>>>>);

/// Room for one turn with a worker, which waits until this is used or dropped.
pub type Seat = OwnedPermit<Claimed>;

impl IdleWorkers {
    pub fn reserve(&self, kind: &str) -> Option<Seat> {
        self.0.lock().get(kind)?.iter().find_map(|worker| worker.clone().try_reserve_owned().ok())
    }

    /// Offers `seats` until one has been used, or `until` is ready. Returns the turns of all that were reserved by then.
    pub async fn wait(&self, kind: &str, seats: usize, until: impl Future) -> Vec<Claimed> {
        let mut claimed = Vec::new();
        if seats == 0 {
            until.await;
            return claimed;
        }
        let (worker, mut given) = mpsc::channel(seats);
        {
            let mut kinds = self.0.lock();
            let workers = kinds.entry(kind.into()).or_default();
            workers.retain(|worker| !worker.is_closed());
            workers.push_back(worker);
        }
        tokio::select! {
            first = given.recv() => claimed.extend(first),
            _ = until => {}
        }
        given.close();
        while given.recv_many(&mut claimed, seats).await > 0 {}
        // Receiving the first freed its seat, which another send may have taken. That turn goes back to the queue.
        claimed.truncate(seats);
        claimed
    }
}
