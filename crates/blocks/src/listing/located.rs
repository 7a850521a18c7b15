//! The `listing_summary_with_coordinates` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kinds::Kind;
use crate::{Block, Capabilities, Field, ListingHead, ListingSummary, Version};

/// A listing of any kind that can be put on a map.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "GeneralListingSummaryWithCoordinatesBlock")]
pub struct LocatedListing {
    #[serde(default)]
    pub version: Version,
    #[serde(flatten)]
    pub listing: ListingHead,
    pub latitude: f64,
    pub longitude: f64,
    /// The URLs of its photos, the main one first.
    #[serde(default)]
    pub images: Vec<String>,
}

impl LocatedListing {
    /// The type has no fields for facts, so the summary on its link is all that there is to say.
    pub(crate) fn summary(&self) -> ListingSummary {
        let details = self.listing.tva.annotation.as_ref().and_then(|link| link.summary.as_deref());
        ListingSummary::new(&self.listing, &self.images, [Field::text("Details", details)])
    }
}

impl Kind for LocatedListing {
    fn to_markdown(&self) -> String {
        self.summary().to_markdown()
    }

    fn fallback(self, _caps: Capabilities) -> Block {
        self.summary().into()
    }
}
