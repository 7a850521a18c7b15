//! Signing in: a one-use code, from a link or from the OIDC issuer, is traded for one of Liaison's own tokens.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use liaison_auth::Caller;
use liaison_platform::db::Db;
use liaison_proto::identity::CodeFlow;
use liaison_types::{hash, random};

use crate::{
    Holder, Identity,
    error::{Error, Result},
    store,
};

const LINK_TOKEN_LIFETIME: Duration = Duration::from_hours(30 * 24);
/// Short, because the issuer does not report removed members.
const OIDC_TOKEN_LIFETIME: Duration = Duration::from_hours(12);

/// Only a hash of a link's code is stored; a code is random enough to need no salt.
pub struct SignInLinks<'a>(pub &'a Db);

impl SignInLinks<'_> {
    /// The code is in the fragment, so it reaches no log, and a preview that fetches the link does not use it up.
    pub async fn create(&self, base_url: &str, who: &Caller, lifetime: Duration) -> Result<String> {
        let code = BASE64_URL_SAFE_NO_PAD.encode(random::<24>());
        let hash = hash::sha256(code.as_bytes());
        let saving = self.0.write(async |tx| {
            store::links::delete_expired(tx).await?;
            let expires_at = tx.now() + lifetime;
            store::links::insert(tx, &hash, who, expires_at).await
        });
        saving.await?;
        Ok(format!("{base_url}/#sign-in={code}"))
    }

    async fn redeem(&self, code: &str) -> Result<Caller> {
        let hash = hash::sha256(code.as_bytes());
        // This needs no authentication, so a wrong code must not cause a write.
        if !self.0.read(async |conn| store::links::exists(conn, &hash).await).await? {
            return Err(Error::BadLink);
        }
        self.0.write(async |tx| store::links::take(tx, &hash).await).await?.ok_or(Error::BadLink)
    }
}

impl Identity {
    /// Returns a member's token. With no `flow`, the code is a link's.
    pub(crate) async fn redeem_code(&self, code: &str, flow: Option<&CodeFlow>) -> Result<String> {
        // The signer is taken before the code is used, so that a concurrent revocation covers the new token.
        self.tokens.revocations().refresh().await?;
        let signer = self.tokens.signer();
        let Some(flow) = flow else {
            return signer
                .issue(&Holder::Member(SignInLinks(&self.db).redeem(code).await?), LINK_TOKEN_LIFETIME);
        };
        let who = self.issuer.as_ref().ok_or(Error::NoCodeFlow)?.redeem(code, flow).await?;
        let member = Caller { member: who.member, org: who.org, display_name: who.display_name };
        signer.issue_with_context(&Holder::Member(member), &who.context_claims, OIDC_TOKEN_LIFETIME)
    }
}
