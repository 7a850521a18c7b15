//! The log and its follower, with the test in the place of the bus.

use futures_util::FutureExt;
use liaison_types::{Id, Time};
use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed, TestRunner},
};
use prost::Message;
use tempfile::TempDir;

use super::{Follower, Order, erase_page};
use crate::budget::{Budget, Share};
use crate::{
    bus::{Listener, Notice, Publication},
    db::{Db, Error},
    jobs::Backlog,
    testing,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Got {
    Event(i64),
    TransientAfter(i64),
}
use Got::{Event, TransientAfter};

/// One stream, with a writer and a follower whose buses are not connected. An event's payload is its number.
struct Stream {
    name: String,
    writer: Db,
    reader: Db,
    published: Listener,
    /// Published, and not yet lost.
    in_flight: Vec<Notice>,
    position: i64,
    follower: Follower,
}

impl Stream {
    async fn new(writer: &Db, reader: &Db) -> Self {
        let name = Id::random().to_string();
        writer.write(async |tx| super::create(tx, &name).await).await.unwrap();
        let (published, follower) =
            (writer.bus().listen(name.clone()), Follower::new(reader, name.clone(), 0));
        let (writer, reader) = (writer.clone(), reader.clone());
        let mut stream =
            Self { name, writer, reader, published, in_flight: Vec::new(), position: 0, follower };
        assert_eq!(stream.read().await, []);
        stream
    }

    async fn open() -> (Self, TempDir) {
        let folder = TempDir::new().unwrap();
        (Self::new(&testing::open(&folder).await, &testing::open(&folder).await).await, folder)
    }

    async fn append(&mut self, count: i64) {
        let numbers = self.position + 1..=self.position + count;
        let write = self.writer.write(async |tx| {
            numbers.clone().for_each(|number| tx.stream(self.name.clone()).append(&number));
            Ok::<_, Error>(())
        });
        write.await.unwrap();
        self.position += count;
        self.in_flight.extend(self.published.inbox().take().map(|(notice, _)| notice));
    }

    fn publish_transient(&mut self) {
        self.writer.bus().publish(Publication::transient(self.name.clone(), self.position, &self.position));
        self.in_flight.extend(self.published.inbox().take().map(|(notice, _)| notice));
    }

    fn deliver(&self, index: usize) {
        self.reader.bus().notify(&self.name, self.in_flight[index].clone());
    }

    fn poll_head(&self) {
        self.reader.bus().notify(&self.name, Notice::Head(self.position, Time::now()));
    }

    /// Appends events of `bytes` each, which the bus does not deliver.
    async fn append_large(&mut self, count: usize, bytes: usize) {
        let write = self.writer.write(async |tx| {
            (0..count).for_each(|_| tx.stream(self.name.clone()).append(&vec![1_u8; bytes]));
            Ok::<_, Error>(())
        });
        write.await.unwrap();
        self.position += count as i64;
    }

    /// Closes the stream, with one last event.
    async fn close(&mut self) {
        self.position += 1;
        let write = self.writer.write(async |tx| {
            tx.stream(self.name.clone()).append(&self.position);
            tx.stream(self.name.clone()).close();
            Ok::<_, Error>(())
        });
        write.await.unwrap();
    }

    async fn stored_events(&self) -> usize {
        let sql = "SELECT number FROM stream_events";
        self.reader.read(async |conn| conn.all(sql, &[]).await).await.unwrap().len()
    }

    /// All that the follower returns before it would wait for the bus.
    async fn read(&mut self) -> Vec<Got> {
        let mut got = Vec::new();
        while !self.follower.is_idle() {
            for entry in self.follower.step().await.unwrap() {
                assert_eq!(i64::decode(entry.payload.clone()), Ok(entry.number));
                got.push(if entry.logged { Event(entry.number) } else { TransientAfter(entry.number) });
            }
        }
        got
    }
}

#[tokio::test]
async fn a_repeat_is_dropped_and_a_gap_is_filled_from_the_log() {
    let (mut stream, _folder) = Stream::open().await;
    stream.append(1).await;
    stream.deliver(0);
    stream.deliver(0);
    assert_eq!(stream.read().await, [Event(1)]);

    stream.append(2).await;
    stream.append(1).await;
    stream.deliver(2);
    assert_eq!(stream.read().await, [Event(2), Event(3), Event(4)]);
    stream.deliver(1);
    assert_eq!(stream.read().await, []);
}

#[tokio::test]
async fn a_lost_last_event_arrives_with_the_poll() {
    let (mut stream, _folder) = Stream::open().await;
    stream.append(1).await;
    assert_eq!(stream.read().await, []);
    stream.poll_head();
    assert_eq!(stream.read().await, [Event(1)]);
}

#[tokio::test]
async fn a_transient_payload_that_overtakes_its_events_waits_for_all_pages_of_them() {
    let (mut stream, _folder) = Stream::open().await;
    stream.append(300).await;
    stream.publish_transient();
    stream.deliver(1);
    assert_eq!(stream.read().await, Vec::from_iter((1..=300).map(Event).chain([TransientAfter(300)])));
}

#[tokio::test]
async fn a_follower_whose_inbox_overflows_catches_up_from_the_log() {
    let (mut stream, _folder) = Stream::open().await;
    stream.append(1).await;
    stream.append(1).await;
    stream.deliver(1);
    (0..1000).for_each(|_| stream.deliver(0));
    assert_eq!(stream.read().await, [Event(1), Event(2)]);
}

#[tokio::test]
async fn a_write_under_a_stale_fence_or_to_a_closed_stream_fails() {
    let (Stream { name, writer, .. }, _folder) = Stream::open().await;
    let write = async |change: &dyn Fn(&mut super::StreamWrite)| {
        let write = writer.write(async |tx| {
            change(tx.stream(name.clone()));
            Ok::<_, Error>(())
        });
        write.await
    };
    let (stale, current) = (Id::random(), Id::random());
    write(&|stream| stream.set_fence(Some(current))).await.unwrap();
    assert!(matches!(write(&|stream| stream.require_fence(stale)).await, Err(Error::Fenced)));
    write(&|stream| stream.require_fence(current)).await.unwrap();
    write(&|stream| stream.close()).await.unwrap();
    assert!(matches!(write(&|stream| stream.append(&1)).await, Err(Error::Fenced)));
}

#[tokio::test]
async fn a_page_is_bounded_in_bytes_and_holds_one_event_at_least() {
    let (mut stream, _folder) = Stream::open().await;
    stream.append_large(5, 100_000).await;
    stream.append_large(2, 300_000).await;
    stream.poll_head();
    for expected in [2, 2, 1, 1, 1] {
        assert_eq!(stream.follower.next().await.unwrap().len(), expected);
    }
    assert!(stream.follower.is_idle());
}

#[tokio::test]
async fn with_its_share_used_up_a_follower_gets_small_events_and_waits_for_a_large_one() {
    let (mut stream, _folder) = Stream::open().await;
    stream.append_large(3, Share::FREE_BYTES / 4).await;
    stream.append_large(2, 200_000).await;
    let share = Budget::new(16 << 20).share("acme", "ana");
    let follow = |after| Follower::new(&stream.reader, stream.name.clone(), after).within(share.clone());
    let (mut stalled, mut other) = (follow(3), follow(0));
    assert_eq!(stalled.next().await.unwrap().len(), 1);
    assert_eq!(other.next().await.unwrap().len(), 3);
    assert!(share.try_reserve(200_000).is_none());

    let mut waiting = Box::pin(other.next());
    assert!(waiting.as_mut().now_or_never().is_none());
    drop(stalled);
    assert_eq!(waiting.await.unwrap()[0].number, 4);
}

#[tokio::test]
async fn a_closed_stream_shows_only_its_last_event_and_is_erased_in_pages() {
    let (mut stream, _folder) = Stream::open().await;
    stream.append_large(5, 400_000).await;
    let (db, name) = (stream.writer.clone(), stream.name.clone());
    let erase = async || db.write(async |tx| erase_page(tx, &name).await).await.unwrap();
    assert_eq!((erase().await, stream.stored_events().await), (Backlog::Empty, 5));

    stream.close().await;
    stream.poll_head();
    assert_eq!(stream.read().await, [Event(6)]);
    let listed = db.read(async |conn| super::read(conn, &name, 0..i64::MAX, Order::NewestFirst, 9).await);
    assert_eq!(listed.await.unwrap().len(), 1);
    for (backlog, left) in [(Backlog::More, 4), (Backlog::More, 2), (Backlog::Empty, 1), (Backlog::Empty, 1)]
    {
        assert_eq!((erase().await, stream.stored_events().await), (backlog, left));
    }
}

#[derive(Debug, Clone)]
enum Step {
    Append(i64),
    PublishTransient,
    /// Any publication, also one that was delivered before.
    Deliver(Index),
    Lose(Index),
    PollHead,
    Read,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        6 => (1..4i64).prop_map(Step::Append),
        1 => (120..140i64).prop_map(Step::Append),
        4 => Just(Step::PublishTransient),
        14 => any::<Index>().prop_map(Step::Deliver),
        4 => any::<Index>().prop_map(Step::Lose),
        1 => Just(Step::PollHead),
        8 => Just(Step::Read),
    ]
}

async fn follow_through(mut stream: Stream, steps: Vec<Step>) {
    let mut got = Vec::new();
    for step in steps {
        let in_flight = stream.in_flight.len();
        match step {
            Step::Append(count) => stream.append(count).await,
            Step::PublishTransient => stream.publish_transient(),
            Step::Deliver(_) | Step::Lose(_) if in_flight == 0 => {}
            Step::Deliver(which) => stream.deliver(which.index(in_flight)),
            Step::Lose(which) => drop(stream.in_flight.remove(which.index(in_flight))),
            Step::PollHead => stream.poll_head(),
            Step::Read => got.extend(stream.read().await),
        }
    }
    stream.poll_head();
    got.extend(stream.read().await);

    let mut last = 0;
    for got in got {
        match got {
            Event(number) => assert_eq!(number, std::mem::replace(&mut last, number) + 1),
            TransientAfter(number) => assert!(number <= last, "it came before event {number}"),
        }
    }
    assert_eq!(last, stream.position);
}

#[test]
fn each_event_arrives_once_and_in_order_whatever_the_bus_loses_repeats_or_reorders() {
    let (runtime, folder) = (
        tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap(),
        TempDir::new().unwrap(),
    );
    let (writer, reader) =
        runtime.block_on(async { (testing::open(&folder).await, testing::open(&folder).await) });
    let config =
        Config { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(step(), 0..60), |steps| {
        runtime.block_on(async { follow_through(Stream::new(&writer, &reader).await, steps).await });
        Ok(())
    });
    outcome.unwrap();
}
