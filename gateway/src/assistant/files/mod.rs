//! The routes for files. Their bytes travel through signed URLs, and never through these.

mod shapes;

use std::time::Duration;

use axum::{Json, response::NoContent};
use bytes::Bytes;
use liaison_proto::{
    conversation::CheckFileAccessRequest,
    files::{self as pb, files_service_client::FilesServiceClient},
};

use self::shapes::{
    CompleteFileResponse, CreateFileBody, CreateFileResponse, DownloadFileResponse, FileListResponse,
    FileResource, PageQuery,
};
use super::{
    Problem,
    body::{Body, Created},
    context::RequestContext,
    params::Query,
    problem::WithStatus,
};
use crate::{
    blobs::{self, BaseUrl},
    openapi::Api,
    peer::required,
};

/// Completing copies the whole file when it is in a bucket.
const COMPLETE_TIMEOUT: Duration = Duration::from_hours(1);

pub fn routes(api: &mut Api, root: &str, version: &str) {
    let all = format!("{root}/files");
    let one = format!("{all}/{{file_id}}");
    let (completion, content) = (format!("{one}/complete"), format!("{one}/content"));
    let shared = format!("{root}/conversations/{{conversation_id}}/files/{{file_id}}/content");
    add_routes! { api, version;
        GET all, "listFiles", "List your files, newest first", list;
        POST all, "createFile", "Start an upload, and get the URL for its bytes", create;
        GET one, "getFile", "Describe a file of yours", get;
        DELETE one, "deleteFile", "Delete a file of yours, or cancel its upload", delete;
        POST completion, "completeFile", "Check the uploaded bytes, and make the file active", complete;
        GET content, "downloadFile", "Get a URL for the bytes of a file of yours", download;
        GET shared, "downloadSharedFile", "Get a URL for the bytes of a file that a message refers to", download_shared;
    }
}

async fn list(
    context: RequestContext,
    Query(query): Query<PageQuery>,
) -> Result<Json<FileListResponse>, Problem> {
    let request = pb::ListFilesRequest {
        kind: context.kind.clone(),
        created_before: query.created_before.map(|moment| moment.0),
        limit: query.limit.0,
    };
    let page = context.gateway.files().list_files(context.request(request)).await?.into_inner();
    Ok(Json(page.into()))
}

async fn create(
    context: RequestContext,
    base: BaseUrl,
    Body(body): Body<CreateFileBody>,
) -> Result<Created<CreateFileResponse>, WithStatus<409>> {
    let request = pb::CreateFileRequest {
        kind: context.kind.clone(),
        content_type: body.content_type,
        filename: body.filename,
    };
    let created = context.gateway.files().create_file(context.request(request)).await?.into_inner();
    Ok(Created(CreateFileResponse::new(created, &base)?))
}

async fn get(context: RequestContext) -> Result<Json<FileResource>, Problem> {
    let request = pb::GetFileRequest { kind: context.kind.clone(), file_id: context.param("file_id") };
    let found = context.gateway.files().get_file(context.request(request)).await?.into_inner();
    Ok(Json(required(found.file)?.into()))
}

async fn delete(context: RequestContext) -> Result<NoContent, Problem> {
    let request = pb::DeleteFileRequest { kind: context.kind.clone(), file_id: context.param("file_id") };
    context.gateway.files().delete_file(context.request(request)).await?;
    Ok(NoContent)
}

async fn complete(context: RequestContext) -> Result<Json<CompleteFileResponse>, WithStatus<409>> {
    Ok(Json(activate(&context, context.param("file_id")).await?.into()))
}

async fn activate(context: &RequestContext, file_id: String) -> Result<pb::File, Problem> {
    let request = pb::CompleteFileRequest { kind: context.kind.clone(), file_id };
    let mut files =
        FilesServiceClient::new(context.gateway.peers.files.clone().long_polling(COMPLETE_TIMEOUT));
    Ok(required(files.complete_file(context.request(request)).await?.into_inner().file)?)
}

/// Takes all three steps of an upload for the member, and returns the file's id.
pub async fn upload(
    context: &RequestContext,
    name: &str,
    content_type: &str,
    bytes: Bytes,
) -> Result<String, Problem> {
    let filename = Some(name.into()).filter(|_| liaison_types::text::check_name(name).is_ok());
    let request =
        pb::CreateFileRequest { kind: context.kind.clone(), content_type: content_type.into(), filename };
    let created = context.gateway.files().create_file(context.request(request)).await?.into_inner();
    let file = required(created.file)?;
    blobs::store(&context.gateway, required(created.upload)?, &file.content_type, bytes).await?;
    Ok(activate(context, file.id).await?.id)
}

async fn download(context: RequestContext, base: BaseUrl) -> Result<Json<DownloadFileResponse>, Problem> {
    let request = pb::SignDownloadRequest { kind: context.kind.clone(), file_id: context.param("file_id") };
    let signed = context.gateway.files().sign_download(context.request(request)).await?.into_inner();
    Ok(Json(DownloadFileResponse::new(required(signed.download)?, &base)))
}

async fn download_shared(
    context: RequestContext,
    base: BaseUrl,
) -> Result<Json<DownloadFileResponse>, Problem> {
    let file_id = context.param("file_id");
    let check = CheckFileAccessRequest { conversation: context.conversation(), file_id: file_id.clone() };
    context.conversations().check_file_access(context.request(check)).await?;
    let request = pb::SignSharedDownloadRequest { file_id };
    let signed = context.gateway.files().sign_shared_download(request).await?.into_inner();
    Ok(Json(DownloadFileResponse::new(required(signed.download)?, &base)))
}
