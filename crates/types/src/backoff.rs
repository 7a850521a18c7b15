//! How long to wait after a failed attempt, and when to give up.

use std::time::Duration;

/// A retry policy. Attempts are numbered from 1.
///
/// Each delay has up to an eighth added at random, so that callers that failed together do not retry together.
#[derive(Debug, Clone, Copy)]
pub struct Backoff {
    delays: Delays,
    max_retries: u32,
}

#[derive(Debug, Clone, Copy)]
enum Delays {
    Exponential { first: Duration, max: Duration },
    Schedule(&'static [Duration]),
}

impl Backoff {
    /// The same delay every time, with no limit on retries.
    pub const fn constant(delay: Duration) -> Self {
        Self::exponential(delay, delay)
    }

    /// Doubles from `first` up to `max`, with no limit on retries.
    pub const fn exponential(first: Duration, max: Duration) -> Self {
        Self { delays: Delays::Exponential { first, max }, max_retries: u32::MAX }
    }

    /// One retry after each of `delays`, which are sorted from the shortest.
    pub const fn schedule(delays: &'static [Duration]) -> Self {
        assert!(!delays.is_empty());
        Self { delays: Delays::Schedule(delays), max_retries: delays.len() as u32 }
    }

    pub const fn with_max_retries(self, max_retries: u32) -> Self {
        Self { max_retries, ..self }
    }

    /// The delay after a failed attempt, for a caller that never gives up or has a deadline of its own.
    pub fn delay(self, attempt: u32) -> Duration {
        with_jitter(self.planned(attempt))
    }

    /// The delay after a failed attempt, or `None` if that was the last. The peer's `retry_after` can lengthen
    /// it, up to [`Self::max_delay`].
    pub fn retry(self, attempt: u32, retry_after: Option<Duration>) -> Option<Duration> {
        let requested = retry_after.map_or(Duration::ZERO, |delay| delay.min(self.max_delay()));
        (attempt <= self.max_retries).then(|| with_jitter(self.planned(attempt).max(requested)))
    }

    pub fn max_delay(self) -> Duration {
        self.planned(u32::MAX)
    }

    fn planned(self, attempt: u32) -> Duration {
        let retries = attempt.saturating_sub(1);
        match self.delays {
            Delays::Exponential { first, max } => first.saturating_mul(2u32.saturating_pow(retries)).min(max),
            Delays::Schedule(delays) => delays[(retries as usize).min(delays.len() - 1)],
        }
    }
}

fn with_jitter(delay: Duration) -> Duration {
    let [jitter] = crate::random();
    delay + delay / 2048 * jitter.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_honours_retry_after_up_to_its_longest_delay_and_ends() {
        const BACKOFF: Backoff = Backoff::schedule(&[Duration::from_secs(8), Duration::from_secs(800)]);
        let seconds = |attempt, retry_after| BACKOFF.retry(attempt, retry_after).map(|it| it.as_secs());
        assert_eq!(seconds(1, None), Some(8));
        assert_eq!(seconds(1, Some(Duration::ZERO)), Some(8));
        assert!(matches!(seconds(1, Some(Duration::from_secs(80))), Some(80..90)));
        assert!(matches!(seconds(1, Some(Duration::MAX)), Some(800..900)));
        assert!(matches!(seconds(2, None), Some(800..900)));
        assert_eq!(seconds(3, None), None);
        assert!(matches!(BACKOFF.delay(3).as_secs(), 800..900));
    }

    #[test]
    fn an_exponential_delay_doubles_up_to_its_maximum() {
        let backoff = Backoff::exponential(Duration::from_secs(1), Duration::from_secs(5));
        assert_eq!([1, 2, 3, 4, u32::MAX].map(|attempt| backoff.delay(attempt).as_secs()), [1, 2, 4, 5, 5]);
        assert!(backoff.with_max_retries(2).retry(2, None).is_some());
        assert!(backoff.with_max_retries(2).retry(3, None).is_none());
    }
}
