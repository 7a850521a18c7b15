//! The `search_results_with_coordinates` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kinds::{Attribution, Kind};
use crate::{Block, Capabilities, Capability, LocatedListing, Search, SearchResults, Version};

/// Search results that can all be put on a map.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "SearchResultsWithCoordinatesBlock")]
pub struct LocatedSearchResults {
    #[serde(default)]
    pub version: Version,
    #[serde(flatten)]
    pub search: Search,
    #[serde(default)]
    pub items: Vec<LocatedCard>,
}

// A union of one, so that each item carries its `type`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type")]
#[schemars(inline)]
pub enum LocatedCard {
    #[serde(rename = "listing_summary_with_coordinates")]
    LocatedListing(LocatedListing),
}

impl LocatedSearchResults {
    fn general(self) -> SearchResults {
        let items = self.items.into_iter().map(|LocatedCard::LocatedListing(item)| item.into()).collect();
        SearchResults { version: Version::V1, search: self.search, items }
    }
}

impl Kind for LocatedSearchResults {
    const NESTED_TYPES: &[Capability] = &[Capability::LocatedListing];

    fn to_markdown(&self) -> String {
        self.clone().general().to_markdown()
    }

    fn fallback(self, _caps: Capabilities) -> Block {
        self.general().into()
    }

    fn downgrade_nested(self, caps: Capabilities) -> Block {
        if caps.has_all(Self::NESTED_TYPES) { self.into() } else { self.fallback(caps).downgrade(caps) }
    }

    fn attribute(&mut self, to: Attribution<'_>) {
        self.search.attribute(to);
    }
}
