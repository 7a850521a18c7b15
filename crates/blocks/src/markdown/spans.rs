//! Builds inline nodes from the parser's inline events.

use pulldown_cmark::{Event, LinkType, Tag, TagEnd};

use super::references::References;
use crate::{Inline, link};

/// How deep emphasis and links nest. Each costs two levels of JSON.
const MAX_DEPTH: usize = 12;

pub fn is_inline(event: &Event<'_>) -> bool {
    let tag = match event {
        Event::Start(tag) => tag.to_end(),
        Event::End(tag) => *tag,
        other => return *other != Event::Rule,
    };
    matches!(tag, TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image)
}

/// Converts a balanced run of inline events.
pub fn nodes<'a>(mut events: impl Iterator<Item = Event<'a>>, references: &References) -> Vec<Inline> {
    children(&mut events, references, 0, false)
}

/// Raw HTML as text, with a soft break between its lines.
pub fn html_block(html: &str) -> Vec<Inline> {
    let mut nodes = Vec::new();
    push_html(&mut nodes, html);
    nodes
}

fn children<'a>(
    events: &mut impl Iterator<Item = Event<'a>>,
    references: &References,
    depth: usize,
    in_link: bool,
) -> Vec<Inline> {
    let mut nodes = Vec::with_capacity(1);
    // Spans that make no node leave their content in this one.
    let mut flattened = 0_usize;
    while let Some(event) = events.next() {
        let mut content = |in_link| children(events, references, depth + 1, in_link);
        match event {
            Event::Text(text) => push_text(&mut nodes, &text),
            Event::InlineHtml(html) => push_html(&mut nodes, &html),
            Event::Code(code) => nodes.push(Inline::CodeSpan { raw: code.into_string() }),
            Event::InlineMath(tex) => nodes.push(Inline::Math { tex: tex.into_string(), display: false }),
            Event::DisplayMath(tex) => nodes.push(Inline::Math { tex: tex.into_string(), display: true }),
            Event::FootnoteReference(label) => nodes.push(Inline::CitationRef { label: label.into_string() }),
            Event::SoftBreak => nodes.push(Inline::SoftBreak),
            Event::HardBreak => nodes.push(Inline::HardBreak),
            Event::Start(_) if depth == MAX_DEPTH => flattened += 1,
            Event::Start(Tag::Strong) => nodes.push(Inline::Strong { children: content(in_link) }),
            Event::Start(Tag::Emphasis) => nodes.push(Inline::Emphasis { children: content(in_link) }),
            Event::Start(Tag::Strikethrough) => {
                nodes.push(Inline::Strikethrough { children: content(in_link) })
            }
            Event::Start(_) if in_link => flattened += 1,
            Event::Start(tag) => match target(&tag, references) {
                Some((href, title)) => {
                    let mut children = content(true);
                    // An image with no alt text would be a link that nobody can see.
                    if children.is_empty() && matches!(tag, Tag::Image { .. }) {
                        push_text(&mut children, &href);
                    }
                    nodes.push(Inline::Link { href, title, children });
                }
                None => flattened += 1,
            },
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::End(_) => break,
            _ => {}
        }
    }
    nodes
}

/// The target and title of a link or an image, if it may stay a link.
pub fn target(tag: &Tag<'_>, references: &References) -> Option<(String, Option<String>)> {
    let (Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id }) = tag
    else {
        return None;
    };
    let (href, title) = match link_type {
        LinkType::Email => return Some((format!("mailto:{dest_url}"), None)),
        LinkType::Inline | LinkType::Autolink => (&**dest_url, &**title),
        _ => {
            // The parser sees only this piece's definitions, and an earlier one takes precedence.
            let (href, title) = match references.get(id) {
                Some(first) => {
                    first.is_used.set(true);
                    (first.href.as_str(), first.title.as_str())
                }
                None => (&**dest_url, &**title),
            };
            references.try_spend(href.len() + title.len()).then_some((href, title))?
        }
    };
    let href = match tag {
        Tag::Image { .. } => link::image_url(href)?,
        _ => link::is_allowed(href).then(|| href.to_owned())?,
    };
    Some((href, (!title.is_empty()).then(|| title.to_owned())))
}

fn push_html(nodes: &mut Vec<Inline>, html: &str) {
    let lines = html.lines().map(str::trim_ascii).filter(|line| !line.is_empty());
    for (index, line) in lines.enumerate() {
        if index > 0 {
            nodes.push(Inline::SoftBreak);
        }
        push_text(nodes, line);
    }
}

fn push_text(nodes: &mut Vec<Inline>, text: &str) {
    match nodes.last_mut() {
        Some(Inline::Text { raw }) => raw.push_str(text),
        _ if text.is_empty() => {}
        _ => nodes.push(Inline::Text { raw: text.to_owned() }),
    }
}
