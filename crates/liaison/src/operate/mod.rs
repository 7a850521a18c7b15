//! The commands that look after a whole installation.

mod audit;
mod backup;
mod epoch;
pub mod erase;
mod installation;
mod manifest;
mod migrate;
mod moving;
mod progress;
mod restore;
mod staging;

use clap::Subcommand;

use crate::{Failure, config::StoreArgs};

#[derive(Subcommand)]
pub enum Command {
    /// Create the database's tables, or bring them up to date. A server also does this when it starts
    Migrate(StoreArgs),
    /// Copy the SQLite database, its keys and all files to a new folder, while the server runs
    Backup(backup::Args),
    /// Fill an empty data folder from a backup
    Restore(restore::Args),
    /// Say how a database that was restored or copied by another tool is to go on
    #[command(subcommand)]
    Epoch(epoch::Command),
    /// Copy a stopped SQLite installation into an empty PostgreSQL database, and its files into a bucket
    Move(moving::Args),
    /// Print every ask and operation, with who decided what, as JSON Lines
    Audit(audit::Args),
}

pub async fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Migrate(args) => migrate::run(args).await,
        Command::Backup(args) => backup::run(args).await,
        Command::Restore(args) => restore::run(args).await,
        Command::Epoch(command) => epoch::run(command).await,
        Command::Move(args) => moving::run(args).await,
        Command::Audit(args) => audit::run(args).await,
    }
}

/// For `map_err`, where the cause is not in what the operator gave.
fn failed(cause: impl Into<anyhow::Error>) -> Failure {
    Failure::Runtime(cause.into())
}

/// Refuses the command unless `holds`.
fn require(holds: bool, why_not: impl std::fmt::Display) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(Failure::Usage(anyhow::anyhow!("{why_not}"))) }
}
