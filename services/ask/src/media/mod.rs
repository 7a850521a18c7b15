//! Uploaded files: announcing them, checking them on first use, and signing their URLs.
//!
//! The files service keeps the bytes. This service knows whose they are, and what holds them.

pub mod gc;
mod upload;

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use futures_util::future::{join_all, try_join_all};
use liaison_asks_api::{Appearance, Draft, Fault, MediaId, MediaPurpose, MediaStatus, ProjectId};
use liaison_platform::grpc::Details;
use liaison_proto::files::{self, SignedUrl};
use liaison_types::Time;
pub use upload::start_upload;

use crate::{
    auth::{Actor, Key},
    context::Context,
    error::{Error, Result},
    messages::Attachment,
    store,
};

const ICON: &str = "appearance.icon";
const UNKNOWN: &str = "is not an upload of this org and mode, or it has been deleted";
/// The most files that the files service signs for in one call.
const SIGNING_BATCH: usize = 1000;
/// How long a reader waits for URLs before going without.
const SIGNING_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug, Clone)]
pub struct Media {
    pub id: MediaId,
    pub livemode: bool,
    pub project: ProjectId,
    pub status: MediaStatus,
    pub content_type: String,
    pub filename: Option<String>,
    pub size: i64,
    pub sha256: String,
    pub width: Option<i64>,
    pub height: Option<i64>,
    pub created_at: Time,
}

pub struct Upload {
    pub purpose: MediaPurpose,
    pub media: Media,
}

/// The result of looking an upload up, and checking its bytes.
enum Checked {
    Ready(Upload),
    NoBytes(Upload),
    /// It is unknown, another's, or was abandoned.
    NotFound,
    /// The bytes are not what `field` declared.
    Mismatch {
        field: &'static str,
        problem: String,
    },
}

pub async fn get(cx: &Context, actor: &Actor, id: MediaId) -> Result<Media> {
    match check(cx, actor, id).await? {
        Checked::Ready(upload) | Checked::NoBytes(upload) => Ok(upload.media),
        Checked::NotFound => Err(Error::NotFound("media")),
        Checked::Mismatch { field, problem } => Err(mismatch(field, &problem)),
    }
}

pub async fn check_icon(cx: &Context, actor: &Actor, appearance: Option<&Appearance>) -> Result<()> {
    let Some(icon) = appearance.and_then(|appearance| appearance.icon.as_deref()) else { return Ok(()) };
    let is_avatar =
        Box::pin(require_ready(cx, actor, ICON.into(), icon)).await?.purpose == MediaPurpose::Avatar;
    Ok(Fault::unless(is_avatar, ICON, "must have been uploaded with the purpose avatar")?)
}

/// The draft's attachments, each uploaded and checked. Its icon is checked too.
pub async fn attachments_of(cx: &Context, key: &Key, draft: &Draft) -> Result<Vec<Attachment>> {
    let (actor, named) = (Actor::Key(key.clone()), draft.attachments.as_deref().unwrap_or(&[]));
    check_icon(cx, &actor, draft.appearance.as_ref()).await?;
    let uploads: Vec<_> =
        (0..named.len()).map(|n| require_ready(cx, &actor, attachment_param(n), &named[n].media)).collect();
    // All are awaited, so the error that is reported is the first in the draft.
    let uploads = join_all(uploads).await.into_iter().zip(named);
    uploads
        .map(|(upload, named)| {
            Ok(Attachment { media: upload?.media, caption: named.caption.clone().map(String::from) })
        })
        .collect()
}

/// If the files service is unreachable there are no URLs, so that asks can still be read.
pub async fn download_urls(cx: &Context, ids: BTreeSet<MediaId>) -> HashMap<MediaId, SignedUrl> {
    if ids.is_empty() {
        return HashMap::new();
    }
    let ids: Vec<_> = ids.iter().map(|id| id.0.to_string()).collect();
    let mut calls = Vec::new();
    for ids in ids.chunks(SIGNING_BATCH) {
        let request = files::SignHeldDownloadsRequest { file_ids: ids.into() };
        calls.push(async move { cx.files().sign_held_downloads(request).await });
    }
    match tokio::time::timeout(SIGNING_TIMEOUT, try_join_all(calls)).await {
        Ok(Ok(responses)) => {
            let urls = responses.into_iter().flat_map(|response| response.into_inner().downloads);
            return urls.filter_map(|(id, url)| Some((MediaId(id.parse().ok()?), url))).collect();
        }
        Ok(Err(status)) => tracing::warn!(cause = status.message(), "files are shown without URLs"),
        Err(cause) => tracing::warn!(%cause, "files are shown without URLs"),
    }
    HashMap::new()
}

/// The ready upload that the field `param` names.
async fn require_ready(cx: &Context, actor: &Actor, param: String, id: &str) -> Result<Upload> {
    match check(cx, actor, id.parse().map_err(|_| Error::invalid(&param, UNKNOWN))?).await? {
        Checked::Ready(upload) => Ok(upload),
        Checked::NoBytes(_) => {
            Err(Error::invalid(param, "has no bytes yet. PUT them to its upload_url first"))
        }
        Checked::NotFound => Err(Error::invalid(param, UNKNOWN)),
        Checked::Mismatch { problem, .. } => Err(mismatch(&param, &problem)),
    }
}

/// Has the files service check the bytes, unless it already has.
async fn check(cx: &Context, actor: &Actor, id: MediaId) -> Result<Checked> {
    let found = cx.db.read(async |conn| store::media::find(conn, actor.tenant(), id).await).await?;
    let Some(mut upload) = found.filter(|upload| is_visible(actor, upload)) else {
        return Ok(Checked::NotFound);
    };
    if upload.media.status == MediaStatus::Ready {
        return Ok(Checked::Ready(upload));
    }
    let request = files::CompleteHeldFileRequest { file_id: id.0.to_string() };
    let file = match cx.files().complete_held_file(request).await {
        Ok(file) => file.into_inner(),
        Err(status) => {
            let mismatch = |field| Checked::Mismatch { field, problem: status.message().into() };
            return Ok(match Details::of(&status).reason.as_str() {
                "nothing_uploaded" => Checked::NoBytes(upload),
                "no_such_file" => Checked::NotFound,
                "wrong_size" | "file_too_large" => mismatch("size"),
                "wrong_sha256" => mismatch("sha256"),
                "wrong_content_type" => mismatch("content_type"),
                _ => return Err(Error::Files(status)),
            });
        }
    };
    upload.media =
        Media { status: MediaStatus::Ready, width: file.width, height: file.height, ..upload.media };
    cx.db.write(async |tx| store::media::update(tx, &upload.media).await).await?;
    Ok(Checked::Ready(upload))
}

/// A person finds only their org's avatars. They get attachments with their messages.
fn is_visible(actor: &Actor, Upload { purpose, media }: &Upload) -> bool {
    match actor {
        Actor::Key(key) => key.api.project.is_none() || key.project == Some(media.project),
        Actor::Person(_) => *purpose == MediaPurpose::Avatar && media.status == MediaStatus::Ready,
    }
}

fn attachment_param(n: usize) -> String {
    format!("attachments[{n}].media")
}

/// `problem` is a sentence from the files service.
fn mismatch(param: &str, problem: &str) -> Error {
    Fault::new(param, problem.trim_end_matches('.')).with_code("upload_mismatch").into()
}
