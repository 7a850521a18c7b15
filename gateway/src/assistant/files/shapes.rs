//! The JSON of the routes for files.

use liaison_assistant_api::Timestamp;
use liaison_proto::files as pb;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tonic::Status;

use crate::{assistant::params::Within, blobs::BaseUrl, peer::required};

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct PageQuery {
    /// Only older files. For the next page, give the `createdAt` of this page's last file.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Timestamp>")]
    pub created_before: Option<Rfc3339>,
    pub limit: Within<1, 1000>,
}

impl Default for PageQuery {
    fn default() -> Self {
        Self { created_before: None, limit: Within(100) }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Rfc3339(pub prost_types::Timestamp);

impl TryFrom<String> for Rfc3339 {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let time: jiff::Timestamp = text
            .parse()
            .map_err(|_| "must be a time such as 2026-01-31T09:30:00Z, with any + written %2B")?;
        Ok(Self(prost_types::Timestamp { seconds: time.as_second(), nanos: time.subsec_nanosecond() }))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateFileBody {
    /// The media type that the bytes will have, such as `image/png`. If they turn out to have another, that counts.
    pub content_type: String,
    /// The name under which it is downloaded.
    #[schemars(length(min = 1, max = 255))]
    pub filename: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FileIds {
    file_id: String,
    /// How a `user_file_ref` block names the file.
    r#ref: String,
}

impl From<String> for FileIds {
    fn from(file_id: String) -> Self {
        Self { r#ref: format!("user://files/{file_id}"), file_id }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateFileResponse {
    #[serde(flatten)]
    ids: FileIds,
    /// PUT the bytes here, with no token.
    put_url: String,
    expires_at: Timestamp,
}

impl CreateFileResponse {
    pub fn new(created: pb::CreateFileResponse, base: &BaseUrl) -> Result<Self, Status> {
        let upload = required(created.upload)?;
        Ok(Self {
            ids: required(created.file)?.id.into(),
            expires_at: upload.expires_at.into(),
            put_url: base.resolve(upload),
        })
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum State {
    Pending,
    Active,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CompleteFileResponse {
    #[serde(flatten)]
    ids: FileIds,
    state: State,
    /// Null while the file is pending.
    size_bytes: Option<i64>,
    /// Always null.
    caption: Option<String>,
}

impl From<pb::File> for CompleteFileResponse {
    fn from(file: pb::File) -> Self {
        let state = if file.size.is_some() { State::Active } else { State::Pending };
        Self { ids: file.id.into(), state, size_bytes: file.size, caption: None }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileResource {
    #[serde(flatten)]
    status: CompleteFileResponse,
    content_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    filename: Option<String>,
    created_at: Timestamp,
}

impl From<pb::File> for FileResource {
    fn from(file: pb::File) -> Self {
        Self {
            content_type: file.content_type.clone(),
            filename: file.filename.clone(),
            created_at: file.created_at.into(),
            status: file.into(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileListResponse {
    files: Vec<FileResource>,
    has_more: bool,
}

impl From<pb::ListFilesResponse> for FileListResponse {
    fn from(page: pb::ListFilesResponse) -> Self {
        Self { files: page.files.into_iter().map(Into::into).collect(), has_more: page.has_more }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DownloadFileResponse {
    /// GET the bytes here, with no token.
    get_url: String,
    expires_at: Timestamp,
}

impl DownloadFileResponse {
    pub fn new(download: pb::SignedUrl, base: &BaseUrl) -> Self {
        Self { expires_at: download.expires_at.into(), get_url: base.resolve(download) }
    }
}
