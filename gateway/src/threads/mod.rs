//! Threads: the API through which another agent uses an assistant. Each operation is written once, for REST and for MCP.

mod caller;
mod cursor;
mod fields;
pub mod listing;
pub mod reading;
mod refusal;
mod rest;
pub mod search;
pub mod sending;

pub use caller::Caller;
pub use fields::Fields;
pub use refusal::Refusal;
pub use rest::{owns, routes};
