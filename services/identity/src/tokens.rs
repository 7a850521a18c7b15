//! Liaison's own tokens: ES256 JWTs, signed with a key that all replicas share through the database.

use std::{sync::Arc, time::Duration};

use jsonwebtoken::{Algorithm, dangerous::insecure_decode_claims};
use liaison_auth::{Caller, Client, Revocations};
use liaison_platform::{
    db::{self, Db},
    keys::{Es256, Purpose},
};
use liaison_proto::identity::AuthenticateResponse;
use liaison_types::{Id, Time};
use parking_lot::RwLock;
use serde_json::{Value, json};

use crate::{
    claims::{ClaimNames, Claims},
    error::{Error, Result},
};

pub(crate) const SIGNING_KEY: Purpose = Purpose("access");
/// The issuer, and the audience.
const LIAISON: &str = "liaison";
// Each kind of holder has its own `typ`, so that no token passes for another kind.
const MEMBER: &str = "at+jwt";
const SERVICE: &str = "liaison-service+jwt";
const WORKER: &str = "liaison-worker+jwt";
/// The `sub` of the service token that a process makes for itself.
const PROCESS: &str = "process";
const CONTEXT_CLAIM: &str = "context";
const NAMES: ClaimNames = ClaimNames { member: "sub", org: Some("org"), groups: "groups" };

/// Whom a token is for.
pub enum Holder {
    Member(Caller),
    Service,
    Worker { kind: String },
}

pub struct Tokens {
    /// Newest first, and never empty. Tokens of a retired key verify, and then fail the revocation check.
    keys: RwLock<Vec<Arc<Es256>>>,
    revocations: Revocations,
}

/// A signing key and a fixed issue time, so that any revocation after that time covers its tokens.
pub(crate) struct Signer {
    pub key: Arc<Es256>,
    now: Time,
}

/// A token that one of the keys signed. It may have expired or been revoked.
pub(crate) struct Signed {
    pub key_id: String,
    pub claims: Claims,
    typ: Option<String>,
}

impl Tokens {
    /// Reads the signing key, which is created on first use.
    pub async fn load(db: &Db) -> Result<Self> {
        let keys = RwLock::new(vec![Es256::load(db, SIGNING_KEY).await?.into()]);
        let tokens = Self { keys, revocations: Revocations::default() };
        tokens.reload_keys(db).await?;
        Ok(tokens)
    }

    pub(crate) async fn reload_keys(&self, db: &Db) -> db::Result<()> {
        let keys = db.read(async |conn| Es256::all(conn, SIGNING_KEY).await).await?;
        if keys.is_empty() {
            return Err(db::Error::Internal("the key that signs tokens is missing".into()));
        }
        *self.keys.write() = keys.into_iter().map(Arc::new).collect();
        Ok(())
    }

    pub fn revocations(&self) -> &Revocations {
        &self.revocations
    }

    pub fn issue(&self, holder: &Holder, lifetime: Duration) -> Result<String> {
        self.signer().issue(holder, lifetime)
    }

    pub(crate) fn signer(&self) -> Signer {
        Signer { key: self.keys.read()[0].clone(), now: Time::now() }
    }

    /// Whether a token claims to be one of these. It may still be forged.
    pub(crate) fn has_own_issuer(token: &str) -> bool {
        insecure_decode_claims::<Value>(token).is_ok_and(|claims| claims["iss"] == LIAISON)
    }

    /// Checks the signature and the expiry. An unknown key may be new, so the keys are reloaded once.
    pub(crate) async fn verify(&self, token: &str) -> Result<Signed> {
        let signed = match self.decode(token) {
            Err(Error::ForeignToken) if Self::has_own_issuer(token) => {
                self.revocations.refresh().await?;
                self.decode(token)?
            }
            opened => opened?,
        };
        signed.claims.check_expiry()?;
        Ok(signed)
    }

    /// Whom a token was made for, and when it expires or expired.
    pub(crate) fn identify(&self, token: &str) -> Result<(Holder, Time)> {
        let signed = self.decode(token)?;
        let holder = if signed.is_process_token() {
            return Err(Error::bad_token("is a running process's own, which only a new token key ends"));
        } else if signed.typ.as_deref() == Some(MEMBER) {
            let AuthenticateResponse { member, org, display_name, .. } = signed.member()?;
            Holder::Member(Caller { member, org, display_name })
        } else if let Client::Worker { kind } = signed.client()? {
            Holder::Worker { kind }
        } else {
            Holder::Service
        };
        Ok((holder, signed.claims.expiry()))
    }

    fn decode(&self, token: &str) -> Result<Signed> {
        let header = jsonwebtoken::decode_header(token)?;
        let key = self.keys.read().iter().find(|key| header.kid.as_ref() == Some(&key.id)).cloned();
        let key = key.ok_or(Error::ForeignToken)?;
        let claims = Claims::verify(token, &key.public, Algorithm::ES256, LIAISON, LIAISON)?;
        Ok(Signed { key_id: key.id.clone(), claims, typ: header.typ })
    }
}

impl Signer {
    pub fn issue(&self, holder: &Holder, lifetime: Duration) -> Result<String> {
        self.issue_with_context(holder, "", lifetime)
    }

    /// `context_claims` is the JSON of the issuer's claims that assistants are told.
    pub fn issue_with_context(
        &self,
        holder: &Holder,
        context_claims: &str,
        lifetime: Duration,
    ) -> Result<String> {
        let (typ, mut claims) = match holder {
            Holder::Member(who) => (MEMBER, json!({"sub": who.member, "org": who.org})),
            Holder::Service => (SERVICE, json!({"sub": "service"})),
            Holder::Worker { kind } => (WORKER, json!({"sub": kind})),
        };
        if let Holder::Member(Caller { display_name: Some(name), .. }) = holder {
            claims["name"] = name.as_str().into();
        }
        if !context_claims.is_empty() {
            claims[CONTEXT_CLAIM] = context_claims.into();
        }
        self.sign(typ, claims, lifetime)
    }

    pub fn issue_for_process(&self, lifetime: Duration) -> Result<String> {
        self.sign(SERVICE, json!({"sub": PROCESS}), lifetime)
    }

    fn sign(&self, typ: &str, mut claims: Value, lifetime: Duration) -> Result<String> {
        claims["iss"] = LIAISON.into();
        claims["aud"] = LIAISON.into();
        // Without it, two tokens issued in the same second would be identical, and revoked together.
        claims["jti"] = Id::random().to_string().into();
        claims["iat"] = self.now.unix_seconds().into();
        claims["exp"] = (self.now + lifetime).unix_seconds().into();
        Ok(self.key.sign(typ, &claims)?)
    }
}

impl Signed {
    pub fn member(&self) -> Result<AuthenticateResponse> {
        if self.typ.as_deref() != Some(MEMBER) {
            return Err(Error::bad_token("is not a member's"));
        }
        Ok(AuthenticateResponse {
            signing_key_id: Some(self.key_id.clone()),
            context_claims: self.claims.text(CONTEXT_CLAIM).into(),
            ..self.claims.member(&NAMES)?
        })
    }

    pub fn client(&self) -> Result<Client> {
        match (self.typ.as_deref(), self.claims.name("sub")?) {
            (Some(SERVICE), _) => Ok(Client::Service),
            (Some(WORKER), Some(kind)) => Ok(Client::Worker { kind }),
            _ => Err(Error::bad_token("is not a service's or a worker's")),
        }
    }

    pub fn is_process_token(&self) -> bool {
        self.typ.as_deref() == Some(SERVICE) && self.claims.list("sub").eq([PROCESS])
    }
}
