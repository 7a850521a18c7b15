//! The service's errors, and the gRPC status of each.

use liaison_platform::{db, grpc};
use tonic::{Code, Status};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The session does not exist, or has ended. Call initialize for a new one.")]
    NoSession,
    #[error(
        "The stream cannot be resumed from this Last-Event-ID, so the session has ended. \
         Call initialize for a new one, and read the history again."
    )]
    SessionUnresumable,
    #[error(
        "The stream cannot be resumed from this last_event_id. Read the messages again, and resume from a seq."
    )]
    Unresumable,
    #[error("You have too many chats open at once. Close one, and try again.")]
    TooManySessions,
    #[error("pending must list at most {} message ids.", crate::replay::MAX_PENDING)]
    InvalidPending,
    /// Another service's own error, passed on as it is.
    #[error(transparent)]
    Peer(#[from] Status),
    #[error(transparent)]
    Store(#[from] db::Error),
}

impl Error {
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Peer(status) => grpc::is_transient(status),
            error => matches!(error, Self::Store(db::Error::Unavailable(_))),
        }
    }
}

/// The cause is left out, because it may quote a message.
impl From<serde_json::Error> for Error {
    fn from(_: serde_json::Error) -> Self {
        Self::Store(db::Error::Internal("a stored block is damaged".into()))
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::NoSession => grpc::status(Code::NotFound, "no_session", error),
            Error::Unresumable | Error::SessionUnresumable => {
                grpc::status(Code::OutOfRange, "unresumable", error)
            }
            Error::TooManySessions => grpc::status(Code::ResourceExhausted, "concurrent_sessions", error),
            Error::InvalidPending => grpc::invalid("pending", "invalid_value", error),
            Error::Peer(status) => status,
            Error::Store(cause) => grpc::conceal(&cause),
        }
    }
}
