//! Notices, asks and steers: who they are from and to, how they settle, and the receipts that prove it.
//!
//! `grpc` parses a request and calls a command in the module of its noun. A command locks its rows, lets a state
//! machine (`messages::ask`, `sessions::steer`) decide, and stores the effects with `messages::commit`. `view` turns
//! the result into the API's types.

mod approvals;
mod auth;
mod config;
mod context;
mod cursor;
mod delivery;
mod directory;
mod error;
mod events;
mod grpc;
mod idempotency;
mod limits;
mod media;
mod messages;
pub mod operator;
mod paging;
mod passkeys;
mod service;
mod sessions;
mod store;
mod sweep;
mod tenant;
mod view;

pub use auth::revocation::{Ended, end_access, restore_access};
pub use config::{AsksConfig, Config};
pub use delivery::webhooks::remove_webhooks_of;
pub use directory::names::is_reserved_project_name;
use liaison_platform::db::Schema;
pub use messages::receipts::rotate_receipt_key;
pub use passkeys::reset_passkeys;
pub use service::Asks;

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
        include_str!("../migrations/0008_list_indexes.sql"),
        include_str!("../migrations/0009_search.sql"),
        include_str!("../migrations/0010_device_health.sql"),
    ],
};
