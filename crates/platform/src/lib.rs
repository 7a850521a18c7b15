//! What every service stands on: database, event log, bus, jobs and gRPC.

pub mod bus;
pub mod context;
pub mod db;
pub mod erased;
pub mod grpc;
pub mod idempotency;
pub mod jobs;
pub mod keys;
pub mod log;
pub mod metrics;
pub mod net;
pub mod trace;
mod words;

pub use liaison_types::{AsText, Id, InvalidId, Time, bounded, hash, prefixed_ids, text};
pub use words::UnknownWord;

/// The tables of the event log, the jobs, the idempotency keys, the signing keys and the database's identity.
pub const SCHEMA: db::Schema = db::Schema {
    owner: "platform",
    migrations: &[
        include_str!("../migrations/0001_log_jobs_idempotency.sql"),
        include_str!("../migrations/0002_signing_keys.sql"),
        include_str!("../migrations/0003_database_identity.sql"),
    ],
};
