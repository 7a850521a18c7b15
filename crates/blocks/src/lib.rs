//! Message blocks: their JSON, their downgrade for older clients, and the parser that makes them from Markdown.
//!
//! The crate does no I/O. `docs/blocks.md` is its manual.

mod block;
mod capability;
mod element;
mod inline;
mod kinds;
pub mod link;
mod listing;
mod markdown;
mod nodes;
mod reference;
mod render;
mod tags;
mod version;
mod view;

pub use block::downgrade_json;
pub use capability::Capabilities;
pub use element::{Blockquote, CodeBlock, Divider, Element, Heading, List, ListItem, Paragraph};
pub use inline::Inline;
pub use kinds::*;
pub use listing::*;
pub use markdown::{MarkdownStream, Preview, image_urls, parse, without_foreign_images};
pub use reference::InvalidReference;
pub use tags::{ARTIFACT_GUIDE, CHOICES_GUIDE, Embed, Piece};
pub use version::Version;
pub use view::{LinkAnnotation, TemplatedViewAddress, TypedValue, ViewParameter};
