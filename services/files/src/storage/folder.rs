//! What is particular to a folder on this machine.

use std::{fs::DirBuilder, io::ErrorKind, path::PathBuf};

use liaison_types::Time;
use object_store::{ObjectStoreExt, local::LocalFileSystem};

use super::{UPLOADS, found};
use crate::{
    SetupError,
    error::{Error, Result},
};

pub struct Folder {
    pub(super) store: LocalFileSystem,
    uploads: PathBuf,
}

impl Folder {
    pub(super) fn open(root: PathBuf) -> Result<Self, SetupError> {
        let (mut builder, uploads) = (DirBuilder::new(), root.join(UPLOADS));
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&uploads).map_err(|cause| SetupError::Folder(root.clone(), cause))?;
        Ok(Self { store: LocalFileSystem::new_with_prefix(root)?.with_fsync(true), uploads })
    }

    /// A hard link. A later PUT replaces the upload's name and never its bytes, so this is as good as a copy.
    pub(super) async fn link(&self, from: &str, to: &str) -> Result<()> {
        found(self.store.copy_if_not_exists(&from.into(), &to.into()).await)?.ok_or(Error::NothingUploaded)
    }

    /// Read from the disk, because the store hides the half-written files that a crash leaves.
    pub(super) async fn uploads(&self) -> Result<Vec<(String, Time)>> {
        let (mut entries, mut names) = (tokio::fs::read_dir(&self.uploads).await?, Vec::new());
        while let Some(entry) = entries.next_entry().await? {
            let age = match entry.metadata().await {
                Ok(metadata) => metadata.modified()?.elapsed().unwrap_or_default(),
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                Err(error) => return Err(error.into()),
            };
            names.extend(entry.file_name().into_string().map(|name| (name, Time::now() - age)));
        }
        Ok(names)
    }

    pub(super) async fn delete_upload(&self, name: &str) -> Result<()> {
        match tokio::fs::remove_file(self.uploads.join(name)).await {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }
}
