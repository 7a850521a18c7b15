//! `liaison passkey`.

use clap::Subcommand;
use liaison_auth::Caller;

use crate::{Failure, config::StoreArgs, parse::name};

#[derive(Subcommand)]
pub enum Command {
    /// Remove all of a member's passkeys, so that they can add a first one again
    Reset {
        #[arg(value_parser = name)]
        member: String,
        /// The member's org
        #[arg(long, default_value = Caller::DEFAULT_ORG, value_parser = name)]
        org: String,
        #[command(flatten)]
        store: StoreArgs,
    },
}

pub async fn run(Command::Reset { member, org, store }: Command) -> Result<(), Failure> {
    let store = store.existing().map_err(Failure::Usage)?;
    let removed = store.with(async |db, _| Ok(liaison_ask::reset_passkeys(db, &org, &member).await?)).await;
    match removed.map_err(Failure::Runtime)? {
        0 => println!("{member} has no passkeys in the org {org}."),
        count => {
            println!("Removed the passkeys of {member}: {count}. Any token of theirs can add the next one.")
        }
    }
    Ok(())
}
