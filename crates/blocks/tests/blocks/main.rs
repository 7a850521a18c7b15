//! Tests of the crate through its public interface.

#![cfg(test)]

mod commonmark;
mod downgrade;
mod images;
mod kinds;
mod limits;
mod models;
mod oracle;
mod samples;
mod streaming;
mod tags;
mod wire;

use liaison_blocks::{Block, MarkdownStream, Piece, parse};
use serde_json::Value;

fn json_of(markdown: &str) -> Value {
    serde_json::to_value(parse(markdown)).unwrap()
}

fn markdown_of(blocks: &[Block]) -> String {
    blocks.iter().map(Block::to_markdown).collect::<Vec<_>>().join("\n\n")
}

fn stream<'a>(chunks: impl IntoIterator<Item = &'a str>) -> Vec<Piece> {
    let mut stream = MarkdownStream::default();
    let mut pieces = Vec::new();
    for chunk in chunks {
        let before = stream.open_text().to_owned();
        let closed = stream.push(chunk);
        let open = stream.open_text();
        assert!(!closed.is_empty() || open.starts_with(&before), "{before:?} became {open:?}");
        assert!(
            open.lines().next().is_none_or(|line| !line.trim_matches([' ', '\t']).is_empty()),
            "{open:?} starts blank"
        );
        pieces.extend(closed);
    }
    pieces.extend(stream.finish());
    pieces
}

/// The pieces of `text`, which must be the same when it is cut at any one place, or at every place.
fn pieces_at_every_cut(text: &str) -> Vec<Piece> {
    let whole = stream([text]);
    assert_eq!(stream(text.split_inclusive(|_| true)), whole, "{text:?}");
    for (at, _) in text.char_indices() {
        assert_eq!(stream([&text[..at], "", &text[at..]]), whole, "{text:?} cut at {at}");
    }
    whole
}
