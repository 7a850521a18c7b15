//! Calls to the Asks API, each repeated through an outage. Idempotency keys make that safe.

use std::{cell::Cell, time::Duration};

use anyhow::{Context, anyhow};
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use liaison_types::Backoff;
use reqwest::{
    Client, RequestBuilder, StatusCode,
    header::{CONTENT_TYPE, DATE, HeaderValue, LOCATION, RETRY_AFTER},
    redirect,
};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use url::Url;

use super::{args::in_flags, status};
use crate::{
    Failure,
    client::{self, join_path, one_line, printable},
};

/// How long to wait for the first response, since the server may be starting.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(3);
/// Added to a long poll's wait.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(20);
const BACKOFF: Backoff = Backoff::exponential(Duration::from_millis(100), Duration::from_secs(3));
/// A 500 is rarely transient, so it gets fewer retries than an outage.
const MAX_INTERNAL_ERRORS: u32 = 5;
const MAX_ANSWER_BYTES: usize = 16 << 20;

pub struct Api {
    pub http: Client,
    pub server: Url,
    key: String,
    /// When retries stop.
    deadline: Cell<Instant>,
}

/// A successful answer.
pub struct Reply {
    pub text: String,
    pub value: Value,
    /// By the server's clock.
    pub date: Option<Timestamp>,
}

/// Why one try failed.
pub enum RequestError {
    /// No whole answer came.
    Network(String),
    Refused {
        status: StatusCode,
        problem: Value,
        retry_after: Option<Duration>,
    },
    Fatal(Failure),
}

impl Api {
    pub fn new(server: &Url) -> Result<Self, Failure> {
        let key = client::credential("LIAISON_API_KEY").context(
            "set LIAISON_API_KEY. To make a key, run this beside the server: \
             liaison key create --default-to MEMBER",
        );
        let key = key.map_err(Failure::Usage)?;
        if HeaderValue::from_str(&key).is_err() {
            return Err(Failure::Usage(anyhow!("LIAISON_API_KEY must be one line: the key alone")));
        }
        // A redirect would turn a POST into a GET.
        let http = client::http().redirect(redirect::Policy::none()).build();
        let http = http.map_err(|error| Failure::Runtime(error.into()))?;
        Ok(Self { http, server: server.clone(), key, deadline: Cell::new(Instant::now()) })
    }

    /// Fails fast on a wrong address. Requests are retried only once the server has answered.
    pub async fn check_reachable(&self) -> Result<(), Failure> {
        let deadline = Instant::now() + STARTUP_TIMEOUT;
        loop {
            let probe = self.http.get(join_path(&self.server, &["health"])).timeout(STARTUP_TIMEOUT * 2);
            match send_once(probe).await {
                Err(error) if error.is_outage() && Instant::now() > deadline => {
                    return Err(Failure::Runtime(anyhow!(client::unreachable_message(
                        &self.server,
                        &error.reason()
                    ))));
                }
                Err(error) if error.is_outage() => sleep(BACKOFF.delay(1)).await,
                _ => return Ok(()),
            }
        }
    }

    pub fn set_retry_timeout(&self, retry_timeout: Duration) {
        self.deadline.set(Instant::now() + retry_timeout);
    }

    /// Sends the message, or finds the one that `key` sent. The server holds a pending ask for `wait`.
    pub async fn create(&self, draft: &str, key: &str, wait: Duration) -> Result<Reply, Failure> {
        let mut url = join_path(&self.server, &["v2", "messages"]);
        url.set_query(Some(&format!("wait={}", wait.as_secs())));
        let request = || self.post(url.clone(), key, draft.into()).timeout(wait + RESPONSE_TIMEOUT);
        self.with_retries(async || send_once(request()).await).await
    }

    pub async fn cancel(&self, id: &str, key: &str) -> Result<Reply, Failure> {
        let url = join_path(&self.server, &["v2", "messages", id, "cancel"]);
        let body = json!({"reason": "The command that asked was interrupted."}).to_string();
        self.with_retries(async || send_once(self.post(url.clone(), key, body.clone())).await).await
    }

    pub fn post(&self, url: Url, idempotency_key: &str, json: String) -> RequestBuilder {
        let request = self.http.post(url).bearer_auth(&self.key).header("idempotency-key", idempotency_key);
        request.header(CONTENT_TYPE, "application/json").body(json).timeout(RESPONSE_TIMEOUT)
    }

    pub async fn with_retries<T>(
        &self,
        attempt: impl AsyncFn() -> Result<T, RequestError>,
    ) -> Result<T, Failure> {
        let (mut failures, mut internal_errors) = (0, 0);
        loop {
            let error = match attempt().await {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            internal_errors += u32::from(error.status() == Some(StatusCode::INTERNAL_SERVER_ERROR));
            if !error.is_transient() || internal_errors == MAX_INTERNAL_ERRORS {
                return Err(error.into());
            }
            let left = self.deadline.get().saturating_duration_since(Instant::now());
            if left.is_zero() {
                return Err(Failure::Runtime(anyhow!("gave up waiting for the server: {}", error.reason())));
            }
            failures += 1;
            if failures == 1 {
                status::note(&format!("Trying again for up to {}: {}", status::time(left), error.reason()));
            }
            sleep(BACKOFF.delay(failures).max(error.retry_after()).min(left)).await;
        }
    }
}

/// One try. The body is read here, so that a connection lost halfway through it is tried again too.
pub async fn send_once(request: RequestBuilder) -> Result<Reply, RequestError> {
    let mut response = request.send().await?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend(chunk);
        if bytes.len() > MAX_ANSWER_BYTES {
            return Err(RequestError::unexpected("is too large"));
        }
    }
    let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
    let time = |text| DateTimeParser::new().parse_timestamp(text).ok();
    let date = header(DATE).and_then(time);
    let text = String::from_utf8_lossy(&bytes).into_owned();
    let value = serde_json::from_str(&text).unwrap_or_default();
    match (response.status(), header(LOCATION)) {
        (status, _) if status.is_success() => Ok(Reply { text, value, date }),
        (status, Some(location)) if status.is_redirection() => {
            Err(RequestError::unexpected(&format!("is a redirect to {}", one_line(location))))
        }
        (status, _) => {
            let retry_after = header(RETRY_AFTER).and_then(|after| match after.parse() {
                Ok(seconds) => Some(Duration::from_secs(seconds)),
                Err(_) => time(after)?.duration_since(date?).try_into().ok(),
            });
            Err(RequestError::Refused { status, problem: value, retry_after })
        }
    }
}

impl RequestError {
    pub fn unexpected(what: &str) -> Self {
        Self::Fatal(Failure::Runtime(anyhow!("the server's answer {what}. Is LIAISON_URL right?")))
    }

    pub fn status(&self) -> Option<StatusCode> {
        if let Self::Refused { status, .. } = self { Some(*status) } else { None }
    }

    fn retry_after(&self) -> Duration {
        if let Self::Refused { retry_after: Some(pause), .. } = self { *pause } else { Duration::ZERO }
    }

    fn is_outage(&self) -> bool {
        matches!(self, Self::Network(_)) || self.status().is_some_and(|it| matches!(it.as_u16(), 502..=504))
    }

    fn is_transient(&self) -> bool {
        match self {
            Self::Refused { problem, .. } if problem["code"] == "quota_exceeded" => false,
            Self::Refused { status, .. } if matches!(status.as_u16(), 408 | 429 | 500) => true,
            _ => self.is_outage(),
        }
    }

    fn reason(&self) -> String {
        match self {
            Self::Network(cause) => cause.clone(),
            Self::Refused { status, problem, .. } => client::error_message(*status, problem),
            Self::Fatal(_) => "the server's answer makes no sense".into(),
        }
    }
}

impl From<reqwest::Error> for RequestError {
    fn from(error: reqwest::Error) -> Self {
        match error.is_builder() {
            true => Self::Fatal(Failure::Runtime(anyhow!(client::root_cause(error)))),
            false => Self::Network(client::root_cause(error)),
        }
    }
}

impl From<RequestError> for Failure {
    fn from(error: RequestError) -> Self {
        let reason = error.reason();
        match error {
            RequestError::Fatal(failure) => failure,
            RequestError::Refused { problem, .. } if problem["code"] == "idempotency_key_reused" => {
                Self::Usage(anyhow!("--idempotency-key: it was used before, with other arguments or files"))
            }
            RequestError::Refused { status, problem, .. }
                if matches!(status.as_u16(), 400 | 413 | 415 | 422) =>
            {
                Self::Usage(anyhow!(match (problem["param"].as_str(), problem["detail"].as_str()) {
                    (Some(param), Some(detail)) => printable(&in_flags(param, detail)),
                    _ => reason,
                }))
            }
            RequestError::Refused { status: StatusCode::UNAUTHORIZED, .. } => {
                Self::Runtime(anyhow!("LIAISON_API_KEY was not accepted: {reason}"))
            }
            _ => Self::Runtime(anyhow!(reason)),
        }
    }
}
