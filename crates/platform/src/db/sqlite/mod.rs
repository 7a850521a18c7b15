//! SQLite: many readers, and one writer.
//!
//! It is never analysed. Its plans then follow from the indexes alone, and are the same at every size, while statistics
//! that were taken when a table was small make it scan.

mod connection;
pub mod generation;
mod reader;
mod writer;

use std::{fs::File, path::Path, sync::Arc};

pub use connection::{Connection, Value, Values};
pub(super) use reader::Reader;
pub(super) use writer::Loan;

use self::{generation::Counter, reader::Readers, writer::Writer};
use super::{Conn, FolderLock, Result, conn::Handle};
use crate::bus::Bus;

#[derive(Clone)]
pub(super) struct Database {
    readers: Arc<Readers>,
    pub writer: Writer,
    _folder: Arc<FolderLock>,
}

impl Database {
    /// Also returns a locked file, which keeps other processes from opening the database while this one migrates it.
    pub async fn open(path: &Path, counts_generations: bool, bus: Bus) -> Result<(Self, File)> {
        let _folder = FolderLock::shared(path)?.into();
        let (turn, file) = (File::create(path.with_added_extension("lock"))?, path.to_owned());
        let opening = tokio::task::spawn_blocking(move || {
            turn.lock()?;
            if !file.exists() {
                generation::forget(&file)?;
            }
            create_private(&file)?;
            Connection::writer(&file).map(|conn| (conn, turn))
        });
        let (conn, turn) = opening.await.map_err(std::io::Error::from)??;
        let writer = Writer::start(conn, bus, counts_generations.then(|| Counter::new(path)));
        Ok((Self { readers: Readers::new(path), writer, _folder }, turn))
    }

    pub fn path(&self) -> &Path {
        &self.readers.path
    }

    pub async fn reader(&self) -> Result<Conn> {
        Ok(Handle::SqliteReader(self.readers.take().await?).into())
    }

    pub async fn snapshot(&self) -> Result<Conn> {
        let mut reader = self.readers.take().await?;
        reader.begin()?;
        Ok(Handle::SqliteReader(reader).into())
    }

    pub async fn close(&self) {
        self.readers.close_idle();
        self.writer.close().await;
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
