//! Blocks back to Markdown that reads well as it is and parses to the same blocks, or to bare text.

pub mod compose;
mod escape;
mod layout;
mod plain;
mod tokens;

pub use layout::{cell, elements};
