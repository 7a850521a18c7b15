//! A connection to either database, and the running of queries on it.

use std::{borrow::Cow, fmt::Write};

use super::{
    Arg, Error, Result, Row,
    postgres::Pooled,
    sqlite::{Loan, Reader},
};
use crate::{
    bus::{Bus, Publication},
    metrics::METRICS,
};

/// Rows in one INSERT. Each count is a prepared statement of its own, so there are few.
const ROWS_PER_INSERT: usize = 32;

pub struct Conn {
    handle: Handle,
    /// Kept here, because the caller wraps the error in a type that `Db::write` cannot read.
    failure: Option<Error>,
}

/// Dropping a handle rolls back whatever it has not committed.
pub(super) enum Handle {
    SqliteReader(Reader),
    SqliteWriter(Loan),
    Postgres(Box<Pooled>),
}

/// What one statement did.
#[derive(Default)]
pub(super) struct Outcome {
    pub rows: Vec<Row>,
    pub changed: u64,
}

impl From<Handle> for Conn {
    fn from(handle: Handle) -> Self {
        Self { handle, failure: None }
    }
}

impl Conn {
    /// Returns every row. SQLite leaves out a closing `FOR UPDATE` or `FOR KEY SHARE`: its one writer needs no row locks.
    pub async fn all(&mut self, sql: &'static str, args: &[Arg<'_>]) -> Result<Vec<Row>> {
        Ok(self.run_one(sql, args).await?.rows)
    }

    /// Returns the row of a query that finds one at most.
    pub async fn optional(&mut self, sql: &'static str, args: &[Arg<'_>]) -> Result<Option<Row>> {
        Ok(self.all(sql, args).await?.pop())
    }

    pub async fn one(&mut self, sql: &'static str, args: &[Arg<'_>]) -> Result<Row> {
        self.optional(sql, args).await?.ok_or_else(|| Error::Internal("a row is missing".into()))
    }

    /// Returns how many rows changed.
    pub async fn execute(&mut self, sql: &'static str, args: &[Arg<'_>]) -> Result<u64> {
        Ok(self.run_one(sql, args).await?.changed)
    }

    /// Runs queries one after another, in one round trip, and returns the rows of each.
    pub async fn batch<const N: usize>(
        &mut self,
        queries: [(&'static str, &[Arg<'_>]); N],
    ) -> Result<[Vec<Row>; N]> {
        let mut outcomes = self.run(&queries).await?;
        Ok(std::array::from_fn(|index| std::mem::take(&mut outcomes[index].rows)))
    }

    /// Runs a query once for each set of arguments, in one round trip.
    pub async fn all_for_each<const N: usize>(
        &mut self,
        sql: &'static str,
        args: &[[Arg<'_>; N]],
    ) -> Result<Vec<Vec<Row>>> {
        if args.is_empty() {
            return Ok(Vec::new());
        }
        let queries = Vec::from_iter(args.iter().map(|args| (sql, &args[..])));
        Ok(self.run(&queries).await?.into_iter().map(|outcome| outcome.rows).collect())
    }

    /// A write in a transaction, whose outcome is not needed. Later statements see it. On PostgreSQL it travels with
    /// the next of them or with the commit, which then reports its failure.
    pub async fn defer(&mut self, sql: &'static str, args: &[Arg<'_>]) -> Result<()> {
        self.defer_text(sql.into(), args).await
    }

    /// Inserts many rows in few statements, which are [deferred](Self::defer). `into` is `table (column, ...)`.
    pub async fn insert<const N: usize>(&mut self, into: &'static str, rows: &[[Arg<'_>; N]]) -> Result<()> {
        self.insert_cells(into, N, rows.as_flattened()).await
    }

    pub(super) async fn insert_cells(&mut self, into: &str, columns: usize, cells: &[Arg<'_>]) -> Result<()> {
        for cells in cells.chunks(ROWS_PER_INSERT * columns) {
            let sql = format!("INSERT INTO {into} VALUES {}", placeholders(cells.len() / columns, columns));
            self.defer_text(sql.into(), cells).await?;
        }
        Ok(())
    }

    async fn defer_text(&mut self, sql: Cow<'static, str>, args: &[Arg<'_>]) -> Result<()> {
        let Handle::Postgres(pooled) = &mut self.handle else {
            return self.run_one(&sql, args).await.map(drop);
        };
        METRICS.statements.inc();
        pooled.conn().defer(sql, args);
        Ok(())
    }

    pub(super) async fn run_one(&mut self, sql: &str, args: &[Arg<'_>]) -> Result<Outcome> {
        Ok(self.run(&[(sql, args)]).await?.swap_remove(0))
    }

    /// With no statements, it sends what was deferred.
    pub(super) async fn run(&mut self, statements: &[(&str, &[Arg<'_>])]) -> Result<Vec<Outcome>> {
        METRICS.statements.inc_by(statements.len() as u64);
        let outcomes = match &mut self.handle {
            Handle::SqliteReader(reader) => reader.run(statements).await,
            Handle::SqliteWriter(loan) => {
                statements.iter().map(|(sql, args)| loan.conn().query(sql, args)).collect()
            }
            // Boxed, or its size would be added to every future that runs a query.
            Handle::Postgres(pooled) => Box::pin(pooled.conn().run(statements)).await,
        };
        outcomes.inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// Runs any number of statements that take no parameters.
    pub(super) async fn script(&mut self, sql: &str) -> Result<()> {
        match &mut self.handle {
            Handle::SqliteReader(_) => Err(Error::Internal("a reader runs no script".into())),
            Handle::SqliteWriter(loan) => loan.conn().script(sql),
            Handle::Postgres(pooled) => pooled.conn().script(sql).await,
        }
    }

    pub(super) fn is_postgres(&self) -> bool {
        matches!(self.handle, Handle::Postgres(_))
    }

    /// Lets this transaction take as long as it needs.
    pub(super) async fn lift_time_limits(&mut self) -> Result<()> {
        if !self.is_postgres() {
            return Ok(());
        }
        self.script("SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0")
            .await
    }

    /// The error of the last statement that failed.
    pub(super) fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// Undoes the transaction. On SQLite it may have read its group's uncommitted writes, so it waits for their
    /// commit: an error must not be based on data that is not durable yet.
    pub(super) async fn roll_back(self) -> Result<()> {
        if let Handle::SqliteWriter(loan) = self.handle { loan.finish(None).await } else { Ok(()) }
    }

    /// Makes the transaction durable, and only then publishes its publications.
    pub(super) async fn commit(self, publications: Vec<Publication>, bus: &Bus) -> Result<()> {
        match (self.handle, self.failure) {
            (Handle::SqliteWriter(loan), _) => loan.finish(Some(publications)).await,
            // PostgreSQL would answer the COMMIT as if it had worked, and roll back.
            (Handle::Postgres(_), Some(failure)) => Err(failure),
            (Handle::Postgres(mut pooled), None) => {
                Box::pin(pooled.conn().commit()).await?;
                METRICS.commits.inc();
                publications.into_iter().for_each(|publication| bus.publish(publication));
                Ok(())
            }
            (Handle::SqliteReader(_), _) => Err(Error::Internal("a reader cannot commit".into())),
        }
    }
}

/// `($1, $2), ($3, $4)`, for two rows of two columns.
fn placeholders(rows: usize, columns: usize) -> String {
    let mut text = String::from("(");
    for n in 1..=rows * columns {
        let after = if n % columns > 0 {
            ", "
        } else if n < rows * columns {
            "), ("
        } else {
            ")"
        };
        write!(text, "${n}{after}").expect("writing to a string succeeds");
    }
    text
}
