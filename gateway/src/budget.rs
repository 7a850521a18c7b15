//! Bounds the memory in large bodies that wait for a slow client, on their way in or out.
//!
//! Small bodies are not counted, so ordinary requests are served even when the budget is exhausted.

use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub const SMALL_BYTES: usize = 64 << 10;
pub const EXHAUSTED: &str = "The server holds too many large bodies. Try again shortly.";

/// In KiB.
#[derive(Clone)]
pub struct MemoryBudget {
    left: Arc<Semaphore>,
    total: u32,
}

/// Part of the budget, which is released on drop.
pub struct Permit(Option<OwnedSemaphorePermit>);

impl MemoryBudget {
    pub fn new(mib: u32) -> Self {
        Self { left: Semaphore::new(mib as usize * 1024).into(), total: mib * 1024 }
    }

    /// `None` if too little is left. A body that is larger than the whole budget takes all of it.
    pub fn take(&self, bytes: usize) -> Option<Permit> {
        if bytes <= SMALL_BYTES {
            return Some(Permit(None));
        }
        let kib = bytes.div_ceil(1024).min(self.total as usize) as u32;
        self.left.clone().try_acquire_many_owned(kib).ok().map(|permit| Permit(Some(permit)))
    }
}

impl Permit {
    /// Keeps the permit until the last clone of the bytes is dropped.
    pub fn attach(self, bytes: Bytes) -> Bytes {
        if self.0.is_some() { Bytes::from_owner(CountedBytes { bytes, _permit: self }) } else { bytes }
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
