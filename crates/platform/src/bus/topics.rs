//! Who in this process listens to what. Each listener has an inbox, which takes no room while it is empty.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::Notice;

/// Notices that wait for one listener. One that falls further behind gets a `Wake` in their place.
const BACKLOG: usize = 128;

#[derive(Default)]
pub(super) struct Topics(Mutex<HashMap<String, Arc<Listeners>>>);

/// Inboxes, by their addresses.
type Listeners = Mutex<HashMap<usize, Arc<Inbox>>>;

#[derive(Default)]
pub(super) struct Inbox {
    pending: Mutex<Pending>,
    arrived: Notify,
}

#[derive(Default)]
struct Pending {
    notices: VecDeque<Notice>,
    /// How many listeners got the last notice.
    listeners: usize,
}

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
        let (notice, listeners) = (notice(), listeners.lock());
        listeners.values().for_each(|inbox| inbox.put(notice.clone(), listeners.len()));
    }
}

impl Inbox {
    fn put(&self, notice: Notice, listeners: usize) {
        let mut pending = self.pending.lock();
        if pending.notices.len() >= BACKLOG {
            pending.notices = [Notice::Wake].into();
        }
        pending.notices.push_back(notice);
        pending.listeners = listeners;
        drop(pending);
        self.arrived.notify_one();
    }

    pub fn take(&self) -> Option<Notice> {
        let notices = &mut self.pending.lock().notices;
        let first = notices.pop_front();
        if notices.is_empty() {
            notices.shrink_to(4);
        }
        first
    }

    /// Returns when there is a notice to take, with how many listeners got the last one.
    pub async fn readable(&self) -> usize {
        loop {
            if let Some(pending) = Some(self.pending.lock()).filter(|pending| !pending.notices.is_empty()) {
                return pending.listeners;
            }
            self.arrived.notified().await;
        }
    }
}
