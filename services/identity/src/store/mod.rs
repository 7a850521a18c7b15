//! The SQL, one module for each table.

pub mod api_keys;
pub mod links;
pub mod revocations;
pub mod windows;
