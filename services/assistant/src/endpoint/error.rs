//! The errors of a request to a model or an AG-UI agent. `Display` is for the member, and `Debug` for the log.
//!
//! Neither holds the provider's own message, which may quote the prompt or the key.

use std::time::{Duration, SystemTime};

use http_body_util::{BodyExt, Limited};
use reqwest::{Response, StatusCode, header::RETRY_AFTER};
use serde_json::Value;

use super::refusal::{Refusal, message_of};

const MAX_ERROR_BYTES: usize = 64 << 10;
/// How Ollama, llama.cpp and vLLM refuse a request for its tools. None of them gives that a code.
const NO_TOOL_SUPPORT: [&str; 3] =
    ["does not support tools", "tools param requires", "--enable-auto-tool-choice"];
/// How servers such as vLLM, LM Studio, Anthropic and Gemini say that a prompt is too long, also without a code.
const TOO_LONG: [&str; 6] = [
    "context length",
    "context window",
    "context size",
    "context overflow",
    "prompt is too long",
    "exceeds the maximum number of tokens",
];

#[derive(Debug, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ModelError {
    #[error("The model could not be reached.")]
    Unreachable(#[source] reqwest::Error),
    #[error("The model took too long.")]
    TimedOut,
    #[error("{}", self.describe_refusal())]
    HttpStatus { status: StatusCode, refusal: Refusal, retry_after: Option<Duration> },
    #[error("The message is too long for the model.")]
    PromptTooLong,
    #[error("The model cannot use tools.")]
    NoToolSupport,
    #[error("The model cannot read files.")]
    NoFileSupport,
    #[error("The model went on calling tools past the limit for one turn.")]
    TooManyCalls,
    #[error("The model reported an error.")]
    Reported(Refusal),
    #[error("The model's reply was cut off.")]
    CutOff { reason: String },
    #[error("The model's reply broke off.")]
    Disconnected,
    #[error("The model's reply could not be read.")]
    Malformed,
    #[error("The model's reply was empty.")]
    Empty,
}

impl From<reqwest::Error> for ModelError {
    fn from(error: reqwest::Error) -> Self {
        // The URL may carry a key.
        if error.is_timeout() { Self::TimedOut } else { Self::Unreachable(error.without_url()) }
    }
}

impl ModelError {
    /// `own_words` may stand in the log.
    pub async fn from_response(response: Response, own_words: &[String]) -> Self {
        let status = response.status();
        let retry_after =
            response.headers().get(RETRY_AFTER).and_then(|value| parse_retry_after(value.to_str().ok()?));
        let body = Limited::new(reqwest::Body::from(response), MAX_ERROR_BYTES).collect().await;
        let body = body.map(|body| body.to_bytes()).unwrap_or_default();
        let body =
            serde_json::from_slice(&body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(&body)));
        // Gemini puts the body in a list, and older releases of vLLM leave out the `error` around it.
        let body = body.get(0).unwrap_or(&body);
        Self::from_refusal(status, body.get("error").unwrap_or(body), retry_after, own_words)
    }

    pub fn from_refusal(
        status: StatusCode,
        error: &Value,
        retry_after: Option<Duration>,
        own_words: &[String],
    ) -> Self {
        match Self::classify(error, own_words) {
            Self::Reported(_) if status == StatusCode::PAYLOAD_TOO_LARGE => Self::PromptTooLong,
            Self::Reported(refusal) => Self::HttpStatus { status, refusal, retry_after },
            known => known,
        }
    }

    /// For an error in a stream.
    pub fn from_error_object(error: &Value) -> Self {
        Self::classify(error, &[])
    }

    fn classify(error: &Value, own_words: &[String]) -> Self {
        let message = message_of(error);
        let message = &message[..message.floor_char_boundary(4 << 10)];
        let mentions = |wordings: &[&str]| wordings.iter().any(|words| message.contains(words));
        let refusal = Refusal::new(error, message, own_words);
        match refusal.code.as_deref() {
            // OpenAI's name, and llama.cpp's.
            Some("context_length_exceeded" | "exceed_context_size_error") => Self::PromptTooLong,
            _ if mentions(&TOO_LONG) => Self::PromptTooLong,
            _ if mentions(&NO_TOOL_SUPPORT) => Self::NoToolSupport,
            _ => Self::Reported(refusal),
        }
    }

    /// A member can do nothing about a key, a setting or a bill, and has no business knowing of them.
    fn describe_refusal(&self) -> &'static str {
        match self {
            _ if self.is_busy() => "The model is busy. Try again in a little while.",
            _ if self.is_transient() => "The model failed. Try again in a little while.",
            _ if self.is_bad_request() => "The model did not accept the request.",
            _ => "The model is not available. Whoever runs this service can see why.",
        }
    }

    /// The `error.type` of a span: the HTTP status, or the variant's name.
    pub fn class(&self) -> &str {
        match self {
            Self::HttpStatus { status, .. } => status.as_str(),
            other => other.into(),
        }
    }

    pub fn refusal(&self) -> Option<&Refusal> {
        if let Self::HttpStatus { refusal, .. } | Self::Reported(refusal) = self {
            Some(refusal)
        } else {
            None
        }
    }

    fn status(&self) -> Option<u16> {
        let is_out_of_credit = self.refusal().is_some_and(Refusal::is_of_spent_credit);
        match self {
            _ if is_out_of_credit => Some(StatusCode::PAYMENT_REQUIRED.as_u16()),
            Self::HttpStatus { status, .. } => Some(status.as_u16()),
            _ => None,
        }
    }

    pub fn is_busy(&self) -> bool {
        matches!(self.status(), Some(429 | 503 | 529))
    }

    /// Whether the cause may be in what the request held. Some servers say so only once their stream has begun.
    pub fn is_bad_request(&self) -> bool {
        let is_invalid =
            |refusal: &Refusal| refusal.code.as_deref().is_some_and(|code| code.starts_with("invalid_"));
        matches!(self.status(), Some(400 | 415 | 422))
            || matches!(self, Self::Reported(refusal) if is_invalid(refusal))
    }

    /// Whether the server may be starting, or loading its model.
    pub fn is_starting(&self) -> bool {
        self.status() == Some(503) || matches!(self, Self::Unreachable(cause) if cause.is_connect())
    }

    /// Whether the same request may work later.
    pub fn is_transient(&self) -> bool {
        match self {
            _ if let Some(status) = self.status() => matches!(status, 408 | 409 | 429 | 500..),
            Self::PromptTooLong | Self::NoToolSupport | Self::NoFileSupport | Self::TooManyCalls => false,
            Self::CutOff { reason } => crate::model::is_transient_cut_off(reason),
            _ => true,
        }
    }

    pub fn retry_after(&self) -> Option<Duration> {
        if let Self::HttpStatus { retry_after, .. } = self { *retry_after } else { None }
    }
}

/// The header is a number of seconds, or a date.
fn parse_retry_after(value: &str) -> Option<Duration> {
    match value.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
        }
    }
}
