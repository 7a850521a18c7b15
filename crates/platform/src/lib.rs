//! Infrastructure for services, with no knowledge of the product: database, event log, bus, jobs, search, gRPC and telemetry.

pub mod budget;
pub mod bus;
pub mod context;
pub mod cpu;
pub mod db;
pub mod grpc;
pub mod idempotency;
pub mod jobs;
pub mod keys;
pub mod log;
pub mod metrics;
pub mod net;
pub mod places;
pub mod search;
pub mod task;
#[cfg(test)]
mod testing;
pub mod trace;

/// The tables of the event log, the jobs, the idempotency keys, the signing keys, the search index and the database's identity.
pub const SCHEMA: db::Schema = db::Schema {
    owner: "platform",
    migrations: &[
        include_str!("../migrations/0001_log_jobs_idempotency.sql"),
        include_str!("../migrations/0002_signing_keys.sql"),
        include_str!("../migrations/0003_database_identity.sql"),
        include_str!("../migrations/0004_write_probes.sql"),
        include_str!("../migrations/0005_job_owners.sql"),
        include_str!("../migrations/0006_search.sql"),
    ],
};
