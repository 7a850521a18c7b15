//! Bytes that the gateway already holds, sent to a signed URL as a client would send them.

use std::time::Duration;

use axum::http::header::CONTENT_TYPE;
use bytes::Bytes;
use futures_util::stream;
use liaison_proto::files::{
    PutBlobRequest, SignedUrl,
    files_service_client::FilesServiceClient,
    put_blob_request::{End, Part, Start},
    signed_url::Target,
};
use reqwest::redirect::Policy;
use tokio::sync::OnceCell;
use tonic::Status;

use crate::{Gateway, peer::required};

const CHUNK_BYTES: usize = 256 << 10;
const TIMEOUT: Duration = Duration::from_secs(15);

/// Built on first use, since only a server with a bucket needs it.
static HTTP: OnceCell<reqwest::Client> = OnceCell::const_new();

pub async fn store(gateway: &Gateway, to: SignedUrl, content_type: &str, bytes: Bytes) -> Result<(), Status> {
    match required(to.target)? {
        Target::Ticket(ticket) => {
            let start = Part::Start(Start { ticket, size: Some(bytes.len() as u64) });
            let chunks = bytes.chunks(CHUNK_BYTES).map(|chunk| Part::Chunk(bytes.slice_ref(chunk)));
            let parts = [start].into_iter().chain(chunks).chain([Part::End(End {})]);
            let parts: Vec<_> = parts.map(|part| PutBlobRequest { part: Some(part) }).collect();
            let mut files = FilesServiceClient::new(gateway.peers.files.clone().long_polling(TIMEOUT));
            files.put_blob(stream::iter(parts)).await.map(drop)
        }
        Target::Url(url) => to_bucket(&url, content_type, bytes).await.map_err(|error| {
            // The signed URL is a credential, so it stays out of the log.
            tracing::warn!(cause = %error.without_url(), "the bucket did not take an upload");
            Status::unavailable("the bucket did not take an upload")
        }),
    }
}

async fn to_bucket(url: &str, content_type: &str, bytes: Bytes) -> reqwest::Result<()> {
    let build = async || reqwest::Client::builder().redirect(Policy::none()).timeout(TIMEOUT).build();
    let request = HTTP.get_or_try_init(build).await?.put(url).header(CONTENT_TYPE, content_type);
    request.body(bytes).send().await?.error_for_status().map(drop)
}
