//! What can go wrong, and the gRPC status of each case.

use jsonwebtoken::errors::ErrorKind;
use liaison_auth::Denial;
use liaison_platform::{db, grpc};
use tonic::{Code, Status};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The text continues "The token ...".
    #[error("The token {0}.")]
    BadToken(String),
    #[error("The token was not issued by this server.")]
    ForeignToken,
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error("The token lacks the scope {0}.")]
    MissingScope(String),
    #[error("The sign-in link was used already, has expired, or is not of this server.")]
    BadLink,
    #[error("The issuer refused the code: {0}.")]
    CodeRefused(String),
    #[error("This server does not sign people in at an issuer: its [auth] has no client_id.")]
    NoCodeFlow,
    #[error("The issuer could not be reached.")]
    IssuerUnavailable,
    #[error("subject must be 1 to {} bytes.", crate::rate_limit::MAX_SUBJECT_BYTES)]
    InvalidSubject,
    #[error("requests_per_minute must be at least 1.")]
    InvalidLimit,
    #[error("signing failed: {0}")]
    Signing(String),
    #[error(transparent)]
    Store(#[from] db::Error),
}

impl Error {
    pub(crate) fn bad_token(problem: &str) -> Self {
        Self::BadToken(problem.into())
    }

    pub(crate) fn signing(cause: impl std::fmt::Display) -> Self {
        Self::Signing(cause.to_string())
    }
}

impl From<jsonwebtoken::errors::Error> for Error {
    fn from(error: jsonwebtoken::errors::Error) -> Self {
        match error.kind() {
            ErrorKind::ExpiredSignature => Self::bad_token("has expired"),
            ErrorKind::ImmatureSignature => Self::bad_token("is not valid yet"),
            ErrorKind::InvalidAudience => Self::bad_token("is for another audience"),
            ErrorKind::InvalidIssuer => Self::bad_token("is from an issuer that this server does not trust"),
            ErrorKind::InvalidSignature => Self::bad_token("has a wrong signature"),
            ErrorKind::MissingRequiredClaim(name) => Self::BadToken(format!("lacks the claim {name}")),
            _ => Self::bad_token("is not a JWT that this server accepts"),
        }
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match &error {
            Error::BadToken(_) | Error::ForeignToken => grpc::invalid("token", "invalid_token", error),
            Error::Denied(denial) => (*denial).into(),
            Error::BadLink | Error::CodeRefused(_) => grpc::invalid("code", "invalid_token", error),
            Error::NoCodeFlow => grpc::invalid("code_verifier", "invalid_request", error),
            Error::MissingScope(_) => grpc::status(Code::PermissionDenied, "insufficient_scope", error),
            Error::IssuerUnavailable => grpc::status(Code::Unavailable, "issuer_unavailable", error),
            Error::InvalidSubject => grpc::invalid("subject", "invalid_value", error),
            Error::InvalidLimit => grpc::invalid("requests_per_minute", "invalid_value", error),
            Error::Signing(_) => {
                tracing::error!(%error, "a request failed");
                grpc::status(Code::Internal, "internal", "Internal error.")
            }
            Error::Store(cause) => grpc::conceal(cause),
        }
    }
}
