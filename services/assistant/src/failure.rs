//! The failures with which an agent ends an attempt. Their reasons are shown to the member.

use liaison_proto::worker::Failure;
use tonic::{Code, Status};

/// A failure after which the turn is not attempted again.
pub fn permanent(reason: impl ToString) -> Failure {
    Failure { reason: reason.to_string(), retryable: false, ..Default::default() }
}

/// The conversation service did not record a step, a dispatch or a result.
pub fn recording_failure(status: Status) -> Failure {
    tracing::warn!(cause = status.message(), "could not record a tool call");
    Failure {
        retryable: status.code() != Code::InvalidArgument,
        ..permanent("Its tool calls could not be recorded.")
    }
}
