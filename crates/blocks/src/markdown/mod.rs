//! Markdown to blocks, as the text arrives.
//!
//! pulldown-cmark parses only whole documents, so `prose` cuts the text between top-level elements and parses one piece
//! at a time. `outline` finds the safe cuts, `open_element` and `budget` decide when to look for them, and `tree`
//! converts a piece. Looking too late delays a block but cannot change it. Before all that, `stream` extracts the tags,
//! except where `literal` finds them inside code. `verbatim` bounds what one element can cost. `shield` adds what models
//! write and CommonMark lacks, such as `formulas`.
//!
//! Some Markdown reaches clients as it was written. `preview` and `document` keep that from loading images.

mod after_tag;
mod bare_url;
mod budget;
mod dialect;
mod document;
pub(crate) mod formulas;
mod images;
mod line;
mod literal;
pub(crate) mod opaque;
mod open_element;
mod outline;
mod preview;
mod prose;
mod references;
mod shield;
mod spans;
mod stream;
mod tree;
mod verbatim;

use crate::{Block, Piece};
pub use document::{image_urls, without_foreign_images};
pub use preview::Preview;
pub use stream::MarkdownStream;

/// The blocks of a complete text: the same that a [`MarkdownStream`] gives for it. Embeds are left out.
pub fn parse(markdown: &str) -> Vec<Block> {
    let mut stream = MarkdownStream::default();
    let pieces = stream.push(markdown);
    pieces.into_iter().chain(stream.finish()).filter_map(Piece::into_block).collect()
}
