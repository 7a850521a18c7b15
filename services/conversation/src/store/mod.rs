//! The SQL. It stores and finds, and decides nothing.
//!
//! Roles and kinds of message are stored under their proto names, which cannot change once released.

pub mod blocks;
pub mod capabilities;
pub mod conversations;
pub mod cursors;
pub mod earlier_turns;
pub mod erasure;
pub mod files;
pub mod messages;
pub mod names;
pub mod operations;
pub mod participants;
pub mod quotas;
pub mod requests;
pub mod scanning;
pub mod steps;
pub mod tasks;
pub mod threads;
pub mod turns;

use liaison_platform::db::{Error, Result};

/// For a part of a stored record that is always there, unless the record is damaged.
pub fn required<T>(part: Option<T>, name: &str) -> Result<T> {
    part.ok_or_else(|| Error::Internal(format!("a stored {name} is damaged")))
}
