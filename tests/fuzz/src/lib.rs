//! The parsers that live in the services, compiled from their own source files.
//!
//! Depending on the services would make these modules public, and build a database driver and gRPC for them. So
//! this crate stands in for `liaison_platform` and `liaison_asks_api`, with the few items that the parsers import.

extern crate self as liaison_asks_api;
extern crate self as liaison_platform;

#[path = "../../../services/ask/src/cursor.rs"]
pub mod ask_cursor;
#[path = "../../../crates/platform/src/keys/hmac.rs"]
mod hmac;
#[path = "../../../services/ask/src/auth/link_token.rs"]
pub mod link_token;
#[path = "../../../services/streaming/src/cursor.rs"]
pub mod stream_cursor;
#[path = "../../../gateway/src/threads/cursor.rs"]
pub mod thread_cursor;
#[path = "../../../services/files/src/ticket.rs"]
pub mod ticket;

liaison_types::prefixed_ids! {
    MessageId = "msg_";
    RecipientId = "rcp_";
}

pub mod keys {
    pub use crate::hmac::HmacKey;

    pub fn hmac_key(secret: &[u8]) -> HmacKey {
        HmacKey::new(secret)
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
