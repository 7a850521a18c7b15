//! Full-text search, with the same results on both databases.
//!
//! A *subject* is what a search finds, and its text comes in numbered *parts*. Each part is indexed once for every
//! *scope* that may read it, so a search costs nothing for what other scopes hold. `text` decides what a term is.

mod entries;
mod excerpt;
mod finder;
mod scope;
#[cfg(test)]
mod tests;
mod text;

use std::{convert::Infallible, time::Duration};

pub use entries::{ALL_PARTS, EARLIER_PARTS, Part, add, remove, remove_page};
pub use excerpt::excerpt;
pub use finder::{Candidate, Finder, is_sparse};
pub use scope::Scope;
pub use text::{Query, TEXT_BYTES, Terms};

use crate::{
    db::{Db, full_text},
    jobs,
};

const SWEEP_INTERVAL: Duration = Duration::from_secs(5);

/// Takes deleted entries out of SQLite's index. No search finds them meanwhile. `Db::scrub` does the same at once.
pub async fn sweep(db: Db) -> Infallible {
    jobs::sweep("deleted search entries", SWEEP_INTERVAL, || full_text::collect_garbage(&db)).await
}
