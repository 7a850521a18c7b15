//! What can go wrong, and the gRPC status of each case.

use std::fmt::Display;

use liaison_platform::{db, grpc};
use tonic::{Code, Status};

use crate::limits;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An artifact or version that is unknown, malformed or another conversation's. A caller must not learn which.
    #[error("There is no such artifact or version.")]
    NotFound,
    /// Has the membership check's message, since a deletion can commit just after that check.
    #[error("You do not have access to this conversation.")]
    NoConversation,
    #[error("The conversation has not been deleted.")]
    NotDeleted,
    #[error("The lease is no longer held.")]
    LeaseLost,
    #[error("The artifact's head is not the version that you expected.")]
    HeadMoved,
    #[error("A snapshot is a copy of data that is kept elsewhere. Members cannot write one.")]
    ReadOnly,
    #[error("A conversation has at most {} documents.", limits::DOCUMENTS)]
    TooManyDocuments,
    #[error("A conversation's documents hold at most {} bytes together.", limits::DOCUMENT_BYTES)]
    DocumentsTooLarge,
    #[error("This idempotency key was already used for a different write.")]
    IdempotencyConflict,
    #[error("{field} {problem}.")]
    Invalid { field: &'static str, problem: String },
    #[error(transparent)]
    Store(db::Error),
}

impl Error {
    /// `problem` continues a sentence that starts with the field's name.
    pub fn invalid(field: &'static str, problem: impl Display) -> Self {
        Self::Invalid { field, problem: problem.to_string() }
    }
}

impl From<db::Error> for Error {
    fn from(error: db::Error) -> Self {
        if let db::Error::Fenced = error { Self::NoConversation } else { Self::Store(error) }
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let (code, reason) = match &error {
            Error::NotFound => (Code::NotFound, "no_such_artifact"),
            Error::NoConversation => (Code::PermissionDenied, "no_access"),
            Error::ReadOnly => (Code::PermissionDenied, "read_only"),
            Error::HeadMoved => (Code::Aborted, "head_moved"),
            Error::NotDeleted => (Code::FailedPrecondition, "not_deleted"),
            Error::LeaseLost => (Code::FailedPrecondition, "lease_lost"),
            Error::TooManyDocuments => (Code::FailedPrecondition, "too_many_documents"),
            Error::DocumentsTooLarge => (Code::FailedPrecondition, "documents_too_large"),
            Error::IdempotencyConflict => (Code::AlreadyExists, "idempotency_conflict"),
            Error::Invalid { field, .. } => return grpc::invalid(field, "invalid_value", &error),
            Error::Store(cause) => return grpc::conceal(cause),
        };
        grpc::status(code, reason, error)
    }
}
