//! `MediaService`.

use liaison_asks_api::{MediaPurpose, MediaStatus};
use liaison_auth::Scope;
use liaison_proto::{
    ask::{self as pb, media_service_server::MediaService},
    files::CreateHeldFileRequest,
};
use liaison_types::{Id, bounded::Text};
use tonic::{Request, Response};

use super::{Api, Reply, parse};
use crate::{error::Error, media, view};

const MAX_HOLDS: usize = 100;

#[tonic::async_trait]
impl MediaService for Api {
    async fn create_upload(
        &self,
        request: Request<pb::CreateUploadRequest>,
    ) -> Reply<pb::CreateUploadResponse> {
        let (actor, request) = self.authenticate(request).await?;
        let key = actor.key(Scope::MessagesWrite)?;
        let project: Option<Text<64>> = parse::optional("project", request.project)?;
        let purpose: Option<MediaPurpose> = parse::field("purpose", request.purpose)?;
        let purpose = purpose.unwrap_or(MediaPurpose::Attachment);
        let declared = CreateHeldFileRequest {
            filename: request.filename,
            content_type: request.content_type,
            size: request.size,
            sha256: request.sha256,
            image_only: purpose == MediaPurpose::Avatar,
        };
        let idempotency_key = request.idempotency_key.as_deref();
        let (media, upload) =
            media::start_upload(&self.cx, key, project.as_deref(), purpose, declared, idempotency_key)
                .await?;
        Ok(Response::new(pb::CreateUploadResponse { media: Some(view::media(media, None)), upload }))
    }

    async fn get_media(&self, request: Request<pb::GetMediaRequest>) -> Reply<pb::GetMediaResponse> {
        let (actor, request) = self.authenticate(request).await?;
        actor.require_reader()?;
        let media = media::get(&self.cx, &actor, parse::id("media", &request.media_id)?).await?;
        let download = match media.status {
            MediaStatus::Ready => media::download_urls(&self.cx, [media.id].into()).await.remove(&media.id),
            MediaStatus::Uploading => None,
        };
        Ok(Response::new(pb::GetMediaResponse { media: Some(view::media(media, download)) }))
    }

    async fn hold_media(&self, request: Request<pb::HoldMediaRequest>) -> Reply<pb::HoldMediaResponse> {
        let pb::HoldMediaRequest { conversation_id, media_ids } = request.into_inner();
        if media_ids.len() > MAX_HOLDS {
            return Err(Error::invalid("media_ids", format_args!("must be at most {MAX_HOLDS}")).into());
        }
        let ids = media_ids.iter().map(|text| parse::id("media", text)).collect::<Result<_, _>>()?;
        media::gc::hold_for_conversation(&self.cx.db, parse::id("conversation", &conversation_id)?, ids)
            .await?;
        Ok(Response::new(pb::HoldMediaResponse {}))
    }

    async fn release_media(
        &self,
        request: Request<pb::ReleaseMediaRequest>,
    ) -> Reply<pb::ReleaseMediaResponse> {
        let conversation: Id = parse::id("conversation", &request.get_ref().conversation_id)?;
        media::gc::release_for_conversation(&self.cx.db, conversation).await?;
        Ok(Response::new(pb::ReleaseMediaResponse {}))
    }
}
