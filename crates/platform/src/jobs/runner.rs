//! The one loop that runs every kind of job. Every replica may run it at once.

use std::{
    collections::HashMap,
    convert::Infallible,
    fmt::Display,
    pin::pin,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use futures_util::{FutureExt, StreamExt, stream::FuturesUnordered};
use liaison_types::Id;
use tokio::time::{sleep, timeout};

use super::{ANY_QUEUE, Claim, JobKind};
use crate::{
    args,
    db::{Db, Result},
};

const EXPIRY_POLL_INTERVAL: Duration = Duration::from_millis(500);
/// Expired leases that one replica handles at once.
const EXPIRY_BATCH: i64 = 64;

#[derive(Debug, Clone, Copy)]
pub struct Timing {
    /// How long an attempt holds its job. If it fails, or its process dies, the job is retried after this.
    pub lease: Duration,
    /// How often to look for jobs that no wake-up announced: retries, and those that the bus lost.
    pub poll_interval: Duration,
}

impl Timing {
    /// Polls three times in each lease.
    pub const fn with_lease(lease: Duration) -> Self {
        Self { lease, poll_interval: lease.checked_div(3).expect("3 is not zero") }
    }
}

/// The subjects that this replica is handling, each with its queue. It never runs a subject twice at once.
pub(super) type Running = HashMap<Id, String>;

pub(super) struct Due<Job> {
    pub subject: Id,
    pub queue: String,
    pub job: Job,
}

impl JobKind {
    /// Claims ready jobs, and calls `handle` for each. If that succeeds the job is removed, unless `handle` itself
    /// has removed, postponed or enqueued it. A job can run more than once, so `handle` must be idempotent.
    pub async fn run<F, E>(self, db: &Db, timing: Timing, handle: impl Fn(Id, Claim) -> F) -> Infallible
    where
        F: Future<Output = Result<(), E>>,
        E: Display,
    {
        let find = |running| self.claim_ready(db, timing.lease, running);
        let attempt = |subject, claim| self.attempt(db, subject, claim, handle(subject, claim));
        self.run_loop(db, timing.poll_interval, find, attempt).await
    }

    /// Calls `handle` for each job whose lease has expired, for a kind whose leases are held by others or are timers.
    /// `handle` locks the subject's own row, and then calls [`Self::revoke_overdue`] or [`Self::remove`].
    ///
    /// Nobody can renew a lease while the database is down, so after an outage it first waits for `outage_grace`.
    pub async fn run_expired<F, E>(
        self,
        db: &Db,
        outage_grace: Duration,
        handle: impl Fn(Id) -> F,
    ) -> Infallible
    where
        F: Future<Output = Result<(), E>>,
        E: Display,
    {
        let was_down = AtomicBool::new(false);
        let find = |running| self.find_expired(db, &was_down, outage_grace, running);
        let attempt = |subject, ()| self.expire(subject, handle(subject));
        self.run_loop(db, EXPIRY_POLL_INTERVAL, find, attempt).await
    }

    async fn run_loop<Job, Find, Attempt>(
        self,
        db: &Db,
        poll_interval: Duration,
        find: impl Fn(Running) -> Find,
        attempt: impl Fn(Id, Job) -> Attempt,
    ) -> Infallible
    where
        Find: Future<Output = Result<Vec<Due<Job>>>>,
        Attempt: Future<Output = Id>,
    {
        let mut listener = self.listen(db.bus(), ANY_QUEUE);
        let (mut attempts, mut running) = (FuturesUnordered::new(), Running::new());
        loop {
            // Attempts go on meanwhile: one of them may hold the connection that `find` waits for.
            let (mut finding, mut ended) = (pin!(find(running.clone())), Vec::new());
            let found = loop {
                tokio::select! {
                    found = &mut finding => break found,
                    Some(subject) = attempts.next() => ended.push(subject),
                }
            };
            // The health check reports an outage.
            let found =
                found.inspect_err(|error| tracing::debug!(job = self.0, %error, "could not find jobs"));
            for Due { subject, queue, job } in found.into_iter().flatten() {
                running.insert(subject, queue);
                attempts.push(attempt(subject, job));
            }
            if ended.is_empty() {
                tokio::select! {
                    Some(subject) = attempts.next() => ended.push(subject),
                    _ = timeout(poll_interval, listener.woken()) => {}
                }
            }
            ended.extend(std::iter::from_fn(|| attempts.next().now_or_never()?));
            for subject in ended {
                running.remove(&subject);
            }
        }
    }

    async fn attempt<E: Display>(
        self,
        db: &Db,
        subject: Id,
        claim: Claim,
        work: impl Future<Output = Result<(), E>>,
    ) -> Id {
        if let Err(cause) = work.await {
            tracing::warn!(job = self.0, %subject, attempt = claim.attempt, %cause, "a job failed");
            return subject;
        }
        if let Err(error) = self.complete_if_held(db, subject, claim).await {
            tracing::debug!(job = self.0, %subject, %error, "a finished job will run again");
        }
        subject
    }

    /// Reads first, which saves a commit if the handler has dealt with its job in a transaction of its own.
    async fn complete_if_held(self, db: &Db, subject: Id, claim: Claim) -> Result<()> {
        let sql = "SELECT 1 FROM jobs WHERE family = $1 AND subject = $2 AND lease = $3";
        if db
            .read(async |conn| conn.optional(sql, args![self.0, subject, claim.lease]).await)
            .await?
            .is_some()
        {
            db.write(async |tx| self.complete(tx, subject, claim).await).await?;
        }
        Ok(())
    }

    async fn find_expired(
        self,
        db: &Db,
        was_down: &AtomicBool,
        outage_grace: Duration,
        running: Running,
    ) -> Result<Vec<Due<()>>> {
        let overdue = db.read(async |conn| self.overdue(conn, EXPIRY_BATCH).await).await;
        if was_down.swap(overdue.is_err(), Relaxed) && overdue.is_ok() {
            sleep(outage_grace).await;
            return Ok(Vec::new());
        }
        let idle = overdue?.into_iter().filter(|subject| !running.contains_key(subject));
        let room = EXPIRY_BATCH as usize - running.len();
        Ok(idle.take(room).map(|subject| Due { subject, queue: String::new(), job: () }).collect())
    }

    async fn expire<E: Display>(self, subject: Id, work: impl Future<Output = Result<(), E>>) -> Id {
        let failure = work.await.err().map(|cause| {
            tracing::warn!(job = self.0, %subject, %cause, "could not handle an expired lease");
        });
        // A job that is still overdue would otherwise be retried in a busy loop.
        sleep(if failure.is_some() { EXPIRY_POLL_INTERVAL } else { EXPIRY_POLL_INTERVAL / 10 }).await;
        subject
    }
}
