//! Reading the parts of a request. Each API turns the errors into its own format.

use std::time::Duration;

use axum::{
    body::{BodyDataStream, HttpBody},
    extract::{RawPathParams, Request},
    http::{
        HeaderMap, StatusCode,
        header::{AUTHORIZATION, HOST},
        request::Parts,
        uri::Authority,
    },
};
use bytes::Bytes;
use futures_util::StreamExt;
use liaison_platform::cpu;
use liaison_types::{json::count_nodes, text};
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use tokio::time::{Instant, timeout, timeout_at};

use crate::{budget::SMALL_BYTES, json, scope::RequestScope};

const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// The longest wait for the next chunk of a body.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);
/// A body that takes longer counts against the budget, however small it is.
const SLOW_AFTER: Duration = Duration::from_secs(1);
/// The most that a request's head and its connection's buffer hold.
const CONNECTION_BYTES: usize = 128 << 10;
/// How long a refused body is drained.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);
/// Some editors put this at the start of a file, and `curl -d @file` sends it along.
const BOM: &[u8] = "\u{feff}".as_bytes();

type BodyError = (StatusCode, String);

/// The most that a JSON body may have.
#[derive(Clone, Copy)]
pub struct BodyLimit {
    pub bytes: usize,
    /// Its keys and values. `None` for a body whose bulk is passed on as text, and never becomes a tree.
    pub nodes: Option<usize>,
}

/// The bytes of a JSON body, for whose parsing the budget has room. No body at all counts as `{}`.
pub async fn json_body(request: Request, limit: BodyLimit) -> Result<Bytes, BodyError> {
    let scope = RequestScope::of(request.extensions()).clone();
    let mut body = request.into_body().into_data_stream();
    let bytes = match read_body(&mut body, limit.bytes, &scope).await {
        Ok(bytes) if bytes.is_empty() => return Ok(Bytes::from_static(b"{}")),
        Ok(bytes) if bytes.starts_with(BOM) => bytes.slice(BOM.len()..),
        Ok(bytes) => bytes,
        Err(error) => {
            drain(body);
            return Err(error);
        }
    };
    let nodes = match limit.nodes {
        Some(max) => {
            let text = bytes.clone();
            cpu::offload(text.len(), move || count_nodes(&text, max)).await.ok_or_else(|| {
                (StatusCode::BAD_REQUEST, format!("The body has more than {max} keys and values."))
            })?
        }
        None => 0,
    };
    if let Some(weight) = json::weight(bytes.len(), nodes) {
        scope.hold(weight)?;
    }
    Ok(bytes)
}

/// Reads and drops the rest of a rejected body.
/// Closing with unread data could reset the connection before the client has the response.
pub fn drain(mut body: BodyDataStream) {
    tokio::spawn(timeout(DRAIN_TIMEOUT, async move { while let Some(Ok(_)) = body.next().await {} }));
}

/// The budget is charged as bytes arrive, since a client can declare a length without sending it.
async fn read_body(
    body: &mut BodyDataStream,
    max_bytes: usize,
    scope: &RequestScope,
) -> Result<Bytes, BodyError> {
    let too_large = || (StatusCode::PAYLOAD_TOO_LARGE, format!("The body is larger than {max_bytes} bytes."));
    let too_slow = |_| (StatusCode::REQUEST_TIMEOUT, "The body took too long to arrive.".to_owned());
    if HttpBody::size_hint(body).lower() > max_bytes as u64 {
        return Err(too_large());
    }
    let (mut bytes, began) = (Vec::new(), Instant::now());
    let (mut last_chunk_at, mut is_slow) = (began, false);
    loop {
        let deadline = match is_slow {
            true => (began + READ_TIMEOUT).min(last_chunk_at + IDLE_TIMEOUT),
            false => began + SLOW_AFTER,
        };
        let chunk = match timeout_at(deadline, body.next()).await {
            Ok(Some(chunk)) => chunk,
            Ok(None) => return Ok(bytes.into()),
            Err(late) if is_slow => return Err(too_slow(late)),
            Err(_) => {
                is_slow = true;
                scope.hold(bytes.capacity() + CONNECTION_BYTES)?;
                continue;
            }
        };
        last_chunk_at = Instant::now();
        let chunk = chunk.map_err(|_| (StatusCode::BAD_REQUEST, "The body could not be read.".to_owned()))?;
        let size = bytes.len() + chunk.len();
        if size > max_bytes {
            return Err(too_large());
        }
        if size > bytes.capacity() {
            let capacity = size.next_power_of_two().min(max_bytes);
            if capacity > SMALL_BYTES || is_slow {
                scope.hold(capacity + CONNECTION_BYTES)?;
            }
            bytes.reserve_exact(capacity - bytes.len());
        }
        bytes.extend_from_slice(&chunk);
    }
}

pub fn query<T: DeserializeOwned>(
    parts: &Parts,
) -> Result<T, serde_path_to_error::Error<serde_html_form::de::Error>> {
    let query = parts.uri.query().unwrap_or_default();
    serde_path_to_error::deserialize(serde_html_form::Deserializer::from_bytes(query.as_bytes()))
}

pub fn path_param<'a>(path: &'a RawPathParams, name: &str) -> &'a str {
    path.iter().find_map(|(key, value)| (key == name).then_some(value)).unwrap_or_default()
}

/// Repeats are joined with commas, as HTTP defines.
pub fn header(headers: &HeaderMap, name: &str) -> Result<Option<String>, std::str::Utf8Error> {
    let values = headers.get_all(name).iter().map(|value| str::from_utf8(value.as_bytes()));
    let values = values.collect::<Result<Vec<_>, _>>()?;
    Ok((!values.is_empty()).then(|| values.join(",")))
}

/// The host and port that the client asked for.
pub fn authority(parts: &Parts) -> Option<Authority> {
    parts.uri.authority().cloned().or_else(|| Authority::try_from(parts.headers.get(HOST)?.as_bytes()).ok())
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    text::bearer(headers.get(AUTHORIZATION)?.to_str().ok()?)
}

/// A header that a route reads.
pub trait NamedHeader {
    const NAME: &str;
    const REQUIRED: bool;
    const DESCRIPTION: &str;

    fn describe(operation: &mut crate::openapi::Operation) {
        let schema = serde_json::json!({"type": "string", "description": Self::DESCRIPTION});
        operation.parameter("header", Self::NAME, Self::REQUIRED, schema);
    }
}

macro_rules! headers {
    ($($type:ident = $name:literal, required: $required:literal, $description:literal;)*) => {$(
        pub struct $type;

        impl $crate::input::NamedHeader for $type {
            const NAME: &str = $name;
            const REQUIRED: bool = $required;
            const DESCRIPTION: &str = $description;
        }
    )*};
}
pub(crate) use headers;

/// For an optional field in which null differs from leaving it out.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}
