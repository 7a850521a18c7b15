//! The runner, on a real database.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use liaison_types::Id;
use tempfile::TempDir;
use tokio::{
    sync::{mpsc, oneshot},
    time::{sleep, timeout},
};

use super::{Ceiling, FairJob, JobKind, Timing};
use crate::{db::Db, testing};

const KIND: JobKind = JobKind("test");
const POLL: Duration = Duration::from_millis(5);
const NEVER: Duration = Duration::from_hours(1);

/// An attempt that waits to be told its outcome.
struct Attempt {
    subject: Id,
    number: i64,
    outcome: oneshot::Sender<Result<(), &'static str>>,
}

async fn while_running(runner: impl Future<Output = Infallible>, test: impl Future<Output = ()>) {
    tokio::select! {
        never = runner => match never {},
        outcome = timeout(Duration::from_secs(30), test) => outcome.unwrap(),
    }
}

async fn with_runner(timing: Timing, test: impl AsyncFnOnce(&Db, mpsc::Receiver<Attempt>)) {
    let folder = TempDir::new().unwrap();
    let (db, (started, attempts)) = (testing::open(&folder).await, mpsc::channel(64));
    let started = &started;
    let runner = KIND.run(&db, timing, |subject, claim| async move {
        let (outcome, told) = oneshot::channel();
        let _test_has_ended = started.send(Attempt { subject, number: claim.attempt, outcome }).await;
        told.await.unwrap_or(Err("abandoned"))
    });
    while_running(runner, test(&db, attempts)).await;
}

async fn enqueue(db: &Db, queue: &str, subject: Id) -> Id {
    db.write(async |tx| KIND.enqueue(tx, queue, subject, 0).await).await.unwrap();
    subject
}

async fn until_jobs_are(db: &Db, subjects: &[Id]) {
    while db.read(async |conn| KIND.subjects(conn).await).await.unwrap() != subjects {
        sleep(POLL).await;
    }
}

#[tokio::test]
async fn a_job_that_fails_is_retried_after_its_lease() {
    with_runner(Timing { lease: POLL, poll_interval: POLL }, async |db, mut attempts| {
        let subject = enqueue(db, "a", Id::random()).await;
        for number in 1..=3 {
            let attempt = attempts.recv().await.unwrap();
            assert_eq!((attempt.subject, attempt.number), (subject, number));
            attempt.outcome.send(Err("refused")).unwrap();
        }
    })
    .await;
}

#[tokio::test]
async fn a_job_that_is_enqueued_while_it_runs_runs_again_afterwards_and_is_then_removed() {
    with_runner(Timing { lease: NEVER, poll_interval: NEVER }, async |db, mut attempts| {
        let subject = enqueue(db, "a", Id::random()).await;
        let first = attempts.recv().await.unwrap();
        enqueue(db, "a", subject).await;
        let other = enqueue(db, "a", Id::random()).await;
        let meanwhile = attempts.recv().await.unwrap();
        assert_eq!(meanwhile.subject, other);

        first.outcome.send(Ok(())).unwrap();
        let second = attempts.recv().await.unwrap();
        assert_eq!(second.subject, subject);
        second.outcome.send(Ok(())).unwrap();
        until_jobs_are(db, &[other]).await;
    })
    .await;
}

#[tokio::test]
async fn a_queue_whose_jobs_hang_is_limited_and_holds_up_no_other() {
    with_runner(Timing { lease: NEVER, poll_interval: NEVER }, async |db, mut attempts| {
        for _ in 0..20 {
            enqueue(db, "slow", Id::random()).await;
        }
        let mut hanging = Vec::new();
        while hanging.len() < 8 {
            hanging.push(attempts.recv().await.unwrap());
        }
        let quick = enqueue(db, "quick", Id::random()).await;
        assert_eq!(attempts.recv().await.unwrap().subject, quick);
    })
    .await;
}

#[tokio::test]
async fn only_a_lease_that_has_expired_is_handled() {
    let folder = TempDir::new().unwrap();
    let (db, expired, held) = (&testing::open(&folder).await, Id::random(), Id::random());
    for (subject, lease) in [(held, NEVER), (expired, Duration::ZERO)] {
        db.write(async |tx| KIND.enqueue_leased(tx, "a", subject, lease).await).await.unwrap();
    }
    let remove = |subject| db.write(async move |tx| KIND.remove(tx, subject).await);
    while_running(KIND.run_expired(db, Duration::ZERO, remove), until_jobs_are(db, &[held])).await;
}

#[tokio::test]
async fn a_fair_queue_serves_the_tenant_and_then_the_owner_with_the_fewest_leased() {
    let folder = TempDir::new().unwrap();
    let (db, mut names) = (testing::open(&folder).await, HashMap::new());
    // In the order of their arrival. Ana's first is leased.
    for name in ["a/ana", "a/ana", "a/ana", "a/bo", "b/ana", "b/ana"] {
        let (tenant, owner) = name.split_once('/').unwrap();
        let job = FairJob { queue: "q", subject: Id::random(), tenant, owner };
        db.write(async |tx| KIND.offer(tx, job, 0).await).await.unwrap();
        if names.is_empty() {
            db.write(async |tx| KIND.claim(tx, job.subject, NEVER).await).await.unwrap().unwrap();
        }
        names.insert(job.subject, name);
    }
    let order = async |ceiling| {
        let subjects = db.read(async |conn| KIND.candidates(conn, "q", 2, ceiling).await).await.unwrap();
        Vec::from_iter(subjects.iter().map(|subject| names[subject]))
    };
    assert_eq!(order(Ceiling::NONE).await, ["b/ana", "a/bo", "b/ana", "a/ana", "a/ana"]);
    assert_eq!(order(Ceiling { per_owner: 1, ..Ceiling::NONE }).await, ["b/ana", "a/bo"]);
    assert_eq!(order(Ceiling { per_owner: 1, per_tenant: 1 }).await, ["b/ana"]);
}
