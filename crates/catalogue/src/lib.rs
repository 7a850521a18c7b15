//! The listings that an assistant can search and show. `docs/catalogue.md` describes the operator's file.

mod cards;
mod file;
mod index;
mod listing;
#[cfg(test)]
mod tests;
mod values;

use std::{collections::HashMap, path::Path};

use jiff::Timestamp;
use liaison_blocks::Block;

use self::index::Index;
pub use self::{file::CatalogueError, listing::Listing};

const BUILT_IN_EXAMPLES: [&str; 3] =
    ["A three bedroom house", "A flat to rent by the beach", "An electric car"];

pub struct Catalogue {
    listings: Vec<Listing>,
    positions: HashMap<String, usize>,
    index: Index,
    examples: Vec<String>,
}

/// What a search found.
#[derive(Debug)]
pub struct Found<'a> {
    /// How many listings match, within the limit or not.
    pub total: usize,
    /// The best first.
    pub listings: Vec<&'a Listing>,
}

impl Catalogue {
    /// Reads and indexes a file, which blocks the thread. One bad line refuses the whole file.
    pub fn load(path: &Path) -> Result<Self, CatalogueError> {
        file::read(path).map(Self::new)
    }

    /// A few made-up listings, of every kind.
    pub fn built_in() -> Self {
        let listings = file::parse(include_bytes!("built_in.jsonl"), Timestamp::now());
        let examples = BUILT_IN_EXAMPLES.map(String::from).into();
        Self { examples, ..Self::new(listings.expect("the built-in catalogue is valid")) }
    }

    fn new(listings: Vec<Listing>) -> Self {
        let positions = listings.iter().map(|listing| listing.id().to_owned()).zip(0..).collect();
        let titles = listings.iter().map(|listing| listing.title().to_owned());
        let examples = titles.take(BUILT_IN_EXAMPLES.len()).collect();
        Self { index: Index::new(listings.iter().map(Listing::words)), positions, examples, listings }
    }

    /// A few searches that find something.
    pub fn examples(&self) -> &[String] {
        &self.examples
    }

    pub fn search(&self, query: &str, limit: usize) -> Found<'_> {
        let (total, best) = self.index.search(query, limit);
        Found { total, listings: best.into_iter().map(|at| &self.listings[at]).collect() }
    }

    pub fn get(&self, id: &str) -> Option<&Listing> {
        self.positions.get(id).map(|&at| &self.listings[at])
    }
}

impl Found<'_> {
    /// The results as one block, labelled with the `query` that found them.
    pub fn block(&self, query: &str) -> Block {
        cards::results(self, query)
    }
}
