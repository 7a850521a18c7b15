//! The URLs that Liaison signs when files are kept in a folder. The files service checks them and holds the
//! bytes; the gateway only relays.

mod download;
mod store;
mod upload;

use axum::{
    extract::{FromRequestParts, Path},
    http::{Method, StatusCode, request::Parts},
};
use liaison_proto::files::SignedUrl;
pub use store::store;

use crate::{
    Shared,
    assistant::Problem,
    input,
    openapi::{Api, Describe, Operation},
};

pub fn routes(api: &mut Api) {
    api.group("Signed URLs", "A file's bytes, where they are stored in a folder. The URL is the credential.");
    let path = format!("{}/{{ticket}}", SignedUrl::TICKETS);
    api.add(Method::PUT, &path, "putBlob", "Send a file's bytes to its putUrl", upload::put);
    api.add(Method::GET, &path, "getBlob", "Fetch a file's bytes from its getUrl", download::get);
}

/// Where the client reaches the gateway: the configured public URL, or else the host that it asked for.
#[derive(Clone)]
pub struct BaseUrl(String);

impl BaseUrl {
    /// A client that lies in these headers misleads only itself: the URL goes to nobody else.
    pub fn of(parts: &Parts, gateway: &Shared) -> Result<Self, &'static str> {
        if let Some(url) = &gateway.config.public_url {
            return Ok(Self(url.clone()));
        }
        let host = input::authority(parts).ok_or("A Host header is required.")?;
        let forwarded = parts.headers.get("x-forwarded-proto");
        let is_secure = forwarded.is_some_and(|scheme| scheme.as_bytes().starts_with(b"https"));
        Ok(Self(format!("{}://{host}", if is_secure { "https" } else { "http" })))
    }

    pub fn join(&self, path: &str) -> String {
        format!("{}{path}", self.0)
    }

    pub fn resolve(&self, signed: SignedUrl) -> String {
        signed.resolve(&self.0)
    }
}

impl FromRequestParts<Shared> for BaseUrl {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, gateway: &Shared) -> Result<Self, Problem> {
        Self::of(parts, gateway).map_err(|detail| Problem::new(StatusCode::BAD_REQUEST, detail))
    }
}

impl Describe for BaseUrl {
    fn describe(operation: &mut Operation) {
        Problem::describe_as(operation, &[StatusCode::BAD_REQUEST]);
    }
}

/// The signed part of the URL, which stands in for a token.
struct Ticket(String);

impl<S: Send + Sync> FromRequestParts<S> for Ticket {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        // A ticket that is not UTF-8 becomes empty, and fails the signature check like any other.
        Ok(Self(Path::from_request_parts(parts, state).await.map(|Path(ticket)| ticket).unwrap_or_default()))
    }
}

impl Describe for Ticket {
    fn describe(operation: &mut Operation) {
        Problem::describe_as(operation, &[StatusCode::FORBIDDEN, StatusCode::NOT_FOUND]);
    }
}
