//! The errors of a request to a model or an AG-UI agent. `Display` is for the member, and `Debug` for the log.
//!
//! Neither holds the provider's own message, which may quote the prompt or the key.

use std::time::{Duration, SystemTime};

use http_body_util::{BodyExt, Limited};
use reqwest::{Response, StatusCode, header::RETRY_AFTER};
use serde_json::Value;

const MAX_ERROR_BYTES: usize = 64 << 10;
/// How Ollama, llama.cpp and vLLM refuse a request for its tools. None of them gives that a code.
const NO_TOOL_SUPPORT: [&str; 3] =
    ["does not support tools", "tools param requires", "--enable-auto-tool-choice"];
/// How servers such as vLLM, LM Studio, Anthropic and Gemini say that a prompt is too long, also without a code.
const TOO_LONG: [&str; 5] = [
    "context length",
    "context window",
    "context size",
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
    #[error("{} (HTTP {}).", describe_status(*.status), .status.as_u16())]
    HttpStatus { status: StatusCode, code: Option<String>, retry_after: Option<Duration> },
    #[error("The message is too long for the model.")]
    PromptTooLong,
    #[error("The model cannot use tools.")]
    NoToolSupport,
    #[error("The model went on calling tools past the limit for one turn.")]
    TooManyCalls,
    #[error("The model reported an error.")]
    Reported { code: Option<String> },
    #[error("The model's reply was cut off.")]
    CutOff { reason: String },
    #[error("The model's reply broke off.")]
    Disconnected,
    #[error("The model's reply could not be read.")]
    Malformed,
    #[error("The model's reply was empty.")]
    Empty,
}

fn describe_status(status: StatusCode) -> &'static str {
    match status.as_u16() {
        401 | 403 => "The model's provider did not accept the API key",
        404 => "The model's provider does not know the configured URL or model",
        429 | 503 => "The model is busy",
        _ => "The model's provider refused the request",
    }
}

impl From<reqwest::Error> for ModelError {
    fn from(error: reqwest::Error) -> Self {
        // The URL may carry a key.
        if error.is_timeout() { Self::TimedOut } else { Self::Unreachable(error.without_url()) }
    }
}

impl ModelError {
    pub async fn from_response(response: Response) -> Self {
        let status = response.status();
        let retry_after =
            response.headers().get(RETRY_AFTER).and_then(|value| parse_retry_after(value.to_str().ok()?));
        let body = Limited::new(reqwest::Body::from(response), MAX_ERROR_BYTES).collect().await;
        let body: Value =
            body.ok().and_then(|body| serde_json::from_slice(&body.to_bytes()).ok()).unwrap_or_default();
        // Gemini puts the body in a list, and older releases of vLLM leave out the `error` around it.
        let body = body.get(0).unwrap_or(&body);
        match Self::from_error_object(body.get("error").unwrap_or(body)) {
            Self::Reported { .. } if status == StatusCode::PAYLOAD_TOO_LARGE => Self::PromptTooLong,
            Self::Reported { code } => Self::HttpStatus { status, code, retry_after },
            known => known,
        }
    }

    pub fn from_error_object(error: &Value) -> Self {
        let is_code =
            |text: &&str| text.len() <= 64 && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        let message = error["message"].as_str().or(error.as_str()).unwrap_or_default();
        let mentions = |wordings: &[&str]| wordings.iter().any(|words| message.contains(words));
        match ["code", "type"].iter().find_map(|key| error[key].as_str().filter(is_code)) {
            // OpenAI's name, and llama.cpp's.
            Some("context_length_exceeded" | "exceed_context_size_error") => Self::PromptTooLong,
            _ if mentions(&TOO_LONG) => Self::PromptTooLong,
            _ if mentions(&NO_TOOL_SUPPORT) => Self::NoToolSupport,
            code => Self::Reported { code: code.map(String::from) },
        }
    }

    /// The `error.type` of a span: the HTTP status, or the variant's name.
    pub fn class(&self) -> &str {
        match self {
            Self::HttpStatus { status, .. } => status.as_str(),
            other => other.into(),
        }
    }

    /// Whether the same request may work later.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::HttpStatus { status, .. } => {
                status.is_server_error() || matches!(status.as_u16(), 408 | 409 | 429)
            }
            Self::PromptTooLong | Self::NoToolSupport | Self::TooManyCalls => false,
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
