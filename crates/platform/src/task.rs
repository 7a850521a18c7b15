//! Polling for streams that stay open long, and whose reader may stop reading at any moment.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll, Wake, Waker},
};

use futures_util::{Stream, task::AtomicWaker};
use tokio::task::JoinError;
use tokio_util::task::AbortOnDropHandle;

/// Runs `work` in a task of its own, which is aborted if the result is no longer awaited.
///
/// A response is not polled while its client takes nothing. Work that was suspended inside it would keep its
/// database connection, or its place in a queue, for all that time.
pub async fn spawned<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    joined(AbortOnDropHandle::new(tokio::spawn(crate::context::Context::with_tenant(work)))).await
}

/// A task's result. Its panic goes on in the task that waits.
pub(crate) async fn joined<T>(task: impl Future<Output = Result<T, JoinError>>) -> T {
    match task.await.map_err(JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and drops this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// A future or a stream that is polled only after it was itself woken, and not whenever its task is.
///
/// Polling a cancellation token or a watch channel takes a lock that every stream in the process shares.
pub struct OnWake<T> {
    inner: T,
    signal: Arc<Signal>,
    waker: Waker,
}

struct Signal {
    is_woken: AtomicBool,
    task: AtomicWaker,
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.is_woken.store(true, Ordering::Release);
        self.task.wake();
    }
}

impl<T: Unpin> OnWake<T> {
    pub fn new(inner: T) -> Self {
        let signal = Arc::new(Signal { is_woken: true.into(), task: AtomicWaker::new() });
        Self { inner, waker: signal.clone().into(), signal }
    }

    fn poll_if_woken<R>(
        &mut self,
        task: &Context<'_>,
        poll: impl FnOnce(Pin<&mut T>, &mut Context<'_>) -> Poll<R>,
    ) -> Poll<R> {
        self.signal.task.register(task.waker());
        if !self.signal.is_woken.swap(false, Ordering::AcqRel) {
            return Poll::Pending;
        }
        let outcome = poll(Pin::new(&mut self.inner), &mut Context::from_waker(&self.waker));
        if outcome.is_ready() {
            self.signal.is_woken.store(true, Ordering::Release);
        }
        outcome
    }
}

impl<T: Future + Unpin> Future for OnWake<T> {
    type Output = T::Output;

    fn poll(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<T::Output> {
        self.poll_if_woken(task, T::poll)
    }
}

impl<T: Stream + Unpin> Stream for OnWake<T> {
    type Item = T::Item;

    fn poll_next(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Option<T::Item>> {
        self.poll_if_woken(task, T::poll_next)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use futures_util::{FutureExt, StreamExt, stream};
    use tokio::sync::{mpsc, oneshot};

    use super::*;

    #[tokio::test]
    async fn a_stream_is_polled_only_after_a_wake_up_or_an_item() {
        let ((sender, mut receiver), polls) = (mpsc::channel(2), Cell::new(0));
        let mut items = OnWake::new(stream::poll_fn(|task| {
            polls.set(polls.get() + 1);
            receiver.poll_recv(task)
        }));
        for _ in 0..5 {
            assert_eq!(items.next().now_or_never(), None);
        }
        assert_eq!(polls.get(), 1);

        let (first, _) = tokio::join!(items.next(), async { [1, 2].map(|item| sender.try_send(item)) });
        assert_eq!((first, items.next().await, polls.get()), (Some(1), Some(2), 3));
    }

    #[tokio::test]
    async fn spawned_work_goes_on_unpolled_and_ends_when_it_is_dropped() {
        let ((begin, begun), (alive, dropped)) = (oneshot::channel(), oneshot::channel::<()>());
        let mut work = Box::pin(spawned(async move {
            let (_alive, _) = (alive, begin.send(()));
            std::future::pending::<()>().await;
        }));
        assert_eq!(work.as_mut().now_or_never(), None);
        begun.await.unwrap();
        drop(work);
        assert!(dropped.await.is_err());
    }
}
