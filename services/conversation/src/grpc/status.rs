//! The gRPC status of each error.

use liaison_platform::{db, grpc};
use liaison_proto::conversation::RejectionKind;
use tonic::{Code, Status};

use crate::error::Error;

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let (code, reason) = match error {
            Error::Unsent(id, refusal) => return grpc::with_resource(id, &Self::from(*refusal)),
            Error::NoAccess => (Code::PermissionDenied, "no_access"),
            Error::NotAccepted => (Code::PermissionDenied, "not_accepted"),
            Error::NotOwner => (Code::PermissionDenied, "not_owner"),
            Error::OwnRole => (Code::PermissionDenied, "own_role"),
            Error::WrongKind => (Code::PermissionDenied, "wrong_kind"),
            Error::LastOwner => (Code::FailedPrecondition, "last_owner"),
            Error::TooManyParticipants => (Code::FailedPrecondition, "too_many_participants"),
            Error::LeaseLost | Error::Store(db::Error::Fenced) => (Code::FailedPrecondition, "lease_lost"),
            Error::NoSuchParticipant => (Code::NotFound, "no_such_participant"),
            Error::NoSuchMessage => (Code::NotFound, "no_such_message"),
            Error::NoSuchVersion => (Code::NotFound, "no_such_version"),
            Error::NotRateable => (Code::FailedPrecondition, "not_rateable"),
            Error::NotReplaceable(cause) => (Code::FailedPrecondition, cause.into()),
            Error::FileNotShared => (Code::NotFound, "no_such_file"),
            Error::IdempotencyConflict | Error::KeyReused => (Code::AlreadyExists, "idempotency_conflict"),
            Error::TurnInProgress => (Code::ResourceExhausted, "turn_in_progress"),
            Error::TooManyWaiting => (Code::ResourceExhausted, "turn_queue_full"),
            Error::TooManyConversations => (Code::ResourceExhausted, "concurrent_conversations"),
            Error::TooManyTasks(_) => (Code::ResourceExhausted, "task_agents_per_input"),
            Error::TurnsUsedUp { reset_at } => return grpc::exhausted("turns", reset_at, &error),
            Error::TokensUsedUp { reset_at } => return grpc::exhausted("tokens", reset_at, &error),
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
            Error::WrongState(_) | Error::AlreadyApplied | Error::StateIsNotText => {
                (Code::FailedPrecondition, "invalid_state")
            }
            Error::Invalid { field, reason, message } => return grpc::invalid(field, reason, message),
            Error::Store(cause) => return grpc::conceal(&cause),
        };
        grpc::status(code, reason, error)
    }
}
