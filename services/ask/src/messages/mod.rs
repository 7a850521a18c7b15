//! Notices and asks, and what they share with steers. The rules of an ask are all in [`ask`].

pub mod answer;
pub mod ask;
mod commit;
mod effect;
#[cfg(test)]
pub mod fixtures;
pub mod list;
mod message;
pub mod preview;
pub mod projection;
pub mod read;
pub mod receipts;
mod resolution;
pub mod searchable;
pub mod send;
pub mod withdraw;

pub use commit::{commit, transition};
pub use effect::{Effect, SteerJob};
pub use message::{Attachment, Message, Operation, Party, State};
pub use resolution::{Grant, Resolution, Responder};
