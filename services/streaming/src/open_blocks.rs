//! The text so far of the blocks that this process's streams are following. A conversation's streams share one copy,
//! which the deltas extend, and one task that asks the conversation service for whatever those did not bring.

use std::{
    collections::HashMap,
    mem,
    sync::{Arc, Weak},
    time::Duration,
};

use liaison_platform::context::Context;
use liaison_proto::conversation::{GetOpenBlockRequest, GetOpenBlockResponse, TextDelta};
use liaison_types::{Id, text::PartialText};
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, watch},
    time::{sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use crate::Streaming;

/// However many streams open, there is this long between two reads of one block.
const MIN_PAUSE: Duration = Duration::from_millis(100);
/// After this long with no delta the last one may have been lost. Each read that finds nothing doubles the wait.
const SILENCE: Duration = Duration::from_millis(1500);
const MAX_PAUSE: Duration = Duration::from_secs(8);

/// By the conversation.
#[derive(Default)]
pub struct OpenBlocks(Mutex<HashMap<Id, Weak<Watch>>>);

/// Keeps a conversation's open block up to date, for as long as a stream holds it.
pub struct Watch {
    pub shared: Arc<Shared>,
    conversation: Id,
    all: Arc<OpenBlocks>,
    _reads: AbortOnDropHandle<()>,
}

#[derive(Default)]
pub struct Shared {
    pub block: Mutex<OpenBlock>,
    /// Told of each read.
    pub read: watch::Sender<()>,
    wanted: Notify,
}

/// The newest block that is known to have been open. Positions are those of the conversation's stream.
#[derive(Default)]
pub struct OpenBlock {
    /// A delta of it, with no text.
    pub place: TextDelta,
    pub text: PartialText,
    /// The first and the last position at which it was seen open.
    pub seen: (i64, i64),
    /// The last position at which no reply was open.
    pub idle_at: Option<i64>,
    /// Whether deltas have added to it since the last look.
    has_grown: bool,
    /// Its length when a read was last wanted. A gap that no read can fill is asked about once.
    wanted_at: Option<usize>,
}

pub fn is_same_block(a: &TextDelta, b: &TextDelta) -> bool {
    (a.shown_seq, a.block_seq, &a.message_id) == (b.shown_seq, b.block_seq, &b.message_id)
}

impl OpenBlock {
    pub fn add_delta(&mut self, delta: &TextDelta, position: i64) {
        self.has_grown |= self.add(delta, position);
    }

    /// Returns whether there is more text.
    pub fn add_read(&mut self, read: &GetOpenBlockResponse) -> bool {
        let Some(text) = &read.text else {
            self.idle_at = Some(read.position);
            return false;
        };
        self.add(text, read.position)
    }

    fn add(&mut self, delta: &TextDelta, position: i64) -> bool {
        if is_same_block(&self.place, delta) {
            self.seen = (self.seen.0.min(position), self.seen.1.max(position));
        } else if position > self.seen.1 {
            let TextDelta { block_seq, shown_seq, .. } = *delta;
            let place = TextDelta {
                message_id: delta.message_id.clone(),
                block_seq,
                shown_seq,
                ..Default::default()
            };
            *self = Self { place, seen: (position, position), ..Self::default() };
        } else {
            return false;
        }
        let before = self.text.chars();
        self.text.add(delta.offset as usize, &delta.text);
        self.text.chars() > before
    }
}

impl Shared {
    pub fn want_read(&self) {
        self.wanted.notify_one();
    }

    /// For a delta that a stream could not use.
    pub fn report_gap(&self, block: &mut OpenBlock) {
        if block.wanted_at.replace(block.text.chars()) != Some(block.text.chars()) {
            self.want_read();
        }
    }
}

impl Streaming {
    pub(crate) fn watch_open_block(&self, conversation: Id) -> Arc<Watch> {
        let mut watches = self.open_blocks.0.lock();
        if let Some(watch) = watches.get(&conversation).and_then(Weak::upgrade) {
            return watch;
        }
        let shared = Arc::<Shared>::default();
        let reads =
            tokio::spawn(Context::with_tenant(self.clone().read_when_needed(conversation, shared.clone())));
        let all = self.open_blocks.clone();
        let watch = Arc::new(Watch { shared, conversation, all, _reads: AbortOnDropHandle::new(reads) });
        watches.insert(conversation, Arc::downgrade(&watch));
        watch
    }

    /// While deltas arrive in order, this reads nothing.
    async fn read_when_needed(self, conversation: Id, shared: Arc<Shared>) {
        let mut pause = SILENCE;
        loop {
            let is_wanted = timeout(pause, shared.wanted.notified()).await.is_ok();
            if mem::take(&mut shared.block.lock().has_grown) && !is_wanted {
                pause = SILENCE;
                continue;
            }
            let request =
                GetOpenBlockRequest { conversation_id: conversation.to_string(), save_now: is_wanted };
            // A failure costs only the preview, and the next round tries again.
            let read = self.conversations().get_open_block(request).await;
            let has_more = read.is_ok_and(|read| shared.block.lock().add_read(read.get_ref()));
            shared.read.send_replace(());
            pause = match (is_wanted, has_more) {
                // Other replicas are saving what they hold of it.
                (true, _) => MIN_PAUSE,
                (false, true) => SILENCE.min(2 * pause),
                (false, false) => MAX_PAUSE.min(2 * pause),
            };
            sleep(MIN_PAUSE).await;
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watches = self.all.0.lock();
        if watches.get(&self.conversation).is_some_and(|watch| watch.strong_count() == 0) {
            watches.remove(&self.conversation);
        }
    }
}
