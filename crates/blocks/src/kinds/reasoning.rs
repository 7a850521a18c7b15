//! The `reasoning` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Kind;
use crate::render::compose::{paragraph, strong, text};
use crate::{Block, Blockquote, Capabilities, Element, RichText, Version, without_foreign_images};

/// What a model thought before it answered. Sent to clients that declare `reasoning:1`; others get a quotation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ReasoningBlock")]
pub struct Reasoning {
    #[serde(default)]
    pub version: Version,
    /// As the model wrote it, which is often Markdown. It holds no image.
    pub text: String,
}

impl Reasoning {
    /// For clients that render the text as Markdown.
    #[must_use]
    pub fn without_images(self) -> Self {
        let literal = || Block::literal(&self.text).to_markdown();
        let has_none = !self.text.contains("![") && !self.text.contains('<');
        let is_cheap = self.text.len() <= 256 << 10;
        match has_none {
            true => self,
            false => {
                let cleaned = is_cheap.then(|| without_foreign_images(self.text.clone(), "", |_| false));
                Self { text: cleaned.flatten().unwrap_or_else(literal), ..self }
            }
        }
    }

    fn quotation(&self) -> RichText {
        let lines = self.text.split("\n\n").filter(|part| !part.trim().is_empty()).map(text);
        let children =
            [strong(text("Reasoning"))].into_iter().chain(lines).map(|it| paragraph(vec![it])).collect();
        RichText::of(Element::Blockquote(Blockquote { version: Version::V1, children }))
    }
}

impl Kind for Reasoning {
    fn to_markdown(&self) -> String {
        self.quotation().to_markdown()
    }

    fn fallback(self, _: Capabilities) -> Block {
        self.quotation().into()
    }
}
