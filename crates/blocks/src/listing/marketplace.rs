//! The `marketplace_listing_summary` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kinds::Kind;
use crate::{Block, Capabilities, Field, ListingHead, ListingSummary, Version};

/// An item for sale, at auction or at a fixed price.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "MarketplaceListingSummaryBlock")]
pub struct MarketplaceListing {
    #[serde(default)]
    pub version: Version,
    #[serde(flatten)]
    pub listing: ListingHead,
    /// The URLs of its photos, the main one first.
    #[serde(default)]
    pub images: Vec<String>,
    pub region: Option<String>,
    pub closes_at: Option<String>,
    pub reserve_price: Option<String>,
    pub buy_now_price: Option<String>,
    pub is_buy_now: Option<bool>,
    pub condition: Option<String>,
    pub shipping: Option<String>,
}

impl MarketplaceListing {
    pub(crate) fn summary(&self) -> ListingSummary {
        let fields = [
            Field::price("Buy now", self.buy_now_price.as_deref()),
            Field::price("Reserve", self.reserve_price.as_deref()),
            Field::text("Condition", self.condition.as_deref()),
            Field::text("Region", self.region.as_deref()),
            Field::text("Shipping", self.shipping.as_deref()),
            Field::text("Closes", self.closes_at.as_deref()),
        ];
        ListingSummary::new(&self.listing, &self.images, fields)
    }
}

impl Kind for MarketplaceListing {
    fn to_markdown(&self) -> String {
        self.summary().to_markdown()
    }

    fn fallback(self, _caps: Capabilities) -> Block {
        self.summary().into()
    }
}
