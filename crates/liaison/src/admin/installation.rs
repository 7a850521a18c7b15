//! An installation as its server would see it: the settings, the storage, and services that run in this process.

use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Parser;
use liaison_ask::Asks;
use liaison_files::{FileStorage, Files};
use liaison_identity::{ProcessCredentials, Tokens};
use liaison_platform::{db::Db, grpc::Server};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{failed, require};
use crate::{
    Failure,
    config::{Config, ServeArgs, StoreArgs},
};

/// The flags with which a command finds the server's database and its files.
#[derive(clap::Args)]
pub struct Place {
    #[command(flatten)]
    store: StoreArgs,
    /// Where the server keeps uploads [default: a folder in the data folder]
    #[arg(long, env = "LIAISON_STORAGE_URL", value_name = "URL", hide_env_values = true)]
    storage_url: Option<Url>,
}

#[derive(Parser)]
struct Variables {
    #[command(flatten)]
    args: ServeArgs,
}

impl From<StoreArgs> for Place {
    fn from(store: StoreArgs) -> Self {
        Self { store, storage_url: None }
    }
}

impl Place {
    /// What `serve` would make of these flags, the variables and the file.
    pub fn config(self) -> Result<Config, Failure> {
        let args = Variables::try_parse_from(["liaison"]).map_err(|error| Failure::Usage(error.into()))?.args;
        let storage_url = self.storage_url.or(args.storage_url);
        Config::load(ServeArgs { store: self.store, storage_url, ..args }).map_err(Failure::Usage)
    }

    /// The same, for commands that would make no sense on a new, empty database.
    pub fn existing(self) -> Result<Config, Failure> {
        self.store.existing().map_err(Failure::Usage)?;
        self.config()
    }
}

/// Refuses the default folder if the files are plainly elsewhere, since the command would then pass them over.
pub async fn storage(config: &Config, db: &Db) -> Result<FileStorage, Failure> {
    let storage = FileStorage::open(config.storage_url.as_ref(), &config.store.data_dir);
    let storage = storage.map_err(|error| Failure::Usage(error.into()))?;
    let folder = config.store.data_dir.join(liaison_files::FOLDER);
    require(
        config.storage_url.is_some() || storage.belongs_to(db).await.map_err(failed)?,
        format_args!("the database's files are not in {}; give the server's --storage-url", folder.display()),
    )?;
    Ok(storage)
}

/// Without `files`, it cannot delete attachments.
pub async fn asks(config: &Config, db: &Db, tokens: Tokens, files: Option<&Files>) -> Result<Asks> {
    let mut server = Server::new(Arc::new(ProcessCredentials::new(tokens.into())));
    files.iter().for_each(|files| files.register(&mut server));
    let opened =
        Asks::open(db.clone(), config.for_asks(config.listen), server.peer(), CancellationToken::new());
    opened.await.context("cannot load the signing keys")
}
