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
}

impl Kind for Ask {
    fn to_markdown(&self) -> String {
        line(vec![text(&self.title), Inline::HardBreak, link(&self.url, &self.url)])
    }

    fn fallback(self, _: Capabilities) -> Block {
        Block::plain_text(format!("{}\n{}", line(vec![text(&self.title)]), self.url))
    }
}
