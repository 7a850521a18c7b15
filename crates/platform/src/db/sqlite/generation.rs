//! A count that grows as a SQLite database is written. It is kept in the database, and in the name of an empty file
//! beside it, so an older state that is written over the database has a lower count than its folder.
//!
//! A file name is used because copying an old folder over this one overwrites contents, but removes no file.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::{Connection, create_private};
use crate::db::Result;

/// Under load, only one commit in this time pays for the count.
const INTERVAL: Duration = Duration::from_millis(100);
const EXTENSION: &str = "generation-";

pub(super) struct Counter {
    database: PathBuf,
    raised_at: Option<Instant>,
}

impl Counter {
    pub fn new(database: &Path) -> Self {
        Self { database: database.into(), raised_at: None }
    }

    /// Raises the count in the open transaction, if that is due.
    pub fn raise(&mut self, conn: &mut Connection) -> Result<Option<i64>> {
        if self.raised_at.is_some_and(|time| time.elapsed() < INTERVAL) {
            return Ok(None);
        }
        self.raised_at = Some(Instant::now());
        let sql = "UPDATE database_identity SET generation = generation + 1 RETURNING generation";
        conn.query(sql, &[])?.rows.pop().map(|row| row.get("generation")).transpose()
    }

    /// Only after the commit, so the folder is never ahead of its own database.
    pub async fn write_marker(&self, generation: i64) {
        let database = self.database.clone();
        let written = tokio::task::spawn_blocking(move || write_marker(&database, generation));
        if let Ok(Err(error)) = written.await {
            tracing::warn!(%error, "could not note the database's generation in its folder");
        }
    }
}

pub(crate) fn write_marker(database: &Path, generation: i64) -> io::Result<()> {
    create_private(&database.with_added_extension(format!("{EXTENSION}{generation}")))?;
    remove_before(database, generation)
}

/// The highest count that the database's folder has seen, or 0.
pub(crate) fn read_marker(database: &Path) -> io::Result<i64> {
    Ok(markers(database)?.into_iter().map(|(generation, _)| generation).max().unwrap_or(0))
}

/// For a folder that is about to get another database.
pub fn forget(database: &Path) -> io::Result<()> {
    remove_before(database, i64::MAX)
}

fn remove_before(database: &Path, limit: i64) -> io::Result<()> {
    for (_, path) in markers(database)?.into_iter().filter(|(generation, _)| *generation < limit) {
        match fs::remove_file(path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

fn markers(database: &Path) -> io::Result<Vec<(i64, PathBuf)>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(database.parent().unwrap_or(database))? {
        let path = entry?.path();
        let count = path.extension().and_then(|it| it.to_str()?.strip_prefix(EXTENSION)?.parse().ok());
        if let Some(generation) = count.filter(|_| path.file_stem() == database.file_name()) {
            found.push((generation, path));
        }
    }
    Ok(found)
}
