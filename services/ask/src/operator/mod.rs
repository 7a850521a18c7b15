//! What an operator does with all of this service's data, in pages.

mod audit;
mod erasure;
mod restoring;

pub use audit::{Audited, audit};
pub use erasure::ErasurePreview;
