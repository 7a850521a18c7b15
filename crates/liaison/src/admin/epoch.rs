//! `liaison epoch raise`, which every restore ends with, and `liaison epoch keep`.

use std::fmt;

use anyhow::Result;
use clap::Subcommand;
use liaison_ask::Asks;
use liaison_conversation::EndedByRestore;
use liaison_identity::Tokens;
use liaison_platform::{db::Db, log};

use super::{
    installation::{self, InstallationArgs},
    progress::Progress,
    runtime_error, staging,
};
use crate::{
    Failure,
    config::{Config, StoreArgs},
    store::Store,
};

#[derive(Subcommand)]
pub enum Command {
    /// Refuse older cursors, and give up all work that was under way. Run it before any server starts
    Raise(StoreArgs),
    /// Let a copy go on exactly as it was. It must be the only one, taken after the last server stopped
    Keep(StoreArgs),
}

pub struct EpochReport {
    epoch: i64,
    reconciled: EndedByRestore,
    steers: usize,
    asks: usize,
    grants: u64,
}

pub async fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Raise(args) => {
            let config = InstallationArgs::from(args).existing()?;
            require_no_server(&config.store)?;
            let raised =
                config.store.with_unchecked(async |db, tokens| raise(&config, db, tokens).await).await;
            println!("Raised the epoch of {}.\n{}", config.store.name(), raised.map_err(runtime_error)?);
        }
        Command::Keep(args) => {
            let store = args.existing().map_err(Failure::Usage)?;
            require_no_server(&store)?;
            store.with_unchecked(async |db, _| Ok(db.adopt().await?)).await.map_err(runtime_error)?;
            println!(
                "A server can now start on {}, and goes on as it was. Serve no other copy.",
                store.name()
            );
        }
    }
    Ok(())
}

/// The lock is not kept, since opening the database takes it too.
fn require_no_server(store: &Store) -> Result<(), Failure> {
    store.folder().map(staging::lock).transpose().map(drop)
}

/// Each step can be repeated. The database is adopted last, so a server still refuses it if this is cut off.
pub async fn raise(config: &Config, db: &Db, tokens: Tokens) -> Result<EpochReport> {
    let mut progress = Progress::start("Ending the work that was under way");
    let epoch = db.write(async |tx| log::raise_epoch(tx).await).await?;
    let reconciled = liaison_conversation::reconcile_after_restore(db, |count| progress.add(count)).await?;
    let service = installation::asks(config, db, tokens, None).await?;
    let (steers, asks) = (service.give_up_steers().await?, service.give_up_asks().await?);
    let grants = db.write(async |tx| Asks::end_all_grants(tx).await).await?;
    db.adopt().await?;
    Ok(EpochReport { epoch, reconciled, steers, asks, grants })
}

impl fmt::Display for EpochReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { epoch, reconciled: EndedByRestore { turns, operations }, steers, asks, grants } = self;
        writeln!(f, "The epoch is now {epoch}.")?;
        writeln!(
            f,
            "Turns failed: {turns}. Operations now reconciling: {operations}. Steers now uncertain: {steers}."
        )?;
        writeln!(f, "Asks of API keys cancelled: {asks}. Grants ended: {grants}.")?;
        write!(f, "Repeat every revocation and erasure that was made after this data was saved.")?;
        if *operations > 0 {
            write!(f, "\nFind out what became of each of `liaison operation list --status reconciling`.")?;
        }
        Ok(())
    }
}
