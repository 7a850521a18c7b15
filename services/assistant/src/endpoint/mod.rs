//! An HTTP endpoint that takes JSON, and answers with server-sent events.

mod error;

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::{Buf, Bytes, BytesMut};
pub use error::ModelError;
use eventsource_stream::{EventStreamError, Eventsource};
use futures_util::{Stream, StreamExt, TryStreamExt, future::ready, stream};
use liaison_platform::context::{Context, TRACEPARENT};
use liaison_types::Backoff;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, HeaderValue};
use serde_json::Value;

use crate::EndpointConfig;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const BACKOFF: Backoff = Backoff::exponential(Duration::from_millis(250), Duration::from_secs(60));

pub struct Endpoint {
    pub config: EndpointConfig,
    http: reqwest::Client,
}

impl Endpoint {
    pub fn new(config: EndpointConfig) -> reqwest::Result<Self> {
        let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("text/event-stream"))]);
        headers.extend(config.authorization.clone().map(|key| (AUTHORIZATION, key)));
        let http = reqwest::Client::builder()
            .default_headers(headers)
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(config.idle_timeout)
            .timeout(config.timeout)
            .build()?;
        Ok(Self { config, http })
    }

    pub async fn post(&self, body: &Value) -> Result<reqwest::Response, ModelError> {
        let mut request = self.http.post(self.config.url.clone()).json(body);
        if let Some(traceparent) = Context::current_traceparent() {
            request = request.header(TRACEPARENT, traceparent);
        }
        let response = request.send().await?;
        if response.status().is_success() {
            Ok(response)
        } else {
            Err(ModelError::from_response(response).await)
        }
    }

    /// The delay before the next retry, or `None` if the request should not be retried.
    pub fn backoff(&self, error: &ModelError, retries: u32) -> Option<Duration> {
        let retry_after = error.retry_after();
        // Fail at once rather than keep the member waiting for longer than the longest delay.
        if !error.is_transient() || retry_after > Some(BACKOFF.max_delay()) {
            return None;
        }
        BACKOFF.with_max_retries(self.config.retries).retry(retries + 1, retry_after)
    }
}

/// The data of each event. One of more than `max_bytes` is an error.
pub fn events(
    response: reqwest::Response,
    max_bytes: usize,
) -> impl Stream<Item = Result<String, ModelError>> {
    let since_event = Arc::new(AtomicUsize::new(0));
    let counter = since_event.clone();
    let bounded = response.bytes_stream().map(move |chunk| match chunk {
        Ok(chunk) if counter.fetch_add(chunk.len(), Relaxed) > max_bytes => Err(ModelError::Malformed),
        Ok(chunk) => Ok(chunk),
        Err(error) => Err(if error.is_timeout() { ModelError::TimedOut } else { ModelError::Disconnected }),
    });
    // Some servers close without the blank line that would deliver their last event.
    let ended = bounded.chain(stream::iter([Ok(Bytes::from_static(b"\n\n"))]));
    whole_lines(ended).eventsource().map(move |event| {
        since_event.store(0, Relaxed);
        match event {
            Ok(event) => Ok(event.data),
            Err(EventStreamError::Transport(error)) => Err(error),
            Err(_) => Err(ModelError::Malformed),
        }
    })
}

/// Buffers chunks until a line ends, because the event parser rescans an unfinished line with every chunk.
fn whole_lines(
    chunks: impl Stream<Item = Result<Bytes, ModelError>>,
) -> impl Stream<Item = Result<BytesMut, ModelError>> {
    // A stream may start with a byte order mark, on which the event parser panics.
    let (mut bom, mut buffer) = (Some("\u{feff}".as_bytes()), BytesMut::new());
    chunks.try_filter_map(move |chunk| {
        buffer.extend_from_slice(&chunk);
        let lines = chunk.iter().any(|byte| matches!(byte, b'\n' | b'\r')).then(|| {
            buffer.advance(bom.take().filter(|bom| buffer.starts_with(bom)).map_or(0, <[u8]>::len));
            buffer.split()
        });
        ready(Ok(lines))
    })
}
