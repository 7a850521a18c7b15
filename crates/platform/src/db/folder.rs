//! The lock on a data folder. Every process that has its database open shares it.

use std::{
    fs::{File, TryLockError},
    path::Path,
};

use super::{Error, Result};

/// Held until it is dropped. It is on the folder itself, so deleting the files in there does not end it.
pub struct FolderLock {
    _folder: Option<File>,
}

impl FolderLock {
    /// Keeps every other process out. `None` if one is using the folder.
    pub fn exclusive(folder: &Path) -> Option<Self> {
        Self::take(folder, File::try_lock)
    }

    pub(super) fn shared(database: &Path) -> Result<Self> {
        Self::take(database.parent().unwrap_or(database), File::try_lock_shared)
            .ok_or_else(|| Error::Unavailable("a restore or a move is working on its folder".into()))
    }

    /// Succeeds without a lock on a system that cannot lock folders.
    fn take(folder: &Path, lock: fn(&File) -> Result<(), TryLockError>) -> Option<Self> {
        let folder = File::open(folder).ok();
        match folder.as_ref().map(lock) {
            Some(Err(TryLockError::WouldBlock)) => None,
            _ => Some(Self { _folder: folder }),
        }
    }
}
