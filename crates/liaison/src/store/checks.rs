//! Refuses a data folder or database that is a backup, is incomplete, or could repeat work that has already run.

use std::{fmt, fs, path::Path};

use anyhow::{Result, bail};
use liaison_ask::Asks;
use liaison_platform::{
    db::{
        Db,
        identity::{self, Identity, Provenance},
    },
    log,
};

use super::{BACKUP_MANIFEST, DATABASE_FILE, UNFINISHED_RESTORE};

/// The operator must act before the store can be used. The text says how.
#[derive(Debug)]
pub struct UnusableStore(pub String);

impl fmt::Display for UnusableStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UnusableStore {}

/// Refuses a backup, which any write would spoil, and a folder that has part of an installation but no database.
pub fn check_folder(folder: &Path) -> Result<(), UnusableStore> {
    let name = folder.display();
    if folder.join(BACKUP_MANIFEST).exists() {
        return Err(UnusableStore(format!(
            "{name} is a backup, since it has a {BACKUP_MANIFEST}. Fill a data folder from it with \
             `liaison restore {name} --data-dir FOLDER`"
        )));
    }
    let has_entries = |prefix| {
        let entries = fs::read_dir(folder.join(liaison_files::FOLDER).join(prefix));
        entries.is_ok_and(|mut entries| entries.next().is_some())
    };
    let remains = if folder.join(UNFINISHED_RESTORE).exists() {
        format!("a restore that did not finish ({UNFINISHED_RESTORE})")
    } else if liaison_files::PREFIXES.into_iter().any(has_entries) {
        format!("an installation's uploads ({})", liaison_files::FOLDER)
    } else if folder.join(DATABASE_FILE).with_extension("db-wal").exists() {
        format!("a database's log ({DATABASE_FILE}-wal)")
    } else {
        return Ok(());
    };
    // Checked last, since another process may be creating the installation right now.
    if fs::metadata(folder.join(DATABASE_FILE)).is_ok_and(|database| database.len() > 0) {
        return Ok(());
    }
    Err(UnusableStore(format!(
        "{name} has {remains}, and no database. Put {DATABASE_FILE} back, run `liaison restore BACKUP`, or give the \
         installation's --database-url. For a new installation, give an empty --data-dir"
    )))
}

pub fn moved(name: &str) -> UnusableStore {
    UnusableStore(format!(
        "{name} was moved to PostgreSQL, and would repeat what has run there. Give that database's --database-url.\n\
         To come back to this one, stop every server on PostgreSQL, and run one of these with this --data-dir:\n\
         \x20 liaison epoch keep    if no server ever started there, or the move did not finish\n\
         \x20 liaison epoch raise   otherwise. What was under way is given up"
    ))
}

fn may_repeat_work(name: &str, finding: &str) -> UnusableStore {
    UnusableStore(format!(
        "{name} {finding}, so it could run something a second time. Stop every server, and run one of these with the same --data-dir or --database-url:\n\
         \x20 liaison epoch raise   if it went back in time, or the original may have run on. What was under way is given up\n\
         \x20 liaison epoch keep    if it is the only copy, and was taken after the last server stopped. It goes on as it was"
    ))
}

/// Adopts `db` if that is safe, and refuses it otherwise. Several processes may do this at once.
pub async fn check_database(db: &Db, provenance: Provenance, name: &str) -> Result<()> {
    let finding = match provenance {
        Provenance::Original => return Ok(()),
        Provenance::Unrecorded => return Ok(db.adopt().await?),
        Provenance::FailedOver => {
            identity::warn_of_failover();
            return Ok(db.adopt().await?);
        }
        Provenance::Moved => bail!(moved(name)),
        Provenance::RolledBack => bail!(may_repeat_work(name, "was replaced by an older state of itself")),
        Provenance::Reloaded => bail!(may_repeat_work(name, "was restored from a dump, or copied")),
        Provenance::Copied => "is a copy",
        Provenance::Recovered => "was recovered from a backup, or failed over while no server ran",
    };
    let is_idle =
        !liaison_conversation::has_unfinished_work(db).await? && !Asks::has_unfinished_work(db).await?;
    // Another replica may have adopted the database meanwhile, and started the work that was found.
    if db.provenance().await? == Provenance::Original {
        return Ok(());
    }
    if !is_idle {
        bail!(may_repeat_work(name, &format!("{finding}, and has work under way")));
    }
    // The original may have given out later event numbers, and ended grants. Recording locks out other replicas.
    let identity = Identity::of(db).await?;
    let epoch = db.write(async |tx| {
        identity.record(tx).await?;
        Asks::end_all_grants(tx).await?;
        log::raise_epoch(tx).await
    });
    let epoch = epoch.await?;
    tracing::warn!(
        epoch,
        "{name} {finding}. Nothing was under way, so it goes on in a new epoch; repeat any later revocation or erasure"
    );
    Ok(())
}
