//! Uploads: attachments and avatars.

use std::collections::BTreeMap;

use axum::Json;
use bytes::Bytes;
use liaison_asks_api::{MediaPurpose, view::Media};
use liaison_platform::bounded::{Filled, Text, Within};
use liaison_proto::ask::{self as pb, media_service_client::MediaServiceClient};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tonic::Status;

use super::{
    Problem,
    client::Client,
    input::{Body, Header, IdempotencyKey},
};
use crate::{blobs, openapi::Created};

const READY: &str = "ready";

fn show(client: &Client, media: pb::Media) -> Media {
    Media::new(media, None, &|url| client.base.resolve(url))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MediaUploadCreate {
    filename: Filled<255>,
    /// Any media type. An avatar is PNG, JPEG, WebP or GIF.
    content_type: Filled<255>,
    /// In bytes. The server's setting `files.max_bytes` is the most.
    size: Within<1>,
    #[schemars(pattern("^[0-9a-fA-F]{64}$"))]
    sha256: String,
    /// A project's id or slug. A new slug makes a project. The default is `default`.
    project: Option<Text<64>>,
    purpose: Option<MediaPurpose>,
}

#[derive(Serialize, JsonSchema)]
pub struct MediaUpload {
    media: Media,
    /// PUT the bytes here, with no token. The id can then be attached.
    upload_url: String,
    /// Send these with the PUT.
    headers: BTreeMap<&'static str, String>,
}

pub async fn create(
    client: Client,
    key: Header<IdempotencyKey>,
    Body(body): Body<MediaUploadCreate>,
) -> Result<Created<MediaUpload>, Problem> {
    let request = pb::CreateUploadRequest {
        filename: body.filename.into(),
        content_type: body.content_type.into(),
        size: body.size.0,
        sha256: body.sha256,
        project: body.project.map(String::from),
        purpose: body.purpose.map(|purpose| purpose.to_string()),
        idempotency_key: key.value(),
    };
    let created = client.create_upload(request).await?;
    let media = created.media.unwrap_or_default();
    Ok(Created(MediaUpload {
        headers: [("content-type", media.content_type.clone())].into(),
        upload_url: client.base.resolve(created.upload.unwrap_or_default()),
        media: show(&client, media),
    }))
}

pub async fn get(client: Client) -> Result<Json<Media>, Problem> {
    Ok(Json(show(&client, client.get_media(client.param("media_id")).await?)))
}

impl Client {
    async fn create_upload(
        &self,
        request: pb::CreateUploadRequest,
    ) -> Result<pb::CreateUploadResponse, Problem> {
        Ok(MediaServiceClient::new(self.peer(0)).create_upload(self.request(request)).await?.into_inner())
    }

    async fn get_media(&self, media_id: String) -> Result<pb::Media, Problem> {
        let request = self.request(pb::GetMediaRequest { media_id });
        Ok(MediaServiceClient::new(self.peer(0))
            .get_media(request)
            .await?
            .into_inner()
            .media
            .unwrap_or_default())
    }

    /// Announces a file, stores its bytes and has them checked.
    pub async fn upload(&self, declared: pb::CreateUploadRequest, bytes: Bytes) -> Result<Media, Problem> {
        let created = self.create_upload(declared).await?;
        let (media, to) = (created.media.unwrap_or_default(), created.upload.unwrap_or_default());
        let stored = match media.status.as_str() {
            READY => Ok(()),
            _ => blobs::store(&self.gateway, to, &media.content_type, bytes).await,
        };
        let media = self.get_media(media.id).await?;
        // A repeat that was refused because its twin was quicker has still got what it came for.
        if media.status != READY {
            return Err(stored
                .err()
                .unwrap_or_else(|| Status::unavailable("the bytes have not arrived"))
                .into());
        }
        Ok(show(self, media))
    }
}
