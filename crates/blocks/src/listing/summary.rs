//! The `listing_summary` block, to which every other listing falls back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kinds::Kind;
use crate::render::compose::{bullet_list, link, paragraph_with_list, strong, text};
use crate::{Field, Inline, ListingHead, Version};

/// A listing of any kind, with the facts to show.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ListingSummaryBlock")]
pub struct ListingSummary {
    #[serde(default)]
    pub version: Version,
    #[serde(flatten)]
    pub listing: ListingHead,
    /// The URLs of its photos, the main one first.
    #[serde(default)]
    pub images: Vec<String>,
    #[serde(default = "enabled")]
    pub images_enabled: bool,
    /// In the order in which to show them.
    #[serde(default)]
    pub fields: Vec<Field>,
}

fn enabled() -> bool {
    true
}

impl ListingSummary {
    pub fn new(
        listing: &ListingHead,
        images: &[String],
        fields: impl IntoIterator<Item = Option<Field>>,
    ) -> Self {
        Self {
            version: Version::V1,
            listing: listing.clone(),
            images: images.to_vec(),
            images_enabled: true,
            fields: fields.into_iter().flatten().collect(),
        }
    }

    pub(crate) fn summary(&self) -> Self {
        self.clone()
    }

    /// The listing as an item of a list.
    pub(crate) fn item(&self) -> Vec<Inline> {
        let facts = self.facts().collect::<Vec<_>>().join("; ");
        if facts.is_empty() {
            vec![self.title()]
        } else {
            vec![self.title(), Inline::HardBreak, text(&facts)]
        }
    }

    fn title(&self) -> Inline {
        let ListingHead { listing_id, title, tva, .. } = &self.listing;
        let title = title.clone().filter(|title| !title.trim().is_empty());
        strong(link(&title.unwrap_or_else(|| format!("Listing {listing_id}")), &tva.uri))
    }

    fn facts(&self) -> impl Iterator<Item = String> {
        self.fields.iter().map(|Field { name, value }| format!("{name}: {value}"))
    }
}

impl Kind for ListingSummary {
    fn to_markdown(&self) -> String {
        paragraph_with_list(vec![self.title()], bullet_list(self.facts().map(|fact| vec![text(&fact)])))
    }
}
