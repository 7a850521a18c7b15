//! The parsers that live in the services, compiled from their own source files.
//!
//! Depending on the services would make these modules public, and build a database driver and gRPC for them. So
//! this crate stands in for `liaison_platform` and `liaison_asks_api`, with the few items that the parsers import.

extern crate self as liaison_asks_api;
extern crate self as liaison_platform;

#[path = "../../../services/ask/src/cursor.rs"]
pub mod ask_cursor;
#[path = "../../../crates/platform/src/hash.rs"]
pub mod hash;
#[path = "../../../crates/platform/src/id.rs"]
mod id;
#[path = "../../../services/ask/src/link_token.rs"]
pub mod link_token;
#[path = "../../../crates/platform/src/keys/seal.rs"]
mod seal;
#[path = "../../../services/streaming/src/cursor.rs"]
pub mod stream_cursor;
#[path = "../../../gateway/src/threads/cursor.rs"]
pub mod thread_cursor;
#[path = "../../../services/files/src/ticket.rs"]
pub mod ticket;
#[path = "../../../crates/platform/src/time.rs"]
mod time;

pub use id::{Id, InvalidId};
pub use time::Time;

prefixed_ids! {
    MessageId = "msg_";
    RecipientId = "rcp_";
}

/// Nothing is stored here.
#[macro_export]
macro_rules! stored_as_text {
    ($name:ident) => {};
}

pub mod keys {
    pub use crate::seal::Seal;

    pub fn seal(secret: &[u8]) -> Seal {
        Seal::new(secret)
    }
}

/// The errors of the files service that concern a ticket.
pub mod error {
    pub type Result<T> = std::result::Result<T, Error>;

    #[derive(Debug, PartialEq, Eq)]
    pub enum Error {
        BadTicket,
        ExpiredTicket,
    }
}
