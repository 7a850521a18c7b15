//! Artifacts and their version chains.
//!
//! `grpc` parses, the modules beside it decide, and `store` holds the SQL.

mod artifact;
mod commands;
mod erasure;
mod error;
mod grpc;
mod limits;
mod payload;
mod queries;
mod retention;
mod store;
mod transaction;
mod writer;

use liaison_platform::db::{Db, Schema};
pub use retention::ArtifactsConfig;

pub const SCHEMA: Schema =
    Schema { owner: "artifact", migrations: &[include_str!("../migrations/0001_artifacts.sql")] };

#[derive(Clone)]
pub struct Artifacts {
    db: Db,
    config: ArtifactsConfig,
}

impl Artifacts {
    pub fn new(db: Db, config: ArtifactsConfig) -> Self {
        Self { db, config }
    }
}
