//! Database failures, sorted by what a caller can do about them.

use std::error::Error as _;

use tokio_postgres::error::SqlState;

pub type Result<T, E = Error> = std::result::Result<T, E>;

const DEADLOCK: &str = "two transactions waited for each other";

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// Worth trying again.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// A stream was closed, or its fence had moved, so nothing was written.
    #[error("the event stream is closed, or has another writer")]
    Fenced,
    #[error("database error: {0}")]
    Internal(String),
}

impl Error {
    pub(super) fn closing() -> Self {
        Self::Unavailable("it is closing".into())
    }

    pub(super) fn no_connection() -> Self {
        Self::Unavailable("no connection was free in time".into())
    }

    pub(super) fn late() -> Self {
        Self::Unavailable("it did not answer in time".into())
    }

    pub(super) fn is_deadlock(&self) -> bool {
        matches!(self, Self::Unavailable(cause) if cause == DEADLOCK)
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        // Connection, rollback, resources, operator intervention, system error; read-only after a failover; too slow.
        const TRANSIENT: [&str; 7] = ["08", "40", "53", "57", "58", "25006", "25P03"];
        let transient = match error.code() {
            Some(&SqlState::T_R_DEADLOCK_DETECTED) => return Self::Unavailable(DEADLOCK.into()),
            Some(state) => TRANSIENT.iter().any(|class| state.code().starts_with(class)),
            None => error.is_closed() || error.source().is_some_and(|cause| cause.is::<std::io::Error>()),
        };
        if transient { Self::Unavailable(describe(&error)) } else { Self::Internal(describe(&error)) }
    }
}

/// Leaves out the server's detail, which can quote a row.
pub(super) fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().into(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{
            CannotOpen, DatabaseBusy, DatabaseLocked, DiskFull, OperationInterrupted, SystemIoFailure,
        };
        match error.sqlite_error_code() {
            Some(OperationInterrupted) => Self::late(),
            Some(DatabaseBusy | DatabaseLocked | SystemIoFailure | DiskFull | CannotOpen) => {
                Self::Unavailable(error.to_string())
            }
            _ => Self::Internal(error.to_string()),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Internal(error.to_string())
    }
}
