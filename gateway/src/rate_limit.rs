//! Limits on requests a minute that hold across gateways, at the cost of one call for many requests.
//!
//! The identity service keeps each subject's count, and a gateway leases requests from it in batches. So the
//! total never passes the limit, and falls short of it only by what other gateways hold and do not use.

use std::{
    num::NonZeroU32,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use liaison_platform::grpc::Peer;
use liaison_proto::identity::{LeaseAllowanceRequest, identity_service_client::IdentityServiceClient};
use liaison_types::hash;
use quick_cache::sync::Cache;
use tokio::sync::Mutex;
use tonic::Status;

use crate::peer::required;

/// Evicting a subject discards its unused lease, and never raises its limit.
const CACHE_CAPACITY: usize = 100_000;
/// Later batches ask for as many as the window has had so far: a busy subject needs few leases, and a
/// quiet one wastes little.
const FIRST_BATCH: u32 = 16;

/// What a limit applies to, such as a member or an API key.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Subject(Bytes);

impl Subject {
    /// The first part says what sort of subject it is, so that two sorts never share a count.
    pub fn of<const N: usize>(parts: [&str; N]) -> Self {
        Self(hash::of_parts(parts).into())
    }
}

pub enum Admission {
    Admitted,
    Rejected { retry_after_seconds: u64 },
}

pub struct RateLimiter {
    identity: Peer,
    /// The lock is held through a lease, so that requests which arrive meanwhile share it.
    allowances: Cache<Subject, Arc<Mutex<Allowance>>>,
}

/// What this gateway knows of one subject's current window.
struct Allowance {
    ends_at: Instant,
    leased: u32,
    unspent: u32,
    /// There is nothing more to lease until the window ends.
    exhausted: bool,
    /// When the last lease failed, and how.
    failure: Option<(Instant, Status)>,
}

impl RateLimiter {
    pub fn new(identity: Peer) -> Self {
        Self { identity, allowances: Cache::new(CACHE_CAPACITY) }
    }

    /// Counts one request. If it needs a lease and none can be had, it fails: an outage lifts no limit.
    pub async fn admit(&self, subject: Subject, per_minute: NonZeroU32) -> Result<Admission, Status> {
        let arrived = Instant::now();
        let fresh = || Ok::<_, Status>(Arc::new(Mutex::new(Allowance::none(arrived))));
        let mut allowance = self.allowances.get_or_insert_with(&subject, fresh)?.lock_owned().await;
        if let Some(admission) = allowance.spend(Instant::now()) {
            return Ok(admission);
        }
        // Requests that queued behind a failed lease share its error, or each would wait for its own timeout.
        if let Some((_, status)) = allowance.failure.as_ref().filter(|(at, _)| arrived < *at) {
            return Err(status.clone());
        }
        let request = LeaseAllowanceRequest {
            subject: subject.0,
            requests_per_minute: per_minute.get(),
            wanted: allowance.leased.max(FIRST_BATCH),
        };
        let mut identity = IdentityServiceClient::new(self.identity.clone());
        // A task of its own, so that a client that hangs up does not lose the batch.
        let lease = tokio::spawn(async move {
            let lease = identity.lease_allowance(request).await;
            allowance.failure = lease.as_ref().err().map(|status| (Instant::now(), status.clone()));
            let lease = lease?.into_inner();
            let left = required(lease.window_left.and_then(|left| left.try_into().ok()))?;
            Ok(allowance.refill(lease.granted, Instant::now(), left))
        });
        lease.await.map_err(|_| Status::internal("a lease of requests panicked"))?
    }
}

impl Allowance {
    fn none(now: Instant) -> Self {
        Self { ends_at: now, leased: 0, unspent: 0, exhausted: false, failure: None }
    }

    /// `None` if a new lease is needed.
    fn spend(&mut self, now: Instant) -> Option<Admission> {
        if self.ends_at <= now {
            (self.leased, self.unspent, self.exhausted) = (0, 0, false);
        }
        if self.unspent == 0 {
            return self.exhausted.then(|| rejected(self.ends_at - now));
        }
        self.unspent -= 1;
        Some(Admission::Admitted)
    }

    /// Adds a lease, and counts the request that asked for it.
    fn refill(&mut self, granted: u32, now: Instant, window_left: Duration) -> Admission {
        self.ends_at = now + window_left;
        self.leased = self.leased.saturating_add(granted);
        self.unspent = granted.saturating_sub(1);
        self.exhausted = granted == 0;
        if self.exhausted { rejected(window_left) } else { Admission::Admitted }
    }
}

/// The wait is rounded up, so that a client that keeps to it is not refused again.
fn rejected(wait: Duration) -> Admission {
    Admission::Rejected { retry_after_seconds: (wait.as_secs_f64().ceil() as u64).max(1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_grant_nor_a_refusal_outlasts_its_window() {
        let (now, left) = (Instant::now(), Duration::from_millis(2500));
        let mut allowance = Allowance::none(now);
        allowance.refill(5, now, left);
        assert!(matches!(allowance.spend(now), Some(Admission::Admitted)));
        assert!(allowance.spend(now + left).is_none());

        allowance.refill(0, now, left);
        assert!(matches!(allowance.spend(now), Some(Admission::Rejected { retry_after_seconds: 3 })));
        assert!(allowance.spend(now + left).is_none());
    }
}
