//! Discovers and caches an OIDC issuer's public keys and endpoints.

use std::{error::Error as StdError, time::Duration};

use http_body_util::{BodyExt, Limited};
use jsonwebtoken::{
    DecodingKey,
    jwk::{Jwk, PublicKeyUse},
};
use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};
use tokio::time::{Instant, sleep_until};
use url::Url;

use crate::error::{Error, Result};

/// How long a key that the issuer has withdrawn is still trusted.
const MAX_AGE: Duration = Duration::from_mins(5);
/// The least time between fetches, however many unknown keys are named.
const MIN_INTERVAL: Duration = Duration::from_secs(1);
const FETCH_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_DOCUMENT_BYTES: usize = 1 << 20;

pub type FetchError = Box<dyn StdError + Send + Sync>;

/// The part of a discovery document that the code flow needs.
#[derive(Clone, Deserialize)]
pub struct Endpoints {
    pub authorization_endpoint: Url,
    pub token_endpoint: Url,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

impl Endpoints {
    pub fn takes_basic_auth(&self) -> bool {
        let methods = self.token_endpoint_auth_methods_supported.as_ref();
        methods.is_none_or(|methods| methods.iter().any(|method| method == "client_secret_basic"))
    }
}

pub struct KeyCache {
    /// Without a closing slash.
    issuer: String,
    http: reqwest::Client,
    state: Mutex<State>,
    fetching: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// The issuer's name as its own tokens spell it.
    issuer: String,
    keys: Vec<(Option<String>, DecodingKey)>,
    endpoints: Option<Endpoints>,
    /// When the last fetch began, and whether it worked. The keys outlive a failure.
    last_fetch: Option<(Instant, bool)>,
}

impl KeyCache {
    pub fn new(issuer: &str, http: reqwest::Client) -> Self {
        Self {
            issuer: issuer.trim_end_matches('/').into(),
            http,
            state: Mutex::default(),
            fetching: Default::default(),
        }
    }

    /// The issuer's name and its key `kid`. A token that names no key may use the only one.
    pub async fn find(&self, kid: Option<&str>) -> Result<(String, DecodingKey)> {
        let key = self.get_or_fetch(|state| {
            let fits = |id: &Option<String>| id.as_deref() == kid || (kid.is_none() && state.keys.len() == 1);
            state.keys.iter().find(|(id, _)| fits(id)).map(|(_, key)| (state.issuer.clone(), key.clone()))
        });
        key.await?.ok_or_else(|| Error::bad_token("is signed with a key that this server does not know"))
    }

    pub async fn endpoints(&self) -> Result<Endpoints> {
        self.get_or_fetch(|state| state.endpoints.clone()).await?.ok_or_else(|| {
            tracing::warn!(
                issuer = self.issuer,
                "the issuer names no usable authorization and token endpoints"
            );
            Error::IssuerUnavailable
        })
    }

    /// Reads from the cache, fetching first if it is stale or lacks the value. `None` if the issuer lacks it too.
    async fn get_or_fetch<T: Clone>(&self, select: impl Fn(&State) -> Option<T>) -> Result<Option<T>> {
        let asked_at = Instant::now();
        let known = select(&self.state.lock());
        let _permit = match &known {
            Some(known) if self.last_fetch().is_some_and(|(at, _)| at.elapsed() < MAX_AGE) => {
                return Ok(Some(known.clone()));
            }
            // One caller refreshes old keys, and the others go on with them meanwhile.
            Some(known) => match self.fetching.try_lock() {
                Ok(guard) => guard,
                Err(_) => return Ok(Some(known.clone())),
            },
            None => self.fetching.lock().await,
        };
        // Callers that waited together share one fetch.
        if self.last_fetch().is_none_or(|(at, _)| at < asked_at) {
            self.refresh().await;
        }
        let state = self.state.lock();
        match (select(&state), state.last_fetch) {
            (None, None | Some((_, false))) => Err(Error::IssuerUnavailable),
            (found, _) => Ok(found),
        }
    }

    fn last_fetch(&self) -> Option<(Instant, bool)> {
        self.state.lock().last_fetch
    }

    async fn refresh(&self) {
        if let Some((at, _)) = self.last_fetch() {
            sleep_until(at + MIN_INTERVAL).await;
        }
        let began = Instant::now();
        let fetched = self.fetch().await;
        let mut state = self.state.lock();
        state.last_fetch = Some((began, fetched.is_ok()));
        match fetched {
            Ok(fetched) => *state = State { last_fetch: state.last_fetch, ..fetched },
            Err(error) => tracing::warn!(issuer = self.issuer, %error, "could not fetch the issuer's keys"),
        }
    }

    async fn fetch(&self) -> Result<State, FetchError> {
        #[derive(Deserialize)]
        struct Discovery {
            issuer: String,
            jwks_uri: String,
            #[serde(flatten)]
            endpoints: Option<Endpoints>,
        }
        #[derive(Deserialize)]
        struct KeySet {
            keys: Vec<serde_json::Value>,
        }

        let discovery: Discovery =
            self.get(&format!("{}/.well-known/openid-configuration", self.issuer)).await?;
        if Url::parse(&discovery.issuer)?.as_str().trim_end_matches('/') != self.issuer {
            return Err(format!("its discovery document names the issuer {:?}", discovery.issuer).into());
        }
        // Keys are parsed one by one, so that one of an unknown type is skipped.
        let usable = |key| {
            let key: Jwk = serde_json::from_value(key).ok()?;
            let signs = key.common.public_key_use.as_ref().is_none_or(|to| *to == PublicKeyUse::Signature);
            Some((key.common.key_id.clone(), DecodingKey::from_jwk(&key).ok().filter(|_| signs)?))
        };
        let keys =
            self.get::<KeySet>(&discovery.jwks_uri).await?.keys.into_iter().filter_map(usable).collect();
        // Browsers navigate to this URL, so `javascript:` and the like are refused.
        let endpoints =
            discovery.endpoints.filter(|it| matches!(it.authorization_endpoint.scheme(), "http" | "https"));
        Ok(State { issuer: discovery.issuer, keys, endpoints, last_fetch: None })
    }

    async fn get<T: DeserializeOwned>(&self, url: &str) -> Result<T, FetchError> {
        read_json(self.http.get(url).timeout(FETCH_TIMEOUT).send().await?.error_for_status()?).await
    }
}

pub async fn read_json<T: DeserializeOwned>(response: reqwest::Response) -> Result<T, FetchError> {
    let body = Limited::new(reqwest::Body::from(response), MAX_DOCUMENT_BYTES).collect().await?;
    Ok(serde_json::from_slice(&body.to_bytes())?)
}
