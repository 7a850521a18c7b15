//! One database interface over SQLite and PostgreSQL, for which each query is written once.

mod conn;
pub mod copy;
mod error;
mod folder;
pub(crate) mod full_text;
pub mod identity;
mod postgres;
mod probe;
mod schema;
mod sqlite;
mod tx;
mod value;

use std::{path::PathBuf, sync::Arc, time::Duration};

pub use conn::Conn;
pub use error::{Error, Result};
pub use folder::FolderLock;
pub use liaison_types::column::Arg;
pub use schema::Schema;
pub use sqlite::generation;
pub use tx::Tx;
pub use value::Row;

use self::{conn::Handle, probe::WriteHealth};
use crate::{bus::Bus, jobs::Backlog};

/// How long a caller waits for a free connection. An outage is reported after this long.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a whole read or write may take. A database that hangs is reported after this long.
const OPERATION_TIMEOUT: Duration = Duration::from_secs(5);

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
    writes: Arc<WriteHealth>,
}

#[derive(Clone)]
enum Backend {
    Sqlite(sqlite::Database),
    Postgres(postgres::Database),
}

impl Db {
    /// Connects, and brings the given schemas up to date. Safe in several processes at once.
    pub async fn open(location: &Location, schemas: &[Schema], bus: Bus) -> Result<Self> {
        let (backend, _turn) = match location {
            Location::Sqlite(path) => {
                let has_count = schemas.iter().any(|schema| schema.owner == crate::SCHEMA.owner);
                let (db, turn) = sqlite::Database::open(path, has_count, bus.clone()).await?;
                (Backend::Sqlite(db), Some(turn))
            }
            Location::Postgres { url, connections } => {
                (Backend::Postgres(postgres::Database::open(url, *connections).await?), None)
            }
        };
        let db = Self { backend, bus, writes: Arc::default() };
        for schema in schemas {
            schema.migrate(&db).await?;
        }
        Ok(db)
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
                Backend::Postgres(db) => Handle::Postgres(db.connection().await?.into()).into(),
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
                Backend::Postgres(db) => {
                    begin_on(db, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?
                }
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
                let conn = tx.into_conn();
                let (ended, outcome) = match outcome {
                    Ok((value, publications)) => (conn.commit(publications, &self.bus).await, Ok(value)),
                    Err(error) => {
                        let failure = conn.failure().cloned();
                        failure.iter().for_each(|failure| self.writes.note(failure));
                        let undone = conn.roll_back().await;
                        (failure.filter(Error::is_deadlock).map_or(undone, Err), Err(error))
                    }
                };
                match ended {
                    Ok(()) => return outcome,
                    Err(error) if error.is_deadlock() && retries > 0 => retries -= 1,
                    Err(error) => {
                        self.writes.note(&error);
                        return Err(error.into());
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
            Backend::Sqlite(db) => Handle::SqliteWriter(db.writer.borrow().await?).into(),
            Backend::Postgres(db) => begin_on(db, "BEGIN").await?,
        }))
    }

    /// Removes what was deleted from SQLite's files. PostgreSQL does that when it vacuums.
    pub async fn scrub(&self) -> Result<()> {
        if let Backend::Sqlite(db) = &self.backend {
            while full_text::collect_garbage(self).await? == Backlog::More {}
            with_timeout(db.writer.checkpoint()).await
        } else {
            Ok(())
        }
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
    tokio::time::timeout(OPERATION_TIMEOUT, work).await.map_err(|_| Error::late())?
}

async fn begin_on(db: &postgres::Database, begin: &'static str) -> Result<Conn> {
    let mut pooled = db.connection().await?;
    pooled.conn().begin(begin);
    Ok(Handle::Postgres(pooled.into()).into())
}
