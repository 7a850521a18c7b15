//! `liaison restore`. The database gets its name last, so no server can start on one that is not ready.
//! Until then the folder is marked, so none starts a new installation there either.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use liaison_files::{Copied, FOLDER, FileStorage, PREFIXES};
use liaison_platform::{bus::Bus, db::generation};

use super::{
    backup, epoch, failed,
    installation::Place,
    manifest::{self, Manifest},
    progress::Progress,
    require,
    staging::{self, Staging},
};
use crate::{
    Failure,
    config::Config,
    store::{self, DATABASE_FILE, Refusal, UNFINISHED_RESTORE},
};

#[derive(clap::Args)]
pub struct Args {
    /// A folder that `liaison backup` made. It is left as it is
    backup: PathBuf,
    #[command(flatten)]
    place: Place,
}

pub async fn run(Args { backup, place }: Args) -> Result<(), Failure> {
    let config = place.config()?;
    require(
        config.store.folder().is_some(),
        "this restores SQLite; restore PostgreSQL with pg_restore and then run `liaison epoch raise`",
    )?;
    let manifest = Manifest::read(&backup).map_err(Failure::Usage)?;
    let data_dir = &config.store.data_dir;
    store::create_folder(data_dir).map_err(failed)?;
    let _lock = staging::lock(data_dir)?;
    for name in [DATABASE_FILE, &format!("{DATABASE_FILE}-wal")] {
        require(!data_dir.join(name).exists(), holds_data(data_dir, name))?;
    }
    let raised = restore(&backup, &manifest, &config).await.map_err(failed)?;
    println!("Restored the backup of {:.0} to {}.\n{raised}", manifest.taken_at, data_dir.display());
    Ok(())
}

fn holds_data(data_dir: &Path, name: &str) -> Refusal {
    Refusal(format!(
        "{} holds data already ({name}); move that away, or give another --data-dir",
        data_dir.display()
    ))
}

async fn restore(backup: &Path, manifest: &Manifest, config: &Config) -> Result<epoch::Raised> {
    let data_dir = &config.store.data_dir;
    let mark = data_dir.join(UNFINISHED_RESTORE);
    let staging = Staging::create(mark.join("data"))?;
    {
        let _progress = Progress::start("Copying the database");
        let source = backup.join(DATABASE_FILE);
        fs::copy(&source, staging.database()).with_context(|| format!("cannot copy {}", source.display()))?;
        staging.seal()?;
        ensure!(
            manifest::sha256(&staging.database())? == manifest.database_sha256,
            "the backup is damaged: its {DATABASE_FILE} does not have the checksum that it was written with"
        );
    }
    let (db, tokens) = staging.store()?.open_unchecked(Bus::local()).await?;
    // Files that the backup knows are left from an earlier try, or from the database that it replaces.
    if data_dir.join(FOLDER).exists() && FileStorage::open(None, data_dir)?.holds_others_than(&db).await? {
        return Err(holds_data(data_dir, FOLDER).into());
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
    staging.seal()?;

    if config.storage_url.is_none() {
        publish_files(&staging.path().join(FOLDER), &data_dir.join(FOLDER))?;
    }
    generation::forget(&data_dir.join(DATABASE_FILE))?;
    staging::publish(&staging.database(), &data_dir.join(DATABASE_FILE))?;
    fs::remove_dir_all(&mark).with_context(|| format!("cannot remove {}", mark.display()))?;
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
        let place = to.join(prefix);
        if place.exists() {
            fs::remove_dir_all(&place).with_context(|| format!("cannot remove {}", place.display()))?;
        }
        staging::publish(&from.join(prefix), &place)?;
    }
    Ok(())
}
