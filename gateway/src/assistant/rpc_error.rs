//! JSON-RPC errors, and which failures are answered as one.

use std::fmt::Display;

use liaison_platform::grpc::{self, Details};
use schemars::JsonSchema;
use serde::Serialize;
use tonic::{Code, Status};

use super::Problem;

/// Failures of authentication, access and availability are HTTP errors. The rest are JSON-RPC errors.
pub enum CallError {
    Http(Problem),
    Rpc(RpcError),
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RpcError {
    /// -32600 for a request that cannot be used, -32602 for a value that is refused, -32001 for a spent quota,
    /// -32002 for a safety rule, -32003 for too much at once, and -32603 for a fault of the server.
    code: i32,
    message: String,
    /// Absent for -32600.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<RpcErrorData>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RpcErrorData {
    category: Category,
    /// The exact cause, for programs.
    kind: String,
    retryable: bool,
    /// For a quota: when it is renewed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("format" = "date-time"))]
    reset_at: Option<String>,
    /// The cause in words that a member can be shown.
    user_message: String,
}

#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Category {
    Validation,
    Quota,
    Safety,
    RateLimit,
    Internal,
}

impl CallError {
    pub fn invalid_request(cause: impl Display) -> Self {
        Self::Rpc(RpcError { code: -32600, message: format!("Invalid Request: {cause}"), data: None })
    }

    fn new(category: Category, kind: String, user_message: &str, reset_at: Option<String>) -> Self {
        let (code, message, retryable) = match category {
            Category::Validation => (-32602, "Invalid params", false),
            Category::Quota => (-32001, "Quota exceeded", true),
            Category::Safety => (-32002, "Safety", false),
            Category::RateLimit => (-32003, "Rate limit", true),
            Category::Internal => (-32603, "Internal error", true),
        };
        let data = RpcErrorData { category, kind, retryable, reset_at, user_message: user_message.into() };
        Self::Rpc(RpcError { code, message: message.into(), data: Some(data) })
    }
}

impl From<Problem> for CallError {
    fn from(problem: Problem) -> Self {
        Self::Http(problem)
    }
}

/// A service's reason is the error's `kind`, and its message is the `userMessage`.
impl From<Status> for CallError {
    fn from(status: Status) -> Self {
        let Details { reason, reset_at, .. } = Details::of(&status);
        let category = match (status.code(), reason.as_str()) {
            _ if grpc::is_transient(&status) => return Self::Http(status.into()),
            (Code::PermissionDenied | Code::NotFound, _) => return Self::Http(status.into()),
            (Code::InvalidArgument | Code::AlreadyExists, _) => Category::Validation,
            (
                Code::FailedPrecondition,
                "not_author" | "not_a_message" | "already_replaced" | "others_wrote_since"
                | "too_many_messages",
            ) => Category::Validation,
            (Code::ResourceExhausted, "tokens" | "turns") => Category::Quota,
            (Code::ResourceExhausted, _) => Category::RateLimit,
            (Code::FailedPrecondition, "content_policy" | "pii_redacted") => Category::Safety,
            (code, _) => {
                tracing::error!(?code, cause = status.message(), "a service failed");
                return Self::new(
                    Category::Internal,
                    "unknown".into(),
                    "The server failed. Try again.",
                    None,
                );
            }
        };
        Self::new(category, reason, status.message(), reset_at)
    }
}

#[cfg(test)]
mod tests {
    use liaison_types::Time;
    use serde_json::{Value, json};

    use super::*;

    fn answer(status: Status) -> Value {
        let CallError::Rpc(error) = status.into() else { panic!("not a JSON-RPC error") };
        json!(error)
    }

    #[test]
    fn a_spent_quota_says_when_it_is_renewed() {
        let data = json!({
            "category": "quota",
            "kind": "tokens",
            "retryable": true,
            "resetAt": "2027-01-01T00:00:00Z",
            "userMessage": "Spent.",
        });
        assert_eq!(
            answer(grpc::exhausted("tokens", Time::from_unix_seconds(1_798_761_600), "Spent.")),
            json!({"code": -32001, "message": "Quota exceeded", "data": data})
        );
    }

    #[test]
    fn the_code_and_the_reason_together_decide_the_category() {
        for (code, reason, expected) in [
            (Code::ResourceExhausted, "turns", -32001),
            (Code::ResourceExhausted, "tool_calls_per_turn", -32003),
            (Code::FailedPrecondition, "content_policy", -32002),
            (Code::FailedPrecondition, "pii_redacted", -32002),
            (Code::FailedPrecondition, "anything_else", -32603),
        ] {
            assert_eq!(answer(grpc::status(code, reason, "No."))["code"], expected, "{reason}");
        }
    }
}
