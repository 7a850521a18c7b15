//! Markdown with too many parts is shown as it was written: a part costs far more than the bytes that make it.

use crate::Version::V1;
use crate::{Block, CodeBlock, Element, RichText};

/// The items, cells, spans and runs of text in one top-level element.
pub const MAX_NODES: usize = 30_000;
/// The parser makes up to two nodes of each mark, and makes them all before it reports any.
const MAX_MARKS: usize = 1 << 18;

pub fn is_too_dense_to_parse(source: &str) -> bool {
    let is_mark = |byte: &u8| b"\n!#&)*+-.<>[\\]_`|~".contains(byte);
    source.len() > MAX_MARKS && source.bytes().filter(is_mark).nth(MAX_MARKS).is_some()
}

/// A code block, in which no client reads an image or a link.
pub fn block(source: &str) -> Block {
    let code = format!("{}\n", source.trim_matches('\n'));
    RichText::of(Element::CodeBlock(CodeBlock { version: V1, language: None, code })).into()
}
