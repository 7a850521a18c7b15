//! Plain values with no I/O: ids, times, checked text, hashes and back-off.

mod backoff;
pub mod bounded;
pub mod column;
pub mod hash;
mod id;
pub mod json;
pub mod text;
mod time;
mod variant;

pub use backoff::Backoff;
pub use column::AsText;
pub use id::{Id, InvalidId};
pub use time::Time;
pub use variant::{UnknownVariant, parse_variant};

/// Cryptographically secure random bytes.
pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    aws_lc_rs::rand::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}
