//! Remembers where the deltas of each open reply go, so that a delta needs no query.
//!
//! An entry is a copy of what the database held at the run's last write. If it is out of date all the same, no harm is
//! done: followers drop a delta from before the event that closed its block.

use std::{collections::HashMap, time::Duration};

use futures_util::FutureExt;
use liaison_platform::bus::{Bus, Listener};
use liaison_proto::conversation::TextDelta;
use liaison_types::Id;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::{domain::run::Lease, store::topics};

/// By the conversation.
pub struct OpenReplies {
    entries: Mutex<HashMap<Id, Entry>>,
    /// How long an entry is trusted without a write or a renewal.
    lifetime: Duration,
}

/// The block that a run is writing.
#[derive(Clone)]
pub struct OpenBlock {
    pub kind: String,
    /// How many of the run's outputs are stored.
    pub outputs: i64,
    pub stop_requested: bool,
    /// A delta of the block, with no text.
    pub delta: TextDelta,
    /// The position of the conversation's stream.
    pub after: i64,
}

struct Entry {
    fence: Id,
    block: OpenBlock,
    expires: Instant,
    /// Woken when the run is stopped or taken away.
    stops: Listener,
}

impl OpenReplies {
    pub fn new(lifetime: Duration) -> Self {
        Self { entries: Mutex::default(), lifetime }
    }

    /// The block that follows `outputs` outputs, if that is the one that is remembered.
    pub fn get(&self, lease: Lease, outputs: i64) -> Option<OpenBlock> {
        let mut entries = self.entries.lock();
        let (entry, now) = (entries.get_mut(&lease.conversation)?, Instant::now());
        if entry.stops.woken().now_or_never().is_some() {
            entry.expires = now;
        }
        (entry.fence == lease.fence && entry.block.outputs == outputs && now < entry.expires)
            .then(|| entry.block.clone())
    }

    pub fn set(&self, bus: &Bus, Lease { conversation, fence }: Lease, block: OpenBlock) {
        let mut entries = self.entries.lock();
        let stops = entries
            .remove(&conversation)
            .map_or_else(|| bus.listen(topics::stop(conversation)), |it| it.stops);
        entries.insert(conversation, Entry { fence, block, expires: Instant::now() + self.lifetime, stops });
    }

    /// For a lease that the database has just shown to be held, with no stop requested.
    pub fn renew(&self, lease: Lease) {
        let now = Instant::now();
        if let Some(entry) = self.entries.lock().get_mut(&lease.conversation)
            && entry.fence == lease.fence
            && now < entry.expires
        {
            entry.expires = now + self.lifetime;
        }
    }

    pub fn remove(&self, conversation: Id) {
        self.entries.lock().remove(&conversation);
    }

    /// Forgets the runs that ended in another process.
    pub fn prune(&self) {
        let now = Instant::now();
        self.entries.lock().retain(|_, entry| now < entry.expires);
    }
}
