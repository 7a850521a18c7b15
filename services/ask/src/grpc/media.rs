//! `MediaService`.

use liaison_asks_api::MediaPurpose;
use liaison_platform::{bounded::Text, grpc::Scope};
use liaison_proto::{
    ask::{self as pb, media_service_server::MediaService},
    files::CreateHeldFileRequest,
};
use tonic::{Request, Response};

use super::{Reply, id};
use crate::{
    Asks,
    error::{Error, bounded, word},
};

const MAX_HOLDS: usize = 100;

#[tonic::async_trait]
impl MediaService for Asks {
    async fn create_upload(
        &self,
        request: Request<pb::CreateUploadRequest>,
    ) -> Reply<pb::CreateUploadResponse> {
        let (actor, request) = self.split(request).await?;
        let key = actor.key(Scope::MessagesWrite)?;
        let pb::CreateUploadRequest {
            filename,
            content_type,
            size,
            sha256,
            project,
            purpose,
            idempotency_key,
        } = request;
        let project: Option<Text<64>> = bounded("project", project)?;
        let purpose: MediaPurpose = word("purpose", purpose.as_deref())?.unwrap_or_default();
        let image_only = purpose == MediaPurpose::Avatar;
        let declared = CreateHeldFileRequest { filename, content_type, size, sha256, image_only };
        let (media, upload) =
            self.start_upload(key, project.as_deref(), purpose, declared, idempotency_key.as_deref()).await?;
        Ok(Response::new(pb::CreateUploadResponse { media: Some(media), upload }))
    }

    async fn get_media(&self, request: Request<pb::GetMediaRequest>) -> Reply<pb::GetMediaResponse> {
        let (actor, request) = self.split(request).await?;
        actor.may_browse()?;
        let media = self.describe_upload(&actor, id("media", &request.media_id)?).await?;
        Ok(Response::new(pb::GetMediaResponse { media: Some(media) }))
    }

    async fn hold_media(&self, request: Request<pb::HoldMediaRequest>) -> Reply<pb::HoldMediaResponse> {
        let pb::HoldMediaRequest { conversation_id, media_ids } = request.into_inner();
        if media_ids.len() > MAX_HOLDS {
            return Err(Error::invalid("media_ids", format_args!("must be at most {MAX_HOLDS}")).into());
        }
        let ids = media_ids.iter().map(|text| id("media", text)).collect::<Result<_, _>>()?;
        self.hold_for_conversation(id("conversation", &conversation_id)?, ids).await?;
        Ok(Response::new(pb::HoldMediaResponse {}))
    }

    async fn release_media(
        &self,
        request: Request<pb::ReleaseMediaRequest>,
    ) -> Reply<pb::ReleaseMediaResponse> {
        self.release_for_conversation(id("conversation", &request.get_ref().conversation_id)?).await?;
        Ok(Response::new(pb::ReleaseMediaResponse {}))
    }
}
