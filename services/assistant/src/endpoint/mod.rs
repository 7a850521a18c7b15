//! An HTTP endpoint that takes JSON, and answers with server-sent events.

mod error;
mod events;
mod refusal;

use std::time::Duration;

use bytes::Bytes;
pub use error::ModelError;
pub use events::Events;
use liaison_platform::context::{Context, TRACEPARENT};
use liaison_types::Backoff;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};

use crate::EndpointConfig;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const BACKOFF: Backoff = Backoff::exponential(Duration::from_millis(250), Duration::from_secs(60));
const WHILE_STARTING: Backoff = Backoff::exponential(Duration::from_millis(250), Duration::from_secs(2));

pub struct Endpoint {
    pub config: EndpointConfig,
    http: reqwest::Client,
    /// The words of the configuration that the log may repeat from a refusal.
    own_words: Vec<String>,
}

impl Endpoint {
    pub fn new(config: EndpointConfig, own_words: Vec<String>) -> reqwest::Result<Self> {
        let mut headers = HeaderMap::from_iter([
            (ACCEPT, HeaderValue::from_static("text/event-stream")),
            (CONTENT_TYPE, HeaderValue::from_static("application/json")),
        ]);
        headers.extend(config.headers.clone());
        let http = reqwest::Client::builder()
            .default_headers(headers)
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(config.idle_timeout)
            .timeout(config.timeout)
            .build()?;
        Ok(Self { config, http, own_words })
    }

    pub async fn post(&self, json: Bytes) -> Result<reqwest::Response, ModelError> {
        let mut request = self.http.post(self.config.url.clone()).body(json);
        if let Some(traceparent) = Context::current_traceparent() {
            request = request.header(TRACEPARENT, traceparent);
        }
        let response = request.send().await?;
        if response.status().is_success() {
            Ok(response)
        } else {
            Err(ModelError::from_response(response, &self.own_words).await)
        }
    }

    /// The delay before the next retry, or `None` if the request should not be retried. `waited` is the time since the first.
    pub fn backoff(&self, error: &ModelError, retries: u32, waited: Duration) -> Option<Duration> {
        let retry_after = error.retry_after();
        // Fail at once rather than keep the member waiting for longer than the longest delay.
        if !error.is_transient() || retry_after > Some(BACKOFF.max_delay()) {
            return None;
        }
        if error.is_starting() && waited < self.config.wait && self.config.retries > 0 {
            return Some(WHILE_STARTING.delay(retries + 1).max(retry_after.unwrap_or_default()));
        }
        BACKOFF.with_max_retries(self.config.retries).retry(retries + 1, retry_after)
    }
}
