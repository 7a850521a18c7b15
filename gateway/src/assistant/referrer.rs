//! Where a member is: the page from which they started a conversation, and what else their client knows.

use liaison_blocks::TemplatedViewAddress;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Any object of up to 8 KiB, such as the page that is open. The assistant is told it as data.
#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct ClientContext(Map<String, Value>);

impl ClientContext {
    pub fn to_json(context: Option<Self>) -> String {
        context.map(|it| Value::from(it.0).to_string()).unwrap_or_default()
    }
}

/// The page from which a conversation was started.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "sourceType", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Referrer {
    Direct,
    Homepage { tva: TemplatedViewAddress },
    PropertyHomepage,
    PropertyDeepLink,
    SearchForm { tva: Option<TemplatedViewAddress> },
    SearchResults { tva: TemplatedViewAddress },
    Listing { listing_id: String, listing_summary: Option<Box<ListingSummary>> },
}

/// What the member could see of a listing.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListingSummary {
    title: Option<String>,
    price_display: Option<String>,
    address: Option<String>,
    suburb: Option<String>,
    property_type: Option<String>,
    bedrooms: Option<i64>,
    bathrooms: Option<i64>,
    parking: Option<i64>,
    floor_area: Option<String>,
    land_area: Option<String>,
    tva: Option<TemplatedViewAddress>,
}
