//! The SQL. [`lock`] loads the aggregate and [`commit`] writes what it decided; the rest is a file for each table.
//!
//! Roles and kinds of message are stored under their proto names, which cannot change once released.

pub mod blocks;
pub mod capabilities;
mod commit;
pub mod conversations;
pub mod cursors;
pub mod earlier_turns;
pub mod erasure;
pub mod feedback;
pub mod files;
pub mod jobs;
mod load;
pub mod members;
pub mod message_sizes;
pub mod message_text;
pub mod messages;
pub mod names;
pub mod open_text;
pub mod operations;
pub mod participants;
pub mod quotas;
pub mod records;
pub mod remains;
pub mod replacements;
pub mod requests;
pub mod search;
pub mod steps;
mod tasks;
#[cfg(test)]
mod tests;
pub mod threads;
pub mod tool_calls;
pub mod topics;
pub mod turns;

pub use commit::commit;
use liaison_platform::db::{Error, Result};
use liaison_types::Id;
pub use load::{include_operation, lock, lock_free, lock_request, lock_with_role};

/// Sorts before every id, so a scan starts after it.
pub fn first_id() -> Id {
    Id::from_bytes([0; 16])
}

/// For a part of a stored record that is always there, unless the record is damaged.
pub fn required<T>(part: Option<T>, name: &str) -> Result<T> {
    part.ok_or_else(|| Error::Internal(format!("a stored {name} is damaged")))
}
