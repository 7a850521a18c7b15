//! Who is calling, what they may see, and how their access ends.

mod actor;
mod link_token;
pub mod links;
pub mod revocation;

pub use actor::{Actor, Credential, Key, Person};
