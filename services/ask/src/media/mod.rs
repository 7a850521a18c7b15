//! Uploaded files: announcing them, checking them on first use, and giving them URLs.
//!
//! The files service keeps the bytes. Here it is known whose they are, and what holds them.

mod gc;

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use futures_util::future::{join_all, try_join_all};
pub use gc::{discard_unheld, hold, hold_icon, release};
use liaison_asks_api::{Appearance, Draft, Fault, MediaId, MediaPurpose, ProjectId};
use liaison_platform::{
    db::Tx,
    grpc::{Details, Peer},
};
use liaison_proto::{
    ask as pb,
    files::{self, SignedUrl, files_service_client::FilesServiceClient},
};
use serde_json::json;
use tonic::Code;

use crate::{
    Asks,
    actor::{Actor, Key},
    error::{Error, Result},
    limits, origin, store,
    tenant::IdempotentRequest,
};

const UPLOADING: &str = "uploading";
const READY: &str = "ready";
const ICON: &str = "appearance.icon";
const UNKNOWN: &str = "is not an upload of this org and mode, or it has been deleted";
/// The most files that the files service signs for in one call.
const PER_SIGNING: usize = 1000;
/// How long a reader waits for URLs before going without.
const SIGNING_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Upload {
    pub id: MediaId,
    pub project: ProjectId,
    pub purpose: MediaPurpose,
    pub media: pb::Media,
}

/// Why an upload is not ready.
enum Unready {
    NoBytes,
    /// The files service gave up waiting for them.
    Abandoned,
    /// They are not what this field declared.
    Refused(&'static str, String),
}

impl Asks {
    fn files(&self) -> FilesServiceClient<Peer> {
        FilesServiceClient::new(self.files.clone())
    }

    pub(crate) async fn start_upload(
        &self,
        key: &Key,
        project: Option<&str>,
        purpose: MediaPurpose,
        declared: files::CreateHeldFileRequest,
        idempotency_key: Option<&str>,
    ) -> Result<(pb::Media, Option<SignedUrl>)> {
        let created =
            self.files().create_held_file(declared.clone()).await.map_err(|status| match status.code() {
                Code::InvalidArgument => Error::invalid(Details::of(&status).field, status.message()),
                _ => Error::Files(status),
            });
        let created = created?.into_inner();
        let file = created.file.unwrap_or_default();
        let id =
            MediaId(file.id.parse().map_err(|_| Error::Files(tonic::Status::internal("it gave no id")))?);
        let media = pb::Media {
            id: id.to_string(),
            livemode: key.tenant.is_live(),
            status: UPLOADING.into(),
            content_type: file.content_type,
            filename: Some(declared.filename),
            size: declared.size,
            sha256: declared.sha256.to_ascii_lowercase(),
            created_at: file.created_at,
            ..Default::default()
        };
        let stored = self.db.write(async |tx| {
            let project = origin::locate(tx, key, project, None).await?.origin.project;
            let request = json!([
                project.to_string(),
                purpose,
                media.filename,
                media.content_type,
                media.size,
                media.sha256
            ])
            .to_string();
            let once = IdempotentRequest {
                tenant: &key.tenant,
                caller: "upload",
                key: idempotency_key,
                request: &[&request],
            };
            if let Some(earlier) = once.earlier(tx, id.0).await? {
                match store::media::find(tx, &key.tenant, MediaId(earlier)).await? {
                    Some(earlier) => return Ok(earlier),
                    // An upload that was swept must not block its key for good.
                    None => once.replace(tx, id.0).await?,
                }
            }
            make_room(tx, key).await?;
            let media = pb::Media { project: project.to_string(), ..media.clone() };
            let upload = Upload { id, project, purpose, media };
            store::media::insert(tx, &key.tenant, &upload).await?;
            Ok::<_, Error>(upload)
        });
        let earlier = match stored.await {
            Ok(upload) if upload.id == id => return Ok((upload.media, created.upload)),
            other => other,
        };
        // The new file is not needed. Nobody has its URL, and it is swept as abandoned.
        let Upload { id, media, .. } = earlier?;
        let signed =
            self.files().sign_held_upload(files::SignHeldUploadRequest { file_id: id.0.to_string() }).await;
        let signed = signed.map_err(|status| match status.code() {
            Code::NotFound => Error::NotFound("media"),
            _ => Error::Files(status),
        });
        Ok((media, signed?.into_inner().upload))
    }

    /// With its URL, once it is ready.
    pub(crate) async fn describe_upload(&self, actor: &Actor, id: MediaId) -> Result<pb::Media> {
        let mut upload = self.find_upload(actor, id).await?.ok_or(Error::NotFound("media"))?;
        match self.complete(&mut upload).await? {
            Ok(()) => self.sign_media(vec![&mut upload.media]).await,
            Err(Unready::NoBytes) => {}
            Err(Unready::Abandoned) => return Err(Error::NotFound("media")),
            Err(Unready::Refused(field, why)) => return Err(refusal(field, &why)),
        }
        Ok(upload.media)
    }

    /// A person finds their org's avatars. They get attachments with their messages.
    async fn find_upload(&self, actor: &Actor, id: MediaId) -> Result<Option<Upload>> {
        let found = self.db.read(async |conn| store::media::find(conn, actor.tenant(), id).await).await?;
        Ok(found.filter(|upload| match actor {
            Actor::Key(key) => key.api.project.is_none() || key.project == Some(upload.project),
            Actor::Person(_) => upload.purpose == MediaPurpose::Avatar && upload.media.status == READY,
        }))
    }

    /// Has the bytes checked, unless they already were.
    async fn complete(&self, upload: &mut Upload) -> Result<Result<(), Unready>> {
        if upload.media.status == READY {
            return Ok(Ok(()));
        }
        let request = files::CompleteHeldFileRequest { file_id: upload.id.0.to_string() };
        let checked = match self.files().complete_held_file(request).await {
            Ok(checked) => checked.into_inner(),
            Err(status) => {
                let refused = |field| Unready::Refused(field, status.message().into());
                return Ok(Err(match Details::of(&status).reason.as_str() {
                    "nothing_uploaded" => Unready::NoBytes,
                    "no_such_file" => Unready::Abandoned,
                    "wrong_size" | "file_too_large" => refused("size"),
                    "wrong_sha256" => refused("sha256"),
                    "wrong_content_type" => refused("content_type"),
                    _ => return Err(Error::Files(status)),
                }));
            }
        };
        let media = &mut upload.media;
        (media.status, media.width, media.height) = (READY.into(), checked.width, checked.height);
        let upload = &*upload;
        Ok(Ok(self.db.write(async |tx| store::media::save(tx, upload).await).await?))
    }

    /// The ready upload that the field `param` names.
    async fn usable(&self, actor: &Actor, param: String, id: &str) -> Result<Upload> {
        let unknown = || Error::invalid(&param, UNKNOWN);
        let mut upload =
            self.find_upload(actor, id.parse().map_err(|_| unknown())?).await?.ok_or_else(unknown)?;
        match self.complete(&mut upload).await? {
            Ok(()) => Ok(upload),
            Err(Unready::NoBytes) => {
                Err(Error::invalid(param, "has no bytes yet. PUT them to its upload_url first"))
            }
            Err(Unready::Abandoned) => Err(unknown()),
            Err(Unready::Refused(_, why)) => Err(refusal(&param, &why)),
        }
    }

    pub(crate) async fn check_icon(&self, actor: &Actor, appearance: Option<&Appearance>) -> Result<()> {
        let Some(icon) = appearance.and_then(|appearance| appearance.icon.as_deref()) else { return Ok(()) };
        let purpose = Box::pin(self.usable(actor, ICON.into(), icon)).await?.purpose;
        Ok(Fault::unless(
            purpose == MediaPurpose::Avatar,
            ICON,
            "must have been uploaded with the purpose avatar",
        )?)
    }

    /// The draft's attachments, each uploaded and checked. Its icon is checked too.
    pub(crate) async fn attachments_of(&self, key: &Key, draft: &Draft) -> Result<Vec<pb::Attachment>> {
        let (actor, named) = (Actor::Key(key.clone()), draft.attachments.as_deref().unwrap_or_default());
        self.check_icon(&actor, draft.appearance.as_ref()).await?;
        let uploads: Vec<_> =
            (0..named.len()).map(|n| self.usable(&actor, attachment_param(n), &named[n].media)).collect();
        let mut attachments = Vec::new();
        // All are awaited, so the fault that is reported is the first in the draft.
        for (upload, named) in join_all(uploads).await.into_iter().zip(named) {
            attachments.push(pb::Attachment {
                media: Some(upload?.media),
                caption: named.caption.clone().map(String::from),
            });
        }
        Ok(attachments)
    }

    /// Gives each a URL. If the files service is out of reach they get none, so that asks can still be read.
    pub(crate) async fn sign_media(&self, media: Vec<&mut pb::Media>) {
        if media.is_empty() {
            return;
        }
        let ids: BTreeSet<_> = media.iter().map(|media| file_id(media).to_owned()).collect();
        match tokio::time::timeout(SIGNING_TIMEOUT, Box::pin(self.download_urls(Vec::from_iter(ids)))).await {
            Ok(Ok(urls)) => {
                media.into_iter().for_each(|media| media.download = urls.get(file_id(media)).cloned())
            }
            Ok(Err(status)) => tracing::warn!(cause = status.message(), "files are shown without URLs"),
            Err(cause) => tracing::warn!(%cause, "files are shown without URLs"),
        }
    }

    async fn download_urls(&self, ids: Vec<String>) -> Result<HashMap<String, SignedUrl>, tonic::Status> {
        let mut calls = Vec::new();
        for ids in ids.chunks(PER_SIGNING) {
            let (mut files, request) =
                (self.files(), files::SignHeldDownloadsRequest { file_ids: ids.into() });
            calls.push(async move { files.sign_held_downloads(request).await });
        }
        Ok(try_join_all(calls).await?.into_iter().flat_map(|signed| signed.into_inner().downloads).collect())
    }
}

async fn make_room(tx: &mut Tx, key: &Key) -> Result<()> {
    store::tenants::lock(tx, &key.tenant).await?;
    if store::media::count_unused(tx, &key.tenant).await? >= limits::UNUSED_MEDIA {
        return Err(Error::Quota(limits::UNUSED_MEDIA, "uploads that are not attached"));
    }
    Ok(())
}

fn file_id(media: &pb::Media) -> &str {
    media.id.trim_start_matches(MediaId::PREFIX)
}

fn attachment_param(n: usize) -> String {
    format!("attachments[{n}].media")
}

/// `why` is a sentence of the files service.
fn refusal(param: &str, why: &str) -> Error {
    Fault::new(param, why.trim_end_matches('.')).with_code("upload_mismatch").into()
}
