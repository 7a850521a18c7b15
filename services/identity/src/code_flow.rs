//! Exchanges an OIDC authorization code for tokens.

use std::time::Duration;

use liaison_proto::identity::CodeFlow;
use reqwest::{
    header::{ACCEPT, CONTENT_TYPE},
    redirect,
};
use serde::Deserialize;
use tokio::sync::Semaphore;
use url::form_urlencoded::{Serializer, byte_serialize};

use crate::{
    error::{Error, Result},
    jwks::{Endpoints, FetchError, read_json},
};

const TIMEOUT: Duration = Duration::from_secs(5);
/// Anybody can send a code, and each one costs the issuer a request.
const MAX_CONCURRENT_EXCHANGES: usize = 32;

pub struct OidcClient {
    pub id: String,
    secret: Option<String>,
    http: reqwest::Client,
    permits: Semaphore,
}

/// A token endpoint's answer, whether it grants or refuses.
#[derive(Deserialize)]
pub struct TokenResponse {
    pub access_token: Option<String>,
    pub id_token: Option<String>,
    pub scope: Option<String>,
    error: Option<String>,
}

impl OidcClient {
    pub fn new(id: String, secret: Option<String>) -> reqwest::Result<Self> {
        // Following a redirect would send the code and the secret to another URL.
        let http = reqwest::Client::builder().redirect(redirect::Policy::none()).timeout(TIMEOUT).build()?;
        Ok(Self { id, secret, http, permits: Semaphore::new(MAX_CONCURRENT_EXCHANGES) })
    }

    pub async fn exchange(
        &self,
        endpoints: &Endpoints,
        code: &str,
        flow: &CodeFlow,
    ) -> Result<TokenResponse> {
        let _permit = self.permits.try_acquire().map_err(|_| Error::IssuerUnavailable)?;
        let granted = self.post(endpoints, code, flow).await.map_err(|error| {
            tracing::warn!(%error, "could not redeem a code at the issuer");
            Error::IssuerUnavailable
        })?;
        let Some(error) = granted.error else { return Ok(granted) };
        // The error is shown to the client, so only a plain OAuth error code is passed on.
        let is_code = error.len() <= 64 && error.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
        Err(Error::CodeRefused(if is_code { error } else { "no reason given".into() }))
    }

    async fn post(
        &self,
        endpoints: &Endpoints,
        code: &str,
        flow: &CodeFlow,
    ) -> Result<TokenResponse, FetchError> {
        let mut request = self.http.post(endpoints.token_endpoint.clone());
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", &flow.code_verifier),
            ("redirect_uri", &flow.redirect_uri),
        ];
        match &self.secret {
            None => form.push(("client_id", &self.id)),
            Some(secret) if endpoints.takes_basic_auth() => {
                // RFC 6749, section 2.3.1, has both encoded as in a form first.
                let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
                request = request.basic_auth(encoded(&self.id), Some(encoded(secret)));
            }
            Some(secret) => form.extend([("client_id", self.id.as_str()), ("client_secret", secret)]),
        }
        let body = Serializer::new(String::new()).extend_pairs(form).finish();
        let request = request
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .header(ACCEPT, "application/json");
        let response = request.body(body).send().await?;
        let is_refusal = matches!(response.status().as_u16(), 400 | 401 | 403);
        read_json(if is_refusal { response } else { response.error_for_status()? }).await
    }
}
