//! Who in this process listens to what.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use super::{Inbox, Notice};

#[derive(Default)]
pub(super) struct Topics(Mutex<HashMap<String, Arc<Listeners>>>);

/// Inboxes, by their addresses.
type Listeners = Mutex<HashMap<usize, Arc<Inbox>>>;

impl Topics {
    /// Returns whether it is the topic's first listener.
    pub fn subscribe(&self, topic: &str, inbox: &Arc<Inbox>) -> bool {
        let mut topics = self.0.lock();
        let mut listeners = topics.entry(topic.into()).or_default().lock();
        listeners.insert(Arc::as_ptr(inbox).addr(), inbox.clone());
        listeners.len() == 1
    }

    /// Returns whether it was the topic's last listener.
    pub fn unsubscribe(&self, topic: &str, inbox: &Arc<Inbox>) -> bool {
        let mut topics = self.0.lock();
        let was_last = topics.get(topic).is_some_and(|listeners| {
            let mut listeners = listeners.lock();
            listeners.remove(&Arc::as_ptr(inbox).addr());
            listeners.is_empty()
        });
        was_last && topics.remove(topic).is_some()
    }

    pub fn has(&self, topic: &str) -> bool {
        self.0.lock().contains_key(topic)
    }

    pub fn all(&self) -> Vec<String> {
        self.0.lock().keys().cloned().collect()
    }

    pub fn notify(&self, topic: &str, notice: impl FnOnce() -> Notice) {
        let Some(listeners) = self.0.lock().get(topic).cloned() else { return };
        let (mut notice, listeners) = (notice(), listeners.lock());
        let bytes = notice.bytes();
        for inbox in listeners.values() {
            inbox.put(notice.clone(), bytes, listeners.len());
            // One follower measures the lag for all of them, since the histogram has a lock.
            if let Notice::Entries(_, written_at) = &mut notice {
                *written_at = None;
            }
        }
    }
}
