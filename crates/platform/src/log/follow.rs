//! Following a stream: each event once and in order, whatever the bus does.

use std::{sync::Arc, time::Duration};

use liaison_types::Backoff;
use tokio::time::{Instant, sleep, timeout_at};

use super::{
    Entry,
    pages::{PAGE_EVENTS, Page, Sizes},
};
use crate::{
    budget::{Reservation, Share},
    bus::{Listener, Notice, Wanted},
    db::{Db, Error, Result},
    metrics::METRICS,
    task::spawned,
};

/// The most in one read of the log, unless a single event is larger.
const PAGE_BYTES: usize = 256 << 10;
/// A batch costs a write to every follower's socket. So with this many followers a stream's batches are spaced out,
/// and what comes between two goes out together. An event after a pause is not held back, nor is a transient payload.
const PACING_THRESHOLD: usize = 50;
const PACE_PER_FOLLOWER: Duration = Duration::from_micros(200);
const SLOWEST_PACE: Duration = Duration::from_millis(100);

/// For followers whose source is away.
pub const RETRY: Backoff = Backoff::exponential(Duration::from_millis(250), Duration::from_secs(2));

pub struct Follower {
    db: Db,
    listener: Listener,
    cursor: i64,
    /// Whether the log may hold events that the bus will not bring.
    behind: bool,
    /// A transient payload that came before the events which it follows.
    early: Option<Arc<Entry>>,
    /// The earliest time for the next batch, while batches are paced.
    next_batch_at: Instant,
    share: Option<Share>,
    /// For the last batch. Asking for the next one shows that it has been sent.
    held: Vec<Reservation>,
}

impl Follower {
    /// Follows `stream` from the event after `cursor`. It listens before it reads, so nothing falls between.
    pub fn new(db: &Db, stream: String, cursor: i64) -> Self {
        Self {
            listener: db.bus().listen(stream),
            db: db.clone(),
            cursor,
            behind: true,
            early: None,
            next_batch_at: Instant::now(),
            share: None,
            held: Vec::new(),
        }
    }

    /// Counts the entries that wait for this follower, and those that it has returned last, against `share`.
    pub fn within(self, share: Share) -> Self {
        self.listener.inbox().count_against(share.clone());
        Self { share: Some(share), ..self }
    }

    /// Returns the next events that the log already holds, without waiting for new ones. Once there are none, the bus
    /// delivers the stream: a transient payload published from then on arrives before the events that follow it.
    pub async fn backlog(&mut self) -> Result<Vec<Arc<Entry>>> {
        self.held.clear();
        self.db.bus().flush().await;
        while self.listener.inbox().take().is_some() {}
        self.catch_up().await
    }

    /// Waits for at least one entry, and returns those that are ready. It holds no connection while it waits, and
    /// waits out a database that is unavailable.
    pub async fn next(&mut self) -> Result<Vec<Arc<Entry>>> {
        let mut failures = 0;
        loop {
            match self.step().await {
                Ok(batch) if batch.is_empty() => {}
                Err(Error::Unavailable(_)) => {
                    failures += 1;
                    Box::pin(sleep(RETRY.delay(failures))).await;
                }
                outcome => return outcome,
            }
        }
    }

    /// Reads a page of the log, or waits for the bus. Either may bring nothing new.
    pub(super) async fn step(&mut self) -> Result<Vec<Arc<Entry>>> {
        self.held.clear();
        if self.behind {
            // Boxed, to keep the query out of the size of an idle follower's future.
            return Box::pin(self.catch_up()).await;
        }
        let followers = self.listener.inbox().readable(Wanted::Any).await;
        if followers >= PACING_THRESHOLD {
            let mut now = Instant::now();
            if now < self.next_batch_at {
                let urgent = self.listener.inbox().readable(Wanted::Transient);
                let _time_for_a_batch = Box::pin(timeout_at(self.next_batch_at, urgent)).await;
                now = Instant::now();
            }
            self.next_batch_at = now + SLOWEST_PACE.min(PACE_PER_FOLLOWER * followers as u32);
        }
        let mut batch = Vec::new();
        while !self.behind
            && batch.len() < PAGE_EVENTS
            && let Some((notice, held)) = self.listener.inbox().take()
        {
            self.held.extend(held);
            self.accept(notice, &mut batch);
        }
        Ok(batch)
    }

    /// Whether a step would wait for the bus.
    #[cfg(test)]
    pub(super) fn is_idle(&self) -> bool {
        use futures_util::FutureExt;
        !self.behind && self.listener.inbox().readable(Wanted::Any).now_or_never().is_none()
    }

    fn accept(&mut self, notice: Notice, batch: &mut Vec<Arc<Entry>>) {
        match notice {
            Notice::Wake => self.behind = true,
            Notice::Head(position, _) if position <= self.cursor => {}
            Notice::Head(_, written_at) => {
                METRICS.delivery_lag.observe(written_at.elapsed().as_secs_f64());
                self.behind = true;
            }
            Notice::Entries(entries, written_at) => {
                if let Some(written_at) = written_at {
                    METRICS.delivery_lag.observe(written_at.elapsed().as_secs_f64());
                }
                for entry in entries.iter() {
                    if entry.number > self.cursor + i64::from(entry.logged) {
                        self.behind = true;
                        // It is kept with no reservation.
                        self.early =
                            (!entry.logged && entry.bytes() <= Share::FREE_BYTES).then(|| entry.clone());
                        return;
                    }
                    if !entry.logged || entry.number > self.cursor {
                        self.cursor = self.cursor.max(entry.number);
                        batch.push(entry.clone());
                    }
                }
            }
        }
    }

    async fn catch_up(&mut self) -> Result<Vec<Arc<Entry>>> {
        self.behind = true;
        let (db, stream, first) = (self.db.clone(), self.listener.topic().to_owned(), self.cursor + 1);
        let sizes =
            spawned(
                async move { db.read(async |conn| Sizes::starting_at(conn, &stream, first).await).await },
            );
        let Some((page, held)) = self.reserve_page(&sizes.await?).await else {
            self.behind = false;
            return Ok(Vec::from_iter(self.early.take()));
        };
        let (db, stream, has_more) = (self.db.clone(), self.listener.topic().to_owned(), page.has_more);
        let mut entries =
            spawned(async move { db.read(async |conn| page.read(conn, &stream).await).await }).await?;
        self.held.push(held);
        // A page is empty if the stream has been closed since its sizes were read.
        self.behind = has_more || entries.is_empty();
        self.cursor = entries.last().map_or(self.cursor, |last| last.number);
        entries.extend(self.early.take_if(|_| !self.behind));
        Ok(entries)
    }

    /// A whole page if there is room. Otherwise a small one, or one large event once there is room for that.
    async fn reserve_page(&self, sizes: &Sizes) -> Option<(Page, Reservation)> {
        let page = sizes.page(PAGE_BYTES)?;
        let Some(share) = &self.share else { return Some((page, Reservation::default())) };
        if let Some(held) = share.try_reserve(page.bytes) {
            return Some((page, held));
        }
        let page = sizes.page(Share::FREE_BYTES)?;
        // Followers that waited with full inboxes could all be waiting for one another.
        let _released = self.listener.inbox().release_reservations();
        let held = share.reserve(page.bytes).await;
        Some((page, held))
    }
}
