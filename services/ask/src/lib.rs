//! Notices, asks and steers: who they are from and to, how they settle, and the receipts that prove it.

mod access;
mod actor;
mod answering;
mod config;
mod consents;
mod cursor;
mod delivery;
mod directory;
mod error;
mod events;
mod grants;
mod grpc;
mod limits;
mod link_token;
mod links;
mod media;
mod message;
mod notice;
pub mod operator;
mod origin;
mod outbox;
mod paging;
mod passkeys;
mod preview;
mod reading;
mod receipts;
mod recipient;
mod sending;
mod session;
mod sessions;
mod steers;
mod store;
mod sweep;
mod tenant;
mod view;
mod withdrawing;

use std::sync::Arc;

pub use access::{Ended, end_access, restore_access};
pub use config::{AsksConfig, Config};
pub use consents::is_reserved_project_name;
pub use delivery::remove_webhooks_of;
use liaison_platform::{
    db::{self, Db, Schema},
    grpc::Peer,
    keys::{Es256, Purpose, Seal},
};
pub use passkeys::reset_passkeys;
pub use receipts::rotate_receipt_key;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub const SCHEMA: Schema = Schema {
    owner: "ask",
    migrations: &[
        include_str!("../migrations/0001_directory.sql"),
        include_str!("../migrations/0002_messages.sql"),
        include_str!("../migrations/0003_media_and_contacts.sql"),
        include_str!("../migrations/0004_delivery.sql"),
        include_str!("../migrations/0005_passkeys.sql"),
        include_str!("../migrations/0006_push_subscriptions.sql"),
        include_str!("../migrations/0007_ending_access.sql"),
    ],
};

#[derive(Clone)]
pub struct Asks {
    db: Db,
    config: Arc<Config>,
    files: Peer,
    /// Signs answer links.
    links: Arc<Seal>,
    /// Turns members into recipients' ids.
    pseudonyms: Arc<Seal>,
    relying_party: Arc<passkeys::RelyingParty>,
    vapid: Arc<delivery::Vapid>,
    /// One permit for each long poll or event stream that may be open.
    waiters: Arc<Semaphore>,
    /// Long polls and streams end.
    stopping: CancellationToken,
}

impl Asks {
    pub async fn open(db: Db, config: Config, files: Peer, stopping: CancellationToken) -> db::Result<Self> {
        Es256::load(&db, receipts::KEY).await?;
        Ok(Self {
            links: Seal::load(&db, Purpose("answer-link")).await?.into(),
            pseudonyms: Seal::load(&db, recipient::PSEUDONYMS).await?.into(),
            relying_party: passkeys::RelyingParty::new(config.public_url.as_ref()).into(),
            vapid: delivery::Vapid::load(&db, config.public_url.as_ref()).await?.into(),
            waiters: Semaphore::new(limits::WAITERS).into(),
            config: config.into(),
            db,
            files,
            stopping,
        })
    }
}
