//! Errors as `{code, message}`. Their statuses and codes are chosen as in the Asks API.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use liaison_asks_api::Fault;
use liaison_platform::grpc::Details;
use liaison_proto::convert::InvalidField;
use liaison_types::Time;
use schemars::JsonSchema;
use serde::Serialize;
use tonic::{Code, Status};

use crate::{
    asks::Problem,
    openapi::{Describe, Operation},
};

#[derive(Debug)]
pub struct ThreadProblem(pub Problem);

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ThreadRefusal")]
struct Body {
    /// For programs. The documentation lists them all.
    code: String,
    /// For people and models.
    message: String,
}

impl ThreadProblem {
    pub fn of_status(status: StatusCode, message: impl Into<String>) -> Self {
        Self(Problem::of_status(status, message))
    }
}

impl From<Problem> for ThreadProblem {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl From<Fault> for ThreadProblem {
    fn from(fault: Fault) -> Self {
        Self(fault.into())
    }
}

impl From<InvalidField> for ThreadProblem {
    fn from(error: InvalidField) -> Self {
        Self(error.into())
    }
}

impl From<serde_json::Error> for ThreadProblem {
    fn from(error: serde_json::Error) -> Self {
        Self(error.into())
    }
}

impl From<Status> for ThreadProblem {
    fn from(status: Status) -> Self {
        let reset_at = Details::of(&status).reset_at.and_then(|at| at.parse::<prost_types::Timestamp>().ok());
        let is_ahead = status.code() == Code::OutOfRange;
        let mut problem = Problem::from(status);
        // A thread keeps all its events, so a cursor out of range is invalid or from before a restore, and not expired.
        if is_ahead && problem.status == StatusCode::GONE {
            problem.status = StatusCode::BAD_REQUEST;
        }
        // The tools on `/mcp` reach two services, which must report the same cause with the same code.
        match problem.code.as_str() {
            "invalid_value" => problem.code = "invalid_request".into(),
            "idempotency_conflict" => problem.code = "idempotency_key_reused".into(),
            _ => {}
        }
        Self(match reset_at {
            Some(at) => problem.retry_after(Time::from(at).remaining().as_secs() + 1),
            None => problem,
        })
    }
}

impl IntoResponse for ThreadProblem {
    fn into_response(self) -> Response {
        let Self(problem) = self;
        (problem.status, problem.headers(), Json(Body { code: problem.code, message: problem.detail }))
            .into_response()
    }
}

impl Describe for ThreadProblem {
    fn describe(operation: &mut Operation) {
        operation.fails_with::<Body>("application/json");
    }
}
