//! Finds and filters the images in a text that clients get as Markdown, such as a document.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::{dialect, parse, preview::may_start_loading_tag};
use crate::{Block, link};

/// A change can uncover an image that was hidden in other syntax, so the text is read again.
const MAX_ROUNDS: usize = 4;

/// The URLs of a text's images, as they were written.
pub fn image_urls(markdown: &str) -> Vec<String> {
    let url = |event| match event {
        Event::Start(Tag::Image { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    };
    Parser::new_ext(markdown, dialect::options(markdown)).filter_map(url).collect()
}

/// `markdown`, with a link in place of each image that is neither `allowed` nor in the version `before` it. New HTML
/// that could load one becomes text. `None` if the text hides an image too well for that.
pub fn without_foreign_images(
    mut markdown: String,
    before: &str,
    mut allowed: impl FnMut(&str) -> bool,
) -> Option<String> {
    let mut known = image_urls(before);
    known.extend(block_urls(before));
    known.sort_unstable();
    let mut allowed = |url: &str| known.binary_search_by(|it| it.as_str().cmp(url)).is_ok() || allowed(url);
    for _ in 0..MAX_ROUNDS {
        let edits = edits(&markdown, before, &mut allowed);
        if edits.is_empty() {
            // An embed reads the text in pieces, with its tags taken out, and can find other images in it.
            let mut checked: Vec<_> =
                image_urls(&markdown).iter().filter_map(|url| link::image_url(url)).collect();
            checked.sort_unstable();
            let is_safe =
                block_urls(&markdown).all(|url| checked.binary_search(&url).is_ok() || allowed(&url));
            return is_safe.then_some(markdown);
        }
        markdown = apply(&markdown, edits);
    }
    None
}

fn block_urls(markdown: &str) -> impl Iterator<Item = String> + use<> {
    parse(markdown).into_iter().filter_map(|block| match block {
        Block::Image(image) => Some(image.url),
        _ => None,
    })
}

type Edit = (Range<usize>, &'static str);

fn edits(markdown: &str, before: &str, allowed: &mut impl FnMut(&str) -> bool) -> Vec<Edit> {
    let parser = Parser::new_ext(markdown, dialect::options(markdown));
    let has_definitions = parser.reference_definitions().iter().next().is_some();
    let (mut edits, mut in_code) = (Vec::new(), false);
    for (event, Range { start, end }) in parser.into_offset_iter() {
        let source = &markdown[start..end];
        match event {
            Event::Start(Tag::Image { dest_url, .. }) if !allowed(&dest_url) => {
                edits.push((start..start + 1, if markdown[..start].ends_with('!') { " " } else { "" }));
            }
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            // This parser expands only so many references, and another may go on.
            Event::Text(_) if has_definitions && !in_code && source.starts_with("![") => {
                edits.push((start + 1..start + 1, "\\"));
            }
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                let tags = || source.match_indices('<').map(|(at, _)| at);
                if tags().any(|at| may_start_loading_tag(&source[at..]))
                    && !before.contains(source.trim_end())
                {
                    edits.extend(tags().map(|at| (start + at..start + at + 1, "&lt;")));
                }
            }
            _ => {}
        }
    }
    edits
}

/// `edits` are in order, and do not overlap.
fn apply(text: &str, edits: Vec<Edit>) -> String {
    let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in edits {
        edited.extend([&text[copied..range.start], replacement]);
        copied = range.end;
    }
    edited + &text[copied..]
}
