//! `liaison backup`: a snapshot of the database, and then the files that it refers to, which are immutable.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use liaison_files::FileStorage;
use liaison_platform::db::Db;
use liaison_types::Id;

use super::{
    ensure_usage,
    installation::{self, InstallationArgs},
    manifest::{self, Manifest},
    progress::Progress,
    runtime_error,
    staging::{self, Staging},
};
use crate::Failure;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to create
    folder: PathBuf,
    #[command(flatten)]
    args: InstallationArgs,
}

pub async fn run(Args { folder, args }: Args) -> Result<(), Failure> {
    let config = args.existing()?;
    ensure_usage(
        config.store.folder().is_some(),
        "this backs up SQLite; back up PostgreSQL with pg_dump, as docs/operating.md shows",
    )?;
    let folder: PathBuf =
        std::path::absolute(folder).map_err(|error| Failure::Usage(error.into()))?.components().collect();
    let name = folder.display();
    ensure_usage(
        folder.symlink_metadata().is_err(),
        format_args!("{name} exists already; name a new folder"),
    )?;
    ensure_usage(
        folder.parent().is_some_and(Path::is_dir),
        format_args!("the folder above {name} does not exist"),
    )?;

    // Not migrated, so that a backup before an upgrade suits the release that is running.
    let live = config.store.unmigrated().await.map_err(runtime_error)?;
    let storage = installation::storage(&config, &live).await?;
    let taken = create_backup(&live, &config.store.data_dir, &storage, &folder).await;
    live.close().await;
    let (files, bytes) = taken.map_err(runtime_error)?;
    println!("Backed up the database and its files ({files}, of {bytes} bytes) to {name}.");
    Ok(())
}

/// Returns how many files it copied, and how many bytes.
async fn create_backup(
    live: &Db,
    data_dir: &Path,
    storage: &FileStorage,
    folder: &Path,
) -> Result<(u64, u64)> {
    let staging = Staging::create(folder.with_added_extension(format!("partial-{}", Id::random())))?;
    let taken_at = jiff::Timestamp::now();
    staging.snapshot(data_dir).await?;

    let snapshot = staging.store()?.unmigrated().await?;
    let copied = copy_files(storage, &snapshot, &FileStorage::open(None, staging.path())?).await?;
    warn_of_missing(&liaison_files::forget_deleted(&snapshot, live, &copied.missing).await?);
    staging.close(snapshot).await?;

    let manifest = Manifest {
        format: manifest::FORMAT,
        version: env!("CARGO_PKG_VERSION").into(),
        taken_at,
        database_sha256: manifest::sha256(&staging.database())?,
        files: copied.files,
        files_sha256: copied.sha256,
    };
    manifest.write(staging.path())?;
    staging.sync_private()?;
    staging::publish(staging.path(), folder).map(|()| (copied.files, copied.bytes))
}

pub async fn copy_files(from: &FileStorage, db: &Db, to: &FileStorage) -> Result<liaison_files::Copied> {
    let mut progress = Progress::start("Copying files");
    from.copy(db, to, |count| progress.add(count)).await.context("cannot copy the files")
}

pub fn warn_of_missing(files: &[Id]) {
    for id in files {
        eprintln!("warning: the bytes of the file {id} are not in the storage, so they are not in the copy");
    }
}
