//! The `listing_ref` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kinds::Kind;
use crate::render::compose::{line, text};
use crate::{InvalidReference, Version, reference};

const PREFIX: &str = "trademe://listings/";

/// The listing that a member's message is about.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ListingRefBlock")]
pub struct ListingRef {
    #[serde(default)]
    pub version: Version,
    /// `trademe://listings/` and the listing's id.
    #[serde(rename = "ref")]
    #[schemars(length(min = PREFIX.len() + 1))]
    pub reference: String,
}

impl ListingRef {
    pub fn new(listing_id: &str) -> Self {
        Self { version: Version::V1, reference: format!("{PREFIX}{listing_id}") }
    }

    /// `None` if the reference is malformed.
    pub fn listing_id(&self) -> Option<&str> {
        reference::id(&self.reference, PREFIX).ok()
    }

    /// Checks the block's form, not that the listing exists.
    pub fn check(&self) -> Result<(), InvalidReference> {
        reference::id(&self.reference, PREFIX).map(drop)
    }
}

impl Kind for ListingRef {
    fn to_markdown(&self) -> String {
        line(vec![text(&format!("Listing {}", self.listing_id().unwrap_or(&self.reference)))])
    }
}
