//! The `search_results` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kinds::{Attribution, Kind};
use crate::render::compose::{link, numbered_list, paragraph_with_list, text};
use crate::{Block, Capabilities, Capability, Inline, ListingCard, TemplatedViewAddress, Version};

/// The listings that a search found. The client chooses their layout.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "SearchResultsBlock")]
pub struct SearchResults {
    #[serde(default)]
    pub version: Version,
    #[serde(flatten)]
    pub search: Search,
    /// Each is of a type that the client has declared.
    #[serde(default)]
    pub items: Vec<ListingCard>,
}

/// Where a set of results came from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Search {
    /// The artifact that holds the results.
    pub artifact_uri: Option<String>,
    /// The tool call that found them.
    pub tool_call_id: Option<String>,
    /// The layout that the agent suggests: `map`, `list` or `carousel`.
    pub prefer_type: Option<String>,
    pub search_metadata: Option<SearchMetadata>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchMetadata {
    pub search_query: Option<SearchQuery>,
    /// How many listings matched, shown or not.
    pub total_count: Option<u64>,
}

/// What was searched for, and the view that shows all of its results.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchQuery {
    pub tva: TemplatedViewAddress,
    pub label: String,
}

impl Search {
    pub(super) fn attribute(&mut self, to: Attribution<'_>) {
        self.artifact_uri = Some(to.artifact_uri.to_owned());
        self.tool_call_id = to.tool_call_id.map(str::to_owned);
        self.prefer_type = to.prefer_type.map(str::to_owned);
    }
}

impl Kind for SearchResults {
    const NESTED_TYPES: &[Capability] = ListingCard::TYPES;

    fn to_markdown(&self) -> String {
        let metadata = self.search.search_metadata.as_ref();
        let shown = self.items.len() as u64;
        let count = match (shown, metadata.and_then(|it| it.total_count).unwrap_or(shown)) {
            (shown, total) if total > shown => format!("{shown} of {total} results"),
            (0, _) => "No results".to_owned(),
            (1, _) => "1 result".to_owned(),
            (shown, _) => format!("{shown} results"),
        };
        let mut heading = vec![text(&count)];
        if let Some(query) = metadata.and_then(|it| it.search_query.as_ref()) {
            heading.extend([Inline::Text { raw: " for ".to_owned() }, link(&query.label, &query.tva.uri)]);
        }
        paragraph_with_list(heading, numbered_list(self.items.iter().map(|item| item.summary().item())))
    }

    /// If any item can only be text, so is the whole: a client is never shown part of the results.
    fn downgrade_nested(self, caps: Capabilities) -> Block {
        match self.items.iter().map(|item| item.clone().downgrade(caps)).collect() {
            Some(items) => Self { items, ..self }.into(),
            None => self.fallback(caps),
        }
    }

    fn attribute(&mut self, to: Attribution<'_>) {
        self.search.attribute(to);
    }
}
