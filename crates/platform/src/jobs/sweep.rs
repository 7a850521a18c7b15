//! Periodic work that finds its own rows, and so needs no job.

use std::{convert::Infallible, fmt::Display, time::Duration};

/// What one round of a sweep left to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backlog {
    Empty,
    More,
}

impl Backlog {
    /// A full batch may have left more.
    pub fn after_batch<N: PartialOrd>(handled: N, limit: N) -> Self {
        if handled < limit { Self::Empty } else { Self::More }
    }
}

/// Runs `round` until its backlog is empty, and again after each `interval`. Every replica may run it at once.
pub async fn sweep<F, E>(name: &'static str, interval: Duration, round: impl Fn() -> F) -> Infallible
where
    F: Future<Output = Result<Backlog, E>>,
    E: Display,
{
    loop {
        match round().await {
            Ok(Backlog::More) => continue,
            Ok(Backlog::Empty) => {}
            Err(error) => tracing::warn!(sweep = name, %error, "a sweep failed"),
        }
        tokio::time::sleep(interval).await;
    }
}
