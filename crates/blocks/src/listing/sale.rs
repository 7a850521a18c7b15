//! The `property_resi_for_sale_listing_summary` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kinds::Kind;
use crate::{
    Address, Agency, Block, Capabilities, Capability, Field, FieldValue, IconAttribute, ListingHead,
    ListingSummary, LocatedListing, PropertyPrice, Version,
};

/// A home for sale.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "PropertyResiForSaleListingSummaryBlock")]
pub struct SaleListing {
    #[serde(default)]
    pub version: Version,
    #[serde(flatten)]
    pub listing: ListingHead,
    #[serde(default)]
    pub icon_attributes: Vec<IconAttribute>,
    pub price: PropertyPrice,
    pub address: Address,
    pub geographic_location: Option<GeographicLocation>,
    pub property_type: Option<String>,
    pub open_homes: Option<OpenHomes>,
    pub listing_extras: Option<Vec<String>>,
    pub premium_package_code: Option<String>,
    pub start_date: Option<String>,
    pub main_photo: Option<String>,
    #[serde(default)]
    pub photo_urls: Vec<String>,
    pub canonical_path: Option<String>,
    pub category: Option<String>,
    pub is_bold: Option<bool>,
    pub is_featured: Option<bool>,
    pub is_highlighted: Option<bool>,
    #[serde(rename = "has3DTour")]
    pub has_3d_tour: Option<bool>,
    pub has_embedded_video: Option<bool>,
    pub agency: Option<Agency>,
}

/// Where to put a pin on a map.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GeographicLocation {
    pub latitude: f64,
    pub longitude: f64,
    /// What the pin marks: 1 the address, 2 the suburb, 3 the street, 4 a spot chosen by hand. 0 is unknown.
    pub accuracy: Option<i32>,
}

/// When a home can be viewed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "OpenHomesField")]
pub struct OpenHomes {
    pub items: Vec<OpenHomeTime>,
    pub as_of: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenHomeTime {
    pub start: String,
    pub end: String,
}

impl SaleListing {
    pub(crate) fn summary(&self) -> ListingSummary {
        let first = [
            Field::price("Price", Some(&self.price.display_value)),
            Field::text("Address", Some(&self.address.display_value)),
            Field::of("Type", self.property_type.as_deref(), |value| FieldValue::PropertyType { value }),
        ];
        let attributes = self.icon_attributes.iter().map(|attribute| Some(attribute.field()));
        let viewings = self.open_homes.iter().flat_map(|homes| &homes.items);
        let viewings =
            viewings.map(|time| Field::text("Open home", Some(&format!("{} to {}", time.start, time.end))));
        let agency = Field::text("Agency", self.agency.as_ref().map(|agency| agency.name.as_str()));
        let fields = first.into_iter().chain(attributes).chain(viewings).chain([agency]);
        ListingSummary::new(&self.listing, &self.images(), fields)
    }

    fn images(&self) -> Vec<String> {
        let others = self.photo_urls.iter().filter(|&url| Some(url) != self.main_photo.as_ref());
        self.main_photo.iter().chain(others).cloned().collect()
    }
}

impl Kind for SaleListing {
    fn to_markdown(&self) -> String {
        self.summary().to_markdown()
    }

    fn fallback(self, caps: Capabilities) -> Block {
        match self.geographic_location {
            // That type has no fields for facts, so use it only for a client that declared it.
            Some(GeographicLocation { latitude, longitude, .. }) if caps.has(Capability::LocatedListing) => {
                let images = self.images();
                LocatedListing { version: Version::V1, listing: self.listing, latitude, longitude, images }
                    .into()
            }
            _ => self.summary().into(),
        }
    }
}
