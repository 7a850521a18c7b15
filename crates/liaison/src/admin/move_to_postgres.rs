//! `liaison move`. The files go first and the tables in one transaction, so a move that is cut off can be run again.
//!
//! The source is marked just before that transaction commits, so there is no moment at which both could be served.

use anyhow::{Context, anyhow};
use liaison_files::FileStorage;
use liaison_platform::{
    bus::Bus,
    db::{copy, identity},
};
use serde_json::json;
use url::Url;

use super::{
    backup, ensure_usage,
    installation::{self, InstallationArgs},
    progress::Progress,
    runtime_error,
    staging::{self, Staging},
    table,
};
use crate::{
    Failure,
    store::{self, DATABASE_FILE, Store},
};

#[derive(clap::Args)]
pub struct Args {
    /// The PostgreSQL database to fill
    #[arg(long, env = "LIAISON_TO_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    to_database_url: String,
    /// The storage to fill: s3://BUCKET, gs://BUCKET or file:///FOLDER [default: the files stay where they are]
    #[arg(long, env = "LIAISON_TO_STORAGE_URL", value_name = "URL", hide_env_values = true)]
    to_storage_url: Option<Url>,
    #[command(flatten)]
    args: InstallationArgs,
}

pub async fn run(Args { to_database_url, to_storage_url, args }: Args) -> Result<(), Failure> {
    let config = args.existing()?;
    ensure_usage(
        config.store.folder().is_some(),
        "the source must be SQLite, but database_url is set; name the target with --to-database-url alone",
    )?;
    let data_dir = &config.store.data_dir;
    let target =
        Store::new(None, Some(&to_database_url)).context("--to-database-url").map_err(Failure::Usage)?;
    let to_storage = to_storage_url.filter(|url| Some(url) != config.storage_url.as_ref());
    let to_storage = to_storage.map(|url| FileStorage::open(Some(&url), data_dir)).transpose();
    let to_storage = to_storage.context("--to-storage-url").map_err(Failure::Usage)?;
    let unmigrated = config.store.unmigrated().await.map_err(runtime_error)?;
    let provenance = unmigrated.provenance().await;
    unmigrated.close().await;
    drop(unmigrated);
    // What a running server wrote after the copy would be lost, and what it had queued would run twice.
    let _lock = staging::lock(data_dir)?;

    let untouched = target.unmigrated().await.map_err(runtime_error)?;
    let in_use = copy::table_in_use(&untouched).await.map_err(runtime_error)?;
    untouched.close().await;
    if let Some(table) = in_use {
        return Err(Failure::Usage(anyhow!("the target database is not empty: its table {table} has rows")));
    }

    // It is the copy that is migrated, so the source stays fit for the release that wrote it.
    let staging = Staging::create(data_dir.join("move.partial")).map_err(runtime_error)?;
    staging.snapshot(data_dir).await.map_err(runtime_error)?;
    let source =
        staging.store().map_err(runtime_error)?.migrated(Bus::local()).await.map_err(runtime_error)?;
    store::check_database(&source, provenance.map_err(runtime_error)?, &config.store.name())
        .await
        .map_err(runtime_error)?;
    let mut files = "The files stay where they are.".to_owned();
    if let Some(to) = &to_storage {
        let from = installation::storage(&config, &source).await?;
        let is_taken = to
            .holds_others_than(&source)
            .await
            .context("cannot list the target storage")
            .map_err(runtime_error)?;
        ensure_usage(!is_taken, "the target storage is not empty: it has the files of another installation")?;
        let copied = backup::copy_files(&from, &source, to).await.map_err(runtime_error)?;
        backup::warn_of_missing(&copied.missing);
        files = format!("Files copied: {}, of {} bytes.", copied.files, copied.bytes);
    }
    staging.close(source).await.map_err(runtime_error)?;

    let db = target.migrated(Bus::local()).await.map_err(runtime_error)?;
    let mut progress = Progress::start("Copying rows");
    let counts = async {
        let rows = copy::into_postgres(&staging.database(), &db, move |count| progress.add(count)).await?;
        identity::mark_moved(&data_dir.join(DATABASE_FILE)).context("cannot mark the source as moved")?;
        rows.commit(&db).await.context(
            "the target may not have committed. If it has no rows, run `liaison epoch keep` and move again",
        )
    };
    let counts = counts.await;
    db.close().await;
    let counts =
        counts.map_err(runtime_error)?.into_iter().map(|(table, rows)| json!({"table": table, "rows": rows}));
    table::print(&counts.collect::<Vec<_>>(), &["table", "rows"], false);
    println!("\nEvery table has as many rows on both sides. {files}");
    println!(
        "Start the server on the new stores. It will no longer start on the database in {}.",
        data_dir.display()
    );
    Ok(())
}
