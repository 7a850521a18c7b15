//! Conversations, participants, messages, the turn queue, and the operations that turns run.
//!
//! `grpc` parses, the modules beside it decide, and `store` holds the SQL.

pub mod approval;
mod artifacts;
mod conversation;
mod conversations;
pub mod erasure;
mod error;
mod files;
mod grpc;
mod history;
mod input;
mod limits;
mod locked;
mod operations;
mod policy;
mod purging;
mod quotas;
mod roles;
pub mod safety;
mod store;
mod threads;
mod turns;

use std::{collections::HashMap, sync::Arc, time::Duration};

use liaison_platform::{
    db::{Db, Schema},
    grpc::Peer,
};
pub use operations::operator;
pub use policy::{Limits, Policy};
use tokio_util::sync::CancellationToken;
pub use turns::{GivenUp, give_up_unfinished};

pub const SCHEMA: Schema = Schema {
    owner: "conversation",
    migrations: &[
        include_str!("../migrations/0001_conversations.sql"),
        include_str!("../migrations/0002_operations.sql"),
        include_str!("../migrations/0003_finish_reason.sql"),
        include_str!("../migrations/0004_deleted_conversations.sql"),
        include_str!("../migrations/0005_shared_files.sql"),
    ],
};

pub struct Config {
    /// How long a worker may go silent before its turn is taken away.
    pub lease: Duration,
    /// By the assistant's kind.
    pub policies: HashMap<String, Policy>,
}

/// The services that this one calls.
#[derive(Clone)]
pub struct Peers {
    pub artifact: Peer,
    pub ask: Peer,
    pub files: Peer,
}

#[derive(Clone)]
pub struct Conversations {
    db: Db,
    config: Arc<Config>,
    peers: Peers,
    /// Ends long polls.
    stopping: CancellationToken,
}

impl Conversations {
    pub fn new(db: Db, config: Config, peers: Peers, stopping: CancellationToken) -> Self {
        Self { db, config: Arc::new(config), peers, stopping }
    }

    /// Nothing is taken or run for an assistant whose rules this replica does not have.
    fn policy(&self, kind: &str) -> error::Result<&Policy> {
        self.config.policies.get(kind).ok_or(error::Error::NoSuchAssistant)
    }
}
