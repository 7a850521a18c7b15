//! Tokens from the operator's OpenID Connect issuer.

use std::collections::BTreeSet;

use jsonwebtoken::AlgorithmFamily;
use liaison_proto::identity::{AuthenticateResponse, CodeFlow, OidcOptions};
use serde::Deserialize;

use crate::{
    claims::{ClaimNames, Claims},
    code_flow::OidcClient,
    error::{Error, Result},
    jwks::KeyCache,
};

/// The `[auth]` table of the configuration.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IssuerConfig {
    pub issuer: url::Url,
    pub audience: String,
    pub member_claim: Option<String>,
    /// If it is set, a token must have this claim.
    pub org_claim: Option<String>,
    pub groups_claim: Option<String>,
    /// A token needs all of these.
    #[serde(default)]
    pub scopes: Vec<String>,
    /// With it, the pages sign people in at the issuer.
    pub client_id: Option<String>,
    /// The variable that holds the client's secret, if it has one.
    pub client_secret_env: Option<String>,
    /// What the pages ask for, besides `scopes`.
    pub sign_in_scopes: Option<Vec<String>>,
}

pub struct Issuer {
    config: IssuerConfig,
    keys: KeyCache,
    client: Option<OidcClient>,
    /// The claims that any assistant is told.
    context_claims: BTreeSet<String>,
}

impl Issuer {
    /// Nothing is fetched until the first token arrives, so an issuer that is down does not stop start-up.
    pub fn new(
        config: IssuerConfig,
        client_secret: Option<String>,
        context_claims: BTreeSet<String>,
    ) -> reqwest::Result<Self> {
        Ok(Self {
            keys: KeyCache::new(config.issuer.as_str(), reqwest::Client::builder().build()?),
            client: config.client_id.clone().map(|id| OidcClient::new(id, client_secret)).transpose()?,
            config,
            context_claims,
        })
    }

    pub(crate) async fn member(&self, token: &str) -> Result<AuthenticateResponse> {
        self.member_from_claims(&self.verify(token, &self.config.audience).await?, None)
    }

    /// What a page needs to begin the code flow, if there is a client for it.
    pub(crate) async fn options(&self) -> Result<Option<OidcOptions>> {
        let Some(client) = &self.client else { return Ok(None) };
        let mut scopes =
            self.config.sign_in_scopes.clone().unwrap_or_else(|| vec!["openid".into(), "profile".into()]);
        for required in &self.config.scopes {
            if !scopes.contains(required) {
                scopes.push(required.clone());
            }
        }
        Ok(Some(OidcOptions {
            authorization_endpoint: self.keys.endpoints().await?.authorization_endpoint.into(),
            client_id: client.id.clone(),
            scope: scopes.join(" "),
            audience: self.config.audience.clone(),
        }))
    }

    /// The member to whom the issuer gave `code`.
    pub(crate) async fn redeem(&self, code: &str, flow: &CodeFlow) -> Result<AuthenticateResponse> {
        let client = self.client.as_ref().ok_or(Error::NoCodeFlow)?;
        let granted = client.exchange(&self.keys.endpoints().await?, code, flow).await?;
        match (self.member(granted.access_token.as_deref().unwrap_or_default()).await, &granted.id_token) {
            // Many issuers' access tokens are opaque, or are for their own API.
            (Err(Error::BadToken(_)), Some(id_token)) => {
                self.member_from_claims(&self.verify(id_token, &client.id).await?, granted.scope.as_deref())
            }
            (outcome, _) => outcome,
        }
    }

    async fn verify(&self, token: &str, audience: &str) -> Result<Claims> {
        let header = jsonwebtoken::decode_header(token)?;
        // With HMAC, a published key would be enough to sign.
        if header.alg.family() == AlgorithmFamily::Hmac {
            return Err(Error::bad_token("is signed with a shared secret"));
        }
        let (issuer, key) = self.keys.find(header.kid.as_deref()).await?;
        let claims = Claims::verify(token, &key, header.alg, &issuer, audience)?;
        claims.check_expiry()?;
        Ok(claims)
    }

    /// An ID token names no scopes, so those that the token endpoint stated with it count too.
    fn member_from_claims(
        &self,
        claims: &Claims,
        stated_scopes: Option<&str>,
    ) -> Result<AuthenticateResponse> {
        let config = &self.config;
        let granted = claims.list("scope").chain(claims.list("scp")).chain(stated_scopes);
        let granted: Vec<_> = granted.flat_map(str::split_whitespace).collect();
        if let Some(missing) = config.scopes.iter().find(|scope| !granted.contains(&scope.as_str())) {
            return Err(Error::MissingScope(missing.clone()));
        }
        let member = claims.member(&ClaimNames {
            member: config.member_claim.as_deref().unwrap_or("sub"),
            org: config.org_claim.as_deref(),
            groups: config.groups_claim.as_deref().unwrap_or("groups"),
        })?;
        Ok(AuthenticateResponse { context_claims: claims.select(&self.context_claims), ..member })
    }
}
