//! The nodes that make up a line of formatted text.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A piece of a paragraph, a heading or a table cell.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(rename = "InlineNode")]
pub enum Inline {
    /// Characters to show as they are. Escapes and entities are already decoded; never treat them as HTML.
    Text { raw: String },
    /// Code within a line, without its backticks.
    CodeSpan { raw: String },
    /// The source moved to a new line here. Show a space or a new line.
    SoftBreak,
    /// The author asked for a new line here.
    HardBreak,
    /// Usually shown in bold.
    Strong { children: Vec<Inline> },
    /// Usually shown in italics.
    Emphasis { children: Vec<Inline> },
    /// Shown crossed out.
    Strikethrough { children: Vec<Inline> },
    /// A label that leads somewhere.
    Link {
        /// An `http`, `https`, `mailto` or `tel` URL, or a relative one.
        href: String,
        /// Advisory text, such as a tooltip.
        title: Option<String>,
        /// The label. It holds no other link.
        children: Vec<Inline>,
    },
    /// A formula. Sent to clients that declare `math:1`; others get it as code.
    Math {
        /// Without its delimiters.
        tex: String,
        /// Whether it is set on a line of its own.
        display: bool,
    },
    /// Points to the `citation` block that has this label, which usually comes later. Sent to clients that declare
    /// `citation:1`; others get the label in square brackets.
    CitationRef { label: String },
}
