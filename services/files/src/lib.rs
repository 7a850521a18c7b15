//! Uploads, and the signed URLs through which their bytes travel.
//!
//! A URL writes only to a file's upload key. Completing copies that to a key of its own, checks the copy,
//! and only then records it, so the bytes that were checked are the bytes that are served.

mod backup;
mod blobs;
mod commands;
mod completion;
mod config;
mod erasure;
mod error;
mod file;
mod grpc;
mod held;
mod media;
mod storage;
mod store;
mod sweep;
mod ticket;

use std::{path::Path, sync::Arc};

pub use backup::{Copied, FileStorage, forget_deleted};
pub use config::FilesConfig;
pub use error::SetupError;
use liaison_platform::{
    db::{Db, Schema},
    keys::{HmacKey, Purpose},
};
pub use storage::PREFIXES;
use url::Url;

use crate::{storage::Storage, ticket::Tickets};

pub const SCHEMA: Schema =
    Schema { owner: "files", migrations: &[include_str!("../migrations/0001_files.sql")] };

/// The folder inside the data folder that holds the bytes, unless a URL names another place.
pub const FOLDER: &str = "files";

#[derive(Clone)]
pub struct Files {
    db: Db,
    config: Arc<FilesConfig>,
    storage: Arc<Storage>,
    tickets: Arc<Tickets>,
}

impl Files {
    /// With no `storage_url`, the bytes are kept in a folder inside `data_dir`.
    pub async fn open(
        db: Db,
        config: FilesConfig,
        storage_url: Option<&Url>,
        data_dir: &Path,
    ) -> Result<Self, SetupError> {
        config.check()?;
        let storage = Storage::open(storage_url, data_dir)?;
        let tickets = Tickets::new(HmacKey::load(&db, Purpose("file-url")).await?);
        Ok(Self { db, config: config.into(), storage: storage.into(), tickets: tickets.into() })
    }
}
