//! `liaison member`.

use anyhow::{Context, Result};
use clap::Subcommand;
use liaison_ask::Ended;
use liaison_auth::Caller;
use liaison_platform::db::Db;

use super::erase;
use crate::{Failure, config::StoreArgs, parse::name};

#[derive(Subcommand)]
pub enum Command {
    /// End a member's tokens, streams, links, devices and grants, and let no new token in. Their data stays
    Disable(Args),
    /// Let a disabled member sign in again. What the disabling ended stays ended
    Enable(Args),
    /// End their access, delete what is theirs alone, and blank what they wrote elsewhere. It cannot be undone
    Erase(erase::Args),
}

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = crate::parse::member)]
    member: String,
    /// The member's org
    #[arg(long, default_value = Caller::DEFAULT_ORG, value_parser = name)]
    org: String,
    #[command(flatten)]
    store: StoreArgs,
}

pub async fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Disable(args) => args.apply(disable).await,
        Command::Enable(args) => args.apply(enable).await,
        Command::Erase(args) => erase::run(args).await,
    }
}

impl Args {
    async fn apply(&self, change: impl AsyncFnOnce(&Db, &str, &str) -> Result<()>) -> Result<(), Failure> {
        let store = self.store.existing().map_err(Failure::Usage)?;
        store.with(async |db, _| change(db, &self.org, &self.member).await).await.map_err(Failure::Runtime)
    }
}

/// The tokens end first, so that none can add a device afterwards.
async fn disable(db: &Db, org: &str, member: &str) -> Result<()> {
    liaison_identity::disable_member(db, org, member).await?;
    let ending = liaison_ask::end_access(db, Ended::Member { org, member }).await;
    ending
        .context("their tokens have ended, but not their links, devices and grants; run the command again")?;
    println!("Disabled {member} of the org {org}.");
    Ok(())
}

async fn enable(db: &Db, org: &str, member: &str) -> Result<()> {
    liaison_ask::restore_access(db, org, member).await?;
    if liaison_identity::enable_member(db, org, member).await? {
        println!("Enabled {member} of the org {org}. They need to sign in, and add their devices, again.");
    } else {
        println!("{member} of the org {org} is not disabled.");
    }
    Ok(())
}

/// For commands that make a token or a link.
pub async fn note_if_disabled(db: &Db, Caller { member, org, .. }: &Caller) -> Result<()> {
    if liaison_identity::is_disabled(db, org, member).await? {
        eprintln!("note: {member} is disabled, so this works only after `liaison member enable`.");
    }
    Ok(())
}
