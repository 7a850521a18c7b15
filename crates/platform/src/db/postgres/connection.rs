//! One connection to PostgreSQL. Statements are pipelined: all that are known go out before any answer is awaited.

use std::{
    borrow::Cow,
    collections::HashMap,
    future::poll_fn,
    pin::pin,
    task::{Context, Poll, Waker},
};

use futures_util::{FutureExt, TryStreamExt, future::BoxFuture};
use parking_lot::Mutex;
use tokio_postgres::{
    Client, RowStream, Statement,
    types::{ToSql, Type},
};

use super::Settings;
use crate::{
    db::{Arg, Error, Result, Row, conn::Outcome, error::describe},
    metrics::METRICS,
};

/// A process that freezes must not keep its row locks, and a query that nobody waits for must not run on.
const TIME_LIMITS: &str = "SET idle_in_transaction_session_timeout = '5s'; SET statement_timeout = '5s'";

pub struct Connection {
    client: Client,
    socket: Socket,
    /// Every text is a constant of the program, or an insert of a few rows, so this stays small.
    prepared: HashMap<Box<str>, Statement>,
    /// The start of a transaction, until it is sent.
    begin: Option<&'static str>,
    deferred: Vec<(Cow<'static, str>, Vec<Arg<'static>>)>,
    in_transaction: bool,
    awaits_answers: bool,
}

/// The future that reads and writes the socket, until it has ended. The task that uses the connection polls it, which
/// saves two hops between tasks in each round trip. The mutex is never locked: it lets a future hold a shared reference to
/// its transaction.
struct Socket(Option<Mutex<BoxFuture<'static, Result<(), tokio_postgres::Error>>>>);

impl Connection {
    pub(super) async fn open(settings: &Settings) -> Result<Self> {
        let (client, socket) = settings.server.connect(settings.tls.connector()?).await?;
        let mut conn = Self {
            client,
            socket: Socket(Some(socket.boxed().into())),
            prepared: HashMap::new(),
            begin: None,
            deferred: Vec::new(),
            in_transaction: false,
            awaits_answers: false,
        };
        conn.script(TIME_LIMITS).await.map(|()| conn)
    }

    /// False if the server has hung up. It costs no round trip.
    pub(super) fn is_open(&mut self) -> bool {
        self.socket.poll(&mut unwatched()).is_pending()
    }

    /// `sql` travels with the transaction's first statement.
    pub fn begin(&mut self, sql: &'static str) {
        self.begin = Some(sql);
    }

    pub fn defer(&mut self, sql: Cow<'static, str>, args: &[Arg<'_>]) {
        self.deferred.push((sql, args.iter().map(Arg::to_static).collect()));
    }

    /// Runs what was deferred and then `statements`, in one round trip. Returns the outcomes of `statements`.
    pub async fn run(&mut self, statements: &[(&str, &[Arg<'_>])]) -> Result<Vec<Outcome>> {
        let (begin, deferred) = (self.begin.take(), std::mem::take(&mut self.deferred));
        let mut all = Vec::from_iter(begin.map(|sql| (sql, &[][..])));
        all.extend(deferred.iter().map(|(sql, args)| (&**sql, &args[..])));
        let earlier = all.len();
        all.extend(statements.iter().map(|(sql, args)| (*sql, *args)));
        self.in_transaction |= begin.is_some();
        self.awaits_answers = true;
        for (sql, args) in &all {
            if !self.prepared.contains_key(*sql) {
                let types = Vec::from_iter(args.iter().map(|arg| parameter(arg).0));
                let statement = self.socket.drive(Box::pin(self.client.prepare_typed(sql, &types))).await?;
                self.prepared.insert((*sql).into(), statement);
            }
        }

        let mut sent = Vec::with_capacity(all.len());
        for (sql, args) in &all {
            let values = Vec::from_iter(args.iter().map(|arg| parameter(arg).1));
            let mut query = Box::pin(self.client.query_raw(&self.prepared[*sql], values));
            // The first poll queues the statement. It ends there only by failing, and then no COMMIT may follow.
            if let Some(Err(error)) = (&mut query).now_or_never() {
                return Err(error.into());
            }
            sent.push(query);
        }
        METRICS.round_trips.inc();
        let answers = async {
            let mut outcomes = Vec::with_capacity(sent.len());
            for query in sent {
                outcomes.push(outcome(query.await?).await?);
            }
            Ok(outcomes)
        };
        let mut outcomes = self.socket.drive(answers).await?;
        self.awaits_answers = false;
        outcomes.drain(..earlier);
        Ok(outcomes)
    }

    /// Runs statements that take no parameters, and are not worth preparing.
    pub async fn script(&mut self, sql: &str) -> Result<()> {
        if self.begin.is_some() || !self.deferred.is_empty() {
            self.run(&[]).await?;
        }
        self.awaits_answers = true;
        self.socket.drive(self.client.batch_execute(sql)).await?;
        self.awaits_answers = false;
        Ok(())
    }

    pub async fn commit(&mut self) -> Result<()> {
        if self.in_transaction || !self.deferred.is_empty() {
            self.run(&[("COMMIT", &[])]).await?;
        }
        self.in_transaction = false;
        Ok(())
    }

    /// Forgets what has not been sent. Returns whether the connection is then fit for another user.
    pub(super) fn abandon_unsent(&mut self) -> bool {
        (self.begin, self.deferred) = (None, Vec::new());
        !self.in_transaction && !self.awaits_answers
    }

    pub(super) async fn roll_back(&mut self) -> Result<()> {
        // Outside a transaction, a bare ROLLBACK would put a warning in the server's log.
        self.script(if self.in_transaction { "ROLLBACK" } else { "" }).await?;
        self.in_transaction = false;
        Ok(())
    }

    /// Says goodbye, so that the server logs no broken connection.
    pub(super) async fn close(self) {
        let Self { client, mut socket, .. } = self;
        drop(client);
        poll_fn(|cx| socket.poll(cx)).await;
    }
}

impl Socket {
    /// Runs `work`, which waits for nothing but this socket.
    async fn drive<T>(&mut self, work: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        let mut work = pin!(work);
        let outcome = poll_fn(|cx| {
            if let Poll::Ready(outcome) = work.as_mut().poll(&mut unwatched()) {
                return Poll::Ready(outcome.map_err(Error::from));
            }
            let ended = self.poll(cx);
            match work.as_mut().poll(&mut unwatched()) {
                Poll::Ready(outcome) => Poll::Ready(outcome.map_err(Error::from)),
                Poll::Pending => ended.map(Err),
            }
        })
        .await;
        // Otherwise the connection's next user would wake this task.
        let _ = self.poll(&mut unwatched());
        outcome
    }

    /// Ready, with the cause, once the connection has ended.
    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Error> {
        let ending = self.0.as_mut().map_or(Poll::Ready(Ok(())), |socket| socket.get_mut().poll_unpin(cx));
        ending.map(|ending| {
            self.0 = None;
            Error::Unavailable(ending.map_or_else(|error| describe(&error), |()| "it has hung up".into()))
        })
    }
}

fn unwatched() -> Context<'static> {
    Context::from_waker(Waker::noop())
}

fn parameter<'a>(arg: &'a Arg<'_>) -> (Type, &'a (dyn ToSql + Sync)) {
    match arg {
        Arg::Int(value) => (Type::INT8, value),
        Arg::Bool(value) => (Type::BOOL, value),
        Arg::Text(value) => (Type::TEXT, value),
        Arg::Bytes(value) => (Type::BYTEA, value),
    }
}

async fn outcome(answer: RowStream) -> Result<Outcome, tokio_postgres::Error> {
    let (mut answer, mut rows) = (pin!(answer), Vec::new());
    while let Some(row) = answer.try_next().await? {
        rows.push(Row::Postgres(row));
    }
    Ok(Outcome { rows, changed: answer.rows_affected().unwrap_or(0) })
}
