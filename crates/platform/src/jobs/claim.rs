//! Chooses which ready jobs a runner claims, so that a slow queue cannot hold up the others.

use std::{collections::HashMap, time::Duration};

use liaison_types::Id;

use super::{
    Claim, JobKind,
    runner::{Due, Running},
};
use crate::{
    args,
    db::{Conn, Db, Result},
};

/// Limits on one replica's concurrent attempts at one kind of job.
const MAX_PER_QUEUE: usize = 8;
const MAX_IN_ALL: usize = 512;

impl JobKind {
    /// Jobs are locked in the order of their subjects, so that replicas cannot deadlock.
    pub(super) async fn claim_ready(
        self,
        db: &Db,
        lease: Duration,
        running: Running,
    ) -> Result<Vec<Due<Claim>>> {
        let mut overdue = db.read(async |conn| self.overdue(conn, MAX_IN_ALL as i64).await).await?;
        // An attempt that is merely slow may still complete its job.
        overdue.retain(|subject| !running.contains_key(subject));
        overdue.sort_unstable();
        if !overdue.is_empty() {
            db.write(async |tx| {
                for subject in &overdue {
                    self.revoke_overdue(tx, *subject).await?;
                }
                Result::<_>::Ok(())
            })
            .await?;
        }
        let mut chosen = db.read(async |conn| self.choose(conn, &running).await).await?;
        chosen.sort_unstable();
        if chosen.is_empty() {
            return Ok(Vec::new());
        }
        db.write(async |tx| {
            let subjects = Vec::from_iter(chosen.iter().map(|(subject, _)| *subject));
            let claims = self.claim_all(tx, &subjects, lease).await?;
            let due = |((subject, queue), claim): ((Id, String), Option<Claim>)| {
                Some(Due { subject, queue, job: claim? })
            };
            Ok(chosen.iter().cloned().zip(claims).filter_map(due).collect())
        })
        .await
    }

    /// As many ready jobs as there is room for. The queues with the fewest running go first.
    async fn choose(self, conn: &mut Conn, running: &Running) -> Result<Vec<(Id, String)>> {
        let mut load = HashMap::<&str, usize>::new();
        for queue in running.values() {
            *load.entry(queue).or_default() += 1;
        }
        let busy = |queue: &String| load.get(queue.as_str()).copied().unwrap_or(0);
        let room = MAX_IN_ALL - running.len();
        let mut queues = self.ready_queues(conn).await?;
        queues.retain(|queue| busy(queue) < MAX_PER_QUEUE);
        queues.sort_by_key(busy);
        let mut jobs = Vec::new();
        for queue in queues.iter().take(room) {
            let mut ready = self.ready(conn, queue, MAX_PER_QUEUE as i64).await?;
            ready.retain(|subject| !running.contains_key(subject));
            let ranked = (busy(queue)..MAX_PER_QUEUE).zip(ready);
            jobs.extend(ranked.map(|(ahead, subject)| (ahead, subject, queue.clone())));
        }
        jobs.sort_by_key(|(ahead, ..)| *ahead);
        Ok(jobs.into_iter().take(room).map(|(_, subject, queue)| (subject, queue)).collect())
    }

    /// Longest waiting first. A loose index scan, so the cost does not grow with a backlog.
    async fn ready_queues(self, conn: &mut Conn) -> Result<Vec<String>> {
        let sql = "WITH RECURSIVE queues (name) AS (
                       SELECT MIN(queue) FROM jobs WHERE family = $1 AND lease IS NULL
                       UNION ALL
                       SELECT (SELECT MIN(queue) FROM jobs WHERE family = $1 AND lease IS NULL AND queue > name)
                       FROM queues WHERE name IS NOT NULL
                   )
                   SELECT name FROM queues WHERE name IS NOT NULL
                   ORDER BY (SELECT MIN(due_at) FROM jobs WHERE family = $1 AND lease IS NULL AND queue = name)";
        conn.all(sql, args![self.0]).await?.iter().map(|row| row.get("name")).collect()
    }
}
