//! What can go wrong.

use std::fmt::Display;

use liaison_platform::db;
use liaison_proto::conversation::RejectionKind;
use liaison_types::{Id, Time};

use crate::{domain::replacement::NotReplaceable, limits};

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
    #[error("The conversation has no such message.")]
    NoSuchMessage,
    #[error("The message has no such version.")]
    NoSuchVersion,
    #[error("Feedback is for the assistant's messages, once they are complete.")]
    NotRateable,
    #[error(transparent)]
    NotReplaceable(#[from] NotReplaceable),
    #[error("There is no such file.")]
    FileNotShared,
    #[error("A conversation has at most {} participants.", limits::PARTICIPANTS)]
    TooManyParticipants,
    #[error("{message}")]
    Invalid { field: &'static str, reason: &'static str, message: String },
    #[error("This message id was already used for a different message.")]
    IdempotencyConflict,
    #[error("This idempotency key was already used for a different request.")]
    KeyReused,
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
    /// Another replica or command was quicker, so there is nothing to commit.
    #[error("The request has the outcome of its ask already.")]
    AlreadyApplied,
    /// A worker of release 0.1.0 could store any bytes.
    #[error("What it had stored of this turn is not UTF-8, so it cannot go on from there.")]
    StateIsNotText,
    /// A send's refusal, with the id that its message has, or would have had.
    #[error("{1}")]
    Unsent(Id, Box<Error>),
    /// What another service answered, passed on as it is.
    #[error("{}", .0.message())]
    Peer(#[from] tonic::Status),
    #[error(transparent)]
    Store(#[from] db::Error),
}

impl Error {
    pub fn already_settled(status: impl Display) -> Self {
        Self::WrongState(format!("That request is already {status}."))
    }

    pub fn damaged(name: &str) -> Self {
        db::Error::Internal(format!("a stored {name} is damaged")).into()
    }

    /// `problem` continues a sentence that starts with the field's name.
    pub fn invalid(field: &'static str, problem: impl Display) -> Self {
        Self::Invalid { field, reason: "invalid_value", message: format!("{field} {problem}.") }
    }
}
