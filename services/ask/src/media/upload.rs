//! Announcing an upload, and getting the URL for its bytes.

use liaison_asks_api::{MediaId, MediaPurpose, MediaStatus};
use liaison_platform::grpc::Details;
use liaison_proto::files::{CreateHeldFileRequest, SignHeldUploadRequest, SignedUrl};
use serde_json::json;
use tonic::{Code, Status};

use super::{Media, Upload};
use crate::{
    auth::Key,
    context::Context,
    directory::origin,
    error::{Error, Result},
    idempotency::IdempotentRequest,
    limits, store,
};

pub async fn start_upload(
    cx: &Context,
    key: &Key,
    project: Option<&str>,
    purpose: MediaPurpose,
    declared: CreateHeldFileRequest,
    idempotency_key: Option<&str>,
) -> Result<(Media, Option<SignedUrl>)> {
    let created = cx.files().create_held_file(declared.clone()).await.map_err(|status| match status.code() {
        Code::InvalidArgument => Error::invalid(Details::of(&status).field, status.message()),
        _ => Error::Files(status),
    });
    let created = created?.into_inner();
    let file = created
        .file
        .and_then(|file| Some((MediaId(file.id.parse().ok()?), file.created_at?, file.content_type)));
    let (id, created_at, content_type) =
        file.ok_or_else(|| Error::Files(Status::internal("it described no file")))?;
    let (tenant, sha256) = (&key.tenant, declared.sha256.to_ascii_lowercase());

    let storing = cx.db.write(async |tx| {
        let project = origin::resolve(tx, key, project, None).await?.origin.project;
        let content =
            json!([project.to_string(), purpose, declared.filename, content_type, declared.size, sha256])
                .to_string();
        let request = IdempotentRequest {
            tenant,
            namespace: "upload",
            key: idempotency_key,
            content: &[&content],
            ttl: None,
        };
        if let Some(first) = request.record(tx, id.0).await? {
            match store::media::find(tx, tenant, MediaId(first)).await? {
                Some(first) => return Ok(first.media),
                // An upload that was swept must not block its key for good.
                None => request.reassign(tx, id.0).await?,
            }
        }
        store::tenants::lock(tx, tenant).await?;
        if store::media::count_unused(tx, tenant).await? >= limits::UNUSED_MEDIA {
            return Err(Error::Quota(limits::UNUSED_MEDIA, "uploads that are not attached"));
        }
        let media = Media {
            id,
            livemode: tenant.is_live(),
            project,
            status: MediaStatus::Uploading,
            content_type: content_type.clone(),
            filename: Some(declared.filename.clone()),
            size: declared.size,
            sha256: sha256.clone(),
            width: None,
            height: None,
            created_at: created_at.into(),
        };
        let upload = Upload { purpose, media };
        store::media::insert(tx, tenant, &upload).await?;
        Ok(upload.media)
    });
    let media = storing.await?;
    if media.id == id {
        return Ok((media, created.upload));
    }

    // A retry gets a new URL for the first file. Nobody has the second file's URL, so it is swept as abandoned.
    match cx.files().sign_held_upload(SignHeldUploadRequest { file_id: media.id.0.to_string() }).await {
        Ok(signed) => Ok((media, signed.into_inner().upload)),
        Err(status) if status.code() == Code::NotFound => Err(Error::NotFound("media")),
        Err(status) => Err(Error::Files(status)),
    }
}
