//! An uploaded file.

use liaison_assistant_api::Timestamp;
use liaison_proto::{
    ask as pb,
    convert::{InvalidField, field},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::Resolve;
use crate::MediaStatus;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Media {
    #[schemars(extend("const" = "media"))]
    object: &'static str,
    id: String,
    version: i64,
    livemode: bool,
    project: String,
    /// `image`, `audio`, `video` or `file`.
    kind: &'static str,
    /// `uploading` or `ready`.
    #[schemars(with = "String")]
    status: MediaStatus,
    content_type: String,
    filename: Option<String>,
    /// In a message, what the sender wrote under it.
    #[serde(skip_serializing_if = "Option::is_none")]
    caption: Option<String>,
    size: i64,
    sha256: String,
    width: Option<i64>,
    height: Option<i64>,
    /// Always null.
    duration_ms: Option<i64>,
    /// It needs no token. Read the message again for a fresh one.
    url: Option<String>,
    url_expires_at: Option<Timestamp>,
    /// Always null.
    thumbnail_url: Option<String>,
    created_at: Timestamp,
}

impl Media {
    pub fn new(media: pb::Media, caption: Option<String>, resolve: Resolve) -> Result<Self, InvalidField> {
        let status = field("status", media.status)?;
        let group = media.content_type.split('/').next();
        Ok(Self {
            object: "media",
            id: media.id,
            // It changes once, when its bytes have been checked.
            version: if status == MediaStatus::Uploading { 1 } else { 2 },
            livemode: media.livemode,
            project: media.project,
            kind: ["image", "audio", "video"].into_iter().find(|kind| Some(*kind) == group).unwrap_or("file"),
            status,
            content_type: media.content_type,
            filename: media.filename,
            caption,
            size: media.size,
            sha256: media.sha256,
            width: media.width,
            height: media.height,
            duration_ms: None,
            url_expires_at: media.download.as_ref().map(|download| download.expires_at.into()),
            url: media.download.map(resolve),
            thumbnail_url: None,
            created_at: media.created_at.into(),
        })
    }
}
