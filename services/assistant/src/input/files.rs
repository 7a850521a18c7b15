//! Reads the files of a request's messages, as far as the request has room for them.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use liaison_blocks::UserFileRef;
use liaison_extract::{Document, Unreadable};
use liaison_platform::cpu;
use liaison_proto::worker::ReadFileResponse;
use liaison_types::text::abridge;
use tonic::{Code, Status};

use super::{IMAGE_TYPES, Media, Modalities, PDF, notes};
use crate::{turn_context::TurnContext, worker::BYTES_PER_TOKEN};

/// The files that one request may hold. The newest are taken.
const MAX_FILES: usize = 32;
/// Providers refuse requests from about 20 MB, and base64 adds a third.
const MAX_MEDIA_BYTES: i64 = 14 << 20;
/// The most that one call can read.
pub const MAX_FILE_BYTES: i64 = 32 << 20;
/// The files' texts together get as much room as the history, and at least this much.
const MIN_TEXT_BYTES: usize = 64 << 10;
/// A file keeps this much of its text, even when the others have used up that room.
const MIN_BYTES_EACH: usize = 2 << 10;
const CANNOT_OPEN: &str = "you cannot open";

pub struct Attachment {
    name: String,
    media: Option<Media>,
    text: Result<String, Problem>,
}

#[derive(Clone, Copy)]
enum Problem {
    Unreadable(Unreadable),
    /// One that the member need not be told of. It goes on from "which".
    Other(&'static str),
}

impl From<Status> for Problem {
    fn from(status: Status) -> Self {
        if status.code() == Code::NotFound {
            return Self::Other("has been deleted");
        }
        tracing::warn!(cause = status.message(), "could not read an attached file");
        Self::Other("could not be read")
    }
}

impl Attachment {
    pub fn render(&self, modalities: Modalities, all_media: &mut Vec<Media>) -> String {
        let name = if self.name.is_empty() { String::new() } else { format!(" ({})", self.name) };
        let is_sent = |media: &&Media| if media.is_pdf() { modalities.pdfs } else { modalities.images };
        match (self.media.as_ref().filter(is_sent), &self.text) {
            (Some(media), _) => {
                all_media.push(media.clone());
                format!("[An attached {}{name}.]", if media.is_pdf() { "file" } else { "image" })
            }
            (None, Ok(text)) => format!("[An attached file{name}.]\n{}", notes::file_text(text)),
            (None, Err(Problem::Unreadable(cause))) => {
                format!("[An attached file{name}, which {}.]", cause.reason())
            }
            (None, Err(Problem::Other(reason))) => format!("[An attached file{name}, which {reason}.]"),
        }
    }

    /// What the member is told, if the agent gets nothing of the file.
    pub fn notice(&self) -> Option<String> {
        let (None, Err(Problem::Unreadable(cause))) = (&self.media, &self.text) else { return None };
        let name =
            if self.name.is_empty() { "An attached file".into() } else { format!("The file {}", self.name) };
        Some(format!("{name} {}.", cause.reason()))
    }

    pub fn bytes(&self) -> usize {
        self.media.as_ref().map_or(0, |media| media.base64.len()) + self.text.as_ref().map_or(0, String::len)
    }
}

pub struct FileReader<'a> {
    context: &'a TurnContext<'a>,
    modalities: Modalities,
    files_left: usize,
    media_bytes_left: i64,
    text_bytes_left: usize,
}

impl<'a> FileReader<'a> {
    pub fn new(context: &'a TurnContext<'a>, modalities: Modalities, history_tokens: u32) -> Self {
        let text_bytes_left = MIN_TEXT_BYTES.max(history_tokens as usize * BYTES_PER_TOKEN as usize);
        Self {
            context,
            modalities,
            files_left: MAX_FILES,
            media_bytes_left: MAX_MEDIA_BYTES,
            text_bytes_left,
        }
    }

    pub async fn read(&mut self, file: &UserFileRef) -> Attachment {
        let mut attachment =
            Attachment { name: file.alt.clone(), media: None, text: Err(Problem::Other(CANNOT_OPEN)) };
        if let Err(problem) = self.fill(file.file_id().unwrap_or_default(), &mut attachment).await {
            attachment.text = Err(problem);
        }
        self.context.reply.images().record_input(&attachment.name);
        attachment.name = notes::without_tags(attachment.name);
        attachment
    }

    async fn fill(&mut self, id: &str, attachment: &mut Attachment) -> Result<(), Problem> {
        self.files_left = self.files_left.checked_sub(1).ok_or(Problem::Other(CANNOT_OPEN))?;
        let ReadFileResponse { content_type, size, filename, .. } = self.context.file(id, 0).await?;
        if attachment.name.is_empty() {
            attachment.name = filename.unwrap_or_default();
        }
        let is_image = IMAGE_TYPES.contains(&content_type.as_str());
        if has_text(&content_type) {
            let text = match size {
                ..=MAX_FILE_BYTES => self.context.extractor.text(self.context, id, &content_type).await?,
                _ => Err(Unreadable::TooComplex),
            };
            attachment.text = text.map(|text| self.fit(&text)).map_err(Problem::Unreadable);
        }
        // A provider can read a scan, but would refuse these.
        let is_hopeless =
            matches!(attachment.text, Err(Problem::Unreadable(Unreadable::Damaged | Unreadable::Encrypted)));
        let is_wanted =
            if is_image { self.modalities.images } else { self.modalities.pdfs && content_type == PDF };
        match is_wanted && !is_hopeless {
            true if size <= self.media_bytes_left => {
                self.media_bytes_left -= size;
                let content = self.context.file(id, size).await?.content;
                let base64 =
                    cpu::offload(content.len(), move || Arc::from(BASE64_STANDARD.encode(content))).await;
                let name =
                    if attachment.name.is_empty() { "file.pdf".into() } else { attachment.name.clone() };
                attachment.media = Some(Media { content_type, name, base64 });
                Ok(())
            }
            true if is_image => Err(Problem::Other("is too large for you to be shown")),
            _ => Ok(()),
        }
    }

    fn fit(&mut self, text: &str) -> String {
        let text = abridge(text, self.text_bytes_left.max(MIN_BYTES_EACH)).into_owned();
        self.text_bytes_left = self.text_bytes_left.saturating_sub(text.len());
        text
    }
}

fn has_text(content_type: &str) -> bool {
    Document::of(content_type).is_some()
        || content_type.starts_with("text/")
        || ["json", "xml", "yaml"].iter().any(|format| content_type.ends_with(format))
}
