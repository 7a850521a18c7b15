//! Migrations. Each owner of tables has its own list, and its own record of what has run.

use std::time::Instant;

use aws_lc_rs::digest::{SHA384, digest};

use super::{Conn, Db, Error, Result};
use crate::args;

/// The key of the advisory lock under which processes take turns on PostgreSQL: "liaison" in ASCII.
const LOCK: i64 = 0x006c_6961_6973_6f6e;

#[derive(Debug, Clone, Copy)]
pub struct Schema {
    pub owner: &'static str,
    /// SQL that suits both databases, oldest first. Each is checksummed, so a released one is never edited.
    ///
    /// What follows a line `-- Only on SQLite:` or `-- Only on PostgreSQL:`, up to the next such, is for that database alone.
    pub migrations: &'static [&'static str],
}

impl Schema {
    /// Runs each pending migration in a transaction of its own, with no time limit. If none is pending it only reads.
    pub(super) async fn migrate(self, db: &Db) -> Result<()> {
        let mut applied = db.read(async |conn| self.applied(conn).await).await?;
        while applied < self.migrations.len() {
            let mut conn = db.begin().await?.into_conn();
            conn.lift_time_limits().await?;
            if conn.is_postgres() {
                conn.script(&format!("SELECT pg_advisory_xact_lock({LOCK})")).await?;
            }
            // Another process may have gone ahead.
            applied = self.applied(&mut conn).await?;
            if let Some(sql) = self.migrations.get(applied) {
                applied += 1;
                let failed =
                    |error| Error::Internal(format!("migration {applied} of {} failed: {error}", self.owner));
                self.apply(&mut conn, applied as i64, sql).await.map_err(failed)?;
            }
            conn.commit(Vec::new(), db.bus()).await?;
        }
        Ok(())
    }

    /// How many have run. That can be more than this release knows: during a rolling upgrade, the previous release
    /// restarts against the newer schema.
    async fn applied(self, conn: &mut Conn) -> Result<usize> {
        let table = self.table();
        let exists = match conn.is_postgres() {
            true => "SELECT 1 FROM pg_class WHERE relname = $1 AND pg_table_is_visible(oid)",
            false => "SELECT 1 FROM sqlite_schema WHERE name = $1",
        };
        if conn.optional(exists, args![&table]).await?.is_none() {
            return Ok(0);
        }
        let rows = conn.run_one(&format!("SELECT checksum FROM {table} ORDER BY version"), &[]).await?.rows;
        for (version, (row, sql)) in (1..).zip(rows.iter().zip(self.migrations)) {
            if row.get::<Vec<u8>>("checksum")? != checksum(sql) {
                let owner = self.owner;
                return Err(Error::Internal(format!(
                    "migration {version} of {owner} is not the one that was run"
                )));
            }
        }
        Ok(rows.len())
    }

    async fn apply(self, conn: &mut Conn, version: i64, sql: &str) -> Result<()> {
        let (table, started) = (self.table(), Instant::now());
        conn.script(&format!(
            "CREATE TABLE IF NOT EXISTS {table} (
                 version BIGINT PRIMARY KEY, description TEXT NOT NULL,
                 installed_on TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP, success BOOLEAN NOT NULL,
                 checksum BYTEA NOT NULL, execution_time BIGINT NOT NULL
             )"
        ))
        .await?;
        let other = if conn.is_postgres() { "SQLite:" } else { "PostgreSQL:" };
        let sections =
            Vec::from_iter(sql.split("\n-- Only on ").filter(|section| !section.starts_with(other)));
        conn.script(&sections.join("\n-- ")).await?;
        let into = format!("{table} (version, description, success, checksum, execution_time)");
        let (checksum, nanoseconds) = (checksum(sql), started.elapsed().as_nanos() as i64);
        conn.insert_cells(&into, 5, args![version, self.owner, true, &checksum, nanoseconds]).await
    }

    fn table(self) -> String {
        format!("{}_migrations", self.owner)
    }
}

fn checksum(sql: &str) -> Vec<u8> {
    digest(&SHA384, sql.as_bytes()).as_ref().to_vec()
}
