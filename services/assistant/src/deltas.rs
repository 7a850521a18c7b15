//! Sends the text of all of a worker's open blocks together, so that a token costs no call of its own.

use std::{
    convert::Infallible,
    sync::{Arc, Weak},
};

use liaison_proto::worker::{TurnDelta, WriteDeltasRequest};
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{MissedTickBehavior, interval},
};

use crate::{
    client::{WorkerClient, retry_transient},
    reply_buffer::{HOLD, ReplyBuffer},
};

/// A request ends once it passes this size.
const REQUEST_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct DeltaSender {
    /// Each with its turn's lease.
    replies: Mutex<Vec<(String, Weak<ReplyBuffer>)>>,
    added: Notify,
}

impl DeltaSender {
    /// Sends the reply's deltas for as long as it lives.
    pub fn add(&self, lease: String, reply: &Arc<ReplyBuffer>) {
        self.replies.lock().push((lease, Arc::downgrade(reply)));
        self.added.notify_one();
    }

    pub async fn run(&self, client: WorkerClient) -> Infallible {
        let mut ticks = interval(HOLD);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            while self.replies.lock().is_empty() {
                self.added.notified().await;
                ticks.reset();
            }
            ticks.tick().await;
            let (request, replies, bytes) = self.collect();
            if replies.is_empty() {
                continue;
            }
            if bytes >= REQUEST_BYTES {
                ticks.reset_immediately();
            }
            // Nothing is lost if this fails: each block comes whole when it ends.
            let sent = retry_transient(|| async { client.clone().write_deltas(request.clone()).await }).await;
            if let Err(status) = sent {
                tracing::warn!(cause = status.message(), "could not send text deltas");
            }
            replies.iter().for_each(|reply| reply.sent());
        }
    }

    /// Returns a request, the replies that are in it, and the bytes of their text.
    fn collect(&self) -> (WriteDeltasRequest, Vec<Arc<ReplyBuffer>>, usize) {
        let (mut request, mut senders, mut bytes) = (WriteDeltasRequest::default(), Vec::new(), 0);
        self.replies.lock().retain(|(lease, reply)| {
            let Some(reply) = reply.upgrade() else { return false };
            if bytes < REQUEST_BYTES
                && let Some((output_offset, delta)) = reply.take_delta()
            {
                bytes += delta.text.len();
                request.deltas.push(TurnDelta { lease: lease.clone(), output_offset, delta: Some(delta) });
                senders.push(reply);
            }
            true
        });
        (request, senders, bytes)
    }
}
