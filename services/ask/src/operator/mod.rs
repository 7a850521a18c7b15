//! The operator's commands, which go through all of this service's data in pages.

mod audit;
pub(crate) mod erasure;
pub(crate) mod restore;

pub use audit::{Audited, audit};
pub use erasure::ErasurePreview;
