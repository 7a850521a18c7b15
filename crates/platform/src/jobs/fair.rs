//! Queues that are shared fairly: among tenants first, and then among the owners within each.

use std::time::Duration;

use liaison_types::{Id, Time};

use super::{Claim, JobKind};
use crate::{
    args,
    db::{Conn, Result, Tx},
};

/// A job in a fair queue.
#[derive(Debug, Clone, Copy)]
pub struct FairJob<'a> {
    pub queue: &'a str,
    pub subject: Id,
    pub tenant: &'a str,
    pub owner: &'a str,
}

/// How many of a queue's jobs one tenant, and one owner, may have leased.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ceiling {
    pub per_tenant: i64,
    pub per_owner: i64,
}

impl Ceiling {
    pub const NONE: Self = Self { per_tenant: i64::MAX, per_owner: i64::MAX };
}

impl JobKind {
    /// Makes a job ready for those who [listen](Self::listen) to its queue, in place of any that the subject had.
    pub async fn offer(self, tx: &mut Tx, job: FairJob<'_>, attempts_spent: i64) -> Result<()> {
        tx.wake(self.topic(job.queue));
        let now = tx.now();
        self.put(tx, job, attempts_spent, None, now).await
    }

    /// Makes a job that a worker holds from the start, in place of any that the subject had.
    pub async fn grant(self, tx: &mut Tx, job: FairJob<'_>, claim: Claim, duration: Duration) -> Result<()> {
        self.put(tx, job, claim.attempt, Some(claim.lease), Time::now() + duration).await
    }

    async fn put(
        self,
        tx: &mut Tx,
        job: FairJob<'_>,
        attempts: i64,
        lease: Option<Id>,
        due: Time,
    ) -> Result<()> {
        let sql = "INSERT INTO jobs (family, subject, queue, attempts, lease, due_at, tenant, owner)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
                   ON CONFLICT (family, subject)
                   DO UPDATE SET queue = $3, attempts = $4, lease = $5, due_at = $6, tenant = $7, owner = $8";
        tx.defer(sql, args![self.0, job.subject, job.queue, attempts, lease, due, job.tenant, job.owner])
            .await
    }

    /// The subjects of ready jobs, for a worker that can take `wanted`. The tenant with the fewest leased jobs goes
    /// first, and within it the owner with the fewest. There may be more than `wanted`, in case others take some.
    pub async fn candidates(
        self,
        conn: &mut Conn,
        queue: &str,
        wanted: i64,
        ceiling: Ceiling,
    ) -> Result<Vec<Id>> {
        // Ranking reads the whole queue, so it is left out while there is room for every job.
        let oldest = self.ready(conn, queue, wanted + 1).await?;
        if oldest.is_empty() || (oldest.len() as i64 <= wanted && ceiling == Ceiling::NONE) {
            return Ok(oldest);
        }
        // A job's place is how many its owner, or its tenant, would have leased with it.
        let sql = "SELECT subject FROM (
                       SELECT subject, lease, due_at,
                              ROW_NUMBER() OVER (PARTITION BY tenant ORDER BY lease IS NULL, owner_place, due_at)
                                  AS tenant_place
                       FROM (SELECT subject, tenant, lease, due_at,
                                    ROW_NUMBER() OVER (PARTITION BY tenant, owner ORDER BY lease IS NULL, due_at)
                                        AS owner_place
                             FROM jobs WHERE family = $1 AND queue = $2) AS by_owner
                       WHERE lease IS NOT NULL OR owner_place <= $3
                   ) AS by_tenant
                   WHERE lease IS NULL AND tenant_place <= $4 ORDER BY tenant_place, due_at LIMIT $5";
        let args = args![self.0, queue, ceiling.per_owner, ceiling.per_tenant, 4 * wanted];
        conn.all(sql, args).await?.iter().map(|row| row.get("subject")).collect()
    }
}
