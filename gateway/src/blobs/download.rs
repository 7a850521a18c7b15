//! A GET, relayed as fast as the client reads, with the headers that keep it from running as a page.

use std::convert::Infallible;

use axum::{
    body::Body,
    extract::{FromRequestParts, State},
    http::{StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures_util::TryStreamExt;
use liaison_proto::files::{
    GetBlobRequest, files_service_client::FilesServiceClient, get_blob_response::Part,
};
use serde_json::json;

use super::Ticket;
use crate::{
    Shared,
    assistant::Problem,
    openapi::{Describe, Operation},
};

pub async fn get(
    State(gateway): State<Shared>,
    Ticket(ticket): Ticket,
    Range(range): Range,
) -> Result<Download, Problem> {
    let (start, end) = range.unwrap_or_default();
    let mut files = FilesServiceClient::new(gateway.peers.files.clone().streaming());
    let mut parts = files.get_blob(GetBlobRequest { ticket, start, end }).await?.into_inner();
    let Some(Part::Head(head)) = parts.message().await?.and_then(|message| message.part) else {
        return Err(Problem::internal());
    };
    let mut response = Response::builder();
    if range.is_some() {
        if head.start == head.end {
            let problem =
                Problem::new(StatusCode::RANGE_NOT_SATISFIABLE, "The file has no bytes in that range.");
            let size = [(header::CONTENT_RANGE, format!("bytes */{}", head.size))];
            return Ok(Download((size, problem).into_response()));
        }
        let sent = format!("bytes {}-{}/{}", head.start, head.end - 1, head.size);
        response = response.status(StatusCode::PARTIAL_CONTENT).header(header::CONTENT_RANGE, sent);
    }
    let chunks = parts.map_ok(|message| match message.part {
        Some(Part::Chunk(chunk)) => chunk,
        _ => Bytes::new(),
    });
    response
        .header(header::CONTENT_TYPE, head.content_type)
        .header(header::CONTENT_DISPOSITION, head.disposition)
        // With the length known, a client can tell a download that broke off from a whole one.
        .header(header::CONTENT_LENGTH, head.end - head.start)
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header(header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'")
        .header(header::CACHE_CONTROL, "private")
        .header(header::ACCEPT_RANGES, "bytes")
        .body(Body::from_stream(chunks))
        .map(Download)
        .map_err(|_| Problem::internal())
}

/// The `start` and `end` of one range of bytes. Any other `Range` is ignored, as HTTP allows.
pub struct Range(Option<(i64, Option<u64>)>);

fn parse_range(text: &str) -> Option<(i64, Option<u64>)> {
    let number = |digits: &str| i64::try_from(digits.parse::<u64>().ok()?).ok();
    match text.strip_prefix("bytes=")?.split_once('-')? {
        ("", count) => number(count).filter(|count| *count > 0).map(|count| (-count, None)),
        (first, "") => Some((number(first)?, None)),
        (first, last) => {
            let (first, last) = (number(first)?, number(last)?);
            (first <= last).then_some((first, Some(last as u64 + 1)))
        }
    }
}

impl<S: Sync> FromRequestParts<S> for Range {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self(parts.headers.get(header::RANGE).and_then(|value| parse_range(value.to_str().ok()?))))
    }
}

impl Describe for Range {
    fn describe(operation: &mut Operation) {
        let schema = json!({"type": "string", "description": "One range, such as `bytes=1024-`."});
        operation.parameter("header", "Range", false, schema);
        Problem::describe_as(operation, &[StatusCode::RANGE_NOT_SATISFIABLE]);
    }
}

pub struct Download(Response);

impl IntoResponse for Download {
    fn into_response(self) -> Response {
        self.0
    }
}

impl Describe for Download {
    fn describe(operation: &mut Operation) {
        for status in [StatusCode::OK, StatusCode::PARTIAL_CONTENT] {
            operation.response(status)["content"] = json!({"*/*": {}});
        }
    }
}
