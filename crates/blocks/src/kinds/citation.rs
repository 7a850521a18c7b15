//! The `citation` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Kind;
use crate::render::compose::{one_line, paragraph};
use crate::{Block, Capabilities, Inline, RichText, Version, nodes};

/// A source or a footnote, to which `citation_ref` nodes point. Sent to clients that declare `citation:1`; others get a paragraph.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "CitationBlock")]
pub struct Citation {
    #[serde(default)]
    pub version: Version,
    /// What the text calls it, such as `1`.
    pub label: String,
    /// The target of its first link.
    pub url: Option<String>,
    /// The label of that link, unless that is the URL.
    pub title: Option<String>,
    /// All that it says.
    #[serde(default)]
    pub inline: Vec<Inline>,
}

impl Citation {
    pub fn new(label: &str, inline: Vec<Inline>) -> Self {
        let first = inline.iter().find_map(|node| match node {
            Inline::Link { href, children, .. } => Some((href.clone(), nodes::plain(children))),
            _ => None,
        });
        let title = first.clone().and_then(|(url, title)| (!url.ends_with(&title)).then_some(title));
        Self { version: Version::V1, label: one_line(label), url: first.map(|(url, _)| url), title, inline }
    }

    /// A page, which is shown by its title if it has one.
    pub fn of_page(label: &str, url: &str, title: &str) -> Self {
        Self::new(
            label,
            vec![crate::render::compose::link(if title.trim().is_empty() { url } else { title }, url)],
        )
    }

    pub(crate) fn paragraph(&self) -> RichText {
        let mut inline = vec![Inline::Text { raw: format!("[{}] ", self.label) }];
        self.inline.iter().for_each(|node| nodes::push(&mut inline, node.clone()));
        RichText::of(paragraph(inline))
    }
}

impl Kind for Citation {
    fn to_markdown(&self) -> String {
        self.paragraph().to_markdown()
    }

    fn fallback(self, _: Capabilities) -> Block {
        self.paragraph().into()
    }

    fn downgrade_nested(self, caps: Capabilities) -> Block {
        nodes::downgrade(self.into(), caps)
    }
}
