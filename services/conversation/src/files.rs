//! Files in messages. Sending one shares it with the conversation: with its members, and with its assistant.

use liaison_asks_api::MediaId;
use liaison_auth::{Caller, Client, Principal};
use liaison_platform::db::{Conn, Db};
use liaison_proto::{
    ask::{GetMediaRequest, MediaStatus},
    conversation::Role,
    files::{AttachFilesRequest, ReadFileRequest},
    worker,
};
use liaison_types::Id;
use tonic::Code;

use crate::{
    Conversations, Peers,
    domain::{conversation::Address, run::Lease},
    error::{Error, Result},
    queries::access,
    store,
};

/// Whether each file is an active one of the caller's.
pub async fn attach(peers: &Peers, caller: &Caller, kind: &str, files: &[Id]) -> Result<bool> {
    if files.is_empty() {
        return Ok(true);
    }
    let request =
        AttachFilesRequest { kind: kind.into(), file_ids: files.iter().map(Id::to_string).collect() };
    match peers.files().attach_files(caller.request(request)).await {
        Ok(_) => Ok(true),
        Err(status) if status.code() == Code::NotFound => Ok(false),
        Err(status) => Err(status.into()),
    }
}

/// The same for an API key, whose files are its uploads to the Asks API.
pub async fn attach_media(peers: &Peers, key: &Principal, files: &[Id]) -> Result<bool> {
    for file in files {
        let request = key.request(GetMediaRequest { media_id: MediaId(*file).to_string() });
        match peers.media().get_media(request).await {
            Ok(found)
                if found
                    .get_ref()
                    .media
                    .as_ref()
                    .is_some_and(|media| media.status() == MediaStatus::Ready) => {}
            Err(status) if !matches!(status.code(), Code::NotFound | Code::InvalidArgument) => {
                return Err(status.into());
            }
            _ => return Ok(false),
        }
    }
    Ok(true)
}

pub async fn check_access(db: &Db, caller: &Caller, address: Address<'_>, file: Option<Id>) -> Result<()> {
    db.read(async |conn| {
        access::authorize(conn, caller, address, Role::Member).await?;
        require_shared(conn, address.id, file.ok_or(Error::FileNotShared)?).await
    })
    .await
}

/// Reads a shared file for the worker that has the conversation's turn.
pub async fn read(
    service: &Conversations,
    client: &Client,
    lease: Lease,
    file: Id,
    max_bytes: i64,
) -> Result<worker::ReadFileResponse> {
    access::leased(&service.db, client, lease).await?;
    service.db.read(async |conn| require_shared(conn, lease.conversation, file).await).await?;
    let request = ReadFileRequest { file_id: file.to_string(), max_bytes };
    let file = service.peers.files().read_file(request).await?.into_inner();
    Ok(worker::ReadFileResponse {
        content_type: file.content_type,
        size: file.size,
        content: file.content,
        filename: file.filename,
    })
}

async fn require_shared(conn: &mut Conn, conversation: Id, file: Id) -> Result<()> {
    if store::files::is_shared(conn, conversation, file).await? { Ok(()) } else { Err(Error::FileNotShared) }
}
