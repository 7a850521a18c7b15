//! Lifts the images of a top-level paragraph out into blocks of their own.

use pulldown_cmark::{Event, Tag};

use super::references::References;
use super::spans;
use crate::render::compose::{one_line, paragraph};
use crate::{Block, Image, Inline, RichText};

/// Converts a paragraph's inline events. An image inside emphasis or a link stays where it is.
pub fn split<'a>(mut events: impl Iterator<Item = Event<'a>>, references: &References) -> Vec<Block> {
    let (mut blocks, mut run, mut depth) = (Vec::new(), Vec::new(), 0_usize);
    while let Some(event) = events.next() {
        if let (Event::Start(tag @ Tag::Image { .. }), 0) = (&event, depth)
            && let Some((url, description)) = spans::target(tag, references)
        {
            blocks.extend(trimmed(spans::nodes(run.drain(..), references)));
            blocks.push(Image { url, description, alt: alt_text(&mut events), ..Image::default() }.into());
            continue;
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        run.push(event);
    }
    let rest = spans::nodes(run.into_iter(), references);
    blocks.extend(if blocks.is_empty() { Some(RichText::of(paragraph(rest)).into()) } else { trimmed(rest) });
    blocks
}

/// Reads up to the image's end.
fn alt_text<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let (mut alt, mut depth) = (String::new(), 0_usize);
    for event in events {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) if depth == 0 => break,
            Event::End(_) => depth -= 1,
            Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) | Event::InlineMath(text) => {
                alt.push_str(&text)
            }
            _ => alt.push(' '),
        }
    }
    one_line(&alt)
}

/// The text beside an image as a paragraph, unless it is only white space.
fn trimmed(mut nodes: Vec<Inline>) -> Option<Block> {
    let shows = |node: &Inline| match node {
        Inline::Text { raw } => !raw.trim().is_empty(),
        other => !matches!(other, Inline::SoftBreak | Inline::HardBreak),
    };
    nodes.truncate(nodes.iter().rposition(shows)? + 1);
    nodes.drain(..nodes.iter().position(shows)?);
    if let Some(Inline::Text { raw }) = nodes.first_mut() {
        *raw = raw.trim_start().to_owned();
    }
    if let Some(Inline::Text { raw }) = nodes.last_mut() {
        raw.truncate(raw.trim_end().len());
    }
    Some(RichText::of(paragraph(nodes)).into())
}
