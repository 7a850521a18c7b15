//! Authenticates bearer tokens, and caches the result briefly. Revocations are checked every time.

use std::{sync::Arc, time::Duration};

use futures_util::FutureExt;
use liaison_auth::{Caller, Credential, KeyResolver, Principal, ResolvedKey, Revocations};
use liaison_platform::grpc::Peer;
use liaison_proto::identity::{
    AuthenticateRequest, AuthenticateResponse, identity_service_client::IdentityServiceClient,
};
use liaison_types::Time;
use quick_cache::sync::Cache;
use tonic::Status;

use crate::peer::required;

const CACHE_CAPACITY: usize = 10_000;
/// Bounds how long a token is accepted after the OIDC issuer has withdrawn its signing key.
const MEMBER_TTL: Duration = Duration::from_secs(30);

/// A person with a valid token.
pub struct Member {
    pub caller: Caller,
    /// The JSON of the claims that assistants may be told, or nothing.
    pub context_claims: String,
    pub expires_at: Time,
    pub credential: Arc<Credential>,
}

impl Member {
    pub fn new(token: &str, who: AuthenticateResponse) -> Result<Self, Status> {
        Ok(Self {
            credential: Credential::of_member(token, &who).into(),
            expires_at: required(who.expire_time)?.into(),
            context_claims: who.context_claims,
            caller: Caller { member: who.member, org: who.org, display_name: who.display_name },
        })
    }
}

pub struct Authenticator {
    pub revocations: Revocations,
    identity: Peer,
    members: Cache<String, (Arc<Member>, Time)>,
    keys: KeyResolver,
}

impl Authenticator {
    pub fn new(identity: Peer, revocations: Revocations) -> Self {
        let keys = KeyResolver::new(identity.clone(), revocations.clone());
        Self { revocations, identity, members: Cache::new(CACHE_CAPACITY), keys }
    }

    /// For routes that also take API keys and answer links.
    pub async fn principal(&self, token: &str) -> Result<(Principal, Option<Arc<Credential>>), Status> {
        if token.starts_with(Principal::KEY_PREFIX) {
            let ResolvedKey { key, credential, .. } = self.keys.resolve(token).await?;
            Ok((Principal::Key(key), Some(credential)))
        } else if token.starts_with(Principal::LINK_PREFIX) {
            Ok((Principal::Link(token.into()), None))
        } else {
            let member = self.member(token).await?;
            Ok((Principal::Member(member.caller.clone()), Some(member.credential.clone())))
        }
    }

    /// Returns when a token has expired or been revoked.
    pub fn invalidated(&self, credential: Arc<Credential>) -> impl Future<Output = ()> + Send + use<> {
        self.revocations.lapse(credential).map(drop)
    }

    pub async fn member(&self, token: &str) -> Result<Arc<Member>, Status> {
        let member = match self.members.get(token).filter(|(_, until)| Time::now() < *until) {
            Some((member, _)) => member,
            None => self.authenticate(token).await?,
        };
        self.revocations.check(&member.credential).await?;
        Ok(member)
    }

    async fn authenticate(&self, token: &str) -> Result<Arc<Member>, Status> {
        let request = AuthenticateRequest { token: token.into() };
        let who = IdentityServiceClient::new(self.identity.clone()).authenticate(request).await?.into_inner();
        let member = Arc::new(Member::new(token, who)?);
        self.members.insert(token.into(), (member.clone(), member.expires_at.min(Time::now() + MEMBER_TTL)));
        Ok(member)
    }
}
