//! The SQL, one module for each table.

pub mod files;
pub mod orphans;
pub mod owners;
