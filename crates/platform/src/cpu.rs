//! Keeps work whose cost a caller chooses off the runtime's threads, where it would hold up everybody else.

use std::{num::NonZero, sync::LazyLock};

use tokio::sync::Semaphore;

/// Work on this many bytes takes well under a millisecond, so a hop to another thread would be much of its cost.
const IN_PLACE_BYTES: usize = 16 << 10;

/// More than there are cores, so that a short job is not queued behind a few long ones.
static PLACES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(4 * std::thread::available_parallelism().map_or(1, NonZero::get)));

/// Runs work whose cost is in proportion to `bytes`.
pub async fn offload<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> T {
    if bytes <= IN_PLACE_BYTES { work() } else { run(work).await }
}

/// Runs `work` on another thread. Once begun it runs to its end, even if nobody waits any more.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let place = PLACES.acquire().await;
    let span = tracing::Span::current();
    let running = tokio::task::spawn_blocking(move || {
        let _place = place;
        span.in_scope(work)
    });
    match running.await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and drops this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
