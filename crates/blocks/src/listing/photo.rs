//! The `listing_photo` block.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Version;
use crate::kinds::Kind;
use crate::render::compose;

/// The sizes that suit a message, best first.
const SIZES: [&str; 4] = ["Large", "FullSize", "PlusSize", "Gallery"];

/// One photo of a listing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ListingPhotoBlock")]
pub struct ListingPhoto {
    #[serde(default)]
    pub version: Version,
    #[schemars(length(min = 1))]
    pub photo_id: String,
    #[schemars(length(min = 1))]
    pub listing_id: String,
    /// Its place among the listing's photos, from 0.
    pub photo_index: u32,
    /// A URL for each size that there is, such as `Thumbnail` or `FullSize`.
    pub urls: BTreeMap<String, String>,
    pub original_width: NonZeroU32,
    pub original_height: NonZeroU32,
    #[serde(default)]
    pub alt: String,
}

impl Kind for ListingPhoto {
    fn to_markdown(&self) -> String {
        let url = SIZES.iter().find_map(|size| self.urls.get(*size)).or_else(|| self.urls.values().next());
        let alt = if self.alt.trim().is_empty() { "Photo" } else { &self.alt };
        compose::image(alt, url.map_or("", String::as_str), None)
    }
}
