//! The operator's commands, which work directly on the database.

mod audit;
mod backup;
mod epoch;
mod erase;
mod installation;
mod key;
mod manifest;
mod member;
mod migrate;
mod move_to_postgres;
mod operation;
mod pair;
mod passkey;
mod progress;
mod restore;
mod staging;
mod table;
mod token;

use clap::Subcommand;

use crate::{Failure, config::StoreArgs};

#[derive(Subcommand)]
pub enum Command {
    /// Print a link that signs a phone or a browser in, and its QR code
    Pair(pair::Args),
    /// Clear the passkeys of a member who has lost them
    #[command(subcommand)]
    Passkey(passkey::Command),
    /// Make and revoke access tokens
    #[command(subcommand)]
    Token(token::Command),
    /// Manage the key that signs access tokens
    #[command(subcommand)]
    TokenKey(token::KeyCommand),
    /// Disable, enable or erase a member
    #[command(subcommand)]
    Member(member::Command),
    /// Make, list and revoke API keys
    #[command(subcommand)]
    Key(key::Command),
    /// List tool calls that are under way, and resolve those whose outcome is unknown
    #[command(subcommand)]
    Operation(operation::Command),
    /// Manage the key that signs receipts
    #[command(subcommand)]
    ReceiptKey(key::ReceiptCommand),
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
    Move(move_to_postgres::Args),
    /// Print every ask and operation, with who decided what, as JSON Lines
    Audit(audit::Args),
}

pub async fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Pair(args) => pair::run(args).await,
        Command::Passkey(command) => passkey::run(command).await,
        Command::Token(command) => token::run(command).await,
        Command::TokenKey(command) => token::rotate(command).await,
        Command::Member(command) => member::run(command).await,
        Command::Key(command) => key::run(command).await,
        Command::Operation(command) => operation::run(command).await,
        Command::ReceiptKey(command) => key::rotate(command).await,
        Command::Migrate(args) => migrate::run(args).await,
        Command::Backup(args) => backup::run(args).await,
        Command::Restore(args) => restore::run(args).await,
        Command::Epoch(command) => epoch::run(command).await,
        Command::Move(args) => move_to_postgres::run(args).await,
        Command::Audit(args) => audit::run(args).await,
    }
}

/// For `map_err`, where the arguments are not at fault.
fn runtime_error(cause: impl Into<anyhow::Error>) -> Failure {
    Failure::Runtime(cause.into())
}

/// Fails with a usage error unless `condition` holds.
fn ensure_usage(condition: bool, message: impl std::fmt::Display) -> Result<(), Failure> {
    if condition { Ok(()) } else { Err(Failure::Usage(anyhow::anyhow!("{message}"))) }
}
