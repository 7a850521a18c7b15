//! Records in the database which sessions have a stream open in this process.
//!
//! Openings and closings are written in batches. Streams that stay open share one heartbeat, so they cost the
//! same however many they are, and stop counting soon after their process dies.

use std::{
    collections::{BTreeMap, HashMap, hash_map::Entry},
    convert::Infallible,
    sync::Arc,
    time::Duration,
};

use liaison_platform::db;
use liaison_types::{Backoff, Id, Time};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::{Streaming, session_limit::OwnerKey, store};

const HEARTBEAT: Duration = Duration::from_secs(5);
/// How long the streams of a process still count after its last heartbeat.
const REPLICA_TTL: Duration = Duration::from_secs(15);
/// The pause after a write, so that further changes share the next one.
const BATCH_DELAY: Duration = Duration::from_millis(50);
const RETRY: Backoff = Backoff::constant(Duration::from_secs(1));
/// Sessions in one write, which on SQLite holds up every other writer.
const BATCH: usize = 128;

#[derive(Default)]
pub struct Presence {
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    /// Each session that has streams, and how many.
    open: HashMap<Id, (OwnerKey, usize)>,
    /// The sessions whose record is out of date, each with the reservation that its stream replaces.
    dirty: BTreeMap<Id, Option<Time>>,
}

struct Change {
    session: Id,
    /// `None` if the session has no stream here any more.
    open_for: Option<OwnerKey>,
    reservation: Option<Time>,
}

/// Counts as an open stream until it is dropped.
pub struct OpenStream {
    presence: Arc<Presence>,
    session: Id,
}

impl Presence {
    pub fn open(self: &Arc<Self>, session: Id, owner: OwnerKey, reserved_until: Time) -> OpenStream {
        let mut state = self.state.lock();
        state.open.entry(session).or_insert((owner, 0)).1 += 1;
        state.mark(session, Some(reserved_until));
        self.changed.notify_one();
        OpenStream { presence: self.clone(), session }
    }
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        let mut state = self.presence.state.lock();
        let Entry::Occupied(mut streams) = state.open.entry(self.session) else { return };
        streams.get_mut().1 -= 1;
        if streams.get().1 == 0 {
            streams.remove();
            state.mark(self.session, None);
            self.presence.changed.notify_one();
        }
    }
}

impl State {
    fn mark(&mut self, session: Id, reservation: Option<Time>) {
        let newest = self.dirty.entry(session).or_default();
        *newest = reservation.max(*newest);
    }

    fn mark_all_open(&mut self) {
        self.open.keys().for_each(|&session| _ = self.dirty.entry(session).or_default());
    }

    /// The next batch, or `None` if nothing has changed and no stream needs a heartbeat. It is sorted, so that replicas
    /// lock sessions in the same order.
    fn take_changes(&mut self) -> Option<Vec<Change>> {
        let batch = std::iter::from_fn(|| self.dirty.pop_first()).take(BATCH);
        let changes: Vec<_> = batch
            .map(|(session, reservation)| {
                let open_for = self.open.get(&session).map(|(owner, _)| owner.clone());
                Change { session, open_for, reservation }
            })
            .collect();
        (!changes.is_empty() || !self.open.is_empty()).then_some(changes)
    }
}

impl Streaming {
    /// Runs once in each process that serves streams.
    pub async fn record_presence(self) -> Infallible {
        let (replica, Presence { state, changed }) = (Id::random(), &*self.presence);
        loop {
            if state.lock().dirty.is_empty() {
                tokio::time::sleep(BATCH_DELAY).await;
                let _time_for_a_heartbeat = tokio::time::timeout(HEARTBEAT, changed.notified()).await;
            }
            let Some(changes) = state.lock().take_changes() else { continue };
            match self.record(replica, &changes).await {
                Ok(true) => {}
                // A long outage looks like a crash, and the sweep forgets the replica.
                Ok(false) => state.lock().mark_all_open(),
                Err(error) => {
                    tracing::warn!(%error, "could not record which streams are open");
                    changes.iter().for_each(|change| state.lock().mark(change.session, change.reservation));
                    tokio::time::sleep(RETRY.delay(1)).await;
                }
            }
        }
    }

    /// Returns whether the database still knew of the replica.
    async fn record(&self, replica: Id, changes: &[Change]) -> db::Result<bool> {
        let recorded = self.db.write(async |tx| {
            let known = store::keep_alive(tx, replica, Time::now() + REPLICA_TTL).await?;
            for change in changes {
                match &change.open_for {
                    Some(owner) => store::insert_stream(tx, replica, change.session, owner).await?,
                    None => store::delete_stream(tx, replica, change.session).await?,
                }
                if let Some(until) = change.reservation {
                    store::end_reservation(tx, change.session, until).await?;
                }
            }
            Ok(known)
        });
        recorded.await
    }
}
