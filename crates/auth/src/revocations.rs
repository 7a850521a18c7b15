//! A process's copy of the list of revocations, so that checking a token costs no query and an idle stream no
//! polling. The identity crate stores the list, and keeps each copy current.

use std::{collections::HashMap, sync::Arc, time::Duration};

use liaison_platform::grpc::{invalid, status};
use liaison_proto::identity::AuthenticateResponse;
use liaison_types::{Time, hash};
use tokio::{
    sync::{Notify, watch},
    time::{Instant, sleep, timeout},
};
use tonic::{Code, Status};

/// The least time between reads, however many callers ask for one.
const MIN_READ_GAP: Duration = Duration::from_millis(50);
const READ_INTERVAL: Duration = Duration::from_millis(400);
/// An older copy admits nobody.
const MAX_AGE: Duration = Duration::from_secs(4);
/// How long a caller waits for a read.
const READ_TIMEOUT: Duration = Duration::from_secs(3);
/// How long open streams outlast failing reads. Every client reconnecting would make a short outage worse.
const MAX_OUTAGE: Duration = Duration::from_secs(30);

/// What a revocation is about. It holds no token and no member's id.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Target(pub String);

impl Target {
    const SIGNING_KEY: &str = "signing-key:";

    pub fn token(token: &str) -> Self {
        Self(format!("token:{}", hash::token_id(token)))
    }

    pub fn member(org: &str, member: &str) -> Self {
        Self(format!("member:{}", hash::hex(hash::of_parts([org, member]))))
    }

    pub fn api_key(id: &str) -> Self {
        Self(format!("api-key:{id}"))
    }

    pub fn signing_key(id: &str) -> Self {
        Self(format!("{}{id}", Self::SIGNING_KEY))
    }

    pub fn is_signing_key(&self) -> bool {
        self.0.starts_with(Self::SIGNING_KEY)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Revocation {
    /// The target's tokens that were issued before this have ended.
    pub cutoff: Time,
    /// Later ones are refused too.
    pub blocked: bool,
    /// When it can be forgotten, because nothing that it ended would work anyway.
    pub expires_at: Option<Time>,
}

/// What decides whether a verified token or API key is revoked or expired.
#[derive(Debug)]
pub struct Credential {
    /// A revocation of any of these applies to it.
    pub targets: Vec<Target>,
    pub issued_at: Option<Time>,
    pub expires_at: Option<Time>,
}

impl Credential {
    pub fn of_member(token: &str, who: &AuthenticateResponse) -> Self {
        let mut targets = vec![Target::token(token), Target::member(&who.org, &who.member)];
        targets.extend(who.signing_key_id.as_deref().map(Target::signing_key));
        Self {
            targets,
            issued_at: who.issue_time.map(Time::from),
            expires_at: Some(who.expire_time.unwrap_or_default().into()),
        }
    }

    pub fn of_api_key(id: &str) -> Self {
        Self { targets: vec![Target::api_key(id)], issued_at: None, expires_at: None }
    }
}

/// Why a verified credential is not let in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Denial {
    #[error("The token has expired.")]
    Expired,
    #[error("The token was revoked, or its member is disabled.")]
    Revoked,
    #[error("The token lacks the claim iat, which it needs since its member's earlier tokens were revoked.")]
    Undated,
    #[error("The list of revoked tokens cannot be read.")]
    Unavailable,
}

impl Denial {
    /// For the token of the gRPC call itself.
    pub fn of_caller(self) -> Status {
        match self {
            Self::Unavailable => self.into(),
            _ => status(Code::Unauthenticated, "token_required", self),
        }
    }
}

/// For a token that a call asks about.
impl From<Denial> for Status {
    fn from(denial: Denial) -> Self {
        match denial {
            Denial::Unavailable => status(Code::Unavailable, "database_unavailable", denial),
            _ => invalid("token", "invalid_token", denial),
        }
    }
}

#[derive(Default)]
struct List {
    entries: HashMap<Target, Revocation>,
    /// Reads have failed for longer than `MAX_OUTAGE`.
    is_lost: bool,
}

impl List {
    fn denial(&self, credential: &Credential) -> Option<Denial> {
        let mut revocations = credential.targets.iter().filter_map(|target| self.entries.get(target));
        let denial = revocations.find_map(|revocation| match credential.issued_at {
            _ if revocation.blocked => Some(Denial::Revoked),
            Some(issued_at) => (issued_at < revocation.cutoff).then_some(Denial::Revoked),
            None => Some(Denial::Undated),
        });
        denial.or(self.is_lost.then_some(Denial::Unavailable))
    }
}

/// When the last read began, and when the last one that worked did.
#[derive(Default)]
struct Reads {
    last: Option<Instant>,
    last_good: Option<Instant>,
}

impl Reads {
    fn is_within(&self, age: Duration) -> bool {
        self.last_good.is_some_and(|began| began.elapsed() < age)
    }
}

#[derive(Clone, Default)]
pub struct Revocations {
    /// Every open request and stream listens to this, so it changes only on a new revocation or an outage.
    list: watch::Sender<List>,
    reads: watch::Sender<Reads>,
    read_wanted: Arc<Notify>,
}

impl Revocations {
    /// How long after its commit every healthy process knows of a revocation.
    pub const PROPAGATION: Duration = Duration::from_secs(1);

    /// Waits only if the copy is too old to rely on.
    pub async fn check(&self, credential: &Credential) -> Result<(), Denial> {
        let is_current = || self.reads.borrow().is_within(MAX_AGE);
        let is_current = is_current() || self.refresh().await.is_ok() || is_current();
        let denial = self.list.borrow().denial(credential);
        denial.or((!is_current).then_some(Denial::Unavailable)).map_or(Ok(()), Err)
    }

    /// Returns when the credential, which may become known only later, is revoked.
    pub async fn revoked<'a>(&self, credential: impl Fn() -> Option<&'a Credential>) -> Denial {
        let mut list = self.list.subscribe();
        loop {
            let denial = credential().and_then(|credential| list.borrow_and_update().denial(credential));
            if let Some(denial) = denial {
                return denial;
            }
            list.changed().await.expect("the sender is borrowed");
        }
    }

    /// Returns when a stream that was opened with the credential must end: on its revocation or its expiry.
    pub fn lapse(&self, credential: Arc<Credential>) -> impl Future<Output = Denial> + Send + use<> {
        let revocations = self.clone();
        async move {
            let left = credential.expires_at.map_or(Duration::MAX, Time::remaining);
            timeout(left, revocations.revoked(|| Some(&*credential))).await.unwrap_or(Denial::Expired)
        }
    }

    pub fn get(&self, target: &Target) -> Option<Revocation> {
        self.list.borrow().entries.get(target).copied()
    }

    /// Returns once the copy has all that was committed before this call.
    pub async fn refresh(&self) -> Result<(), Denial> {
        let (asked_at, mut reads) = (Some(Instant::now()), self.reads.subscribe());
        self.read_wanted.notify_one();
        let read = timeout(READ_TIMEOUT, reads.wait_for(|reads| reads.last >= asked_at)).await;
        let worked = matches!(read, Ok(Ok(reads)) if reads.last_good >= asked_at);
        if worked { Ok(()) } else { Err(Denial::Unavailable) }
    }

    pub fn insert(&self, revocations: Vec<(Target, Revocation)>) {
        if !revocations.is_empty() {
            self.list.send_modify(|list| list.entries.extend(revocations));
        }
    }

    pub fn forget_expired(&self) {
        let now = Time::now();
        self.list.send_if_modified(|list| {
            list.entries.retain(|_, revocation| revocation.expires_at.is_none_or(|end| now < end));
            false
        });
    }

    /// Notes the outcome of a read, whose revocations are inserted already, and returns when the next is due.
    pub async fn finish_read<E>(&self, began: Instant, outcome: Result<(), E>) {
        let worked = outcome.is_ok();
        let is_lost = !worked && !self.reads.borrow().is_within(MAX_OUTAGE);
        self.list.send_if_modified(|list| std::mem::replace(&mut list.is_lost, is_lost) != is_lost);
        self.reads.send_modify(|reads| {
            *reads = Reads { last: Some(began), last_good: worked.then_some(began).or(reads.last_good) };
        });
        sleep(MIN_READ_GAP).await;
        let _ = timeout(READ_INTERVAL, self.read_wanted.notified()).await;
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn ana(issued_at: Option<i64>) -> Credential {
        let targets = vec![Target::member("acme", "ana")];
        Credential { targets, issued_at: issued_at.map(Time::from_unix_seconds), expires_at: None }
    }

    #[test]
    fn a_cutoff_ends_earlier_tokens_and_a_block_ends_all() {
        for (blocked, issued_at, expected) in [
            (false, Some(99), Some(Denial::Revoked)),
            (false, Some(100), None),
            (false, None, Some(Denial::Undated)),
            (true, Some(101), Some(Denial::Revoked)),
        ] {
            let revocation = Revocation { cutoff: Time::from_unix_seconds(100), blocked, expires_at: None };
            let list = List { entries: [(Target::member("acme", "ana"), revocation)].into(), is_lost: false };
            assert_eq!(list.denial(&ana(issued_at)), expected, "{blocked} {issued_at:?}");
        }
    }

    #[tokio::test]
    async fn a_copy_that_cannot_be_read_refuses_requests_and_later_ends_streams() {
        let (revocations, ana) = (Revocations::default(), Arc::new(ana(Some(1))));
        let fail_since = async |age: Duration| {
            revocations.reads.send_modify(|reads| reads.last_good = Some(Instant::now() - age));
            let read = async { revocations.finish_read(Instant::now(), Err(())).await };
            let (checked, ()) = tokio::join!(biased; revocations.check(&ana), read);
            (checked, revocations.lapse(ana.clone()).now_or_never())
        };
        assert_eq!(fail_since(Duration::ZERO).await, (Ok(()), None));
        assert_eq!(fail_since(MAX_AGE).await, (Err(Denial::Unavailable), None));
        assert_eq!(fail_since(MAX_OUTAGE).await, (Err(Denial::Unavailable), Some(Denial::Unavailable)));

        revocations.finish_read(Instant::now(), Ok::<_, ()>(())).await;
        assert_eq!(revocations.check(&ana).await, Ok(()));
    }
}
