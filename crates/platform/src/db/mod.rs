//! One database interface over SQLite and PostgreSQL, for which each query is written once.

mod conn;
pub mod copy;
mod error;
mod folder;
pub mod identity;
mod postgres;
mod schema;
mod sqlite;
mod tx;
mod value;

use std::{path::PathBuf, time::Duration};

pub use conn::Conn;
pub use error::{Error, Result};
pub use folder::FolderLock;
pub use liaison_types::column::Arg;
pub use schema::Schema;
pub use sqlite::generation;
pub use tx::Tx;
pub use value::Row;

use crate::bus::Bus;

/// How long a caller waits for a free connection. An outage is reported after this long.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a whole read or write may take. A database that hangs is reported after this long.
const OPERATION_TIMEOUT: Duration = Duration::from_secs(5);
/// Prepared statements kept by each connection: every query, and every size of multi-row insert.
const STATEMENT_CACHE: usize = 256;

/// Where the data lives.
#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres {
        /// It may hold a password.
        url: String,
        /// The most that the process opens.
        connections: u32,
    },
}

impl Location {
    pub fn postgres(url: &str) -> Self {
        Self::Postgres { url: url.into(), connections: 10 }
    }
}

/// A cheap handle to the database, and to the bus on which its commits are announced.
#[derive(Clone)]
pub struct Db {
    backend: Backend,
    bus: Bus,
}

#[derive(Clone)]
enum Backend {
    Sqlite(sqlite::Database),
    Postgres(postgres::Database),
}

impl Db {
    /// Connects, and brings the given schemas up to date. Safe in several processes at once.
    pub async fn open(location: &Location, schemas: &[Schema], bus: Bus) -> Result<Self> {
        let backend = match location {
            Location::Sqlite(path) => {
                Backend::Sqlite(sqlite::Database::open(path, schemas, bus.clone()).await?)
            }
            Location::Postgres { url, connections } => {
                Backend::Postgres(postgres::Database::open(url, *connections, schemas).await?)
            }
        };
        Ok(Self { backend, bus })
    }

    pub fn bus(&self) -> &Bus {
        &self.bus
    }

    /// Runs queries that each see the latest commit.
    pub async fn read<T, E: From<Error>>(
        &self,
        work: impl AsyncFnOnce(&mut Conn) -> Result<T, E>,
    ) -> Result<T, E> {
        with_timeout(async {
            let mut conn = match &self.backend {
                Backend::Sqlite(db) => db.reader().await?,
                Backend::Postgres(db) => db.reader().await?,
            };
            work(&mut conn).await
        })
        .await
    }

    /// Runs queries that all see the same commit.
    pub async fn snapshot<T, E: From<Error>>(
        &self,
        work: impl AsyncFnOnce(&mut Conn) -> Result<T, E>,
    ) -> Result<T, E> {
        with_timeout(async {
            let mut conn = match &self.backend {
                Backend::Sqlite(db) => db.snapshot().await?,
                Backend::Postgres(db) => db.snapshot().await?,
            };
            work(&mut conn).await
        })
        .await
    }

    /// Runs `work` in a transaction, and returns once that is durable. An error undoes all of it.
    ///
    /// `work` runs again after a deadlock, and on SQLite holds up every other writer. So it must touch
    /// nothing but the transaction: no network call, and no second `write`.
    pub async fn write<T, E: From<Error>>(
        &self,
        work: impl AsyncFnOnce(&mut Tx) -> Result<T, E> + Clone,
    ) -> Result<T, E> {
        with_timeout(async {
            let mut retries = 3;
            loop {
                let mut tx = self.begin().await?;
                let outcome = match work.clone()(&mut tx).await {
                    Ok(value) => tx.flush().await.map(|publications| (value, publications)).map_err(E::from),
                    Err(error) => Err(error),
                };
                match outcome {
                    Ok((value, publications)) => {
                        tx.into_conn().commit(publications, &self.bus).await?;
                        return Ok(value);
                    }
                    Err(_) if tx.deadlocked() && retries > 0 => retries -= 1,
                    Err(error) => {
                        tx.into_conn().roll_back().await?;
                        return Err(error);
                    }
                }
            }
        })
        .await
    }

    /// A `write` that is one of many in a row. On SQLite it then sleeps as long as it took, since another process
    /// can write only if it finds the database free.
    pub async fn write_throttled<T, E: From<Error>>(
        &self,
        work: impl AsyncFnOnce(&mut Tx) -> Result<T, E> + Clone,
    ) -> Result<T, E> {
        let started = tokio::time::Instant::now();
        let value = self.write(work).await?;
        if let Backend::Sqlite(_) = self.backend {
            tokio::time::sleep(started.elapsed()).await;
        }
        Ok(value)
    }

    /// Runs `work` in a transaction, and then undoes it.
    pub async fn dry_run<T, E: From<Error>>(
        &self,
        work: impl AsyncFnOnce(&mut Tx) -> Result<T, E>,
    ) -> Result<T, E> {
        with_timeout(async { work(&mut self.begin().await?).await }).await
    }

    async fn begin(&self) -> Result<Tx> {
        Ok(Tx::new(match &self.backend {
            Backend::Sqlite(db) => conn::Handle::SqliteWriter(db.writer.borrow().await?).into(),
            Backend::Postgres(db) => db.writer().await?,
        }))
    }

    /// Removes what was deleted from SQLite's files. PostgreSQL does that when it vacuums.
    pub async fn scrub(&self) -> Result<()> {
        if let Backend::Sqlite(db) = &self.backend {
            with_timeout(db.writer.checkpoint()).await
        } else {
            Ok(())
        }
    }

    pub async fn ping(&self) -> Result<()> {
        self.read(async |conn| conn.all("SELECT 1", &[]).await.map(drop)).await
    }

    /// Closes the connections. On SQLite that folds the write-ahead log into the database file.
    pub async fn close(&self) {
        let closing = async {
            match &self.backend {
                Backend::Sqlite(db) => db.close().await,
                Backend::Postgres(db) => db.close().await,
            }
        };
        // Every commit is already durable, so a connection that hangs can be abandoned.
        let _ = tokio::time::timeout(ACQUIRE_TIMEOUT, closing).await;
    }
}

async fn with_timeout<T, E: From<Error>>(work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    let late = |_| Error::Unavailable("it did not answer in time".into());
    tokio::time::timeout(OPERATION_TIMEOUT, work).await.map_err(late)?
}
