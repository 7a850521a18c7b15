//! Gives a command the settings, file storage and services that the server would have.

use std::sync::Arc;

use anyhow::{Context, Result};
use liaison_ask::Asks;
use liaison_auth::Guard;
use liaison_files::{FileStorage, Files};
use liaison_identity::{ProcessCredentials, Secrets, Tokens};
use liaison_platform::{db::Db, grpc::Server};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{ensure_usage, runtime_error};
use crate::{
    Failure,
    config::{Config, Overrides, StoreArgs},
};

/// The flags with which a command finds the server's database and its files.
#[derive(clap::Args)]
pub struct InstallationArgs {
    #[command(flatten)]
    store: StoreArgs,
    /// Where the server keeps uploads [default: a folder in the data folder]
    #[arg(long, env = "LIAISON_STORAGE_URL", value_name = "URL", hide_env_values = true)]
    storage_url: Option<Url>,
}

impl From<StoreArgs> for InstallationArgs {
    fn from(store: StoreArgs) -> Self {
        Self { store, storage_url: None }
    }
}

impl InstallationArgs {
    /// Loads the configuration as `serve` does, from these flags, the variables and the file.
    pub fn config(self) -> Result<Config, Failure> {
        let load = || {
            let mut settings = Overrides::from_environment()?.apply_to(self.store.read_file()?)?;
            settings.storage_url = self.storage_url.or(settings.storage_url);
            Config::new(self.store, settings)
        };
        load().map_err(Failure::Usage)
    }

    /// The same, for commands that would make no sense on a new, empty database.
    pub fn existing(self) -> Result<Config, Failure> {
        self.store.existing().map_err(Failure::Usage)?;
        self.config()
    }
}

/// Opens the file storage. It refuses a default folder that belongs to another database, since files would be missed.
pub async fn storage(config: &Config, db: &Db) -> Result<FileStorage, Failure> {
    let storage = FileStorage::open(config.storage_url.as_ref(), &config.store.data_dir);
    let storage = storage.map_err(|error| Failure::Usage(error.into()))?;
    let folder = config.store.data_dir.join(liaison_files::FOLDER);
    ensure_usage(
        config.storage_url.is_some() || storage.belongs_to(db).await.map_err(runtime_error)?,
        format_args!("the database's files are not in {}; give the server's --storage-url", folder.display()),
    )?;
    Ok(storage)
}

/// Without `files`, it cannot delete attachments.
pub async fn asks(config: &Config, db: &Db, tokens: Tokens, files: Option<&Files>) -> Result<Asks> {
    let mut server =
        Server::new(Guard::new(Arc::new(ProcessCredentials::new(tokens.into(), Secrets::default()))));
    files.iter().for_each(|files| files.register(&mut server));
    let opened =
        Asks::open(db.clone(), config.for_asks(config.listen), server.peer(), CancellationToken::new());
    opened.await.context("cannot load the signing keys")
}
