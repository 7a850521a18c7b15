//! The notices that wait for one listener. An inbox that overflows holds a `Wake` in their place.

use std::{
    collections::VecDeque,
    future::poll_fn,
    task::{Poll, Waker},
};

use parking_lot::Mutex;

use super::{MAX_BYTES, Notice};
use crate::budget::{Reservation, Share};

const MAX_NOTICES: usize = 128;

#[derive(Default)]
pub(crate) struct Inbox(Mutex<State>);

#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    Any,
    Transient,
}

#[derive(Default)]
struct State {
    notices: VecDeque<Waiting>,
    bytes: usize,
    /// How many listeners got the last notice.
    listeners: usize,
    share: Option<Share>,
    /// While it is set, the inbox holds no more than is free.
    is_released: bool,
    reader: Option<(Waker, Wanted)>,
}

struct Waiting {
    notice: Notice,
    bytes: usize,
    held: Option<Reservation>,
}

/// Until it is dropped, its inbox reserves nothing.
pub(crate) struct Released<'a>(&'a Inbox);

impl Inbox {
    pub(super) fn put(&self, notice: Notice, bytes: usize, listeners: usize) {
        let mut state = self.0.lock();
        let is_transient = notice.is_transient();
        if let Err(notice) = state.push(notice, bytes) {
            state.overflow();
            let _left_to_the_log = state.push(notice, bytes);
        }
        state.listeners = listeners;
        let reader = state.reader.take_if(|(_, wanted)| is_transient || matches!(wanted, Wanted::Any));
        drop(state);
        if let Some((waker, _)) = reader {
            waker.wake();
        }
    }

    /// The oldest notice, and the reservation for it if it needed one.
    pub fn take(&self) -> Option<(Notice, Option<Reservation>)> {
        let mut state = self.0.lock();
        let Waiting { notice, bytes, held } = state.notices.pop_front()?;
        state.bytes -= bytes;
        if state.notices.is_empty() {
            state.notices.shrink_to(4);
        }
        Some((notice, held))
    }

    /// Returns when such a notice waits, with how many listeners got the last one. It serves one caller at a time.
    pub fn readable(&self, wanted: Wanted) -> impl Future<Output = usize> + Unpin {
        poll_fn(move |task| {
            let mut state = self.0.lock();
            let is_wanted = |it: &Waiting| matches!(wanted, Wanted::Any) || it.notice.is_transient();
            if state.notices.iter().any(is_wanted) {
                return Poll::Ready(state.listeners);
            }
            state.reader = Some((task.waker().clone(), wanted));
            Poll::Pending
        })
    }

    pub fn count_against(&self, share: Share) {
        self.0.lock().share = Some(share);
    }

    pub fn release_reservations(&self) -> Released<'_> {
        let mut state = self.0.lock();
        if state.notices.iter().any(|it| it.held.is_some()) {
            state.overflow();
        }
        state.is_released = true;
        Released(self)
    }
}

impl Drop for Released<'_> {
    fn drop(&mut self) {
        self.0.0.lock().is_released = false;
    }
}

impl State {
    /// Gives the notice back if there is no room for it.
    fn push(&mut self, notice: Notice, bytes: usize) -> Result<(), Notice> {
        let total = self.bytes + bytes;
        if self.notices.len() >= MAX_NOTICES || total > MAX_BYTES {
            return Err(notice);
        }
        let mut held = None;
        if let Some(share) = self.share.as_ref().filter(|_| bytes > 0 && total > Share::FREE_BYTES) {
            held = if self.is_released { None } else { share.try_count(bytes) };
            if held.is_none() {
                return Err(notice);
            }
        }
        self.notices.push_back(Waiting { notice, bytes, held });
        self.bytes = total;
        Ok(())
    }

    fn overflow(&mut self) {
        self.notices = [Waiting { notice: Notice::Wake, bytes: 0, held: None }].into();
        self.bytes = 0;
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;
    use crate::{budget::Budget, log::Entry};

    fn put(inbox: &Inbox, bytes: usize) {
        inbox.put(Notice::Entries([Entry::logged(1, vec![0; bytes].into())].into(), None), bytes, 1);
    }

    /// The size of each notice that waits. A `Wake` has none.
    fn take_all(inbox: &Inbox) -> Vec<usize> {
        std::iter::from_fn(|| inbox.take()).map(|(notice, _)| notice.bytes()).collect()
    }

    #[test]
    fn an_inbox_is_bounded_in_bytes() {
        let (inbox, half) = (Inbox::default(), MAX_BYTES / 2);
        (0..3).for_each(|_| put(&inbox, half));
        assert_eq!(take_all(&inbox), [0, half]);
        put(&inbox, MAX_BYTES + 1);
        assert_eq!(take_all(&inbox), [0]);
    }

    #[test]
    fn inboxes_share_a_budget_and_small_notices_need_none() {
        let (share, large) = (Budget::new(48 * MAX_BYTES).share("acme", "ana"), MAX_BYTES * 3 / 4);
        let [first, second] = [(); 2].map(|()| Inbox::default());
        for inbox in [&first, &second] {
            inbox.count_against(share.clone());
            put(inbox, large);
        }
        put(&second, 100);
        assert_eq!(take_all(&second), [0, 100]);

        let _released = first.release_reservations();
        for inbox in [&first, &second] {
            put(inbox, large);
        }
        assert_eq!((take_all(&first), take_all(&second)), (vec![0], vec![large]));
    }

    #[test]
    fn a_paced_reader_waits_only_for_a_transient_payload() {
        let inbox = Inbox::default();
        put(&inbox, 1);
        assert_eq!(inbox.readable(Wanted::Transient).now_or_never(), None);
        inbox.put(Notice::Entries([Entry::transient(1, "a".into())].into(), None), 1, 7);
        assert_eq!(inbox.readable(Wanted::Transient).now_or_never(), Some(7));
    }
}
