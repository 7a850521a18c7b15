//! Resolves an API key, as it was printed, through the identity service.

use std::{sync::Arc, time::Duration};

use liaison_platform::grpc::Peer;
use liaison_proto::identity::{
    ApiKey, AuthenticateKeyRequest, identity_service_client::IdentityServiceClient,
};
use liaison_types::Time;
use quick_cache::sync::Cache;
use tonic::Status;

use crate::{Credential, Revocations};

const CACHED_KEYS: usize = 10_000;
const CACHE_TTL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct ResolvedKey {
    pub key: Box<ApiKey>,
    pub credential: Arc<Credential>,
    cached_until: Time,
}

pub struct KeyResolver {
    identity: Peer,
    revocations: Revocations,
    cache: Cache<String, ResolvedKey>,
}

impl KeyResolver {
    pub fn new(identity: Peer, revocations: Revocations) -> Self {
        Self { identity, revocations, cache: Cache::new(CACHED_KEYS) }
    }

    /// Concurrent lookups of one key share a call. Revocations are checked every time.
    pub async fn resolve(&self, token: &str) -> Result<ResolvedKey, Status> {
        self.cache.remove_if(token, |resolved| resolved.cached_until <= Time::now());
        let resolved = self.cache.get_or_insert_async(token, self.authenticate(token)).await?;
        self.revocations.check(&resolved.credential).await?;
        Ok(resolved)
    }

    async fn authenticate(&self, token: &str) -> Result<ResolvedKey, Status> {
        let request = AuthenticateKeyRequest { token: token.into() };
        let response = IdentityServiceClient::new(self.identity.clone()).authenticate_key(request).await?;
        let key = response.into_inner().key.ok_or_else(|| Status::internal("the answer names no key"))?;
        let credential = Credential::of_api_key(&key.id).into();
        Ok(ResolvedKey { key: key.into(), credential, cached_until: Time::now() + CACHE_TTL })
    }
}
