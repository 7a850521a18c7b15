//! Markdown gives the same safe blocks however it is cut, at a cost in proportion to its length.

#![no_main]

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use liaison_blocks::{MarkdownStream, Piece, parse};
use rustix::time::{ClockId, clock_gettime};
use serde_json::Value;
use url::Url;

mod mutator;
#[path = "../../../../crates/blocks/tests/blocks/oracle.rs"]
mod oracle;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Taking the choices from a hash leaves the input plain Markdown, which a dictionary can work on.
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let mut bits = hasher.finish();

    let whole = stream([text]);
    assert_eq!(stream(text.split_inclusive(|_| true)), whole);
    let chunks = text.split_inclusive(|_| {
        bits = bits.rotate_left(2);
        bits & 3 == 0
    });
    assert_eq!(stream(chunks), whole);

    let blocks: Vec<_> = whole.into_iter().filter_map(Piece::into_block).collect();
    check_json(&serde_json::to_value(&blocks).unwrap(), 0);

    let plain: String = text.split_inclusive('\n').filter(|line| oracle_knows(line)).collect();
    // The oracle does not flatten deep nesting.
    if let Some(expected) = oracle::expected(&plain).filter(|expected| depth(expected) < 24) {
        assert_eq!(serde_json::to_value(parse(&plain)).unwrap(), expected, "{plain:?}");
    }

    // It costs as much as hundreds of inputs.
    if bits.is_multiple_of(256) {
        check_growth(text, bits >> 8);
    }
});

fn stream<'a>(chunks: impl IntoIterator<Item = &'a str>) -> Vec<Piece> {
    let (mut stream, mut pieces, mut shown) = (MarkdownStream::default(), Vec::new(), String::new());
    for chunk in chunks {
        let closed = stream.push(chunk);
        assert!(!closed.is_empty() || stream.open_text().starts_with(&shown), "text was taken back");
        stream.open_text().clone_into(&mut shown);
        pieces.extend(closed);
    }
    pieces.extend(stream.finish());
    pieces
}

/// Repeats a short part of the text. Eight times the length may cost 24 times the time and the output, where
/// quadratic work costs 64. To be sure that it is not noise, it has to cost more at two lengths.
fn check_growth(text: &str, bits: u64) {
    let start = text.floor_char_boundary(bits as usize % (text.len() + 1));
    let end = text.ceil_char_boundary(start + 1 + (bits >> 32) as usize % 24);
    let (head, unit, tail) = (&text[..start], &text[start..end], &text[end..]);
    let cost = |length: usize| {
        let long = [head, &unit.repeat(length / unit.len().max(1)), tail].concat();
        let before = processor_time();
        let blocks = parse(&long);
        (processor_time() - before, blocks.iter().map(|block| block.to_json().len()).sum::<usize>())
    };
    let is_linear = |short: (Duration, usize), long: (Duration, usize)| {
        long.0 <= 24 * short.0 + Duration::from_millis(5) && long.1 <= 24 * short.1 + 4096
    };
    let (short, long) = (cost(2 << 10), cost(16 << 10));
    assert!(is_linear(short, long) || is_linear(long, cost(128 << 10)), "{head:?}, many {unit:?}, {tail:?}");
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap()
}

/// The oracle has no tags, no images, no limit on the padding of a table, and nothing that the dialect adds to CommonMark.
fn oracle_knows(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let additions = ["$", "\\(", "\\[", "[^", "]:", "http", "www.", "~", "<br"];
    let has_any = |marks: &[&str]| marks.iter().any(|mark| line.contains(mark));
    !has_any(&["<choices", "<artifact", "!["])
        && !has_any(&additions)
        && line.is_ascii()
        && line.matches('|').count() < 4
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Reads each link and image as a browser would.
fn check_json(value: &Value, level: usize) {
    assert!(level <= 94, "a block's JSON has at most 93 levels");
    if let Some(href) = value["href"].as_str()
        && let Ok(url) = Url::parse(href)
    {
        assert!(["http", "https", "mailto", "tel"].contains(&url.scheme()), "a link to {href:?}");
    }
    if value["type"] == "image_block" {
        let url = Url::parse(value["url"].as_str().unwrap()).unwrap();
        assert!(["http", "https"].contains(&url.scheme()), "an image at {url}");
        assert_eq!((url.query(), url.fragment(), url.username(), url.password()), (None, None, "", None));
    }
    if value["type"] == "table" {
        let width = |row: &Value| row.as_array().unwrap().len();
        let mut rows = value["rows"].as_array().unwrap().iter().chain([&value["header"]]);
        assert!(rows.all(|row| width(row) == width(&value["align"])), "a ragged table");
    }
    match value {
        Value::Array(items) => items.iter().for_each(|item| check_json(item, level + 1)),
        Value::Object(fields) => fields.values().for_each(|field| check_json(field, level + 1)),
        _ => {}
    }
}
