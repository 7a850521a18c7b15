//! SQLite: readers that are opened as they are needed, and one writer.

mod connection;
pub mod generation;
mod writer;

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use connection::{Connection, Value, Values};
use parking_lot::Mutex;
use sqlx::{
    ConnectOptions, Connection as _,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
};
pub(super) use writer::Loan;

use self::{connection::BUSY_TIMEOUT, generation::Counter, writer::Writer};
use super::{Conn, FolderLock, Result, Schema, conn::Handle};
use crate::bus::Bus;

#[derive(Clone)]
pub(super) struct Database {
    readers: Arc<Readers>,
    pub writer: Writer,
    _folder: Arc<FolderLock>,
}

/// A read never yields, so there are about as many readers as threads.
struct Readers {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

/// Returns its connection to the idle pool when dropped.
pub(super) struct Reader(Option<Connection>, Arc<Readers>);

impl Database {
    pub async fn open(path: &Path, schemas: &[Schema], bus: Bus) -> Result<Self> {
        let _folder = FolderLock::shared(path)?.into();
        // SQLite has no advisory lock with which two processes could take turns to migrate.
        let lock = File::create(path.with_added_extension("lock"))?;
        let lock = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock)).await;
        let _lock = lock.map_err(std::io::Error::from)??;
        if !path.exists() {
            generation::forget(path)?;
        }
        create_private(path)?;
        let options = SqliteConnectOptions::new()
            .filename(path)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .busy_timeout(BUSY_TIMEOUT);
        let mut migrating = options.disable_statement_logging().connect().await?;
        for schema in schemas {
            schema.migrator().run_direct(None, &mut migrating, false).await?;
        }
        let has_count = schemas.iter().any(|schema| schema.owner == crate::SCHEMA.owner);
        let writer = Writer::start(Connection::writer(path)?, bus, has_count.then(|| Counter::new(path)));
        migrating.close().await?;
        Ok(Self { readers: Readers { path: path.into(), idle: Mutex::default() }.into(), writer, _folder })
    }

    pub fn path(&self) -> &Path {
        &self.readers.path
    }

    pub async fn reader(&self) -> Result<Conn> {
        Ok(Handle::SqliteReader(self.take_reader().await?).into())
    }

    pub async fn snapshot(&self) -> Result<Conn> {
        let mut reader = self.take_reader().await?;
        reader.conn().run("BEGIN")?;
        Ok(Handle::SqliteReader(reader).into())
    }

    async fn take_reader(&self) -> Result<Reader> {
        // Otherwise a loop of reads would never let another task run.
        tokio::task::coop::consume_budget().await;
        let idle = self.readers.idle.lock().pop();
        Ok(Reader(
            Some(idle.map_or_else(|| Connection::reader(&self.readers.path), Ok)?),
            self.readers.clone(),
        ))
    }

    pub async fn close(&self) {
        self.readers.idle.lock().clear();
        self.writer.close().await;
    }
}

impl Reader {
    pub fn conn(&mut self) -> &mut Connection {
        self.0.as_mut().expect("a reader holds its connection until it is dropped")
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if self.conn().roll_back().is_ok() {
            self.1.idle.lock().extend(self.0.take());
        }
    }
}

/// The file holds signing keys and users' data. SQLite gives its side files the same mode.
///
/// An existing file is left unopened: closing it would drop this process's POSIX locks on it.
pub(super) fn create_private(path: &Path) -> std::io::Result<()> {
    if !path.exists() {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.write(true).create_new(true).open(path)?;
    }
    Ok(())
}
