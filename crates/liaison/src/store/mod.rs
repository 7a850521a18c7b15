//! Finding and opening the database.

mod checks;

use std::{
    fs::DirBuilder,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use liaison_identity::Tokens;
use liaison_platform::{
    bus::Bus,
    db::{self, Db, Location, Schema, identity::Provenance},
};

pub use self::checks::{UnusableStore, check_database};

pub const DEFAULT_DATA_DIR: &str = "liaison-data";
pub const DATABASE_FILE: &str = "liaison.db";
/// The file that makes a folder a backup.
pub const BACKUP_MANIFEST: &str = "backup.json";
/// A folder that is in the data folder from the start of a restore until one has succeeded.
pub const UNFINISHED_RESTORE: &str = "restore.partial";
const SCHEMAS: &[Schema] = &[
    liaison_platform::SCHEMA,
    liaison_identity::SCHEMA,
    liaison_conversation::SCHEMA,
    liaison_streaming::SCHEMA,
    liaison_artifact::SCHEMA,
    liaison_files::SCHEMA,
    liaison_ask::SCHEMA,
];

pub struct Store {
    location: Location,
    pub data_dir: PathBuf,
}

impl Store {
    pub fn new(data_dir: Option<&PathBuf>, database_url: Option<&String>) -> Result<Self> {
        let folder = data_dir.map_or(Path::new(DEFAULT_DATA_DIR), PathBuf::as_path);
        let data_dir = std::path::absolute(folder).context("data_dir")?;
        let Some(url) = database_url else {
            return Ok(Self { location: Location::Sqlite(data_dir.join(DATABASE_FILE)), data_dir });
        };
        let postgres =
            url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "postgres" | "postgresql"));
        ensure!(postgres, "database_url must be a postgres:// URL; leave it out to use SQLite");
        Ok(Self { location: Location::postgres(url), data_dir })
    }

    /// Applies only to PostgreSQL.
    pub fn limit_connections(&mut self, max: u32) {
        if let Location::Postgres { connections, .. } = &mut self.location {
            *connections = max;
        }
    }

    /// The data folder, if the database is SQLite.
    pub fn folder(&self) -> Option<&Path> {
        if let Location::Sqlite(file) = &self.location { file.parent() } else { None }
    }

    /// Whether opening it would create a new SQLite database.
    pub fn is_absent(&self) -> bool {
        matches!(&self.location, Location::Sqlite(file) if !file.exists())
    }

    /// For a server: the same as [`Self::open_unchecked`], but it refuses a database that could run something twice.
    pub async fn open(&self, bus: Bus) -> Result<(Db, Tokens)> {
        let (db, tokens) = self.open_unchecked(bus).await?;
        let checked = async { check_database(&db, db.provenance().await?, &self.name()).await }.await;
        if checked.is_err() {
            db.close().await;
        }
        checked.map(|()| (db, tokens))
    }

    /// Creates and migrates the database as needed, and loads the signing key from it.
    pub async fn open_unchecked(&self, bus: Bus) -> Result<(Db, Tokens)> {
        let db = self.migrated(bus).await?;
        let tokens = Tokens::load(&db).await.context("cannot load the signing key")?;
        Ok((db, tokens))
    }

    /// Creates and migrates the database as needed.
    pub async fn migrated(&self, bus: Bus) -> Result<Db> {
        if let Some(folder) = self.folder() {
            checks::check_folder(folder)?;
            create_folder(folder)?;
        }
        Db::open(&self.location, SCHEMAS, bus).await.with_context(|| format!("cannot open {}", self.name()))
    }

    /// Opens the database, and leaves its schema as it is.
    pub async fn unmigrated(&self) -> Result<Db> {
        Db::open(&self.location, &[], Bus::local())
            .await
            .with_context(|| format!("cannot open {}", self.name()))
    }

    /// For an operator's command, which works beside any running server. It refuses the source of a move, where a
    /// revocation would seem to work and reach no server.
    pub async fn with<T>(&self, work: impl AsyncFnOnce(&Db, Tokens) -> Result<T>) -> Result<T> {
        self.with_unchecked(async |db, tokens| {
            ensure!(db.provenance().await? != Provenance::Moved, checks::moved(&self.name()));
            work(db, tokens).await
        })
        .await
    }

    /// For a command that only reads, and so takes any database. A backup is read from a copy, since opening migrates.
    pub async fn inspect<T>(&self, work: impl AsyncFnOnce(&Db, Tokens) -> Result<T>) -> Result<T> {
        let Some(backup) = self.folder().filter(|folder| folder.join(BACKUP_MANIFEST).exists()) else {
            return self.with_unchecked(work).await;
        };
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let copy = scratch.path().join("backup");
        create_folder(&copy)?;
        db::copy::snapshot(&backup.join(DATABASE_FILE), &copy.join(DATABASE_FILE)).await?;
        Self::new(Some(&copy), None)?.with_unchecked(work).await
    }

    pub async fn with_unchecked<T>(&self, work: impl AsyncFnOnce(&Db, Tokens) -> Result<T>) -> Result<T> {
        let (db, tokens) = self.open_unchecked(Bus::local()).await?;
        let outcome = work(&db, tokens).await;
        db.close().await;
        outcome
    }

    /// For commands that only make a token.
    pub async fn tokens(&self) -> Result<Tokens> {
        self.with(async |_, tokens| Ok(tokens)).await
    }

    /// Names the store in messages. It leaves out the URL, which may hold a password.
    pub fn name(&self) -> String {
        self.folder()
            .map_or("the PostgreSQL database".into(), |folder| format!("the data in {}", folder.display()))
    }
}

/// Creates a folder that only its owner can read. An existing one is left as it is.
pub fn create_folder(folder: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).with_context(|| format!("cannot create {}", folder.display()))
}
