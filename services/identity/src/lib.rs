//! The identity service: tokens, API keys, sign-in, revocations and rate limit counters.

mod api_keys;
mod claims;
mod code_flow;
mod credentials;
mod error;
mod grpc;
mod jwks;
mod oidc;
mod polling;
mod rate_limit;
mod revoke;
mod secrets;
mod sign_in;
mod store;
mod tokens;

use std::sync::Arc;

pub use api_keys::{ApiKeys, KeyRecord};
pub use credentials::ProcessCredentials;
pub use error::Error;
use liaison_platform::db::{Db, Schema};
pub use oidc::{Issuer, IssuerConfig};
pub use polling::poll_revocations_from;
pub use revoke::{
    disable_member, enable_member, end_member_tokens, is_disabled, revoke_token, rotate_token_key,
};
pub use secrets::{Role, SecretCredentials, SecretError, Secrets};
pub use sign_in::SignInLinks;
pub use tokens::{Holder, Tokens};

pub const SCHEMA: Schema = Schema {
    owner: "identity",
    migrations: &[
        include_str!("../migrations/0001_rate_windows.sql"),
        include_str!("../migrations/0002_api_keys.sql"),
        include_str!("../migrations/0003_sign_in_links.sql"),
        include_str!("../migrations/0004_revocations.sql"),
    ],
};

#[derive(Clone)]
pub struct Identity {
    db: Db,
    tokens: Arc<Tokens>,
    issuer: Option<Arc<Issuer>>,
    unstored_windows: Arc<rate_limit::UnstoredWindows>,
}

impl Identity {
    pub fn new(db: Db, tokens: Arc<Tokens>, issuer: Option<Issuer>) -> Self {
        Self { db, tokens, issuer: issuer.map(Arc::new), unstored_windows: Arc::default() }
    }
}
