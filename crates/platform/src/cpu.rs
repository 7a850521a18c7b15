//! Keeps work whose cost a caller chooses off the runtime's threads, where it would hold up everybody else.

use std::{num::NonZero, sync::LazyLock};

use crate::{places::Places, task::joined};

/// Work on this many bytes takes well under a millisecond, so a hop to another thread would be much of its cost.
const IN_PLACE_BYTES: usize = 16 << 10;

/// A tenant can keep every core busy, and another's work still starts at once.
static PLACES: LazyLock<Places> =
    LazyLock::new(|| Places::new(std::thread::available_parallelism().map_or(1, NonZero::get)));

/// Runs work whose cost is in proportion to `bytes`.
pub async fn offload<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> T {
    if bytes <= IN_PLACE_BYTES { work() } else { run(work).await }
}

/// Runs `work` on another thread. Once begun it runs to its end, even if nobody waits any more.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let place = PLACES.take().await;
    let span = tracing::Span::current();
    let running = tokio::task::spawn_blocking(move || {
        let _place = place;
        span.in_scope(work)
    });
    joined(running).await
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, OnceLock};

    use liaison_types::Id;

    use super::*;
    use crate::context::Context;

    async fn run_for(tenant: &'static str, work: impl FnOnce() + Send + 'static) {
        let running = Context::named(Id::sorted()).scope(async {
            Context::set_tenant(tenant);
            run(work).await;
        });
        running.await;
    }

    #[tokio::test]
    async fn one_tenant_cannot_take_every_place() {
        let (gate, mut greedy) = (Arc::new(OnceLock::new()), tokio::task::JoinSet::new());
        for gate in std::iter::repeat_n(gate.clone(), 8 * std::thread::available_parallelism().unwrap().get())
        {
            greedy.spawn(run_for("acme", move || *gate.wait()));
        }
        tokio::task::yield_now().await;
        let opener = gate.clone();
        let other = run_for("other", move || *opener.get_or_init(|| ()));
        let ran = tokio::time::timeout(std::time::Duration::from_mins(1), other).await;
        gate.get_or_init(|| ());
        assert!(ran.is_ok());
        greedy.join_all().await;
    }
}
