//! A connection to either database, and the running of queries on it.

use std::fmt::Write;

use sqlx::{
    AssertSqlSafe, PgConnection, Postgres, SqlSafeStr, SqlStr, Transaction, pool::PoolConnection,
    postgres::PgArguments, query::Query,
};

use super::{
    Arg, Error, Result, Row,
    sqlite::{self, Loan, Reader},
};
use crate::{
    bus::{Bus, Publication},
    metrics::METRICS,
};

/// Rows in one INSERT. Each count is a prepared statement of its own, so there are few.
const ROWS_PER_INSERT: usize = 32;

pub struct Conn {
    handle: Handle,
    deadlocked: bool,
}

/// Dropping a handle rolls back whatever it has not committed.
pub(super) enum Handle {
    SqliteReader(Reader),
    SqliteWriter(Loan),
    PostgresReader(PoolConnection<Postgres>),
    PostgresTransaction(Transaction<'static, Postgres>),
}

pub(super) enum Driver<'a> {
    Sqlite(&'a mut sqlite::Connection),
    Postgres(&'a mut PgConnection),
}

fn bound<'q>(sql: impl SqlSafeStr, args: &'q [Arg<'_>]) -> Query<'q, Postgres, PgArguments> {
    args.iter().fold(sqlx::query(sql), |query, arg| match arg {
        Arg::Int(value) => query.bind(*value),
        Arg::Bool(value) => query.bind(*value),
        Arg::Text(value) => query.bind(value.as_deref()),
        Arg::Bytes(value) => query.bind(*value),
    })
}

/// `($1, $2), ($3, $4)`, for two rows of two columns.
pub(super) fn placeholders(rows: usize, columns: usize) -> String {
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

impl From<Handle> for Conn {
    fn from(handle: Handle) -> Self {
        Self { handle, deadlocked: false }
    }
}

impl Conn {
    /// Returns every row. SQLite leaves out a closing `FOR UPDATE` or `FOR KEY SHARE`: its one writer needs no row locks.
    pub async fn all(&mut self, sql: &'static str, args: &[Arg<'_>]) -> Result<Vec<Row>> {
        match self.driver() {
            Driver::Sqlite(conn) => {
                let locks = sql.contains("FOR UPDATE") || sql.contains("FOR KEY SHARE");
                conn.all(
                    locks.then(|| sql.rsplit_once("FOR ")).flatten().map_or(sql, |(query, _)| query),
                    args,
                )
            }
            Driver::Postgres(conn) => {
                let rows =
                    bound(sql, args).fetch_all(conn).await.map_err(|error| self.record_deadlock(error))?;
                Ok(rows.into_iter().map(Row::Postgres).collect())
            }
        }
    }

    /// Returns the row of a query that finds one at most.
    pub async fn optional(&mut self, sql: &'static str, args: &[Arg<'_>]) -> Result<Option<Row>> {
        Ok(self.all(sql, args).await?.pop())
    }

    pub async fn one(&mut self, sql: &'static str, args: &[Arg<'_>]) -> Result<Row> {
        self.optional(sql, args).await?.ok_or_else(|| sqlx::Error::RowNotFound.into())
    }

    /// Returns how many rows changed.
    pub async fn execute(&mut self, sql: &'static str, args: &[Arg<'_>]) -> Result<u64> {
        self.run(sql.into_sql_str(), args).await
    }

    /// Inserts many rows in few statements. `into` is `table (column, ...)`.
    pub async fn insert<const N: usize>(&mut self, into: &'static str, rows: &[[Arg<'_>; N]]) -> Result<()> {
        for rows in rows.chunks(ROWS_PER_INSERT) {
            let sql = AssertSqlSafe(format!("INSERT INTO {into} VALUES {}", placeholders(rows.len(), N)));
            self.run(sql.into_sql_str(), rows.as_flattened()).await?;
        }
        Ok(())
    }

    async fn run(&mut self, sql: SqlStr, args: &[Arg<'_>]) -> Result<u64> {
        match self.driver() {
            Driver::Sqlite(conn) => conn.execute(sql.as_str(), args),
            Driver::Postgres(conn) => Ok(bound(sql, args)
                .execute(conn)
                .await
                .map_err(|error| self.record_deadlock(error))?
                .rows_affected()),
        }
    }

    pub(super) fn driver(&mut self) -> Driver<'_> {
        match &mut self.handle {
            Handle::SqliteReader(reader) => Driver::Sqlite(reader.conn()),
            Handle::SqliteWriter(loan) => Driver::Sqlite(loan.conn()),
            Handle::PostgresReader(conn) => Driver::Postgres(conn),
            Handle::PostgresTransaction(conn) => Driver::Postgres(conn),
        }
    }

    /// Remembers a deadlock here, because the caller wraps the error in a type that `Db::write` cannot read.
    fn record_deadlock(&mut self, error: sqlx::Error) -> Error {
        self.deadlocked |=
            error.as_database_error().and_then(|e| e.code()).is_some_and(|code| code == "40P01");
        error.into()
    }

    pub(super) fn deadlocked(&self) -> bool {
        self.deadlocked
    }

    /// Undoes the transaction. On SQLite it may have read its group's uncommitted writes, so it waits for their
    /// commit: an error must not be based on data that is not durable yet.
    pub(super) async fn roll_back(self) -> Result<()> {
        if let Handle::SqliteWriter(loan) = self.handle { loan.finish(None).await } else { Ok(()) }
    }

    /// Makes the transaction durable, and only then publishes its publications.
    pub(super) async fn commit(self, publications: Vec<Publication>, bus: &Bus) -> Result<()> {
        match self.handle {
            Handle::SqliteWriter(loan) => loan.finish(Some(publications)).await,
            Handle::PostgresTransaction(transaction) => {
                transaction.commit().await?;
                METRICS.commits.inc();
                publications.into_iter().for_each(|publication| bus.publish(publication));
                Ok(())
            }
            _ => Err(Error::Internal("a reader cannot commit".into())),
        }
    }
}
