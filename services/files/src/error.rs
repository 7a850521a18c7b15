//! What can go wrong, and the gRPC status of each case.

use std::path::PathBuf;

use liaison_platform::{db, grpc};
use tonic::{Code, Status};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("files.{0}")]
    Config(String),
    #[error(
        "storage_url must be file:///FOLDER, s3://BUCKET/PREFIX or gs://BUCKET/PREFIX, \
         with credentials and the endpoint in the environment"
    )]
    StorageUrl,
    #[error("cannot keep files in {} (choose another place with --storage-url)", .0.display())]
    Folder(PathBuf, #[source] std::io::Error),
    #[error("storage_url: {0}")]
    Storage(String),
    #[error("cannot load the key that signs file URLs")]
    Store(#[from] db::Error),
}

impl From<object_store::Error> for SetupError {
    fn from(error: object_store::Error) -> Self {
        Self::Storage(error.to_string())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("There is no such file.")]
    NotFound,
    #[error("That type of file is not accepted. The accepted types are: {0}.")]
    TypeNotAccepted(String),
    #[error("A member has at most {0} files. Delete some first.")]
    TooManyFiles(u32),
    #[error("No whole upload has arrived. PUT the bytes to the file's URL first.")]
    NothingUploaded,
    #[error("The upload is empty.")]
    Empty,
    #[error("A file has at most {0} bytes.")]
    TooLarge(u64),
    #[error("The bytes are not {declared}{}.", .found.map(|found| format!("; they look like {found}")).unwrap_or_default())]
    WrongType { declared: String, found: Option<&'static str> },
    #[error("The bytes are of no accepted type{}. The accepted types are: {accepted}.", .found.map(|found| format!("; they look like {found}")).unwrap_or_default())]
    UnacceptedBytes { found: Option<&'static str>, accepted: String },
    #[error("The upload has {found} bytes, and {declared} were declared.")]
    WrongSize { declared: u64, found: u64 },
    #[error("The upload's SHA-256 is {0}, which is not the one that was declared.")]
    WrongHash(String),
    /// The text continues a sentence that starts with the field's name.
    #[error("{1}")]
    BadField(&'static str, String),
    #[error("The file was completed or deleted, and takes no more uploads.")]
    NotPending,
    #[error("The upload ended early, so nothing was stored.")]
    CutShort,
    #[error("The URL is not one that was signed for this method.")]
    BadTicket,
    #[error("The URL has expired. Ask for a new one.")]
    ExpiredTicket,
    #[error("{field} must be between {least} and {most}.")]
    OutOfBounds { field: &'static str, least: i64, most: i64 },
    #[error("A call names at most {0} files.")]
    TooManyIds(usize),
    #[error("the storage failed: {0}")]
    Storage(Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    Store(#[from] db::Error),
}

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        Self::Storage(error.into())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Storage(error.into())
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let (code, reason) = match &error {
            Error::NotFound => (Code::NotFound, "no_such_file"),
            Error::TooManyFiles(_) => (Code::FailedPrecondition, "too_many_files"),
            Error::NothingUploaded => (Code::FailedPrecondition, "nothing_uploaded"),
            Error::Empty => (Code::FailedPrecondition, "file_empty"),
            Error::TooLarge(_) => (Code::FailedPrecondition, "file_too_large"),
            Error::WrongType { .. } | Error::UnacceptedBytes { .. } => {
                (Code::FailedPrecondition, "wrong_content_type")
            }
            Error::WrongSize { .. } => (Code::FailedPrecondition, "wrong_size"),
            Error::WrongHash(_) => (Code::FailedPrecondition, "wrong_sha256"),
            Error::NotPending => (Code::FailedPrecondition, "file_not_pending"),
            Error::CutShort => (Code::FailedPrecondition, "upload_cut_short"),
            Error::BadTicket => (Code::PermissionDenied, "bad_ticket"),
            Error::ExpiredTicket => (Code::PermissionDenied, "expired_ticket"),
            Error::TypeNotAccepted(_) => return grpc::invalid("content_type", "type_not_accepted", error),
            Error::OutOfBounds { field, .. } | Error::BadField(field, _) => {
                return grpc::invalid(field, "invalid_value", &error);
            }
            Error::TooManyIds(_) => return grpc::invalid("file_ids", "invalid_value", error),
            Error::Storage(_) => {
                tracing::warn!(%error, "a request failed");
                return grpc::status(Code::Unavailable, "storage_unavailable", "The storage is unavailable.");
            }
            Error::Store(cause) => return grpc::conceal(cause),
        };
        grpc::status(code, reason, error)
    }
}
