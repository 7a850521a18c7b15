//! Which link targets and image URLs may reach a client.

use url::Url;

use crate::render::compose;
use crate::{Block, Element, Heading, Image, Inline, Paragraph, RichText};

const SCHEMES: [&str; 4] = ["http", "https", "mailto", "tel"];

/// Whether `href` is relative or has an allowed scheme, however leniently a client reads it.
pub fn is_allowed(href: &str) -> bool {
    // Browsers drop some control characters before they look for the scheme.
    if href.contains(char::is_control) {
        return false;
    }
    let head = href.split(['/', '?', '#']).next().unwrap_or_default();
    match head.split_once(':') {
        Some((scheme, _)) => SCHEMES.iter().any(|allowed| scheme.eq_ignore_ascii_case(allowed)),
        // A client that decodes entities once more would find a colon in `javascript&colon;`.
        None => !head.contains('&'),
    }
}

/// The URL from which a client may load an image. Clients load images automatically, so the query, fragment and
/// credentials, in which a model could most easily leak data, are removed.
pub fn image_url(written: &str) -> Option<String> {
    let mut url = Url::parse(written).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    url.set_query(None);
    url.set_fragment(None);
    url.set_password(None).and(url.set_username("")).ok()?;
    Some(url.into())
}

impl Block {
    /// Applies the rules above to a block that did not come from the parser. A disallowed link becomes its label, and a
    /// disallowed image its `alt`.
    #[must_use]
    pub fn with_safe_links(mut self) -> Self {
        match &mut self {
            Self::RichText(text) => clean_elements(&mut text.children),
            Self::Table(table) => {
                table.header.iter_mut().chain(table.rows.iter_mut().flatten()).for_each(clean_line)
            }
            Self::Image(image) => match image_url(&image.url) {
                Some(url) => image.url = url,
                None => return Self::literal(&image.alt),
            },
            _ => {}
        }
        self
    }
}

impl Image {
    /// Replaces the image with a link, which a client does not load automatically.
    pub fn into_link(self) -> Block {
        let children = vec![compose::text(if self.alt.is_empty() { &self.url } else { &self.alt })];
        let link = Inline::Link { href: self.url, title: self.description, children };
        RichText::of(compose::paragraph(vec![link])).into()
    }
}

fn clean_elements(elements: &mut [Element]) {
    for element in elements {
        match element {
            Element::Heading(Heading { inline, .. }) | Element::Paragraph(Paragraph { inline, .. }) => {
                clean_line(inline)
            }
            Element::Blockquote(quote) => clean_elements(&mut quote.children),
            Element::List(list) => {
                list.children.iter_mut().for_each(|item| clean_elements(&mut item.children))
            }
            Element::PlainText(_) | Element::Divider(_) | Element::CodeBlock(_) => {}
        }
    }
}

fn clean_line(line: &mut Vec<Inline>) {
    for mut node in std::mem::take(line) {
        if let Inline::Strong { children }
        | Inline::Emphasis { children }
        | Inline::Strikethrough { children }
        | Inline::Link { children, .. } = &mut node
        {
            clean_line(children);
        }
        match node {
            Inline::Link { href, children, .. } if !is_allowed(&href) => line.extend(children),
            node => line.push(node),
        }
    }
}
