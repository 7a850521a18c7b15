//! The block types for listings and search results, with their fallbacks. `liaison-catalogue` builds them from data.

mod card;
mod field;
mod located;
mod located_search_results;
mod marketplace;
mod parts;
mod photo;
mod reference;
mod rental;
mod sale;
mod search_results;
mod summary;
mod vehicle;

pub use self::{
    card::*, field::*, located::*, located_search_results::*, marketplace::*, parts::*, photo::*,
    reference::*, rental::*, sale::*, search_results::*, summary::*, vehicle::*,
};
