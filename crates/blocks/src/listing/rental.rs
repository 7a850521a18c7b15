//! The `property_resi_for_rent_listing_summary` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kinds::Kind;
use crate::{
    Address, Agency, Block, Capabilities, Field, FieldValue, IconAttribute, ListingHead, ListingSummary,
    PropertyPrice, Version,
};

/// A home to rent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "PropertyResiForRentListingSummaryBlock")]
pub struct RentalListing {
    #[serde(default)]
    pub version: Version,
    #[serde(flatten)]
    pub listing: ListingHead,
    /// The URLs of its photos, the main one first.
    #[serde(default)]
    pub images: Vec<String>,
    #[serde(default)]
    pub icon_attributes: Vec<IconAttribute>,
    pub weekly_rent: PropertyPrice,
    /// A date such as `2027-02-01`, or words such as `Now`.
    pub available_from: Option<String>,
    pub address: Address,
    pub property_type: Option<String>,
    pub is_bold: Option<bool>,
    pub is_featured: Option<bool>,
    pub is_highlighted: Option<bool>,
    #[serde(rename = "has3DTour")]
    pub has_3d_tour: Option<bool>,
    pub has_embedded_video: Option<bool>,
    pub agency: Option<Agency>,
}

impl RentalListing {
    pub(crate) fn summary(&self) -> ListingSummary {
        let first = [
            Field::of("Rent", Some(&self.weekly_rent.display_value), |value| FieldValue::WeeklyRent {
                value,
            }),
            Field::text("Address", Some(&self.address.display_value)),
            Field::of("Type", self.property_type.as_deref(), |value| FieldValue::PropertyType { value }),
        ];
        let attributes = self.icon_attributes.iter().map(|attribute| Some(attribute.field()));
        let last = [
            Field::of("Available", self.available_from.as_deref(), availability),
            Field::text("Agency", self.agency.as_ref().map(|agency| agency.name.as_str())),
        ];
        ListingSummary::new(&self.listing, &self.images, first.into_iter().chain(attributes).chain(last))
    }
}

fn availability(display: String) -> FieldValue {
    let shape = |c: char| if c.is_ascii_digit() { '0' } else { c };
    match display.get(..10).filter(|start| start.chars().map(shape).eq("0000-00-00".chars())) {
        Some(date) => FieldValue::AvailableDate { iso_date: date.to_owned(), display },
        None => FieldValue::Text { value: display },
    }
}

impl Kind for RentalListing {
    fn to_markdown(&self) -> String {
        self.summary().to_markdown()
    }

    fn fallback(self, _caps: Capabilities) -> Block {
        self.summary().into()
    }
}
