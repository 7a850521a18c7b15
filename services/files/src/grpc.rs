//! The gRPC surface: requests are parsed here, and decided elsewhere.

use std::ops::RangeInclusive;

use futures_util::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use liaison_auth::Caller;
use liaison_platform::grpc::{self, Server};
use liaison_proto::files::{
    self as pb,
    files_service_server::{FilesService, FilesServiceServer},
    get_blob_response::Part as Sent,
    put_blob_request::Part as Received,
};
use liaison_types::{Id, text};
use tonic::{Request, Response, Status, Streaming};
use tracing::Instrument;

use crate::{
    Files,
    error::{Error, Result},
    file::{Declared, File, Owner},
    media::{self, SAFE_IMAGES},
};

const MAX_IDS: usize = 1000;
const PAGE: RangeInclusive<i64> = 1..=1000;
const READ_BYTES: RangeInclusive<i64> = 0..=32 << 20;

type Reply<T> = Result<Response<T>, Status>;

impl Files {
    pub fn register(&self, server: &mut Server) {
        server.add(FilesServiceServer::new(self.clone()));
    }

    /// In a task of its own, so that a long copy is not lost when a proxy gives up on the request.
    async fn complete_detached(&self, file: File) -> Result<File, Status> {
        let files = self.clone();
        let completing = tokio::spawn(async move { files.complete(file).await }.in_current_span());
        Ok(completing.await.map_err(|_| Status::internal("Internal error."))??)
    }

    /// The media type and the name of a held file, and its other declared properties.
    fn declaration(&self, request: pb::CreateHeldFileRequest) -> Result<(String, String, Declared)> {
        let pb::CreateHeldFileRequest { filename, content_type, size, sha256, image_only } = request;
        let (content_type, max_bytes) = (media::essence(&content_type), self.config.max_bytes.get());
        let size = u64::try_from(size).unwrap_or_default();
        let (field, problem) = if let Err(problem) = text::check_name(&filename) {
            ("filename", problem.to_string())
        } else if !media::is_well_formed(&content_type) {
            ("content_type", "must be a media type, such as text/plain".into())
        } else if image_only && !SAFE_IMAGES.contains(&content_type.as_str()) {
            ("content_type", format!("must be one of {}", SAFE_IMAGES.join(", ")))
        } else if !(1..=max_bytes).contains(&size) {
            ("size", format!("must be from 1 to {max_bytes}"))
        } else if sha256.len() != 64 || !sha256.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            ("sha256", "must be 64 hex digits".into())
        } else {
            return Ok((content_type, filename, Declared { size, sha256: sha256.to_ascii_lowercase() }));
        };
        Err(Error::BadField(field, problem))
    }
}

fn owner(caller: Caller, kind: String) -> Result<Owner, Status> {
    text::check_name(&kind)
        .map_err(|fault| grpc::invalid("kind", "invalid_value", format!("kind {fault}.")))?;
    Ok(Owner::member(caller, kind))
}

/// A malformed id is reported like an unknown one.
fn id(text: &str) -> Result<Id> {
    text.parse().map_err(|_| Error::NotFound)
}

fn bounded_ids(ids: &[String]) -> Result<&[String]> {
    if ids.len() > MAX_IDS { Err(Error::TooManyIds(MAX_IDS)) } else { Ok(ids) }
}

fn within(field: &'static str, value: i64, bounds: RangeInclusive<i64>) -> Result<i64> {
    let (least, most) = (*bounds.start(), *bounds.end());
    if bounds.contains(&value) { Ok(value) } else { Err(Error::OutOfBounds { field, least, most }) }
}

impl From<File> for pb::File {
    fn from(file: File) -> Self {
        Self {
            id: file.id.to_string(),
            content_type: file.content_type,
            filename: file.filename,
            size: file.content.map(|content| content.size as i64),
            created_at: Some(file.created_at.into()),
        }
    }
}

#[tonic::async_trait]
impl FilesService for Files {
    async fn create_file(&self, request: Request<pb::CreateFileRequest>) -> Reply<pb::CreateFileResponse> {
        let (caller, request) = Caller::split(request)?;
        let (file, upload) = self
            .create(&owner(caller, request.kind)?, &request.content_type, request.filename.as_deref())
            .await?;
        Ok(Response::new(pb::CreateFileResponse { file: Some(file.into()), upload: Some(upload) }))
    }

    async fn complete_file(
        &self,
        request: Request<pb::CompleteFileRequest>,
    ) -> Reply<pb::CompleteFileResponse> {
        let (caller, request) = Caller::split(request)?;
        let file = self.find(&owner(caller, request.kind)?, id(&request.file_id)?).await?;
        let file = self.complete_detached(file).await?;
        Ok(Response::new(pb::CompleteFileResponse { file: Some(file.into()) }))
    }

    async fn get_file(&self, request: Request<pb::GetFileRequest>) -> Reply<pb::GetFileResponse> {
        let (caller, request) = Caller::split(request)?;
        let file = self.find(&owner(caller, request.kind)?, id(&request.file_id)?).await?;
        Ok(Response::new(pb::GetFileResponse { file: Some(file.into()) }))
    }

    async fn list_files(&self, request: Request<pb::ListFilesRequest>) -> Reply<pb::ListFilesResponse> {
        let (caller, request) = Caller::split(request)?;
        let (before, limit) = (request.created_before.map(Into::into), within("limit", request.limit, PAGE)?);
        let (files, has_more) = self.list(&owner(caller, request.kind)?, before, limit).await?;
        Ok(Response::new(pb::ListFilesResponse {
            files: files.into_iter().map(Into::into).collect(),
            has_more,
        }))
    }

    async fn delete_file(&self, request: Request<pb::DeleteFileRequest>) -> Reply<pb::DeleteFileResponse> {
        let (caller, request) = Caller::split(request)?;
        self.delete(&owner(caller, request.kind)?, id(&request.file_id)?).await?;
        Ok(Response::new(pb::DeleteFileResponse {}))
    }

    async fn sign_download(
        &self,
        request: Request<pb::SignDownloadRequest>,
    ) -> Reply<pb::SignDownloadResponse> {
        let (caller, request) = Caller::split(request)?;
        let file = self.find(&owner(caller, request.kind)?, id(&request.file_id)?).await?;
        Ok(Response::new(pb::SignDownloadResponse { download: Some(self.download_url(file).await?) }))
    }

    async fn sign_shared_download(
        &self,
        request: Request<pb::SignSharedDownloadRequest>,
    ) -> Reply<pb::SignSharedDownloadResponse> {
        let file = self.find_shared(id(&request.get_ref().file_id)?).await?;
        let content_type = file.content_type.clone();
        let download = Some(self.download_url(file).await?);
        Ok(Response::new(pb::SignSharedDownloadResponse { download, content_type }))
    }

    async fn attach_files(&self, request: Request<pb::AttachFilesRequest>) -> Reply<pb::AttachFilesResponse> {
        let (caller, request) = Caller::split(request)?;
        let ids = bounded_ids(&request.file_ids)?.iter().map(|text| id(text)).collect::<Result<_>>()?;
        self.attach(&owner(caller, request.kind)?, ids).await?;
        Ok(Response::new(pb::AttachFilesResponse {}))
    }

    async fn list_unused_files(
        &self,
        _: Request<pb::ListUnusedFilesRequest>,
    ) -> Reply<pb::ListUnusedFilesResponse> {
        let file_ids = self.unused().await?.iter().map(Id::to_string).collect();
        Ok(Response::new(pb::ListUnusedFilesResponse {
            file_ids,
            interval: self.sweep_interval().try_into().ok(),
        }))
    }

    async fn sweep_unused_files(
        &self,
        request: Request<pb::SweepUnusedFilesRequest>,
    ) -> Reply<pb::SweepUnusedFilesResponse> {
        let ids =
            |texts: &[String]| bounded_ids(texts)?.iter().map(|text| id(text)).collect::<Result<Vec<_>>>();
        let request = request.into_inner();
        self.sweep_unused(ids(&request.referenced_file_ids)?, ids(&request.unreferenced_file_ids)?).await?;
        Ok(Response::new(pb::SweepUnusedFilesResponse {}))
    }

    async fn get_storage_origin(
        &self,
        _: Request<pb::GetStorageOriginRequest>,
    ) -> Reply<pb::GetStorageOriginResponse> {
        Ok(Response::new(pb::GetStorageOriginResponse { origin: self.storage.origin().await? }))
    }

    async fn read_file(&self, request: Request<pb::ReadFileRequest>) -> Reply<pb::ReadFileResponse> {
        let request = request.into_inner();
        let max_bytes = within("max_bytes", request.max_bytes, READ_BYTES)?;
        let file = self.find_shared(id(&request.file_id)?).await?;
        let (size, content) = self.read(&file, max_bytes as u64).await?;
        Ok(Response::new(pb::ReadFileResponse {
            content_type: file.content_type,
            filename: file.filename,
            size: size as i64,
            content,
        }))
    }

    async fn create_held_file(
        &self,
        request: Request<pb::CreateHeldFileRequest>,
    ) -> Reply<pb::CreateHeldFileResponse> {
        let (content_type, filename, declared) = self.declaration(request.into_inner())?;
        let (file, upload) = self.create_held(content_type, filename, declared).await?;
        Ok(Response::new(pb::CreateHeldFileResponse { file: Some(file.into()), upload: Some(upload) }))
    }

    async fn sign_held_upload(
        &self,
        request: Request<pb::SignHeldUploadRequest>,
    ) -> Reply<pb::SignHeldUploadResponse> {
        let upload = self.held_upload_url(id(&request.get_ref().file_id)?).await?;
        Ok(Response::new(pb::SignHeldUploadResponse { upload: Some(upload) }))
    }

    async fn complete_held_file(
        &self,
        request: Request<pb::CompleteHeldFileRequest>,
    ) -> Reply<pb::CompleteHeldFileResponse> {
        let file = self.find_held(id(&request.get_ref().file_id)?).await?;
        let (width, height) =
            self.complete_detached(file).await?.content.and_then(|content| content.pixels).unzip();
        Ok(Response::new(pb::CompleteHeldFileResponse { width, height }))
    }

    async fn sign_held_downloads(
        &self,
        request: Request<pb::SignHeldDownloadsRequest>,
    ) -> Reply<pb::SignHeldDownloadsResponse> {
        let ids: Vec<_> =
            bounded_ids(&request.get_ref().file_ids)?.iter().filter_map(|text| id(text).ok()).collect();
        Ok(Response::new(pb::SignHeldDownloadsResponse { downloads: self.held_download_urls(&ids).await? }))
    }

    async fn delete_held_file(
        &self,
        request: Request<pb::DeleteHeldFileRequest>,
    ) -> Reply<pb::DeleteHeldFileResponse> {
        if let Ok(id) = id(&request.get_ref().file_id) {
            self.delete_held(id).await?;
        }
        Ok(Response::new(pb::DeleteHeldFileResponse {}))
    }

    async fn put_blob(&self, request: Request<Streaming<pb::PutBlobRequest>>) -> Reply<pb::PutBlobResponse> {
        let mut messages = request.into_inner();
        let Some(Received::Start(start)) = messages.message().await?.and_then(|message| message.part) else {
            return Err(grpc::invalid("start", "invalid_value", "An upload opens with start."));
        };
        let chunks = stream::try_unfold(messages, |mut messages| async {
            match messages.message().await.ok().flatten().and_then(|message| message.part) {
                Some(Received::Chunk(chunk)) => Ok(Some((chunk, messages))),
                Some(Received::End(_)) => Ok(None),
                Some(Received::Start(_)) | None => Err(Error::CutShort),
            }
        });
        self.receive(&start.ticket, start.size, chunks).await?;
        Ok(Response::new(pb::PutBlobResponse {}))
    }

    type GetBlobStream = BoxStream<'static, Result<pb::GetBlobResponse, Status>>;

    async fn get_blob(&self, request: Request<pb::GetBlobRequest>) -> Reply<Self::GetBlobStream> {
        let request = request.into_inner();
        let (head, chunks) = self.send(&request.ticket, request.start, request.end).await?;
        let parts = stream::iter([Ok(Sent::Head(head))]).chain(chunks.map_ok(Sent::Chunk));
        Ok(Response::new(parts.map_ok(|part| pb::GetBlobResponse { part: Some(part) }).err_into().boxed()))
    }
}
