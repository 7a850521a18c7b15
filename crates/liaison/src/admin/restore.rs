//! `liaison restore`. A marker keeps servers out of the data folder, and the database is renamed into place last.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use liaison_files::{Copied, FOLDER, FileStorage, PREFIXES};
use liaison_platform::{bus::Bus, db::generation};

use super::{
    backup, ensure_usage, epoch,
    installation::InstallationArgs,
    manifest::{self, Manifest},
    progress::Progress,
    runtime_error,
    staging::{self, Staging},
};
use crate::{
    Failure,
    config::Config,
    store::{self, DATABASE_FILE, UNFINISHED_RESTORE, UnusableStore},
};

#[derive(clap::Args)]
pub struct Args {
    /// A folder that `liaison backup` made. It is left as it is
    backup: PathBuf,
    #[command(flatten)]
    args: InstallationArgs,
}

pub async fn run(Args { backup, args }: Args) -> Result<(), Failure> {
    let config = args.config()?;
    ensure_usage(
        config.store.folder().is_some(),
        "this restores SQLite; restore PostgreSQL with pg_restore and then run `liaison epoch raise`",
    )?;
    let manifest = Manifest::read(&backup).map_err(Failure::Usage)?;
    let data_dir = &config.store.data_dir;
    store::create_folder(data_dir).map_err(runtime_error)?;
    let _lock = staging::lock(data_dir)?;
    for name in [DATABASE_FILE, &format!("{DATABASE_FILE}-wal")] {
        ensure_usage(!data_dir.join(name).exists(), not_empty(data_dir, name))?;
    }
    let raised = restore(&backup, &manifest, &config).await.map_err(runtime_error)?;
    println!("Restored the backup of {:.0} to {}.\n{raised}", manifest.taken_at, data_dir.display());
    Ok(())
}

fn not_empty(data_dir: &Path, name: &str) -> UnusableStore {
    UnusableStore(format!(
        "{} holds data already ({name}); move that away, or give another --data-dir",
        data_dir.display()
    ))
}

async fn restore(backup: &Path, manifest: &Manifest, config: &Config) -> Result<epoch::EpochReport> {
    let data_dir = &config.store.data_dir;
    let marker = data_dir.join(UNFINISHED_RESTORE);
    let staging = Staging::create(marker.join("data"))?;
    {
        let _progress = Progress::start("Copying the database");
        let source = backup.join(DATABASE_FILE);
        fs::copy(&source, staging.database()).with_context(|| format!("cannot copy {}", source.display()))?;
        staging.sync_private()?;
        ensure!(
            manifest::sha256(&staging.database())? == manifest.database_sha256,
            "the backup is damaged: its {DATABASE_FILE} does not have the checksum that it was written with"
        );
    }
    let (db, tokens) = staging.store()?.open_unchecked(Bus::local()).await?;
    // Files that the backup knows are left from an earlier try, or from the database that it replaces.
    if data_dir.join(FOLDER).exists() && FileStorage::open(None, data_dir)?.holds_others_than(&db).await? {
        return Err(not_empty(data_dir, FOLDER).into());
    }
    let source = FileStorage::open(None, backup)?;
    if config.storage_url.is_some() {
        // That storage is not staged, and may hold good bytes under the same keys.
        let mut progress = Progress::start("Checking files");
        check_files(&source.checksum(&db, |count| progress.add(count)).await?, manifest)?;
    }
    let target = FileStorage::open(config.storage_url.as_ref(), staging.path())?;
    check_files(&backup::copy_files(&source, &db, &target).await?, manifest)?;
    let raised = epoch::raise(config, &db, tokens).await?;
    staging.close(db).await?;
    staging.sync_private()?;

    if config.storage_url.is_none() {
        publish_files(&staging.path().join(FOLDER), &data_dir.join(FOLDER))?;
    }
    generation::forget(&data_dir.join(DATABASE_FILE))?;
    staging::publish(&staging.database(), &data_dir.join(DATABASE_FILE))?;
    fs::remove_dir_all(&marker).with_context(|| format!("cannot remove {}", marker.display()))?;
    Ok(raised)
}

fn check_files(found: &Copied, manifest: &Manifest) -> Result<()> {
    ensure!(
        found.files == manifest.files,
        "the backup is damaged: it has {} of its {} files",
        found.files,
        manifest.files
    );
    ensure!(
        found.sha256 == manifest.files_sha256,
        "the backup is damaged: its files do not have the checksum that they were written with"
    );
    Ok(())
}

/// Replaces only Liaison's own folders in `to`.
fn publish_files(from: &Path, to: &Path) -> Result<()> {
    store::create_folder(to)?;
    for prefix in PREFIXES.into_iter().filter(|prefix| from.join(prefix).exists()) {
        let target = to.join(prefix);
        if target.exists() {
            fs::remove_dir_all(&target).with_context(|| format!("cannot remove {}", target.display()))?;
        }
        staging::publish(&from.join(prefix), &target)?;
    }
    Ok(())
}
