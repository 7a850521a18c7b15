//! The tags that an agent writes in its Markdown to offer choices or to show an artifact.

mod attributes;
mod scanner;

pub use scanner::{Scanner, Token};

use crate::render::compose::one_line;
use crate::{Block, Choices, Selection};

/// Teaches a model the tag for choices. It is meant for a system prompt.
pub const CHOICES_GUIDE: &str = r#"Write your reply in Markdown. To offer answers that the person can tap, end it with this tag, on a line of its own and never inside code:
<choices label="Your question" selection="single" items='["First answer", "Second answer"]'/>
`items` is a JSON array of short strings. Use selection="multi" if several may be picked."#;

/// The same for the tag that shows an artifact.
pub const ARTIFACT_GUIDE: &str = r#"To show an artifact, put this tag on a line of its own, with the exact URI that a tool's result gave:
<artifact uri="art://..."/>
For search results you may add prefer="map", "list" or "carousel". The person sees the artifact there, so do not repeat its contents."#;

const LAYOUTS: [&str; 3] = ["map", "list", "carousel"];

/// One part of a reply.
#[derive(Debug, Clone, PartialEq)]
pub enum Piece {
    Block(Block),
    Embed(Embed),
}

impl Piece {
    pub fn into_block(self) -> Option<Block> {
        match self {
            Self::Block(block) => Some(block),
            Self::Embed(_) => None,
        }
    }
}

/// The place at which an artifact's blocks belong. Whoever reads the stream fetches them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Embed {
    /// As the agent wrote it: it may name nothing, or what is not the agent's to show.
    pub uri: String,
    /// `map`, `list` or `carousel`.
    pub prefer_type: Option<String>,
}

impl Embed {
    /// The tag that embeds the artifact at `uri`.
    pub fn tag(uri: &str) -> String {
        format!("<artifact uri={}/>", attributes::quote(uri, '"'))
    }
}

impl Choices {
    /// The tag that offers one of `items`.
    pub fn tag(label: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let items: serde_json::Value = items.into_iter().map(|item| one_line(item.as_ref())).collect();
        let (label, items) =
            (attributes::quote(&one_line(label), '"'), attributes::quote(&items.to_string(), '\''));
        format!(r#"<choices label={label} selection="single" items={items}/>"#)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TagName {
    Choices,
    Artifact,
}

impl TagName {
    const ALL: [(Self, &str); 2] = [(Self::Choices, "choices"), (Self::Artifact, "artifact")];

    /// What a tag of this name stands for, unless it lacks what it needs.
    fn piece(self, attributes: &[(&str, &str)]) -> Option<Piece> {
        let get = |wanted: &str| {
            let (_, value) = attributes.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
            Some(one_line(&attributes::decode(value)))
        };
        let keyword = |name| get(name).map(|value| value.to_ascii_lowercase());
        Some(match self {
            Self::Choices => {
                let items = attributes::list(&get("items")?)?;
                let items: Vec<_> =
                    items.iter().map(|item| one_line(item)).filter(|item| !item.is_empty()).collect();
                let multi = keyword("selection").is_some_and(|value| value.starts_with("multi"));
                let selection = if multi { Selection::Multi } else { Selection::Single };
                let choices = Choices::new(get("label").unwrap_or_default(), selection, items);
                (!choices.choices.is_empty()).then(|| Piece::Block(choices.into()))?
            }
            Self::Artifact => Piece::Embed(Embed {
                uri: get("uri").filter(|uri| !uri.is_empty() && !uri.contains(' '))?,
                prefer_type: keyword("prefer").filter(|layout| LAYOUTS.contains(&layout.as_str())),
            }),
        })
    }
}
