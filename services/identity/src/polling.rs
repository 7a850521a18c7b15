//! Keeps a process's copy of the revocations current, with one read about twice a second: of the database if the
//! process has one, and otherwise of `IdentityService`.

use std::{convert::Infallible, fmt::Display, sync::Arc, time::Duration};

use liaison_auth::{Revocation, Revocations, Target};
use liaison_platform::{
    db::{self, Db},
    grpc::Peer,
};
use liaison_proto::identity::{self as pb, identity_service_client::IdentityServiceClient};
use tokio::time::{Instant, timeout};

use crate::{Tokens, store};

const PAGE_SIZE: usize = 5000;
const SWEEP_INTERVAL: Duration = Duration::from_mins(10);
/// Leaves time to ask another replica before the copy goes stale.
const CALL_TIMEOUT: Duration = Duration::from_secs(2);

/// Revocations in the order of their changes.
pub(crate) struct Page {
    revocations: Vec<(Target, Revocation)>,
    /// Where the next read starts.
    position: i64,
    has_more: bool,
}

impl Page {
    pub async fn read(db: &Db, after: i64) -> db::Result<Self> {
        let (revocations, position) =
            db.read(async |conn| store::revocations::after(conn, after, PAGE_SIZE as i64).await).await?;
        Ok(Self { has_more: revocations.len() == PAGE_SIZE, revocations, position })
    }
}

impl Tokens {
    /// Also reloads the signing keys after a rotation. Without this task, a process admits only other processes.
    pub async fn poll_revocations(self: Arc<Self>, db: Db) -> Infallible {
        let (tokens, db) = (&self, &db);
        let read = |after| async move {
            let page = Page::read(db, after).await?;
            if page.revocations.iter().any(|(target, _)| target.is_signing_key()) {
                tokens.reload_keys(db).await?;
            }
            Ok::<_, db::Error>(page)
        };
        poll(self.revocations(), read).await
    }
}

/// For a gateway that has no database.
pub async fn poll_revocations_from(identity: Peer, revocations: Revocations) -> Infallible {
    let read = |after| {
        let mut client = IdentityServiceClient::new(identity.clone());
        async move {
            match timeout(CALL_TIMEOUT, client.list_revocations(pb::ListRevocationsRequest { after })).await {
                Ok(Ok(response)) => Page::try_from(response.into_inner()),
                Ok(Err(status)) => Err(status.message().to_owned()),
                Err(_) => Err("The identity service did not answer in time.".to_owned()),
            }
        }
    };
    poll(&revocations, read).await
}

async fn poll<E: Display, F>(revocations: &Revocations, read: impl Fn(i64) -> F) -> Infallible
where
    F: Future<Output = Result<Page, E>>,
{
    let (mut position, mut swept_at, mut last_error) = (0, Instant::now(), None);
    loop {
        let began = Instant::now();
        let outcome = loop {
            let page = match read(position).await {
                Ok(page) => page,
                Err(error) => break Err(error.to_string()),
            };
            position = page.position;
            revocations.insert(page.revocations);
            if !page.has_more {
                break Ok(());
            }
        };
        let error = outcome.clone().err();
        if error.is_some() && error != last_error {
            tracing::warn!(error, "cannot read the revocations; still trying");
        }
        last_error = error;
        if swept_at.elapsed() >= SWEEP_INTERVAL {
            revocations.forget_expired();
            swept_at = began;
        }
        revocations.finish_read(began, outcome).await;
    }
}

impl From<Page> for pb::ListRevocationsResponse {
    fn from(Page { revocations, position, has_more }: Page) -> Self {
        let encode = |(Target(target), revocation): (Target, Revocation)| pb::Revocation {
            target,
            cutoff_time: Some(revocation.cutoff.into()),
            blocked: revocation.blocked,
            expire_time: revocation.expires_at.map(Into::into),
        };
        Self { revocations: revocations.into_iter().map(encode).collect(), position, has_more }
    }
}

impl TryFrom<pb::ListRevocationsResponse> for Page {
    type Error = String;

    fn try_from(response: pb::ListRevocationsResponse) -> Result<Self, String> {
        let decode = |pb::Revocation { target, cutoff_time, blocked, expire_time }| {
            let cutoff = cutoff_time.ok_or("A revocation has no cutoff_time.")?.into();
            Ok((Target(target), Revocation { cutoff, blocked, expires_at: expire_time.map(Into::into) }))
        };
        Ok(Self {
            revocations: response.revocations.into_iter().map(decode).collect::<Result<_, String>>()?,
            position: response.position,
            has_more: response.has_more,
        })
    }
}
