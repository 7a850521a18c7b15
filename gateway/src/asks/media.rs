//! Uploads: attachments and avatars.

use std::collections::BTreeMap;

use axum::Json;
use bytes::Bytes;
use liaison_asks_api::{MediaPurpose, view::Media};
use liaison_proto::{
    ask::{self as pb, media_service_client::MediaServiceClient},
    convert::Convert,
};
use liaison_types::bounded::{Filled, Text, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tonic::Status;

use super::{
    Problem,
    client::Client,
    input::{Body, Header, IdempotencyKey},
};
use crate::{blobs, openapi::Created, peer::required};

fn render(client: &Client, media: pb::Media) -> Result<Media, Problem> {
    Ok(Media::new(media, None, &|url| client.base.resolve(url))?)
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
        purpose: body.purpose.to_proto(),
        idempotency_key: key.value(),
    };
    let created = client.create_upload(request).await?;
    let media = required(created.media)?;
    Ok(Created(MediaUpload {
        headers: [("content-type", media.content_type.clone())].into(),
        upload_url: client.base.resolve(required(created.upload)?),
        media: render(&client, media)?,
    }))
}

pub async fn get(client: Client) -> Result<Json<Media>, Problem> {
    render(&client, client.get_media(client.param("media_id")).await?).map(Json)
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
        Ok(required(MediaServiceClient::new(self.peer(0)).get_media(request).await?.into_inner().media)?)
    }

    /// Announces a file, stores its bytes and has them checked.
    pub async fn upload(&self, declared: pb::CreateUploadRequest, bytes: Bytes) -> Result<Media, Problem> {
        let created = self.create_upload(declared).await?;
        let (media, to) = (required(created.media)?, required(created.upload)?);
        let stored = match media.status() {
            pb::MediaStatus::Ready => Ok(()),
            _ => blobs::store(&self.gateway, to, &media.content_type, bytes).await,
        };
        let media = self.get_media(media.id).await?;
        // A failed PUT is no error if a concurrent repeat of this upload has stored the bytes.
        if media.status() != pb::MediaStatus::Ready {
            return Err(stored
                .err()
                .unwrap_or_else(|| Status::unavailable("the bytes have not arrived"))
                .into());
        }
        render(self, media)
    }
}
