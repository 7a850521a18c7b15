//! Converts members' messages into an agent's input: text, and as many images as fit in a request.

use base64::{Engine, prelude::BASE64_STANDARD};
use liaison_blocks::{Block, UserFileRef};
use liaison_platform::cpu;
use tonic::Code;

use crate::{EndpointConfig, turn_context::TurnContext};

/// The files that one request may hold. The newest are taken.
const MAX_FILES: usize = 32;
/// Providers refuse requests from about 20 MB, and base64 adds a third.
const MAX_IMAGE_BYTES: i64 = 14 << 20;
const IMAGE_TYPES: [&str; 4] = ["image/gif", "image/jpeg", "image/png", "image/webp"];

pub struct InputReader<'a> {
    context: &'a TurnContext<'a>,
    files_left: usize,
    bytes_left: i64,
}

/// An attached image. It is sent inline, so that the agent needs no access to Liaison's storage.
pub struct Image {
    pub content_type: String,
    pub base64: String,
}

impl<'a> InputReader<'a> {
    pub fn new(context: &'a TurnContext<'a>, endpoint: &EndpointConfig) -> Self {
        Self { context, files_left: if endpoint.vision { MAX_FILES } else { 0 }, bytes_left: MAX_IMAGE_BYTES }
    }

    /// Call it for the newest message first.
    pub async fn read(&mut self, blocks: Vec<Block>) -> (String, Vec<Image>) {
        let (mut texts, mut images) = (Vec::new(), Vec::new());
        for block in blocks {
            match block {
                Block::UserFileRef(file) => {
                    let name = if file.alt.is_empty() { String::new() } else { format!(" ({})", file.alt) };
                    match self.load_image(&file).await {
                        Ok(image) => {
                            texts.push(format!("[An attached image{name}.]"));
                            images.push(image);
                        }
                        Err(reason) => texts.push(format!("[An attached file{name}, which {reason}.]")),
                    }
                }
                Block::ListingRef(listing) => {
                    texts.push(format!("[A reference to the listing {}]", listing.reference))
                }
                other => texts.push(other.to_markdown()),
            }
        }
        let text = texts.join("\n\n");
        self.context.reply.images().record_input(&text);
        (text, images)
    }

    async fn load_image(&mut self, file: &UserFileRef) -> Result<Image, &'static str> {
        self.files_left = self.files_left.checked_sub(1).ok_or("you cannot open")?;
        match self.context.file(file.file_id().unwrap_or_default(), self.bytes_left).await {
            Ok(file) if !IMAGE_TYPES.contains(&file.content_type.as_str()) => Err("you cannot open"),
            Ok(file) if file.size > self.bytes_left => Err("is too large for you to be shown"),
            Ok(file) => {
                self.bytes_left -= file.size;
                let content = file.content;
                let base64 = cpu::offload(content.len(), move || BASE64_STANDARD.encode(content)).await;
                Ok(Image { base64, content_type: file.content_type })
            }
            Err(status) if status.code() == Code::NotFound => Err("has been deleted"),
            Err(status) => {
                tracing::warn!(cause = status.message(), "could not read an attached file");
                Err("could not be read")
            }
        }
    }
}
