//! What can go wrong, and the gRPC status of each case.

use std::fmt::Display;

use liaison_platform::{Id, Time, db, grpc};
use liaison_proto::conversation::RejectionKind;
use tonic::{Code, Status};

use crate::limits;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Missing, of another kind, or not the caller's. These must not be told apart.
    #[error("You do not have access to this conversation.")]
    NoAccess,
    #[error("Accept the invitation first.")]
    NotAccepted,
    #[error("Only an owner can do this.")]
    NotOwner,
    #[error("The only change you can make to your own role is to accept an invitation.")]
    OwnRole,
    #[error("The only owner cannot leave. Make somebody else an owner, or delete the conversation.")]
    LastOwner,
    #[error("That member is not a participant.")]
    NoSuchParticipant,
    #[error("There is no such file.")]
    FileNotShared,
    #[error("A conversation has at most {} participants.", limits::PARTICIPANTS)]
    TooManyParticipants,
    #[error("{message}")]
    Invalid { field: &'static str, reason: &'static str, message: String },
    #[error("This message id was already used for a different message.")]
    IdempotencyConflict,
    #[error("The assistant is still answering. Try again when it has finished.")]
    TurnInProgress,
    #[error("{} messages are already waiting for an answer.", limits::WAITING_TURNS)]
    TooManyWaiting,
    #[error("You are waiting for answers in too many conversations. Try again when one has come.")]
    TooManyConversations,
    #[error("A turn starts at most {0} tasks.")]
    TooManyTasks(i64),
    #[error("You have sent as many messages as you may for now. Try again later.")]
    TurnsUsedUp { reset_at: Time },
    #[error("You have used this assistant as much as you may for now. Try again later.")]
    TokensUsedUp { reset_at: Time },
    #[error("{message}")]
    Rejected { kind: RejectionKind, message: String },
    #[error("Messages cannot be checked just now. Try again shortly.")]
    ModerationUnavailable,
    #[error("The conversation has no message with that seq yet.")]
    SeqNotReached,
    #[error("The thread has not reached that cursor.")]
    CursorNotReached,
    #[error(
        "The server was restored from a backup since that cursor was given. Read the thread from its start."
    )]
    CursorOfOtherEpoch,
    #[error("No assistant of that kind is configured.")]
    NoSuchAssistant,
    #[error("There is no such operation.")]
    NoSuchOperation,
    #[error("The thread has no such request.")]
    NoSuchRequest,
    #[error("{0}")]
    NotAllowed(&'static str),
    #[error("The key lacks the scope threads:write.")]
    MissingScope,
    #[error("{0}")]
    WrongState(String),
    #[error("This token is for another kind of assistant.")]
    WrongKind,
    #[error("The lease is no longer held.")]
    LeaseLost,
    /// A send's refusal, with the id that its message has, or would have had.
    #[error("{1}")]
    Unsent(Id, Box<Error>),
    /// What another service answered, passed on as it is.
    #[error("{}", .0.message())]
    Peer(#[from] Status),
    #[error(transparent)]
    Store(#[from] db::Error),
}

impl Error {
    /// `problem` continues a sentence that starts with the field's name.
    pub fn invalid(field: &'static str, problem: impl Display) -> Self {
        Self::Invalid { field, reason: "invalid_value", message: format!("{field} {problem}.") }
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let (code, reason) = match error {
            Error::Unsent(id, refusal) => return grpc::about(id, &Self::from(*refusal)),
            Error::NoAccess => (Code::PermissionDenied, "no_access"),
            Error::NotAccepted => (Code::PermissionDenied, "not_accepted"),
            Error::NotOwner => (Code::PermissionDenied, "not_owner"),
            Error::OwnRole => (Code::PermissionDenied, "own_role"),
            Error::WrongKind => (Code::PermissionDenied, "wrong_kind"),
            Error::LastOwner => (Code::FailedPrecondition, "last_owner"),
            Error::TooManyParticipants => (Code::FailedPrecondition, "too_many_participants"),
            Error::LeaseLost | Error::Store(db::Error::Fenced) => (Code::FailedPrecondition, "lease_lost"),
            Error::NoSuchParticipant => (Code::NotFound, "no_such_participant"),
            Error::FileNotShared => (Code::NotFound, "no_such_file"),
            Error::IdempotencyConflict => (Code::AlreadyExists, "idempotency_conflict"),
            Error::TurnInProgress => (Code::ResourceExhausted, "turn_in_progress"),
            Error::TooManyWaiting => (Code::ResourceExhausted, "turn_queue_full"),
            Error::TooManyConversations => (Code::ResourceExhausted, "concurrent_conversations"),
            Error::TooManyTasks(_) => (Code::ResourceExhausted, "task_agents_per_input"),
            Error::TurnsUsedUp { reset_at } => return grpc::used_up("turns", reset_at, &error),
            Error::TokensUsedUp { reset_at } => return grpc::used_up("tokens", reset_at, &error),
            Error::Rejected { kind: RejectionKind::PersonalData, .. } => {
                (Code::FailedPrecondition, "pii_redacted")
            }
            Error::Rejected { .. } => (Code::FailedPrecondition, "content_policy"),
            Error::ModerationUnavailable => (Code::Unavailable, "moderation_unavailable"),
            // A broken connection has any code, and only this process knows that it is one.
            Error::Peer(ref status) if grpc::is_transient(status) => (Code::Unavailable, "peer_unavailable"),
            Error::Peer(status) => return status,
            Error::SeqNotReached => (Code::OutOfRange, "seq_not_reached"),
            Error::CursorNotReached | Error::CursorOfOtherEpoch => (Code::OutOfRange, "invalid_cursor"),
            Error::NoSuchAssistant => (Code::NotFound, "no_such_assistant"),
            Error::NoSuchOperation => (Code::NotFound, "no_such_operation"),
            Error::NoSuchRequest => (Code::NotFound, "no_such_request"),
            Error::NotAllowed(_) => (Code::PermissionDenied, "forbidden"),
            Error::MissingScope => (Code::PermissionDenied, "insufficient_scope"),
            Error::WrongState(_) => (Code::FailedPrecondition, "invalid_state"),
            Error::Invalid { field, reason, message } => return grpc::invalid(field, reason, message),
            Error::Store(cause) => return grpc::conceal(&cause),
        };
        grpc::status(code, reason, error)
    }
}
