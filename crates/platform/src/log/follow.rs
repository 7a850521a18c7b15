//! Following a stream: each event once and in order, whatever the bus does.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep_until};

use super::{Entry, Order};
use crate::{
    bus::{Listener, Notice},
    db::{Db, Result},
    metrics::METRICS,
};

/// Events in one read of the log, and about the most in one batch.
const PAGE: usize = 128;
/// A batch costs a write to every follower's socket. So with this many followers a stream's batches are spaced out,
/// and what comes between two goes out together. An event after a pause is not held back.
const PACING_THRESHOLD: usize = 50;
const PACE_PER_FOLLOWER: Duration = Duration::from_micros(200);
const SLOWEST_PACE: Duration = Duration::from_millis(100);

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
        }
    }

    /// Returns the next events that the log already holds, without waiting for new ones. Once there are none, the bus
    /// delivers the stream: a transient payload published from then on arrives before the events that follow it.
    pub async fn backlog(&mut self) -> Result<Vec<Arc<Entry>>> {
        self.db.bus().flush().await;
        while self.listener.take().is_some() {}
        self.catch_up().await
    }

    /// Waits for at least one entry, and returns all that are ready. No connection is held while it waits.
    pub async fn next(&mut self) -> Result<Vec<Arc<Entry>>> {
        let mut batch = Vec::new();
        while batch.is_empty() {
            if self.behind {
                // Boxed, to keep the query out of the size of an idle follower's future.
                batch = Box::pin(self.catch_up()).await?;
                continue;
            }
            let followers = self.listener.readable().await;
            if followers >= PACING_THRESHOLD {
                if Instant::now() < self.next_batch_at {
                    Box::pin(sleep_until(self.next_batch_at)).await;
                }
                self.next_batch_at = Instant::now() + SLOWEST_PACE.min(PACE_PER_FOLLOWER * followers as u32);
            }
            while !self.behind
                && batch.len() < PAGE
                && let Some(notice) = self.listener.take()
            {
                self.accept(notice, &mut batch);
            }
        }
        Ok(batch)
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
                        self.early = (!entry.logged).then(|| entry.clone());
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
        let (stream, unread) = (self.listener.topic(), self.cursor + 1..i64::MAX);
        let mut entries = self
            .db
            .read(async |conn| super::read(conn, stream, unread, Order::OldestFirst, PAGE as i64).await)
            .await?;
        self.cursor = entries.last().map_or(self.cursor, |last| last.number);
        self.behind = entries.len() == PAGE;
        entries.extend(self.early.take_if(|_| !self.behind));
        Ok(entries)
    }
}
