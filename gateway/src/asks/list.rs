//! Lists, and the parameters that page through them.

use liaison_proto::ask::Page;
use liaison_types::bounded::Within;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
pub struct Paging {
    /// The default is 25.
    limit: Option<Within<1, 100>>,
    /// The `next_cursor` of the page before.
    pub after: Option<String>,
    /// The default is `desc`, newest first.
    order: Option<Order>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline, rename = "AskOrder")]
enum Order {
    Desc,
    Asc,
}

impl Paging {
    pub fn page(self) -> Option<Page> {
        Some(Page {
            limit: self.limit.map(|limit| limit.0),
            after: self.after,
            oldest_first: self.order == Some(Order::Asc),
        })
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}List")]
pub struct List<T> {
    #[schemars(extend("const" = "list"))]
    object: &'static str,
    data: Vec<T>,
    has_more: bool,
    next_cursor: Option<String>,
}

impl<T> List<T> {
    pub fn new(data: Vec<T>, next_cursor: Option<String>) -> Self {
        Self { object: "list", data, has_more: next_cursor.is_some(), next_cursor }
    }
}
