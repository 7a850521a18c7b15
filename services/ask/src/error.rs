//! The service's errors, and the gRPC status of each. A reason here is the `code` of the HTTP problem.

use std::fmt::Display;

use liaison_asks_api::{Fault, Status as MessageStatus};
use liaison_auth::Scope;
use liaison_platform::{db, grpc};
use tonic::{Code, Status};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("{0}.")]
    Invalid(#[from] Fault),
    /// Unknown, malformed or another's. These must not be told apart.
    #[error("There is no such {0}.")]
    NotFound(&'static str),
    #[error("The key lacks the scope {0}.")]
    MissingScope(Scope),
    /// The text says who may.
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("The answer link {0}.")]
    BadLink(&'static str),
    /// The text says what takes a passkey.
    #[error("{0}")]
    AssuranceRequired(&'static str),
    #[error("The passkey's assertion is refused. {0}.")]
    BadAssertion(Fault),
    #[error("The challenge was used already, has expired, or is not yours. Get a new one.")]
    StaleChallenge,
    #[error("You already have this passkey.")]
    PasskeyExists,
    #[error("The ask is already {0}.")]
    AlreadySettled(MessageStatus),
    #[error("The digest is not that of this ask, so the answer may be to something else.")]
    DigestMismatch,
    #[error("{0}")]
    WrongState(String),
    #[error("Only a steer can be acknowledged.")]
    NotASteer,
    #[error("The alias {0} already names another project.")]
    AliasTaken(String),
    #[error("the files service failed: {}", .0.message())]
    Files(Status),
    #[error("The session has ended.")]
    SessionEnded,
    #[error("This idempotency key was already used for a different request.")]
    KeyReused,
    #[error("The event id is of another feed, or from before a restore. Start again without it.")]
    StaleCursor,
    #[error("The limit of {0} {1} is reached.")]
    Quota(i64, &'static str),
    #[error("Access was ended moments ago, so no device or grant is accepted yet. Try again in ten seconds.")]
    AccessJustEnded,
    #[error("Too many requests are waiting. Try again shortly.")]
    TooManyWaiters,
    #[error(transparent)]
    Store(#[from] db::Error),
}

impl Error {
    /// `problem` continues a sentence that starts with the field's name.
    pub fn invalid(param: impl Into<String>, problem: impl Display) -> Self {
        Fault::new(param, problem).into()
    }
}

/// For stored data that does not parse. The parser's own error could quote content, so it is left out.
pub fn damaged(what: &str) -> db::Error {
    db::Error::Internal(format!("the stored {what} is damaged"))
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let (code, reason) = match &error {
            Error::Invalid(fault) => return grpc::invalid(&fault.param, fault.code, &error),
            Error::BadLink(_) => return grpc::invalid("token", "invalid_token", &error),
            Error::NotFound(_) => (Code::NotFound, "not_found"),
            Error::MissingScope(_) => (Code::PermissionDenied, "insufficient_scope"),
            Error::Forbidden(_) => (Code::PermissionDenied, "forbidden"),
            Error::AssuranceRequired(_) | Error::BadAssertion(_) => {
                (Code::PermissionDenied, "assurance_required")
            }
            Error::StaleChallenge => (Code::FailedPrecondition, "challenge_expired"),
            Error::PasskeyExists => (Code::AlreadyExists, "passkey_exists"),
            Error::AlreadySettled(_) => (Code::FailedPrecondition, "already_settled"),
            Error::DigestMismatch => (Code::FailedPrecondition, "digest_mismatch"),
            Error::WrongState(_) | Error::NotASteer | Error::AccessJustEnded => {
                (Code::FailedPrecondition, "invalid_state")
            }
            Error::AliasTaken(_) => (Code::AlreadyExists, "alias_taken"),
            Error::Files(cause) if grpc::is_transient(cause) => (Code::Unavailable, "unavailable"),
            Error::Files(_) => (Code::Internal, "internal"),
            Error::SessionEnded => (Code::FailedPrecondition, "session_ended"),
            Error::KeyReused => (Code::AlreadyExists, "idempotency_key_reused"),
            Error::StaleCursor => (Code::OutOfRange, "cursor_expired"),
            Error::Quota(..) => (Code::ResourceExhausted, "quota_exceeded"),
            Error::TooManyWaiters => (Code::ResourceExhausted, "too_many_waiters"),
            Error::Store(cause) => return grpc::conceal(cause),
        };
        grpc::status(code, reason, error)
    }
}
