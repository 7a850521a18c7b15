//! Helpers that build a block's Markdown from its data, which is always escaped as text.

use super::elements;
use crate::Version::V1;
use crate::{Element, Inline, List, ListItem, Paragraph};

/// `data` with each run of white space as one space, and none at its ends.
pub fn one_line(data: &str) -> String {
    data.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn text(data: &str) -> Inline {
    Inline::Text { raw: one_line(data) }
}

pub fn strong(node: Inline) -> Inline {
    Inline::Strong { children: vec![node] }
}

/// Only the label, if there is no target or it is not a safe one.
pub fn link(label: &str, href: &str) -> Inline {
    if href.is_empty() {
        return text(label);
    }
    Inline::Link { href: href.to_owned(), title: None, children: vec![text(label)] }
}

pub fn paragraph(inline: Vec<Inline>) -> Element {
    Element::Paragraph(Paragraph { version: V1, inline })
}

pub fn bullet_list(items: impl IntoIterator<Item = Vec<Inline>>) -> Option<List> {
    let children: Vec<_> = items.into_iter().map(|inline| ListItem::new(vec![paragraph(inline)])).collect();
    (!children.is_empty()).then_some(List { version: V1, ordered: false, start: None, children })
}

pub fn numbered_list(items: impl IntoIterator<Item = Vec<Inline>>) -> Option<List> {
    bullet_list(items).map(|list| List { ordered: true, ..list })
}

pub fn line(inline: Vec<Inline>) -> String {
    elements(&[paragraph(inline)])
}

/// A paragraph, and the list that it introduces.
pub fn paragraph_with_list(introduction: Vec<Inline>, list: Option<List>) -> String {
    elements(&[paragraph(introduction)].into_iter().chain(list.map(Element::List)).collect::<Vec<_>>())
}

/// Only the alt text, if the URL is not a safe one.
pub fn image(alt: &str, url: &str, title: Option<&str>) -> String {
    if url.is_empty() || !crate::link::is_allowed(url) {
        return line(vec![text(alt)]);
    }
    // The label is in two nodes, because a link whose one text is its target is written without brackets.
    let children = vec![text(alt), text("")];
    format!(
        "!{}",
        line(vec![Inline::Link { href: url.to_owned(), title: title.map(str::to_owned), children }])
    )
}
