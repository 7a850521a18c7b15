//! Limits how many turns a worker runs at once, and keeps the last slots for those who have few.

use std::{pin::pin, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

/// A turn keeps its slot through a tool call that is over sooner than this.
const QUICK_CALL: Duration = Duration::from_millis(500);
/// Turns that may wait for tools without a slot. Further ones keep theirs, so that memory stays bounded.
const MAX_WAITING: usize = 2000;

pub struct Slots {
    capacity: usize,
    free: Arc<Semaphore>,
    waiting: Semaphore,
}

/// Which turns a worker has room for.
#[derive(Debug, PartialEq)]
pub struct Room {
    pub turns: usize,
    /// How many running turns a member, or an org, may have with those that are taken.
    pub per_member: Option<usize>,
    pub per_org: Option<usize>,
}

/// One turn's hold on a slot, which ends when it is dropped.
pub struct Slot {
    slots: Arc<Slots>,
    permit: Mutex<Option<OwnedSemaphorePermit>>,
}

impl Room {
    /// A running turn is never interrupted, so a fair order alone would let a few members with slow turns fill every
    /// slot. The last tenth is for members with no turn running, and half of that for orgs with few.
    fn with(free: usize, capacity: usize) -> Self {
        let (for_members, for_orgs) = (capacity / 10, capacity / 20);
        if free > for_members {
            Self { turns: free - for_members, per_member: None, per_org: None }
        } else if free > for_orgs {
            Self { turns: free - for_orgs, per_member: Some(1), per_org: None }
        } else {
            Self { turns: free, per_member: Some(1), per_org: Some(free.div_ceil(2)) }
        }
    }

    pub fn is_reserved(&self) -> bool {
        self.per_member.is_some()
    }
}

impl Slots {
    pub fn new(capacity: usize) -> Arc<Self> {
        Arc::new(Self {
            capacity,
            free: Semaphore::new(capacity).into(),
            waiting: Semaphore::new(MAX_WAITING),
        })
    }

    /// Waits for a free slot. Turns that come back from a tool get theirs first.
    pub async fn room(&self) -> Room {
        let _first = self.free.acquire().await;
        Room::with(self.free.available_permits() + 1, self.capacity)
    }

    /// For a turn that was just leased. If its slot has been taken meanwhile, [`Slot::held`] waits for the next.
    pub fn take(self: &Arc<Self>) -> Slot {
        Slot { slots: self.clone(), permit: self.free.clone().try_acquire_owned().ok().into() }
    }
}

impl Slot {
    pub async fn held(&self) {
        if self.permit.lock().is_none() {
            let permit = self.slots.free.clone().acquire_owned().await;
            *self.permit.lock() = permit.ok();
        }
    }

    /// Lets another turn have the slot while `call` takes long.
    pub async fn released_during<T>(&self, call: impl Future<Output = T>) -> T {
        let mut call = pin!(call);
        if let Ok(outcome) = timeout(QUICK_CALL, &mut call).await {
            return outcome;
        }
        let waiting = self.slots.waiting.try_acquire();
        if waiting.is_ok() {
            self.permit.lock().take();
        }
        let outcome = call.await;
        self.held().await;
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_slots_are_for_members_and_orgs_with_few() {
        let room = |free, capacity| {
            let Room { turns, per_member, per_org } = Room::with(free, capacity);
            (turns, per_member, per_org)
        };
        assert_eq!(room(2000, 2000), (1800, None, None));
        assert_eq!(room(200, 2000), (100, Some(1), None));
        assert_eq!(room(100, 2000), (100, Some(1), Some(50)));
        assert_eq!(room(1, 2000), (1, Some(1), Some(1)));
        assert_eq!(room(1, 9), (1, None, None));
    }
}
