//! The typed events of a thread: what a caller and an assistant send each other. No I/O.

mod event;
mod proto;
mod values;

pub use event::{Event, Part};
pub use values::*;
