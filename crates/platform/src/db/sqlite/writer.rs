//! SQLite's one writer, which puts many transactions under one commit.
//!
//! It lends its connection to each waiting caller in turn, inside a savepoint. One fsync then
//! makes the whole group durable, so a commit gets cheaper as the load grows.

use tokio::sync::{mpsc, oneshot};

use super::{Connection, generation::Counter};
use crate::{
    bus::{Bus, Publication},
    db::{Error, Result},
    metrics::METRICS,
};

const QUEUE: usize = 1024;
/// Transactions under one commit. It bounds how long the first of them waits.
const GROUP: usize = 64;

#[derive(Clone)]
pub struct Writer(mpsc::Sender<Request>);

enum Request {
    Borrow(Borrower),
    Checkpoint(oneshot::Sender<Result<()>>),
    Close,
}

type Borrower = oneshot::Sender<Result<Loan>>;

/// The writer's connection, on loan. Dropped without `finish`, its work is undone.
pub struct Loan(Option<(Connection, oneshot::Sender<Returned>)>);

type Returned = (Connection, Option<Finished>);

struct Finished {
    /// `None` if the work is to be undone.
    publications: Option<Vec<Publication>>,
    committed: oneshot::Sender<Result<()>>,
}

impl Writer {
    pub(super) fn start(conn: Connection, bus: Bus, counter: Option<Counter>) -> Self {
        let (writer, requests) = mpsc::channel(QUEUE);
        tokio::spawn(serve(conn, requests, bus, counter));
        Self(writer)
    }

    pub async fn borrow(&self) -> Result<Loan> {
        let (borrower, loan) = oneshot::channel();
        self.0.send(Request::Borrow(borrower)).await.map_err(closed)?;
        loan.await.map_err(closed)?
    }

    /// Empties the write-ahead log, which holds older copies of pages.
    pub async fn checkpoint(&self) -> Result<()> {
        let (done, outcome) = oneshot::channel();
        self.0.send(Request::Checkpoint(done)).await.map_err(closed)?;
        outcome.await.map_err(closed)?
    }

    pub async fn close(&self) {
        if self.0.send(Request::Close).await.is_ok() {
            self.0.closed().await;
        }
    }
}

fn closed<T>(_: T) -> Error {
    Error::closing()
}

impl Loan {
    pub fn conn(&mut self) -> &mut Connection {
        &mut self.0.as_mut().expect("a loan holds its connection until it ends").0
    }

    /// Keeps the work if `publications` is `Some`, and otherwise undoes it. Returns when the group has committed.
    pub async fn finish(mut self, publications: Option<Vec<Publication>>) -> Result<()> {
        let (committed, outcome) = oneshot::channel();
        self.end(Some(Finished { publications, committed }));
        outcome.await.map_err(closed)?
    }

    fn end(&mut self, finished: Option<Finished>) {
        if let Some((conn, lender)) = self.0.take() {
            let _ = lender.send((conn, finished));
        }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.end(None);
    }
}

/// Ends when it is closed, or the runtime is.
async fn serve(
    mut conn: Connection,
    mut requests: mpsc::Receiver<Request>,
    bus: Bus,
    mut counter: Option<Counter>,
) -> Option<()> {
    let mut next = None;
    loop {
        let request = if next.is_some() { next.take() } else { requests.recv().await };
        conn = match request? {
            Request::Borrow(first) => {
                let more = || match requests.try_recv().ok()? {
                    Request::Borrow(borrower) => Some(borrower),
                    other => {
                        next = Some(other);
                        None
                    }
                };
                let group = std::iter::once(first).chain(std::iter::from_fn(more)).take(GROUP);
                transact(conn, group, &bus, counter.as_mut()).await?
            }
            Request::Checkpoint(done) => {
                let (conn, outcome) = conn.run_blocking(checkpoint).await?;
                let _ = done.send(outcome);
                conn
            }
            Request::Close => return tokio::task::spawn_blocking(|| drop(conn)).await.ok(),
        };
    }
}

/// Runs one group's transaction, and tells each borrower how it went.
async fn transact(
    mut conn: Connection,
    borrowers: impl Iterator<Item = Borrower>,
    bus: &Bus,
    counter: Option<&mut Counter>,
) -> Option<Connection> {
    let begin = |conn: &mut Connection| conn.run("BEGIN IMMEDIATE");
    let (mut state, mut group) = (begin(&mut conn), Vec::new());
    if state.is_err() {
        (conn, state) = conn.run_blocking(begin).await?;
    }
    for borrower in borrowers {
        // The first borrower needs no savepoint: there is no earlier work to protect.
        let first = group.is_empty();
        if !first {
            state = state.and_then(|()| conn.run("SAVEPOINT loan"));
        }
        if let Err(error) = &state {
            let _ = borrower.send(Err(error.clone()));
            break;
        }
        let (lender, returned) = oneshot::channel();
        let _ = borrower.send(Ok(Loan(Some((conn, lender)))));
        let finished;
        (conn, finished) = returned.await.ok()?;
        let keep = finished.as_ref().is_some_and(|finished| finished.publications.is_some());
        group.extend(finished);
        state = match (keep, first) {
            (true, true) => Ok(()),
            (true, false) => conn.run("RELEASE loan"),
            (false, true) => break,
            (false, false) => conn.run("ROLLBACK TO loan").and_then(|()| conn.run("RELEASE loan")),
        };
    }

    if state.is_ok() && group.iter().any(|finished| finished.publications.is_some()) {
        // Only events and jobs have external effects, so the sweeps of an idle server do not raise the generation.
        let has_publications = group
            .iter()
            .flat_map(|finished| &finished.publications)
            .any(|publications| !publications.is_empty());
        (conn, state) = commit(conn, counter.filter(|_| has_publications)).await?;
    }
    let _ = conn.roll_back();
    for Finished { publications, committed } in group {
        if state.is_ok() {
            publications.into_iter().flatten().for_each(|publication| bus.publish(publication));
        }
        let _ = committed.send(state.clone());
    }
    Some(conn)
}

async fn commit(mut conn: Connection, mut counter: Option<&mut Counter>) -> Option<(Connection, Result<()>)> {
    let generation = match counter.as_mut().map_or(Ok(None), |counter| counter.raise(&mut conn)) {
        Ok(generation) => generation,
        Err(error) => return Some((conn, Err(error))),
    };
    let (conn, state) = conn.run_blocking(|conn| conn.run("COMMIT")).await?;
    METRICS.commits.inc();
    if let (Ok(()), Some(counter), Some(generation)) = (&state, counter, generation) {
        counter.write_marker(generation).await;
    }
    Some((conn, state))
}

fn checkpoint(conn: &mut Connection) -> Result<()> {
    match conn.query("PRAGMA wal_checkpoint(TRUNCATE)", &[])?.rows.pop() {
        Some(outcome) if !outcome.get::<bool>("busy")? => Ok(()),
        _ => Err(Error::Unavailable("a long read holds its log".into())),
    }
}
