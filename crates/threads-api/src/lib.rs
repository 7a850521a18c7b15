//! The typed events of a thread: the vocabulary in which a caller and an assistant deal with each other. No I/O.

mod event;
mod values;

pub use event::{Event, Part};
pub use values::*;
