//! Verifying a JWT, and reading a member out of its claims.

use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use liaison_auth::{Caller, Principal};
use liaison_proto::identity::AuthenticateResponse;
use liaison_types::{Time, text};
use serde_json::{Map, Value};

use crate::error::{Error, Result};

/// Allowed clock skew for `nbf`. None is allowed for `exp`, since streams end exactly then.
const CLOCK_SKEW_SECONDS: u64 = 60;

/// Of the claims that assistants are told. A token of Liaison's own carries them too, and has 16 KiB in all.
const MAX_CONTEXT_BYTES: usize = 4 << 10;

/// The claims of a token whose signature, issuer, audience and start were checked.
pub struct Claims(Map<String, Value>);

/// The claims that say who a member is.
pub struct ClaimNames<'a> {
    pub member: &'a str,
    /// `None` takes the claim `org` if there is one, and the default org otherwise.
    pub org: Option<&'a str>,
    pub groups: &'a str,
}

impl Claims {
    pub fn verify(
        token: &str,
        key: &DecodingKey,
        algorithm: Algorithm,
        issuer: &str,
        audience: &str,
    ) -> Result<Self> {
        let mut rules = Validation::new(algorithm);
        rules.set_issuer(&[issuer]);
        rules.set_audience(&[audience]);
        rules.set_required_spec_claims(&["exp", "iss", "aud"]);
        (rules.validate_nbf, rules.leeway) = (true, CLOCK_SKEW_SECONDS);
        rules.validate_exp = false;
        Ok(Self(jsonwebtoken::decode(token, key, &rules)?.claims))
    }

    pub fn check_expiry(&self) -> Result<()> {
        if self.expiry() <= Time::now() { Err(Error::bad_token("has expired")) } else { Ok(()) }
    }

    pub fn expiry(&self) -> Time {
        self.time("exp").unwrap_or(Time::from_unix_seconds(0))
    }

    pub fn issued_at(&self) -> Option<Time> {
        self.time("iat")
    }

    fn time(&self, claim: &str) -> Option<Time> {
        Some(Time::from_unix_seconds(self.0.get(claim)?.as_f64()? as i64))
    }

    /// A claim that identifies somebody. Some issuers write such ids as numbers.
    pub fn name(&self, claim: &str) -> Result<Option<String>> {
        let name = match self.0.get(claim) {
            None | Some(Value::Null) => return Ok(None),
            Some(Value::String(name)) => name.clone(),
            Some(Value::Number(number)) => number.to_string(),
            Some(_) => return Err(Error::BadToken(format!("has a claim {claim} that is not text"))),
        };
        text::check_name(&name)
            .map_err(|problem| Error::BadToken(format!("has a claim {claim} that {problem}")))?;
        Ok(Some(name))
    }

    /// A claim that is a list, or a single text.
    pub fn list(&self, claim: &str) -> impl Iterator<Item = &str> {
        let items = match self.0.get(claim) {
            Some(Value::Array(items)) => items.as_slice(),
            other => other.map_or(&[][..], std::slice::from_ref),
        };
        items.iter().filter_map(Value::as_str)
    }

    pub fn member(&self, names: &ClaimNames) -> Result<AuthenticateResponse> {
        let required = |claim: &str| {
            self.name(claim)?.ok_or_else(|| Error::BadToken(format!("lacks the claim {claim}")))
        };
        let member = required(names.member)?;
        if Principal::is_key_id(&member) {
            return Err(Error::bad_token("names a member with the id of an API key"));
        }
        Ok(AuthenticateResponse {
            member,
            org: match names.org {
                Some(claim) => required(claim)?,
                None => self.name("org")?.unwrap_or_else(|| Caller::DEFAULT_ORG.into()),
            },
            // An invalid display name is dropped, and does not fail the sign-in.
            display_name: self.name("name").unwrap_or_default(),
            groups: self.list(names.groups).map(String::from).collect(),
            expire_time: Some(self.expiry().into()),
            issue_time: self.issued_at().map(Into::into),
            signing_key_id: None,
            context_claims: String::new(),
        })
    }

    /// The JSON of an object with those of these claims that fit, or nothing if there are none.
    pub fn select<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> String {
        let (mut selected, mut room) = (Map::new(), MAX_CONTEXT_BYTES);
        for (name, value) in names.into_iter().filter_map(|name| self.0.get_key_value(name)) {
            match room.checked_sub(name.len() + value.to_string().len()) {
                Some(left) => (room, _) = (left, selected.insert(name.clone(), value.clone())),
                None => tracing::warn!(claim = name, "a claim is too large for the assistant to be told"),
            }
        }
        if selected.is_empty() { String::new() } else { Value::from(selected).to_string() }
    }

    pub fn text(&self, claim: &str) -> &str {
        self.0.get(claim).and_then(Value::as_str).unwrap_or_default()
    }
}
