//! An OpenID Connect issuer: discovery, a key set that can be rotated, RS256 tokens, and the code flow with PKCE.

use std::{collections::HashMap, sync::Arc};

use aws_lc_rs::{
    encoding::AsDer,
    rsa::{KeyPair, KeySize},
};
use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode},
    routing::{get, post},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use jsonwebtoken::{Algorithm, EncodingKey, Header, jwk::Jwk};
use parking_lot::Mutex;
use serde_json::{Value, json};
use url::form_urlencoded;

use super::serve;

/// The bytes of PKCS #8 that come before the PKCS #1 key, for an RSA key of 2048 bits.
const PKCS8_HEADER: usize = 26;

#[derive(Default)]
struct Published {
    url: String,
    keys: Vec<Value>,
    down: bool,
    /// The one client's id, and its secret if it has one.
    client: (String, Option<String>),
    codes: HashMap<String, Grant>,
}

struct Grant {
    verifier: String,
    redirect_uri: String,
    tokens: Value,
}

impl Published {
    fn redeem(&mut self, headers: &HeaderMap, form: &str) -> (StatusCode, Value) {
        let field = |name: &str| {
            let found = form_urlencoded::parse(form.as_bytes()).find(|(key, _)| key == name);
            found.map(|(_, value)| value.into_owned()).unwrap_or_default()
        };
        let is_client = match &self.client {
            (id, None) => field("client_id") == *id,
            (id, Some(secret)) => {
                let secret: String = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
                let expected = format!("Basic {}", BASE64_STANDARD.encode(format!("{id}:{secret}")));
                headers.get("authorization").is_some_and(|given| *given == expected)
            }
        };
        let fits = |grant: &Grant| {
            field("grant_type") == "authorization_code"
                && field("code_verifier") == grant.verifier
                && field("redirect_uri") == grant.redirect_uri
        };
        match self.codes.remove(&field("code")).filter(fits) {
            _ if self.down => (StatusCode::BAD_GATEWAY, Value::Null),
            _ if !is_client => (StatusCode::UNAUTHORIZED, json!({"error": "invalid_client"})),
            Some(grant) => (StatusCode::OK, grant.tokens),
            None => (StatusCode::BAD_REQUEST, json!({"error": "invalid_grant"})),
        }
    }
}

pub struct Issuer {
    pub url: String,
    key: Option<(String, EncodingKey)>,
    published: Arc<Mutex<Published>>,
}

impl Issuer {
    pub async fn start() -> Self {
        type Shared = State<Arc<Mutex<Published>>>;
        let discovery = async |State(it): Shared| {
            let it = it.lock();
            let document = Json(json!({
                "issuer": it.url,
                "jwks_uri": format!("{}/keys", it.url),
                "authorization_endpoint": format!("{}/authorize", it.url),
                "token_endpoint": format!("{}/token", it.url),
            }));
            if it.down { Err(StatusCode::BAD_GATEWAY) } else { Ok(document) }
        };
        let keys = async |State(it): Shared| Json(json!({"keys": it.lock().keys}));
        let token = async |State(it): Shared, headers: HeaderMap, form: String| {
            let (status, body) = it.lock().redeem(&headers, &form);
            (status, Json(body))
        };
        let published = Arc::<Mutex<Published>>::default();
        let router = Router::new()
            .route("/.well-known/openid-configuration", get(discovery))
            .route("/keys", get(keys))
            .route("/token", post(token));
        let url = serve(router.with_state(published.clone())).await;
        published.lock().url = url.clone();
        let mut issuer = Self { url, key: None, published };
        issuer.rotate("first");
        issuer
    }

    /// Signs with a new key from now on, and withdraws the old one.
    pub fn rotate(&mut self, kid: &str) {
        let pkcs8 = KeyPair::generate(KeySize::Rsa2048).unwrap().as_der().unwrap();
        let key = EncodingKey::from_rsa_der(&pkcs8.as_ref()[PKCS8_HEADER..]);
        let mut public = json!(Jwk::from_encoding_key(&key, Algorithm::RS256).unwrap());
        public["kid"] = kid.into();
        self.published.lock().keys = vec![json!({"kty": "from-the-future", "kid": "odd"}), public];
        self.key = Some((kid.into(), key));
    }

    pub fn set_down(&self, down: bool) {
        self.published.lock().down = down;
    }

    pub fn set_client(&self, id: &str, secret: Option<&str>) {
        self.published.lock().client = (id.into(), secret.map(String::from));
    }

    /// The code with which a browser comes back. The token endpoint trades it for `tokens`, once.
    pub fn authorize(&self, verifier: &str, redirect_uri: &str, tokens: Value) -> String {
        let code = format!("{}+/&=", liaison_types::Id::random());
        let grant = Grant { verifier: verifier.into(), redirect_uri: redirect_uri.into(), tokens };
        self.published.lock().codes.insert(code.clone(), grant);
        code
    }

    /// A good token for `ana`, with `changes` laid over its claims.
    pub fn token(&self, changes: Value) -> String {
        let exp = jsonwebtoken::get_current_timestamp() + 600;
        let mut claims =
            json!({"iss": self.url, "aud": "liaison", "sub": "ana", "scope": "openid chat", "exp": exp});
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let (kid, key) = self.key.as_ref().unwrap();
        jsonwebtoken::encode(
            &Header { kid: Some(kid.clone()), ..Header::new(Algorithm::RS256) },
            &claims,
            key,
        )
        .unwrap()
    }
}
