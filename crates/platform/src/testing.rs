//! A database for unit tests.

use tempfile::TempDir;

use crate::{
    SCHEMA,
    bus::Bus,
    db::{Db, Location},
};

/// Opens the SQLite database in `folder` with a bus of its own, as another process would.
pub async fn open(folder: &TempDir) -> Db {
    Db::open(&Location::Sqlite(folder.path().join("test.db")), &[SCHEMA], Bus::local()).await.unwrap()
}
