//! Errors on the wire. Each carries a reason in an `ErrorInfo`; callers act on that, never on the message.

use std::{collections::HashMap, fmt::Display};

use liaison_types::{Id, Time};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::db;

const DOMAIN: &str = "liaison";
const FIELD: &str = "field";
const RESET_AT: &str = "reset_at";
const RESOURCE: &str = "resource";

pub fn status(code: Code, reason: &str, message: impl Display) -> Status {
    detailed(code, reason, message, HashMap::new())
}

/// Refuses a request because of one of its fields.
pub fn invalid(field: &str, reason: &str, message: impl Display) -> Status {
    detailed(Code::InvalidArgument, reason, message, HashMap::from([(FIELD.into(), field.into())]))
}

/// Refuses a request because an allowance is spent, and says when there will be more.
pub fn exhausted(reason: &str, reset_at: Time, message: impl Display) -> Status {
    let reset_at = prost_types::Timestamp::from(reset_at).to_string();
    detailed(Code::ResourceExhausted, reason, message, HashMap::from([(RESET_AT.into(), reset_at)]))
}

pub(super) fn deadline_exceeded() -> Status {
    status(Code::DeadlineExceeded, "deadline", "A service did not answer in time.")
}

/// Adds the id of what a refusal is about.
pub fn with_resource(id: Id, refusal: &Status) -> Status {
    let metadata = HashMap::from([(RESOURCE.into(), id.to_string())]);
    detailed(refusal.code(), &Details::of(refusal).reason, refusal.message(), metadata)
}

fn detailed(code: Code, reason: &str, message: impl Display, metadata: HashMap<String, String>) -> Status {
    Status::with_error_details(
        code,
        message.to_string(),
        ErrorDetails::with_error_info(reason, DOMAIN, metadata),
    )
}

/// Logs a database failure, and tells the caller only whether to try again.
pub fn conceal(error: &db::Error) -> Status {
    if let db::Error::Unavailable(_) = error {
        tracing::warn!(%error, "a request failed");
        status(Code::Unavailable, "database_unavailable", "The database is unavailable.")
    } else {
        tracing::error!(%error, "a request failed");
        status(Code::Internal, "internal", "Internal error.")
    }
}

/// Whether the same call may succeed later. It may also have succeeded already.
pub fn is_transient(status: &Status) -> bool {
    // A connection that breaks during the response surfaces as a transport error with any code.
    matches!(status.code(), Code::Unavailable | Code::DeadlineExceeded | Code::Cancelled)
        || std::error::Error::source(status).is_some()
}

/// What a service said about an error. All are empty if it said nothing.
#[derive(Debug, Default)]
pub struct Details {
    pub reason: String,
    pub field: String,
    /// RFC 3339.
    pub reset_at: Option<String>,
    pub resource: Option<String>,
}

impl Details {
    pub fn of(status: &Status) -> Self {
        status.get_details_error_info().map_or_else(Self::default, |mut info| Self {
            reason: info.reason,
            field: info.metadata.remove(FIELD).unwrap_or_default(),
            reset_at: info.metadata.remove(RESET_AT),
            resource: info.metadata.remove(RESOURCE),
        })
    }
}
