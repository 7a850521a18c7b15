//! The identity of a PostgreSQL database, as far as an ordinary role can read it.
//!
//! Replication, vacuuming and `pg_upgrade` keep a row's `xmin` and the OIDs around it. Whatever inserts the row anew
//! gives it another `xmin`. The system identifier is of no use here, since `pg_upgrade` changes it.

use super::Provenance;
use crate::{
    args,
    db::{Conn, Db, Error, Result, Tx},
};

macro_rules! fingerprint {
    ($transaction:literal) => {
        concat!(
            "concat_ws('/', (SELECT oid FROM pg_database WHERE datname = current_database()),
                       'database_identity'::regclass::oid, ",
            $transaction,
            ")"
        )
    };
}

pub struct Facts {
    /// Some hosted databases do not expose it.
    timeline: Option<i64>,
}

impl Facts {
    pub async fn of(db: &Db) -> Result<Self> {
        // A log file's name starts with the timeline. The control file has that only after the next checkpoint.
        let sql = "SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8) AS timeline";
        let timeline = match db.read(async |conn| conn.one(sql, &[]).await).await {
            Ok(row) => Some(row.parse("timeline", |hex| i64::from_str_radix(hex, 16).ok())?),
            Err(Error::Internal(_refused)) => None,
            Err(error) => return Err(error),
        };
        Ok(Self { timeline })
    }

    pub async fn compare(&self, conn: &mut Conn) -> Result<Provenance> {
        let sql = concat!(
            "SELECT timeline, fingerprint = ",
            fingerprint!("database_identity.xmin"),
            " AS is_same FROM database_identity"
        );
        let Some(record) = conn.optional(sql, &[]).await? else { return Ok(Provenance::Unrecorded) };
        if !record.get::<bool>("is_same")? {
            return Ok(Provenance::Reloaded);
        }
        match self.timeline.zip(record.get_optional::<i64>("timeline")?) {
            Some((now, then)) if now > then => {
                let sql = "SELECT 1 FROM stream_heads
                           WHERE changed_at > (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::BIGINT LIMIT 1";
                let was_in_use = conn.optional(sql, &[]).await?.is_some();
                Ok(if was_in_use { Provenance::FailedOver } else { Provenance::Recovered })
            }
            // `pg_upgrade` starts again at the first timeline.
            Some((now, then)) if now < then => Ok(Provenance::Unrecorded),
            _ => Ok(Provenance::Original),
        }
    }

    pub async fn record(&self, tx: &mut Tx) -> Result<()> {
        let sql = concat!(
            "INSERT INTO database_identity (id, fingerprint, generation, timeline) VALUES (1, ",
            fingerprint!("txid_current() % 4294967296"),
            ", 0, $1)
             ON CONFLICT (id) DO UPDATE SET fingerprint = excluded.fingerprint, timeline = excluded.timeline"
        );
        tx.execute(sql, args![self.timeline]).await.map(drop)
    }
}
