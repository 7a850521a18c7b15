//! Bounds the memory that is held for clients: for each member, for each org, and in all.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Content is held as it is stored, as it is decoded, and as it is sent.
const COPIES: usize = 3;
/// An org gets this fraction of the whole, and a member this fraction of their org's.
const FRACTION: usize = 4;

pub struct Budget {
    bytes: usize,
    left: Arc<Semaphore>,
    /// By org, and by org and member. One lives as long as a share or a reservation refers to it.
    parts: Mutex<HashMap<Owner, Weak<Semaphore>>>,
}

type Owner = (String, Option<String>);

/// What one member may take of a budget.
#[derive(Clone)]
pub struct Share {
    /// The member's, the org's and the process's, each with its size. They are always taken in this order.
    levels: Arc<[(Arc<Semaphore>, usize); 3]>,
}

/// Part of a budget, which is released on drop.
#[derive(Default)]
pub struct Reservation {
    _permits: Box<[OwnedSemaphorePermit]>,
}

impl Budget {
    pub fn new(bytes: usize) -> Self {
        Self { bytes, left: Semaphore::new(bytes).into(), parts: Mutex::default() }
    }

    pub fn share(&self, org: &str, member: &str) -> Share {
        let of_org = self.bytes / FRACTION;
        let levels = [
            self.part((org.into(), Some(member.into())), of_org / FRACTION),
            self.part((org.into(), None), of_org),
            (self.left.clone(), self.bytes),
        ];
        Share { levels: levels.into() }
    }

    fn part(&self, owner: Owner, bytes: usize) -> (Arc<Semaphore>, usize) {
        let mut parts = self.parts.lock();
        if let Some(part) = parts.get(&owner).and_then(Weak::upgrade) {
            return (part, bytes);
        }
        if parts.len() == parts.capacity() {
            parts.retain(|_, part| part.strong_count() > 0);
            // Leaves room for as many again, so that pruning costs a constant amount for each part.
            let live = parts.len();
            parts.reserve(live);
        }
        let part = Arc::new(Semaphore::new(bytes));
        parts.insert(owner, Arc::downgrade(&part));
        (part, bytes)
    }
}

impl Share {
    /// This much content needs no reservation, so that ordinary events still flow when a share is used up.
    pub const FREE_BYTES: usize = 16 << 10;

    /// Reserves room for `bytes` of content, if there is some now.
    pub fn try_reserve(&self, bytes: usize) -> Option<Reservation> {
        if bytes <= Self::FREE_BYTES { Some(Reservation::default()) } else { self.try_count(bytes) }
    }

    /// Waits for room, in the order of asking. The caller must hold no other part of the same budget meanwhile.
    pub async fn reserve(&self, bytes: usize) -> Reservation {
        let mut permits = Vec::new();
        if bytes > Self::FREE_BYTES {
            for (left, size) in self.levels.iter() {
                permits.extend(left.clone().acquire_many_owned(cost(bytes, *size)).await.ok());
            }
        }
        Reservation { _permits: permits.into() }
    }

    /// Like [`Self::try_reserve`], for a holder that has used up what is free.
    pub(crate) fn try_count(&self, bytes: usize) -> Option<Reservation> {
        let levels = self.levels.iter();
        let permits = levels.map(|(left, size)| left.clone().try_acquire_many_owned(cost(bytes, *size)).ok());
        Some(Reservation { _permits: permits.collect::<Option<_>>()? })
    }
}

/// Content that is larger than a level takes all of it.
fn cost(bytes: usize, level: usize) -> u32 {
    u32::try_from(bytes.saturating_mul(COPIES).min(level)).unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    const MIB: usize = 1 << 20;

    #[test]
    fn a_member_leaves_room_for_their_org_and_an_org_for_the_others() {
        let budget = Budget::new(48 * MIB);
        let take = |org, member| budget.share(org, member).try_reserve(MIB);
        let mut held = vec![take("acme", "a").unwrap()];
        assert!(take("acme", "a").is_none());
        assert!(budget.share("acme", "a").try_reserve(Share::FREE_BYTES).is_some());

        held.extend(["b", "c", "d"].map(|member| take("acme", member).unwrap()));
        assert!(take("acme", "e").is_none());
        assert!(take("other", "e").is_some());

        held.pop();
        assert!(take("acme", "e").is_some());
    }

    #[tokio::test]
    async fn content_larger_than_a_share_waits_until_it_is_alone() {
        let share = Budget::new(48 * MIB).share("acme", "a");
        let held = share.try_reserve(MIB / 2);
        let mut waiting = Box::pin(share.reserve(100 * MIB));
        assert!(waiting.as_mut().now_or_never().is_none());
        drop(held);
        let _all = waiting.await;
        assert!(share.try_reserve(MIB / 2).is_none());
    }

    #[test]
    fn members_who_have_gone_are_forgotten() {
        let budget = Budget::new(MIB);
        (0..10_000).for_each(|member| drop(budget.share("acme", &member.to_string())));
        assert!(budget.parts.lock().len() < 100);
    }
}
