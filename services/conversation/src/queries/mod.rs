//! Reads. They take no lock and change nothing.

pub mod access;
pub mod capabilities;
pub mod conversations;
pub mod history;
pub mod messages;
pub mod open_block;
pub mod operations;
pub mod progress;
pub mod replaced;
pub mod search;
pub mod threads;
pub mod tool_calls;
