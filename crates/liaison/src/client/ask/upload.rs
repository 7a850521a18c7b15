//! Uploading an attachment.

use std::time::Duration;

use anyhow::anyhow;
use liaison_asks_api::AttachmentRef;
use reqwest::{Body, StatusCode, header::CONTENT_LENGTH};
use serde_json::json;

use super::{
    api::{Api, RequestError, send_once},
    source::Source,
};
use crate::{Failure, client::join_path};

const HEAD_BYTES: u64 = 64 << 10;
/// An upload gets a minute, and a second more for each so many bytes.
const MIN_BYTES_PER_SECOND: u64 = 16 << 10;

/// The same `key` gives the same id, so that a rerun's message is the same too.
pub async fn upload(
    api: &Api,
    source: &Source,
    project: Option<&str>,
    key: &str,
) -> Result<AttachmentRef, Failure> {
    let Source { name, size, sha256, .. } = source;
    let shrank = || Failure::Usage(anyhow!("it changed while it was being sent"));
    let content_type = content_type(&source.read(0, HEAD_BYTES).map_err(|_| shrank())?);
    let request = json!({
        "filename": name, "content_type": content_type, "size": size, "sha256": sha256, "project": project,
    });

    // Both steps are tried again, since the URL may not outlast an outage.
    api.with_retries(async || {
        if !source.is_complete() {
            return Err(RequestError::Fatal(shrank()));
        }
        let url = join_path(&api.server, &["v2", "media", "uploads"]);
        let slot = send_once(api.post(url, key, request.to_string())).await?.value;
        let media = slot["media"]["id"].as_str().and_then(|id| id.to_owned().try_into().ok());
        let media = media.ok_or_else(|| RequestError::unexpected("has no media id"))?;
        if slot["media"]["status"] != "ready" {
            let url = slot["upload_url"].as_str().and_then(|url| api.server.join(url).ok());
            let mut put = api.http.put(url.ok_or_else(|| RequestError::unexpected("has no upload URL"))?);
            let headers = slot["headers"].as_object().into_iter().flatten();
            for (name, value) in headers.filter(|(name, _)| CONTENT_LENGTH != name.as_str()) {
                put = put.header(name, value.as_str().unwrap_or_default());
            }
            let time = Duration::from_secs(60 + size / MIN_BYTES_PER_SECOND);
            let put =
                put.header(CONTENT_LENGTH, *size).body(Body::wrap_stream(source.chunks())).timeout(time);
            match send_once(put).await {
                // A conflict means that an earlier try got there. The server checks the hash either way.
                Err(error) if error.status() != Some(StatusCode::CONFLICT) => return Err(error),
                _ => {}
            }
        }
        Ok(AttachmentRef { media, caption: None })
    })
    .await
}

/// Detected from the content, as the server does, and not from the file name.
fn content_type(head: &[u8]) -> &'static str {
    let is_text = !head.contains(&0) && !str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
    match infer::get(head) {
        Some(found) if !is_text || found.mime_type() == "application/pdf" => found.mime_type(),
        _ if is_text => "text/plain",
        _ => "application/octet-stream",
    }
}
