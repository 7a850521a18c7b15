//! The shared secrets with which a gateway or a worker calls other services when it has no database and no signing key.
//!
//! They do not depend on the token key, so rotating that key does not affect them.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use http::HeaderValue;
use liaison_auth::{Admitted, Client, Credentials, Revocations};
use liaison_platform::grpc;
use liaison_types::hash;
use tonic::{Code, Status};

/// Tells a secret from a JWT in an `authorization` header.
const BEARER_PREFIX: &str = "secret_";
const MIN_CHARS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Gateway,
    Worker,
}

impl Role {
    pub const ALL: [Self; 2] = [Self::Gateway, Self::Worker];

    /// A secret is never a flag, which other users can see, or a key of the file, which all processes share.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Gateway => "LIAISON_GATEWAY_SECRET",
            Self::Worker => "LIAISON_WORKER_SECRET",
        }
    }

    fn client(self) -> Client {
        match self {
            Self::Gateway => Client::Service,
            Self::Worker => Client::Assistant,
        }
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SecretError {
    #[error("each secret in {} needs at least {MIN_CHARS} characters; `openssl rand -hex 32` makes one", .0.variable())]
    TooShort(Role),
    #[error("{} and {} must differ", Role::Gateway.variable(), Role::Worker.variable())]
    Shared,
    #[error(
        "{} is not set. A process with only the gateway or the assistant opens no database, and calls the other \
         services with this secret. Make one with `openssl rand -hex 32`, and give it to them too",
        .0.variable()
    )]
    Missing(Role),
}

/// The secrets that this process knows, as bearer tokens.
#[derive(Default)]
pub struct Secrets(Vec<(Role, String)>);

impl Secrets {
    /// A variable may list several secrets, with commas, so that one can be replaced without an outage.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self, SecretError> {
        let mut tokens = Vec::new();
        for role in Role::ALL {
            let Some(list) = variable(role.variable()) else { continue };
            for secret in list.split(',').map(str::trim) {
                if secret.chars().count() < MIN_CHARS {
                    return Err(SecretError::TooShort(role));
                }
                // Hashed, so that any text fits a header.
                let token = format!("{BEARER_PREFIX}{}", hash::sha256(secret.as_bytes()));
                if tokens.iter().any(|(owner, known)| *owner != role && *known == token) {
                    return Err(SecretError::Shared);
                }
                tokens.push((role, token));
            }
        }
        Ok(Self(tokens))
    }

    /// Calls are made with the role's first secret.
    pub fn credentials(&self, role: Role) -> Result<SecretCredentials, SecretError> {
        let (_, token) = self.0.iter().find(|(owner, _)| *owner == role).ok_or(SecretError::Missing(role))?;
        let header = HeaderValue::try_from(format!("Bearer {token}")).expect("hex digits are a valid header");
        Ok(SecretCredentials { header, revocations: Revocations::default() })
    }

    pub(crate) fn is_secret(token: &str) -> bool {
        token.starts_with(BEARER_PREFIX)
    }

    pub(crate) fn verify(&self, token: &str) -> Result<Client, Status> {
        let matches = |known: &str| verify_slices_are_equal(known.as_bytes(), token.as_bytes()).is_ok();
        self.0.iter().find(|(_, known)| matches(known)).map(|(role, _)| role.client()).ok_or_else(|| {
            let [gateway, worker] = Role::ALL.map(Role::variable);
            let message = format!("The caller's secret is not in this service's {gateway} or {worker}.");
            grpc::status(Code::Unauthenticated, "token_required", message)
        })
    }
}

/// The credentials of a process that only makes calls.
pub struct SecretCredentials {
    header: HeaderValue,
    revocations: Revocations,
}

#[tonic::async_trait]
impl Credentials for SecretCredentials {
    fn authorization(&self) -> Result<HeaderValue, Status> {
        Ok(self.header.clone())
    }

    async fn admit(&self, _: &str) -> Result<Admitted, Status> {
        Err(grpc::status(Code::Unimplemented, "not_served", "This process has no such service."))
    }

    fn revocations(&self) -> &Revocations {
        &self.revocations
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(gateway: &str, worker: &str) -> Result<Secrets, SecretError> {
        Secrets::read(|name| {
            let list = if name == Role::Gateway.variable() { gateway } else { worker };
            (!list.is_empty()).then(|| list.into())
        })
    }

    fn call(caller: &Secrets, role: Role, service: &Secrets) -> Result<Client, Code> {
        let header = caller.credentials(role).unwrap().authorization().unwrap();
        let token = header.to_str().unwrap().strip_prefix("Bearer ").unwrap();
        assert!(Secrets::is_secret(token));
        service.verify(token).map_err(|status| status.code())
    }

    #[test]
    fn a_secret_gives_the_rights_of_the_role_that_the_service_has_it_for() {
        let [old, new, worker, unknown] = ["a", "é", "c", "d"].map(|letter| letter.repeat(MIN_CHARS));
        let service = read(&format!("{old}, {new}"), &worker).unwrap();
        for (list, expected) in [
            (old.clone(), Ok(Client::Service)),
            (format!("{new},{unknown}"), Ok(Client::Service)),
            (worker, Ok(Client::Assistant)),
            (format!("{unknown},{old}"), Err(Code::Unauthenticated)),
        ] {
            assert_eq!(call(&read(&list, "").unwrap(), Role::Gateway, &service), expected, "{list}");
        }
        let caller = read("", &old).unwrap();
        assert_eq!(call(&caller, Role::Worker, &Secrets::default()), Err(Code::Unauthenticated));
    }

    #[test]
    fn a_short_shared_or_missing_secret_is_refused() {
        let secret = "a".repeat(MIN_CHARS);
        assert_eq!(read(&secret[1..], "").err(), Some(SecretError::TooShort(Role::Gateway)));
        assert_eq!(read("", &format!("{secret},")).err(), Some(SecretError::TooShort(Role::Worker)));
        assert_eq!(read(&secret, &secret).err(), Some(SecretError::Shared));
        let missing = read(&secret, "").unwrap().credentials(Role::Worker).err();
        assert_eq!(missing, Some(SecretError::Missing(Role::Worker)));
    }
}
