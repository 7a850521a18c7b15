//! Database failures, sorted by what a caller can do about them.

pub type Result<T, E = Error> = std::result::Result<T, E>;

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

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls, WorkerCrashed};
        let transient = match &error {
            Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed | WorkerCrashed => true,
            Database(cause) => cause.code().is_some_and(|code| is_transient(&code)),
            _ => false,
        };
        if transient { Self::Unavailable(error.to_string()) } else { Self::Internal(error.to_string()) }
    }
}

fn is_transient(code: &str) -> bool {
    // An SQLSTATE has five characters; SQLite's result codes have fewer digits.
    if code.len() == 5 {
        // Connection, rollback, resources, operator intervention, system error; read-only after a failover.
        return ["08", "40", "53", "57", "58", "25006"].iter().any(|class| code.starts_with(class));
    }
    code.parse().is_ok_and(is_transient_in_sqlite)
}

/// BUSY, LOCKED, IOERR, FULL and CANTOPEN, in the low byte of an extended code.
fn is_transient_in_sqlite(code: i32) -> bool {
    matches!(code & 0xff, 5 | 6 | 10 | 13 | 14)
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let transient = error.sqlite_error().is_some_and(|cause| is_transient_in_sqlite(cause.extended_code));
        if transient { Self::Unavailable(error.to_string()) } else { Self::Internal(error.to_string()) }
    }
}

impl From<sqlx::migrate::MigrateError> for Error {
    fn from(error: sqlx::migrate::MigrateError) -> Self {
        Self::Internal(error.to_string())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Internal(error.to_string())
    }
}
