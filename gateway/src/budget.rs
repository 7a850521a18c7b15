//! Bounds the memory that large requests and responses hold, and keeps one org from taking all of it.
//!
//! Small ones are not counted, so ordinary requests are served even when the budget is exhausted.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bytes::Bytes;

pub const SMALL_BYTES: usize = 64 << 10;
pub const EXHAUSTED: &str = "The server holds too many large bodies. Try again shortly.";
/// An org may hold this many times what it leaves free: three quarters of the budget, if it is alone.
const HELD_PER_FREE: usize = 3;

/// In bytes.
#[derive(Clone)]
pub struct MemoryBudget(Arc<Mutex<Ledger>>);

struct Ledger {
    total: usize,
    free: usize,
    by_org: HashMap<String, usize>,
}

/// Part of the budget, which is released on drop.
pub struct Permit {
    budget: MemoryBudget,
    org: String,
    bytes: usize,
}

impl MemoryBudget {
    pub fn new(mib: u32) -> Self {
        let total = (mib as usize) << 20;
        Self(Mutex::new(Ledger { total, free: total, by_org: HashMap::new() }).into())
    }

    /// `None` if too little is left for the org. Nothing takes more than half of the budget, however large it is.
    pub fn take(&self, org: &str, bytes: usize) -> Option<Permit> {
        let mut ledger = self.ledger();
        let bytes = bytes.min(ledger.total / 2);
        let free = ledger.free.checked_sub(bytes)?;
        if ledger.by_org.get(org).is_some_and(|held| held + bytes > free * HELD_PER_FREE) {
            return None;
        }
        ledger.free = free;
        *ledger.by_org.entry(org.into()).or_default() += bytes;
        Some(Permit { budget: self.clone(), org: org.into(), bytes })
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Permit {
    /// Keeps the permit until the last clone of the bytes is dropped.
    pub fn attach(self, bytes: Bytes) -> Bytes {
        Bytes::from_owner(CountedBytes { bytes, _permit: self })
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut ledger = self.budget.ledger();
        ledger.free += self.bytes;
        match ledger.by_org.get_mut(&self.org) {
            Some(held) if *held > self.bytes => *held -= self.bytes,
            _ => _ = ledger.by_org.remove(&self.org),
        }
    }
}

struct CountedBytes {
    bytes: Bytes,
    _permit: Permit,
}

impl AsRef<[u8]> for CountedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    #[test]
    fn each_org_leaves_room_for_the_next_and_all_of_it_comes_back() {
        let budget = MemoryBudget::new(64);
        let fill = |org| Vec::from_iter(std::iter::from_fn(|| budget.take(org, MIB)));
        let held = ["a", "b", "c", "d", "e"].map(fill);
        assert_eq!(held.each_ref().map(Vec::len), [48, 12, 3, 1, 0]);
        drop(held);
        assert!(budget.ledger().by_org.is_empty());

        let huge = budget.take("a", 1000 * MIB);
        assert!(huge.is_some() && budget.take("a", 1000 * MIB).is_none());
        assert!(budget.take("b", 1000 * MIB).is_some());
    }
}
