//! The tools that read the catalogue. What they find is kept as a snapshot, and shown as cards at once.

use liaison_blocks::{Block, ListingRef};
use liaison_catalogue::Catalogue;
use liaison_proto::conversation::{Capability, Operation};
use serde::Deserialize;
use serde_json::json;

use super::built_in::{ToolError, ToolResult, capability};
use crate::{dispatch::CallOutcome, turn_context::TurnContext};

pub const NAMES: [&str; 2] = ["search_catalogue", "get_listing"];
pub const TASK: &str = "Looking through the listings";
const DEFAULT_RESULTS: usize = 5;
const MAX_RESULTS: usize = 20;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    SearchCatalogue { query: String, limit: Option<usize> },
    GetListing { id: String },
}

pub fn capabilities() -> [Capability; 2] {
    let [search, get] = NAMES;
    [
        capability(
            search,
            "Search the catalogue of listings by words. The member sees the results as cards, so do not repeat them. \
             To choose where the cards go in your reply, embed the result's artifact.",
            json!({
                "query": {"type": "string", "description": "What is wanted, in a few words"},
                "limit": {"type": "integer", "description": format!("How many to show: {DEFAULT_RESULTS} unless given, {MAX_RESULTS} at most")},
            }),
            &["query"],
        ),
        capability(
            get,
            "Get all that is known about one listing. The member sees its card and its photos.",
            json!({"id": {"type": "string", "description": "The listing's id, or a reference to it"}}),
            &["id"],
        ),
    ]
}

impl Action {
    pub fn status(&self) -> String {
        match self {
            Self::SearchCatalogue { query, .. } => format!("Searching for “{query}”"),
            Self::GetListing { id } => format!("Opening listing {}", listing_id(id)),
        }
    }

    pub(super) async fn run(
        self,
        catalogue: &Catalogue,
        context: &TurnContext<'_>,
        operation: &Operation,
    ) -> ToolResult {
        match self {
            Self::SearchCatalogue { query, limit } => {
                let found = catalogue.search(&query, limit.unwrap_or(DEFAULT_RESULTS).clamp(1, MAX_RESULTS));
                let facts: Vec<_> = found.listings.iter().map(|listing| listing.facts()).collect();
                let mut result = json!({"total": found.total, "listings": facts});
                if found.listings.is_empty() {
                    return Ok(CallOutcome::succeeded(&result, None));
                }
                let uri =
                    store_snapshot(context, operation, "search-results", &query, vec![found.block(&query)])
                        .await?;
                result["artifact"] = uri.as_str().into();
                Ok(CallOutcome::succeeded(&result, Some(uri)))
            }
            Self::GetListing { id } => {
                let listing =
                    catalogue.get(&listing_id(&id)).ok_or("The catalogue has no listing with that id.")?;
                let r#type = if listing.is_property() { "property-card" } else { "listing-summary" };
                let uri =
                    store_snapshot(context, operation, r#type, listing.title(), listing.blocks()).await?;
                Ok(CallOutcome::succeeded(&json!({"listing": listing.facts(), "artifact": uri}), Some(uri)))
            }
        }
    }
}

/// A listing's id, given that or a reference to it.
fn listing_id(id: &str) -> String {
    let reference = ListingRef { reference: id.trim().into(), ..Default::default() };
    reference.listing_id().unwrap_or(&reference.reference).into()
}

/// Keeps an operation's blocks as a snapshot, and returns its URI.
pub async fn store_snapshot(
    context: &TurnContext<'_>,
    operation: &Operation,
    r#type: &str,
    name: &str,
    blocks: Vec<Block>,
) -> Result<String, ToolError> {
    let payload = json!({"blocks": blocks, "toolCallId": operation.call_id}).to_string();
    Ok(context.create_artifact(&operation.id, r#type, name, payload).await?.uri)
}
