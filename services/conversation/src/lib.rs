//! Conversations, participants, messages, the turn queue, and the operations that turns run.
//!
//! `grpc` parses a request. A file in `commands` loads the conversation under its lock, lets `domain` decide, and has
//! `store` commit the changes. `queries` only read, and `background` runs commands that no request starts.

mod artifacts;
mod background;
mod commands;
mod config;
mod domain;
pub mod erasure;
mod error;
mod files;
mod grpc;
mod idle_workers;
mod limits;
mod open_replies;
pub mod operator;
mod party;
mod peers;
mod queries;
pub mod safety;
mod store;
mod unsaved_text;
mod view;

use std::sync::Arc;

pub use commands::restore::{has_unfinished_work, reconcile_after_restore};
pub use config::{Config, Policy};
pub use domain::{policy, quota::Limits, turn::EndedByRestore};
use liaison_platform::db::{Db, Schema};
pub use peers::Peers;
use tokio_util::sync::CancellationToken;

pub const SCHEMA: Schema = Schema {
    owner: "conversation",
    migrations: &[
        include_str!("../migrations/0001_conversations.sql"),
        include_str!("../migrations/0002_operations.sql"),
        include_str!("../migrations/0003_finish_reason.sql"),
        include_str!("../migrations/0004_deleted_conversations.sql"),
        include_str!("../migrations/0005_shared_files.sql"),
        include_str!("../migrations/0006_turn_ids.sql"),
        include_str!("../migrations/0007_listing_and_waiting.sql"),
        include_str!("../migrations/0008_context.sql"),
        include_str!("../migrations/0009_history.sql"),
        include_str!("../migrations/0010_search.sql"),
        include_str!("../migrations/0011_tool_calls_members_open_text.sql"),
    ],
};

/// The service: what its commands and queries work with.
#[derive(Clone)]
pub struct Conversations {
    db: Db,
    config: Arc<Config>,
    peers: Peers,
    idle_workers: Arc<idle_workers::IdleWorkers>,
    open_replies: Arc<open_replies::OpenReplies>,
    unsaved_text: Arc<unsaved_text::UnsavedText>,
    /// Ends long polls.
    stopping: CancellationToken,
}

impl Conversations {
    pub fn new(db: Db, config: Config, peers: Peers, stopping: CancellationToken) -> Self {
        let open_replies = open_replies::OpenReplies::new(config.lease).into();
        let (idle_workers, unsaved_text) = Default::default();
        Self { db, config: Arc::new(config), peers, idle_workers, open_replies, unsaved_text, stopping }
    }
}
