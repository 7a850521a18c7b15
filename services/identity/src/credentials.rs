//! Signs and checks the tokens of gRPC calls. Both are cached, so a call needs no cryptography.

use std::{sync::Arc, time::Duration};

use http::HeaderValue;
use liaison_auth::{Admitted, Client, Credential, Credentials, Denial, Revocations, Target};
use liaison_platform::grpc;
use liaison_types::Time;
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tonic::{Code, Status};

use crate::{Error, Secrets, Tokens};

const LIFETIME: Duration = Duration::from_hours(1);
const CACHE_CAPACITY: usize = 256;
/// How long process tokens of a retired key stay valid, since processes learn of a rotation at different times.
const ROTATION_GRACE: Duration = Duration::from_secs(10);

/// One process's service token, and its check of the tokens that it is called with.
pub struct ProcessCredentials {
    tokens: Arc<Tokens>,
    secrets: Secrets,
    own: Mutex<Option<OwnToken>>,
    verified: Cache<String, Arc<Verified>>,
}

struct OwnToken {
    header: HeaderValue,
    key_id: String,
    replace_at: Time,
}

struct Verified {
    client: Client,
    credential: Arc<Credential>,
    signing_key: Target,
    is_process_token: bool,
}

impl ProcessCredentials {
    pub fn new(tokens: Arc<Tokens>, secrets: Secrets) -> Self {
        Self { tokens, secrets, own: Mutex::default(), verified: Cache::new(CACHE_CAPACITY) }
    }

    async fn verify(&self, token: &str) -> Result<Arc<Verified>, Error> {
        let signed = self.tokens.verify(token).await?;
        let signing_key = Target::signing_key(&signed.key_id);
        let credential = Arc::new(Credential {
            targets: vec![Target::token(token), signing_key.clone()],
            issued_at: signed.claims.issued_at(),
            expires_at: Some(signed.claims.expiry()),
        });
        let (client, is_process_token) = (signed.client()?, signed.is_process_token());
        let verified = Arc::new(Verified { client, credential, signing_key, is_process_token });
        self.verified.insert(token.into(), verified.clone());
        Ok(verified)
    }
}

#[tonic::async_trait]
impl Credentials for ProcessCredentials {
    fn authorization(&self) -> Result<HeaderValue, Status> {
        let (mut own, signer, now) = (self.own.lock(), self.tokens.signer(), Time::now());
        if let Some(own) = own.as_ref().filter(|own| now < own.replace_at && own.key_id == signer.key.id) {
            return Ok(own.header.clone());
        }
        let token = signer.issue_for_process(LIFETIME)?;
        // Not marked sensitive: HTTP/2 could then not index it, and would send it whole with every call.
        let header = HeaderValue::try_from(format!("Bearer {token}")).map_err(Error::signing)?;
        let replace_at = now + LIFETIME / 2;
        Ok(own.insert(OwnToken { header, key_id: signer.key.id.clone(), replace_at }).header.clone())
    }

    async fn admit(&self, token: &str) -> Result<Admitted, Status> {
        if Secrets::is_secret(token) {
            return Ok(Admitted { client: self.secrets.verify(token)?, credential: None });
        }
        let verified = match self.verified.get(token) {
            Some(verified) => verified,
            None => Box::pin(self.verify(token)).await.map_err(|error| match error {
                Error::Denied(denial) => denial.of_caller(),
                error => grpc::status(Code::Unauthenticated, "token_required", error),
            })?,
        };
        let Verified { client, credential, signing_key, is_process_token } = verified.as_ref();
        if credential.expires_at.is_some_and(|end| end <= Time::now()) {
            return Err(Denial::Expired.of_caller());
        }
        if !is_process_token {
            self.revocations().check(credential).await.map_err(Denial::of_caller)?;
            return Ok(Admitted { client: client.clone(), credential: Some(credential.clone()) });
        }
        match self.revocations().get(signing_key) {
            // The caller has been stalled, and will have the new key when it tries again.
            Some(retired) if retired.cutoff.elapsed() > ROTATION_GRACE => Err(grpc::status(
                Code::Unavailable,
                "token_key_rotated",
                "The caller's token key is retired.",
            )),
            _ => Ok(Admitted { client: client.clone(), credential: None }),
        }
    }

    fn revocations(&self) -> &Revocations {
        self.tokens.revocations()
    }
}
