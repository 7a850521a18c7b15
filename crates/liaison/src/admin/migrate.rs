//! `liaison migrate`.

use liaison_platform::bus::Bus;

use crate::{Failure, config::StoreArgs};

/// It makes no signing key, so a new database is still empty afterwards.
pub async fn run(args: StoreArgs) -> Result<(), Failure> {
    let store = args.store().map_err(Failure::Usage)?;
    eprintln!("Migrating {}.", store.name());
    store.migrated(Bus::local()).await.map_err(Failure::Runtime)?.close().await;
    println!("The schema is up to date.");
    Ok(())
}
