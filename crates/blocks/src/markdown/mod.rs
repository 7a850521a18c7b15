//! Markdown to blocks, as the text arrives.
//!
//! pulldown-cmark parses whole documents only, so `prose` cuts the text between top-level elements and hands
//! it one piece at a time. `outline` asks the parser where it is safe to cut; `open` and `budget` decide when to
//! ask; `tree` converts a piece. A wrong guess about when to ask delays a block but cannot change it.
//! `stream` takes the tags out first, wherever `literal` allows.
//!
//! Some Markdown reaches clients as it was written. `preview` and `document` keep that from loading images.

mod after_tag;
mod budget;
mod dialect;
mod document;
mod images;
mod line;
mod literal;
mod open_element;
mod outline;
mod preview;
mod prose;
mod references;
mod spans;
mod stream;
mod tree;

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
