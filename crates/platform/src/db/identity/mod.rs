//! Detects a restored or copied database, which would repeat the side effects that the original has had since.
//!
//! A database records facts about itself that no copy keeps, and these are compared before it is served.

mod postgres;
mod sqlite;

use std::{convert::Infallible, time::Duration};

pub use sqlite::mark_moved;

use super::{Backend, Db, Result, Tx};

const FAILOVER_POLL: Duration = Duration::from_secs(30);

/// How a database came to be where it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    /// It is where it was last served.
    Original,
    /// It is new, or the release that wrote it kept no record.
    Unrecorded,
    /// SQLite: its data was moved to PostgreSQL.
    Moved,
    /// SQLite: it is another file than the one that was served.
    Copied,
    /// SQLite: its folder has held a later state of it.
    RolledBack,
    /// PostgreSQL: its rows were loaded from elsewhere, as a dump's are.
    Reloaded,
    /// PostgreSQL: it is on a new timeline, on a server that was running while the database was in use.
    FailedOver,
    /// PostgreSQL: it is on a new timeline, on a server that started after the last event was written.
    Recovered,
}

/// Where a database is now. It is read before the transaction that records it.
pub struct Identity(Facts);

enum Facts {
    Sqlite(sqlite::Facts),
    Postgres(postgres::Facts),
}

impl Identity {
    pub async fn of(db: &Db) -> Result<Self> {
        Ok(Self(match &db.backend {
            Backend::Sqlite(database) => Facts::Sqlite(sqlite::Facts::of(database.path())?),
            Backend::Postgres(_) => Facts::Postgres(postgres::Facts::of(db).await?),
        }))
    }

    /// Makes the database the original from now on.
    pub async fn record(&self, tx: &mut Tx) -> Result<()> {
        match &self.0 {
            Facts::Sqlite(facts) => facts.record(tx).await,
            Facts::Postgres(facts) => facts.record(tx).await,
        }
    }
}

impl Db {
    /// A SQLite database need not be migrated.
    pub async fn provenance(&self) -> Result<Provenance> {
        let Identity(facts) = Identity::of(self).await?;
        self.read(async |conn| match &facts {
            Facts::Sqlite(facts) => facts.compare(conn).await,
            Facts::Postgres(facts) => facts.compare(conn).await,
        })
        .await
    }

    /// Makes the database the original from now on, and changes nothing else.
    pub async fn adopt(&self) -> Result<()> {
        let identity = Identity::of(self).await?;
        self.write(async |tx| identity.record(tx).await).await
    }

    /// Records each timeline that a running server finds itself on, so that no later start takes it for a recovery.
    pub async fn follow_failovers(self) -> Infallible {
        if let Backend::Sqlite(_) = self.backend {
            return std::future::pending().await;
        }
        loop {
            tokio::time::sleep(FAILOVER_POLL).await;
            if let Err(error) = self.follow_failover().await {
                tracing::debug!(%error, "could not look for a failover");
            }
        }
    }

    async fn follow_failover(&self) -> Result<()> {
        if matches!(self.provenance().await?, Provenance::FailedOver | Provenance::Recovered) {
            self.adopt().await?;
            warn_of_failover();
        }
        Ok(())
    }
}

pub fn warn_of_failover() {
    tracing::warn!(
        "PostgreSQL has failed over; if that lost any commits, stop every server and run `liaison epoch raise`"
    );
}
