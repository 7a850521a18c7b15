//! What the commands share: the database, the settings, the keys and the files service.

use std::sync::Arc;

use liaison_asks_api::{MessageId, RecipientId};
use liaison_platform::{
    budget::{Budget, Share},
    db::{self, Db},
    grpc::Peer,
    keys::{CurrentKey, HmacKey, Purpose},
};
use liaison_proto::files::files_service_client::FilesServiceClient;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::{
    Config,
    approvals::operations,
    delivery::{channels::web_push::Vapid, guard::Guard},
    directory::recipients,
    error::{Error, Result},
    limits,
    messages::receipts,
    passkeys::RelyingParty,
    tenant::Tenant,
};

pub struct Context {
    pub db: Db,
    pub config: Config,
    pub receipt_key: CurrentKey,
    /// Signs answer links.
    pub link_key: HmacKey,
    /// Derives recipients' ids from members.
    pub pseudonyms: HmacKey,
    pub relying_party: RelyingParty,
    pub vapid: Vapid,
    pub guard: Guard,
    /// Ends long polls and streams at shutdown.
    pub stopping: CancellationToken,
    pub memory: Memory,
    files: Peer,
    /// One permit for each long poll or event stream that may be open.
    waiters: Arc<Semaphore>,
}

/// For messages that are loaded. A stream's client can be slow to take them, and must not hold up other reads.
pub struct Memory {
    pub reads: Budget,
    pub streams: Budget,
}

impl Memory {
    /// For what the assistants read.
    pub fn for_operations(&self, tenant: &Tenant) -> Share {
        self.reads.share(tenant.org(), "")
    }
}

impl Context {
    /// Loads the keys, and creates the keys and streams that are missing.
    pub async fn load(db: Db, config: Config, files: Peer, stopping: CancellationToken) -> db::Result<Self> {
        operations::create_streams(&db).await?;
        Ok(Self {
            receipt_key: CurrentKey::load(&db, receipts::KEY).await?,
            link_key: HmacKey::load(&db, Purpose("answer-link")).await?,
            pseudonyms: HmacKey::load(&db, recipients::PSEUDONYMS).await?,
            relying_party: RelyingParty::new(config.public_url.as_ref()),
            vapid: Vapid::load(&db, config.public_url.as_ref()).await?,
            guard: Guard { allow_private: config.allow_private_urls },
            waiters: Semaphore::new(limits::WAITERS).into(),
            memory: Memory {
                reads: Budget::new(limits::READ_MEMORY_BYTES),
                streams: Budget::new(limits::STREAM_MEMORY_BYTES),
            },
            config,
            db,
            files,
            stopping,
        })
    }

    pub fn files(&self) -> FilesServiceClient<Peer> {
        FilesServiceClient::new(self.files.clone())
    }

    pub fn waiter_permit(&self) -> Result<OwnedSemaphorePermit> {
        self.waiters.clone().try_acquire_owned().map_err(|_| Error::TooManyWaiters)
    }

    pub fn recipient_id(&self, tenant: &Tenant, member: &str) -> RecipientId {
        recipients::id_of(&self.pseudonyms, tenant, member)
    }

    /// The page on which a signed-in recipient finds a message.
    pub fn inbox_url(&self, message: MessageId) -> String {
        format!("{}/inbox/{message}", self.config.pages_url)
    }
}
