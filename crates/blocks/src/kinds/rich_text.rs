//! The `rich_text` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Kind;
use crate::{Block, Capabilities, Element, Version, nodes, render};

/// Formatted text. Sent to clients that declare `rich_text:1`; others get its Markdown as `plain_text`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RichTextBlock")]
pub struct RichText {
    #[serde(default)]
    pub version: Version,
    /// The content, in reading order.
    #[serde(default)]
    pub children: Vec<Element>,
}

impl RichText {
    pub fn of(child: Element) -> Self {
        Self { version: Version::V1, children: vec![child] }
    }
}

impl Kind for RichText {
    fn to_markdown(&self) -> String {
        render::elements(&self.children)
    }

    fn downgrade_nested(self, caps: Capabilities) -> Block {
        nodes::downgrade(self.into(), caps)
    }
}
