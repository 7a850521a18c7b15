//! The `ask` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Kind;
use crate::render::compose::{line, link, text};
use crate::{Block, Capabilities, Inline, Version};

/// A question that waits for a person. The Asks API has the rest of it, for its recipients.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "AskBlock")]
pub struct Ask {
    #[serde(default)]
    pub version: Version,
    pub ask_id: String,
    pub title: String,
    /// Where a recipient answers it, after signing in.
    pub url: String,
    /// True if the member who asked cannot answer it. The title then says who can, and `url` is for them alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub for_somebody_else: bool,
}

impl Kind for Ask {
    fn to_markdown(&self) -> String {
        if self.for_somebody_else {
            return line(vec![text(&self.title)]);
        }
        line(vec![text(&self.title), Inline::HardBreak, link(&self.url, &self.url)])
    }

    fn fallback(self, _: Capabilities) -> Block {
        let title = line(vec![text(&self.title)]);
        Block::plain_text(if self.for_somebody_else { title } else { format!("{title}\n{}", self.url) })
    }
}
