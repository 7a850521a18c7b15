//! The `motors_vehicle_listing_summary` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kinds::Kind;
use crate::{Block, Capabilities, Field, IconAttribute, ListingHead, ListingSummary, Version};

/// A car or a motorbike for sale.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "MotorsVehicleListingSummaryBlock")]
pub struct VehicleListing {
    #[serde(default)]
    pub version: Version,
    #[serde(flatten)]
    pub listing: ListingHead,
    /// The URLs of its photos, the main one first.
    #[serde(default)]
    pub images: Vec<String>,
    #[serde(default)]
    pub icon_attributes: Vec<IconAttribute>,
    pub asking_price: VehiclePrice,
    pub dealer: Option<Dealer>,
    pub is_dealer: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "MotorsVehiclePriceField")]
pub struct VehiclePrice {
    pub display_value: String,
    /// What the price does or does not cover.
    pub price_note: Option<String>,
    /// When it was known to hold.
    pub as_of: String,
}

/// The firm that sells a vehicle.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "MotorsDealerInfo")]
pub struct Dealer {
    pub name: String,
    pub logo_url: Option<String>,
    pub brand_color: Option<String>,
}

impl VehicleListing {
    pub(crate) fn summary(&self) -> ListingSummary {
        let price = [
            Field::price("Price", Some(&self.asking_price.display_value)),
            Field::text("Price note", self.asking_price.price_note.as_deref()),
        ];
        let attributes = self.icon_attributes.iter().map(|attribute| Some(attribute.field()));
        let dealer = Field::text("Dealer", self.dealer.as_ref().map(|dealer| dealer.name.as_str()));
        ListingSummary::new(&self.listing, &self.images, price.into_iter().chain(attributes).chain([dealer]))
    }
}

impl Kind for VehicleListing {
    fn to_markdown(&self) -> String {
        self.summary().to_markdown()
    }

    fn fallback(self, _caps: Capabilities) -> Block {
        self.summary().into()
    }
}
