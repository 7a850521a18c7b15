//! Converts members' messages into an agent's input: their text, the listings that they refer to, and their files.

mod extractor;
mod files;
pub mod notes;

use std::sync::Arc;

pub use extractor::Extractor;
use liaison_blocks::{Block, ListingRef};
use liaison_catalogue::Catalogue;

use self::files::{Attachment, FileReader};
use crate::turn_context::TurnContext;

const PDF: &str = "application/pdf";
pub const IMAGE_TYPES: [&str; 4] = ["image/gif", "image/jpeg", "image/png", "image/webp"];

/// An image or a PDF. It is sent inline, so that the agent needs no access to Liaison's storage.
#[derive(Debug, Clone, PartialEq)]
pub struct Media {
    pub content_type: String,
    pub name: String,
    pub base64: Arc<str>,
}

impl Media {
    pub fn is_pdf(&self) -> bool {
        self.content_type == PDF
    }

    pub fn data_url(&self) -> String {
        ["data:", &self.content_type, ";base64,", &self.base64].concat()
    }
}

/// What an agent is sent as it is, and not as text.
#[derive(Debug, Clone, Copy, Default)]
pub struct Modalities {
    pub images: bool,
    pub pdfs: bool,
}

/// A member's message.
pub struct Input(Vec<Part>);

enum Part {
    Text(String),
    File(Attachment),
}

impl Input {
    /// A text for each of its blocks, and the files that go beside them.
    pub fn render(&self, modalities: Modalities) -> (Vec<String>, Vec<Media>) {
        let mut media = Vec::new();
        let render = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::File(file) => file.render(modalities, &mut media),
        };
        (self.0.iter().map(render).collect(), media)
    }

    pub fn bytes(&self) -> usize {
        let bytes = |part: &Part| match part {
            Part::Text(text) => text.len(),
            Part::File(file) => file.bytes(),
        };
        self.0.iter().map(bytes).sum()
    }
}

pub struct InputReader<'a> {
    context: &'a TurnContext<'a>,
    catalogue: Option<&'a Catalogue>,
    files: FileReader<'a>,
}

impl<'a> InputReader<'a> {
    pub fn new(
        context: &'a TurnContext<'a>,
        catalogue: Option<&'a Catalogue>,
        modalities: Modalities,
        history_tokens: u32,
    ) -> Self {
        Self { context, catalogue, files: FileReader::new(context, modalities, history_tokens) }
    }

    /// Reads the message to answer, which comes first. The reply starts by saying which of its files could not be read.
    pub async fn read_newest(&mut self) -> Input {
        let input = self.read(self.context.input()).await;
        for part in input.0.iter().filter(|_| self.context.turn.shown_steps == 0) {
            if let Part::File(file) = part
                && let Some(notice) = file.notice()
            {
                self.context.reply.show_aside(&Block::literal(&notice));
            }
        }
        input
    }

    /// Call it for newer messages first.
    pub async fn read(&mut self, blocks: Vec<Block>) -> Input {
        let mut parts = Vec::new();
        for block in blocks {
            let text = match block {
                Block::UserFileRef(file) => {
                    parts.push(Part::File(Box::pin(self.files.read(&file)).await));
                    continue;
                }
                Block::ListingRef(listing) => self.describe(&listing),
                other => other.to_markdown(),
            };
            self.context.reply.images().record_input(&text);
            parts.push(Part::Text(notes::without_tags(text)));
        }
        Input(parts)
    }

    fn describe(&self, listing: &ListingRef) -> String {
        let reference = &listing.reference;
        match self.catalogue.map(|catalogue| catalogue.get(listing.listing_id()?)) {
            None => format!("[A reference to the listing {reference}]"),
            Some(None) => {
                format!("[A reference to the listing {reference}, which the catalogue does not have]")
            }
            Some(Some(found)) => format!("[A reference to the listing {reference}: {}]", found.facts()),
        }
    }
}
