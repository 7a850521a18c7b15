//! Leased jobs: work that is queued in the transaction that causes it, and that one worker holds at a time.
//!
//! Finding jobs takes no lock. An owner locks its own row first, and then claims the job with a
//! compare-and-set, so it meets its other transactions in one lock order.

mod claim;
mod fair;
mod runner;
mod sweep;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use fair::{Ceiling, FairJob};
use liaison_types::{Id, Time};
pub use runner::Timing;
pub use sweep::{Backlog, sweep};

use crate::{
    args,
    bus::{Bus, Listener},
    db::{Conn, Db, Result, Row, Tx},
    metrics::METRICS,
};

/// The stored lease of a job that waits for its next attempt. Nobody holds it, and it expires like any other.
const POSTPONED: &str = "resting";
/// The runner listens for all queues under this name.
const ANY_QUEUE: &str = "*";

/// A kind of job, by the name in the column `family`. A subject has at most one job of each kind, in one queue.
#[derive(Debug, Clone, Copy)]
pub struct JobKind(pub &'static str);

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Claim {
    pub lease: Id,
    /// Which attempt this is, from 1.
    pub attempt: i64,
}

impl JobKind {
    /// Listens for jobs that become ready in `queue`. A wake-up can be lost, so poll as well.
    pub fn listen(self, bus: &Bus, queue: &str) -> Listener {
        bus.listen(self.topic(queue))
    }

    fn topic(self, queue: &str) -> String {
        format!("jobs/{}/{queue}", self.0)
    }

    /// Makes a job ready, in place of any that the subject had, with `attempts` already made.
    pub async fn enqueue(self, tx: &mut Tx, queue: &str, subject: Id, attempts: i64) -> Result<()> {
        let sql = "INSERT INTO jobs (family, subject, queue, attempts, due_at) VALUES ($1, $2, $3, $4, $5)
                   ON CONFLICT (family, subject) DO UPDATE SET queue = $3, attempts = $4, due_at = $5, lease = NULL";
        let now = tx.now();
        tx.defer(sql, args![self.0, subject, queue, attempts, now]).await?;
        tx.wake(self.topic(queue));
        tx.wake(self.topic(ANY_QUEUE));
        Ok(())
    }

    /// Makes a job ready, with no attempts spent, unless an attempt is under way. That one must look for more work
    /// when it ends, after [`JobKind::renew`] has locked the job. So a subject's attempts never overlap.
    pub async fn enqueue_unless_running(self, tx: &mut Tx, queue: &str, subject: Id) -> Result<()> {
        let sql = "INSERT INTO jobs (family, subject, queue, attempts, due_at) VALUES ($1, $2, $3, 0, $4)
                   ON CONFLICT (family, subject) DO UPDATE SET attempts = 0, due_at = $4, lease = NULL
                   WHERE jobs.lease = $5";
        let now = tx.now();
        tx.defer(sql, args![self.0, subject, queue, now, POSTPONED]).await?;
        tx.wake(self.topic(ANY_QUEUE));
        Ok(())
    }

    /// Ends an attempt that failed. The job is ready again after `pause`.
    pub async fn postpone(self, tx: &mut Tx, subject: Id, pause: Duration) -> Result<()> {
        let sql = "UPDATE jobs SET lease = $3, due_at = $4 WHERE family = $1 AND subject = $2";
        let until = tx.now() + pause;
        tx.defer(sql, args![self.0, subject, POSTPONED, until]).await
    }

    /// The subjects of jobs that nobody holds, longest waiting first.
    pub async fn ready(self, conn: &mut Conn, queue: &str, limit: i64) -> Result<Vec<Id>> {
        let sql = "SELECT subject FROM jobs WHERE family = $1 AND queue = $2 AND lease IS NULL
                   ORDER BY due_at LIMIT $3";
        conn.all(sql, args![self.0, queue, limit]).await?.iter().map(|row| row.get("subject")).collect()
    }

    /// The subjects of all of this kind's jobs, held or not.
    pub async fn subjects(self, conn: &mut Conn) -> Result<Vec<Id>> {
        let rows = conn.all("SELECT subject FROM jobs WHERE family = $1", args![self.0]).await?;
        rows.iter().map(|row| row.get("subject")).collect()
    }

    /// Takes a ready job for `duration`. `None` if another worker was quicker.
    pub async fn claim(self, tx: &mut Tx, subject: Id, duration: Duration) -> Result<Option<Claim>> {
        Ok(self.claim_all(tx, &[subject], duration).await?.pop().flatten())
    }

    /// Like [`Self::claim`] for each subject, in one round trip.
    pub async fn claim_all(
        self,
        tx: &mut Tx,
        subjects: &[Id],
        duration: Duration,
    ) -> Result<Vec<Option<Claim>>> {
        let sql = "UPDATE jobs SET lease = $3, due_at = $4, attempts = attempts + 1
                   WHERE family = $1 AND subject = $2 AND lease IS NULL RETURNING lease, attempts";
        let until = Time::now() + duration;
        let args = |subject: &Id| [self.0.into(), (*subject).into(), Id::random().into(), until.into()];
        let claim = |row: &Row| Ok(Claim { lease: row.get("lease")?, attempt: row.get("attempts")? });
        let found = tx.all_for_each(sql, &Vec::from_iter(subjects.iter().map(args))).await?;
        found.iter().map(|rows| rows.first().map(claim).transpose()).collect()
    }

    /// Makes a job that is leased from the start, and so comes up as overdue after `duration`.
    pub async fn enqueue_leased(
        self,
        tx: &mut Tx,
        queue: &str,
        subject: Id,
        duration: Duration,
    ) -> Result<()> {
        let sql = "INSERT INTO jobs (family, subject, queue, attempts, lease, due_at) VALUES ($1, $2, $3, 0, $4, $5)
                   ON CONFLICT (family, subject) DO UPDATE SET queue = $3, lease = $4, due_at = $5";
        tx.defer(sql, args![self.0, subject, queue, Id::random(), Time::now() + duration]).await
    }

    /// Extends a lease, also one that has run out but was not yet revoked. False if it is gone.
    pub async fn renew(self, tx: &mut Tx, subject: Id, lease: Id, duration: Duration) -> Result<bool> {
        let sql = "UPDATE jobs SET due_at = $4 WHERE family = $1 AND subject = $2 AND lease = $3";
        Ok(tx.execute(sql, args![self.0, subject, lease, Time::now() + duration]).await? > 0)
    }

    /// The subjects of jobs whose lease has run out.
    pub async fn overdue(self, conn: &mut Conn, limit: i64) -> Result<Vec<Id>> {
        let sql = "SELECT subject FROM jobs WHERE family = $1 AND lease IS NOT NULL AND due_at <= $2
                   ORDER BY due_at LIMIT $3";
        conn.all(sql, args![self.0, Time::now(), limit]).await?.iter().map(|row| row.get("subject")).collect()
    }

    /// Takes away a lease that has run out. False if it was renewed, or another replica did this first.
    pub async fn revoke_overdue(self, tx: &mut Tx, subject: Id) -> Result<bool> {
        let sql = "UPDATE jobs SET lease = NULL
                   WHERE family = $1 AND subject = $2 AND lease IS NOT NULL AND due_at <= $3";
        Ok(tx.execute(sql, args![self.0, subject, Time::now()]).await? > 0)
    }

    /// How many attempts the subject's job has had.
    pub async fn attempts(self, conn: &mut Conn, subject: Id) -> Result<i64> {
        let sql = "SELECT attempts FROM jobs WHERE family = $1 AND subject = $2";
        conn.one(sql, args![self.0, subject]).await?.get("attempts")
    }

    /// Sets the gauges of the jobs that nobody holds.
    pub async fn measure(self, db: Db) -> Result<()> {
        let sql =
            "SELECT COUNT(*) AS depth, MIN(due_at) AS oldest FROM jobs WHERE family = $1 AND lease IS NULL";
        let row = db.read(async |conn| conn.one(sql, args![self.0]).await).await?;
        let (depth, oldest) = (row.get("depth")?, row.get_optional("oldest")?);
        let family = [("family", self.0.to_owned())];
        METRICS.queue_depth.get_or_create(&family).set(depth);
        METRICS
            .queue_wait
            .get_or_create(&family)
            .set(oldest.map(Time::elapsed).unwrap_or_default().as_secs_f64());
        Ok(())
    }

    pub async fn remove(self, tx: &mut Tx, subject: Id) -> Result<()> {
        tx.defer("DELETE FROM jobs WHERE family = $1 AND subject = $2", args![self.0, subject]).await
    }

    /// Removes a job, unless it has lost this lease: one that was queued again meanwhile must run again.
    pub async fn complete(self, tx: &mut Tx, subject: Id, claim: Claim) -> Result<()> {
        let sql = "DELETE FROM jobs WHERE family = $1 AND subject = $2 AND lease = $3";
        tx.defer(sql, args![self.0, subject, claim.lease]).await
    }
}
