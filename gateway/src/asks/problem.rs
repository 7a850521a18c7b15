//! The Asks API's errors, as RFC 9457 problems, and the HTTP status of each gRPC code.

use axum::{
    Json,
    http::{
        HeaderMap, HeaderValue, StatusCode,
        header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};
use liaison_asks_api::Fault;
use liaison_platform::{
    context::Context,
    grpc::{self, Details},
};
use liaison_proto::convert::InvalidField;
use schemars::JsonSchema;
use serde::Serialize;
use tonic::{Code, Status};

use crate::openapi::{Describe, Operation};

const MEDIA_TYPE: &str = "application/problem+json";

#[derive(Debug)]
pub struct Problem {
    pub status: StatusCode,
    pub code: String,
    pub detail: String,
    param: Option<String>,
    retry_after_seconds: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Problem")]
struct Body {
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// For programs. The documentation lists them all.
    code: String,
    /// For people.
    detail: String,
    /// The field, parameter or header at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    param: Option<String>,
    request_id: String,
}

impl Problem {
    pub fn new(status: StatusCode, code: &str, detail: impl Into<String>) -> Self {
        Self { status, code: code.into(), detail: detail.into(), param: None, retry_after_seconds: None }
    }

    /// For an error whose code follows from its HTTP status.
    pub fn of_status(status: StatusCode, detail: impl Into<String>) -> Self {
        let code = match status {
            StatusCode::UNAUTHORIZED => "unauthorized",
            StatusCode::NOT_FOUND => "not_found",
            StatusCode::METHOD_NOT_ALLOWED => "method_not_allowed",
            StatusCode::REQUEST_TIMEOUT => "request_timeout",
            StatusCode::PAYLOAD_TOO_LARGE => "payload_too_large",
            StatusCode::SERVICE_UNAVAILABLE => "unavailable",
            StatusCode::INTERNAL_SERVER_ERROR => "internal",
            _ => "invalid_request",
        };
        Self::new(status, code, detail)
    }

    pub fn retry_after(self, seconds: u64) -> Self {
        Self { retry_after_seconds: Some(seconds), ..self }
    }

    /// The headers that go with it, whatever the shape of its body.
    pub fn headers(&self) -> HeaderMap {
        let retry = self.retry_after_seconds.map(|seconds| (RETRY_AFTER, seconds.into()));
        let challenge = (WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        retry.into_iter().chain((self.status == StatusCode::UNAUTHORIZED).then_some(challenge)).collect()
    }

    fn internal() -> Self {
        Self::of_status(StatusCode::INTERNAL_SERVER_ERROR, "Internal error.")
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        let problem = Self::new(StatusCode::BAD_REQUEST, fault.code, format!("{fault}."));
        Self { param: Some(fault.param).filter(|param| !param.is_empty()), ..problem }
    }
}

impl From<Status> for Problem {
    fn from(status: Status) -> Self {
        if grpc::is_transient(&status) {
            let detail = "The service is unavailable. Try again shortly.";
            return Self::of_status(StatusCode::SERVICE_UNAVAILABLE, detail).retry_after(1);
        }
        let Details { reason, field, .. } = Details::of(&status);
        let http = match status.code() {
            Code::InvalidArgument if reason == "invalid_token" => {
                return Self::of_status(StatusCode::UNAUTHORIZED, status.message());
            }
            _ if reason.is_empty() => StatusCode::INTERNAL_SERVER_ERROR,
            Code::InvalidArgument => StatusCode::BAD_REQUEST,
            Code::PermissionDenied => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::OutOfRange => StatusCode::GONE,
            Code::Aborted | Code::AlreadyExists | Code::FailedPrecondition => StatusCode::CONFLICT,
            Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        if http.is_server_error() {
            tracing::error!(code = ?status.code(), cause = status.message(), "a service failed");
            return Self::internal();
        }
        Self {
            param: Some(field).filter(|field| !field.is_empty()),
            ..Self::new(http, &reason, status.message())
        }
    }
}

/// Stored JSON that cannot be read. The cause is left out of the log, because it may quote a message.
impl From<serde_json::Error> for Problem {
    fn from(_: serde_json::Error) -> Self {
        tracing::error!("stored JSON is damaged");
        Self::internal()
    }
}

/// A service's response that cannot be read. The problem is left out of the log, because it may quote a message.
impl From<InvalidField> for Problem {
    fn from(error: InvalidField) -> Self {
        tracing::error!(field = error.path, "a service's response is not valid");
        Self::internal()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let headers = self.headers();
        let Self { status, code, detail, param, .. } = self;
        let (title, request_id) = (
            status.canonical_reason().unwrap_or_default(),
            Context::current_request_id().unwrap_or_default(),
        );
        let body =
            Body { r#type: "about:blank", title, status: status.as_u16(), code, detail, param, request_id };
        (status, headers, [(CONTENT_TYPE, MEDIA_TYPE)], Json(body)).into_response()
    }
}

impl Describe for Problem {
    fn describe(operation: &mut Operation) {
        operation.fails_with::<Body>(MEDIA_TYPE);
    }
}
