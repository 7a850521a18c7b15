//! Files in messages. Sending one shares it with the conversation: with its members, and with its assistant.

mod retention;

use liaison_asks_api::MediaId;
use liaison_platform::{
    Id,
    db::Conn,
    grpc::{Caller, Client, MAX_MESSAGE_BYTES, Peer, Principal},
};
use liaison_proto::{
    ask::{GetMediaRequest, media_service_client::MediaServiceClient},
    conversation::Role,
    files::{AttachFilesRequest, ReadFileRequest, files_service_client::FilesServiceClient},
    worker,
};
pub use retention::queue_media_hold;
use tonic::Code;

use crate::{
    Conversations,
    conversation::Address,
    error::{Error, Result},
    locked::authorize,
    store,
    turns::Lease,
};

impl Conversations {
    /// Whether each file is an active one of the caller's.
    pub(crate) async fn attach_files(&self, caller: &Caller, kind: &str, files: &[Id]) -> Result<bool> {
        if files.is_empty() {
            return Ok(true);
        }
        let request =
            AttachFilesRequest { kind: kind.into(), file_ids: files.iter().map(Id::to_string).collect() };
        match self.files().attach_files(caller.request(request)).await {
            Ok(_) => Ok(true),
            Err(status) if status.code() == Code::NotFound => Ok(false),
            Err(status) => Err(status.into()),
        }
    }

    /// The same for an API key, whose files are its uploads to the Asks API.
    pub(crate) async fn attach_media(&self, key: &Principal, files: &[Id]) -> Result<bool> {
        for file in files {
            let request = key.request(GetMediaRequest { media_id: MediaId(*file).to_string() });
            match MediaServiceClient::new(self.peers.ask.clone()).get_media(request).await {
                Ok(found) if found.get_ref().media.as_ref().is_some_and(|media| media.status == "ready") => {}
                Err(status) if !matches!(status.code(), Code::NotFound | Code::InvalidArgument) => {
                    return Err(status.into());
                }
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    pub(crate) async fn check_file(
        &self,
        caller: &Caller,
        address: Address<'_>,
        file: Option<Id>,
    ) -> Result<()> {
        self.db
            .read(async |conn| {
                authorize(conn, caller, address, Role::Member).await?;
                require_shared(conn, address.id, file.ok_or(Error::FileNotShared)?).await
            })
            .await
    }

    pub(crate) async fn read_shared_file(
        &self,
        client: &Client,
        lease: Lease,
        file: Id,
        max_bytes: i64,
    ) -> Result<worker::ReadFileResponse> {
        self.held(client, lease).await?;
        self.db.read(async |conn| require_shared(conn, lease.conversation, file).await).await?;
        let file = self
            .files()
            .read_file(ReadFileRequest { file_id: file.to_string(), max_bytes })
            .await?
            .into_inner();
        Ok(worker::ReadFileResponse {
            content_type: file.content_type,
            size: file.size,
            content: file.content,
        })
    }

    fn files(&self) -> FilesServiceClient<Peer> {
        FilesServiceClient::new(self.peers.files.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }
}

async fn require_shared(conn: &mut Conn, conversation: Id, file: Id) -> Result<()> {
    if store::files::is_shared(conn, conversation, file).await? { Ok(()) } else { Err(Error::FileNotShared) }
}
