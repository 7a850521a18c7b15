//! A temporary folder in which a copy is assembled, and then renamed into place.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use liaison_platform::db::{self, Db, FolderLock};

use super::progress::Progress;
use crate::{
    Failure,
    store::{self, DATABASE_FILE, Store},
};

/// It is deleted with whatever is still in it, unless the process is killed.
pub struct Staging(PathBuf);

impl Staging {
    /// Replaces what an earlier command left there.
    pub fn create(path: PathBuf) -> Result<Self> {
        if path.exists() {
            fs::remove_dir_all(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        store::create_folder(&path).map(|()| Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn database(&self) -> PathBuf {
        self.0.join(DATABASE_FILE)
    }

    pub fn store(&self) -> Result<Store> {
        Store::new(Some(&self.0), None)
    }

    /// Copies a consistent snapshot of the database in `data_dir`.
    pub async fn snapshot(&self, data_dir: &Path) -> Result<()> {
        let _progress = Progress::start("Copying the database");
        let copied = db::copy::snapshot(&data_dir.join(DATABASE_FILE), &self.database()).await;
        copied.with_context(|| format!("cannot copy the database to {}", self.0.display()))
    }

    /// Checkpoints and closes the database, so that it is a single file.
    pub async fn close(&self, db: Db) -> Result<()> {
        db.scrub().await?;
        db.close().await;
        Ok(fs::remove_file(self.database().with_added_extension("lock"))?)
    }

    /// Restricts the contents to their owner, and syncs them to disk.
    pub fn sync_private(&self) -> Result<()> {
        sync_private(&self.0).with_context(|| format!("cannot write {}", self.0.display()))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _gone_if_renamed = fs::remove_dir_all(&self.0);
    }
}

fn sync_private(path: &Path) -> io::Result<()> {
    let is_folder = path.is_dir();
    if is_folder {
        fs::read_dir(path)?.try_for_each(|entry| sync_private(&entry?.path()))?;
    }
    #[cfg(unix)]
    fs::set_permissions(
        path,
        std::os::unix::fs::PermissionsExt::from_mode(if is_folder { 0o700 } else { 0o600 }),
    )?;
    File::open(path)?.sync_all()
}

/// Renames, and syncs the parent folder.
pub fn publish(from: &Path, to: &Path) -> Result<()> {
    let synced = |()| to.parent().map_or(Ok(()), |parent| File::open(parent)?.sync_all());
    fs::rename(from, to).and_then(synced).with_context(|| format!("cannot create {}", to.display()))
}

/// Keeps servers out of a data folder.
pub fn lock(data_dir: &Path) -> Result<FolderLock, Failure> {
    let in_use = || format!("a server or another command is using {}; stop it first", data_dir.display());
    FolderLock::exclusive(data_dir).with_context(in_use).map_err(Failure::Usage)
}
