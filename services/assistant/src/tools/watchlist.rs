//! The watchlist tool, with which the demo shows an approval.

use liaison_catalogue::Catalogue;
use liaison_proto::conversation::Capability;
use serde::Deserialize;
use serde_json::json;

use super::{
    built_in::{self, ToolResult},
    documents::{self, Document},
};
use crate::{dispatch::CallOutcome, turn_context::TurnContext};

pub const NAME: &str = "add_to_watchlist";
const TITLE: &str = "Watchlist";

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    AddToWatchlist { id: String },
}

pub fn capability() -> Capability {
    let id = json!({"id": {"type": "string", "description": "The listing's id"}});
    let adding = built_in::capability(NAME, "Add a listing to the member's watchlist document.", id, &["id"]);
    built_in::mutating(Capability { title: "Add to watchlist".into(), ..adding })
}

impl Action {
    pub(super) async fn run(self, catalogue: &Catalogue, context: &TurnContext<'_>, key: &str) -> ToolResult {
        let Self::AddToWatchlist { id } = self;
        let listing = catalogue.get(&id).ok_or("The catalogue has no listing with that id.")?;
        let line = format!("- {}\n", listing.line());
        let documents = context.documents().await?;
        let uri = match documents.into_iter().find(|document| documents::title(document) == Some(TITLE)) {
            None => documents::create(context, key, TITLE, &format!("# {TITLE}\n\n{line}")).await?.uri,
            Some(watchlist) if Document::read(context, &watchlist.uri).await?.markdown.contains(&line) => {
                watchlist.uri
            }
            Some(watchlist) => documents::edit(context, key, &watchlist.uri, "", &line).await?.uri,
        };
        Ok(CallOutcome::succeeded(&json!({"artifact": uri, "added": listing.title()}), None))
    }
}
