//! Counts each subject's requests per minute. Gateways lease them in batches.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use liaison_platform::{
    db,
    jobs::{self, Backlog},
};
use liaison_types::Time;
use parking_lot::Mutex;

use crate::{
    Identity,
    error::{Error, Result},
    store,
};

pub const MAX_SUBJECT_BYTES: usize = 64;
/// It starts with a subject's first request, so that refused clients do not all come back on the minute.
const WINDOW: Duration = Duration::from_mins(1);
/// A lease takes at most `1 / SHARES` of what is left, so that other gateways still get some.
const SHARES: u32 = 10;
const SWEEP_INTERVAL: Duration = Duration::from_mins(10);
const SWEEP_BATCH: i64 = 1000;

#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub leased: i64,
    pub ends_at: Time,
}

/// The counts that this replica keeps while the database takes no writes, so that reads can go on under a limit.
pub type UnstoredWindows = Mutex<HashMap<Vec<u8>, Window>>;

impl Window {
    fn starting(now: Time) -> Self {
        Self { leased: 0, ends_at: now + WINDOW }
    }

    fn lease(&mut self, now: Time, limit: u32, wanted: u32) -> u32 {
        if self.ends_at <= now {
            *self = Self::starting(now);
        }
        // The limit may have been lowered below what is already leased.
        let left = u32::try_from(i64::from(limit) - self.leased).unwrap_or(0);
        let granted = wanted.max(1).min(left.div_ceil(SHARES));
        self.leased += i64::from(granted);
        granted
    }
}

impl Identity {
    /// Returns how many requests were granted, and when their window ends.
    pub(crate) async fn lease(&self, subject: &[u8], limit: u32, wanted: u32) -> Result<(u32, Time)> {
        if !(1..=MAX_SUBJECT_BYTES).contains(&subject.len()) {
            return Err(Error::InvalidSubject);
        }
        if limit == 0 {
            return Err(Error::InvalidLimit);
        }
        let leased = self.db.write(async |tx| {
            let now = tx.now();
            let mut window = store::windows::lock_window(tx, subject, Window::starting(now)).await?;
            let granted = window.lease(now, limit, wanted);
            store::windows::save_window(tx, subject, window).await?;
            Ok((granted, window.ends_at))
        });
        match leased.await {
            Err(Error::Store(db::Error::Unavailable(_))) => {
                let (now, mut windows) = (Time::now(), self.unstored_windows.lock());
                let window = windows.entry(subject.into()).or_insert(Window::starting(now));
                Ok((window.lease(now, limit, wanted), window.ends_at))
            }
            leased => leased,
        }
    }

    /// Deletes the windows that have ended. It may run on every replica at once.
    pub async fn sweep_windows(self) -> Infallible {
        jobs::sweep("rate_windows", SWEEP_INTERVAL, || self.delete_ended_windows()).await
    }

    async fn delete_ended_windows(&self) -> Result<Backlog> {
        let now = Time::now();
        self.unstored_windows.lock().retain(|_, window| now < window.ends_at);
        let deleting = self.db.write(async |tx| store::windows::delete_ended_windows(tx, SWEEP_BATCH).await);
        Ok(Backlog::after_batch(deleting.await?, SWEEP_BATCH))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_gives_out_its_limit_exactly_and_the_next_starts_afresh() {
        let now = Time::from_unix_seconds(1_000);
        for limit in [1, 9, 10, 11, 600, u32::MAX] {
            let mut window = Window::starting(now);
            let grants = std::iter::repeat_with(|| window.lease(now, limit, u32::MAX));
            assert_eq!(grants.take_while(|granted| *granted > 0).sum::<u32>(), limit);
            assert_eq!(window.lease(now, limit - 1, 1), 0);
            assert_eq!(window.lease(now + WINDOW, limit, 1), 1);
            assert_eq!(window.ends_at, now + WINDOW * 2);
        }
    }
}
