//! Threads: the API through which another agent uses an assistant. Each operation is written once, for REST and for MCP.

mod caller;
mod cursor;
mod fields;
pub mod listing;
mod problem;
pub mod reading;
mod rest;
pub mod search;
pub mod sending;

pub use caller::Caller;
pub use fields::Fields;
pub use problem::ThreadProblem;
pub use rest::{owns, routes};
