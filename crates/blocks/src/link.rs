//! Which link targets and image URLs may reach a client.

use url::Url;

use crate::render::compose;
use crate::{Block, Image, Inline, RichText, nodes};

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

pub fn is_web_page(href: &str) -> bool {
    is_allowed(href) && Url::parse(href).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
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
        nodes::replace_each(&mut self, &|node, line| match node {
            Inline::Link { href, children, .. } if !is_allowed(&href) => line.extend(children),
            node => line.push(node),
        });
        match &mut self {
            Self::Image(image) => match image_url(&image.url) {
                Some(url) => image.url = url,
                None => return Self::literal(&image.alt),
            },
            Self::Citation(citation) => _ = citation.url.take_if(|url| !is_allowed(url)),
            Self::Reasoning(reasoning) => *reasoning = std::mem::take(reasoning).without_images(),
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
