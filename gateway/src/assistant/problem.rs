//! The Assistant API's HTTP errors, and the status for each gRPC code.

use std::num::NonZeroU32;

use axum::{
    Json,
    http::{
        HeaderValue, StatusCode,
        header::{RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};
use liaison_platform::grpc::{self, Details};
use schemars::JsonSchema;
use serde::Serialize;
use tonic::{Code, Status};

use super::body::camel_case;
use crate::openapi::{Describe, Operation};

#[derive(Debug)]
pub enum Problem {
    Plain(StatusCode, String),
    Invalid(ValidationError),
    RateLimited { limit: NonZeroU32, retry_after_seconds: u64 },
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub struct PlainBody {
    /// What went wrong, in words.
    detail: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "HTTPValidationError")]
struct InvalidBody {
    detail: Vec<ValidationError>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ValidationError {
    /// Where the fault is: `body`, `query`, `header` or `path`, and then the way to the field.
    loc: Vec<PathSegment>,
    msg: String,
    r#type: &'static str,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum PathSegment {
    Key(String),
    Index(usize),
}

impl From<&str> for PathSegment {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self::Plain(status, detail.into())
    }

    pub fn internal() -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "Internal error.")
    }

    pub fn invalid(
        loc: impl IntoIterator<Item: Into<PathSegment>>,
        kind: &'static str,
        message: impl ToString,
    ) -> Self {
        Self::Invalid(ValidationError {
            loc: loc.into_iter().map(Into::into).collect(),
            msg: message.to_string(),
            r#type: kind,
        })
    }

    /// A value in the body or the query that does not fit its type.
    pub fn mismatch(place: &str, error: &serde_path_to_error::Error<impl ToString>) -> Self {
        let steps = error.path().iter().map(|segment| match segment {
            serde_path_to_error::Segment::Seq { index } => PathSegment::Index(*index),
            other => PathSegment::Key(other.to_string()),
        });
        Self::invalid(std::iter::once(place.into()).chain(steps), "value_error", error.inner().to_string())
    }
}

impl From<Status> for Problem {
    fn from(status: Status) -> Self {
        if grpc::is_transient(&status) {
            return Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "The service is unavailable. Try again shortly.",
            );
        }
        let code = match status.code() {
            Code::InvalidArgument => match Details::of(&status).field.as_str() {
                "token" => StatusCode::UNAUTHORIZED,
                "member" => {
                    return Self::invalid(["path", "target_member_id"], "value_error", status.message());
                }
                "after_id" => return Self::invalid(["query", "after_id"], "value_error", status.message()),
                "pending" => return Self::invalid(["query", "pending"], "value_error", status.message()),
                field => return Self::invalid(["body", &camel_case(field)], "value_error", status.message()),
            },
            Code::PermissionDenied => StatusCode::FORBIDDEN,
            Code::NotFound | Code::OutOfRange => StatusCode::NOT_FOUND,
            Code::Aborted | Code::AlreadyExists | Code::FailedPrecondition => StatusCode::CONFLICT,
            Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
            code => {
                tracing::error!(?code, cause = status.message(), "a service failed");
                return Self::internal();
            }
        };
        Self::new(code, status.message())
    }
}

/// Stored JSON that cannot be read. The cause is left out of the log, because it may quote a message.
impl From<serde_json::Error> for Problem {
    fn from(_: serde_json::Error) -> Self {
        tracing::error!("stored JSON is damaged");
        Self::internal()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = match self {
            Self::Plain(status, detail) => (status, Json(PlainBody { detail })).into_response(),
            Self::Invalid(error) => {
                (StatusCode::UNPROCESSABLE_ENTITY, Json(InvalidBody { detail: vec![error] })).into_response()
            }
            Self::RateLimited { limit, retry_after_seconds } => {
                let detail = format!(
                    "Too many requests: the limit is {limit} a minute. Try again in {retry_after_seconds} s."
                );
                let headers = [(RETRY_AFTER, retry_after_seconds)];
                (StatusCode::TOO_MANY_REQUESTS, headers, Json(PlainBody { detail })).into_response()
            }
        };
        let (name, value) = match response.status() {
            StatusCode::UNAUTHORIZED => (WWW_AUTHENTICATE, "Bearer"),
            StatusCode::SERVICE_UNAVAILABLE => (RETRY_AFTER, "1"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}

impl Problem {
    /// Adds statuses that an operation may answer with.
    pub fn describe_as(operation: &mut Operation, statuses: &[StatusCode]) {
        for &status in statuses {
            if status == StatusCode::UNPROCESSABLE_ENTITY {
                operation.responds::<InvalidBody>(status);
            } else {
                operation.responds::<PlainBody>(status);
            }
        }
    }
}

impl Describe for Problem {
    fn describe(operation: &mut Operation) {
        Self::describe_as(operation, &[StatusCode::SERVICE_UNAVAILABLE]);
    }
}

/// A `Problem`, for a route that can answer with one status more than its extractors describe.
pub struct WithStatus<const STATUS: u16>(Problem);

impl<const STATUS: u16, E: Into<Problem>> From<E> for WithStatus<STATUS> {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl<const STATUS: u16> IntoResponse for WithStatus<STATUS> {
    fn into_response(self) -> Response {
        self.0.into_response()
    }
}

impl<const STATUS: u16> Describe for WithStatus<STATUS> {
    fn describe(operation: &mut Operation) {
        Problem::describe(operation);
        Problem::describe_as(operation, StatusCode::from_u16(STATUS).ok().as_slice());
    }
}
