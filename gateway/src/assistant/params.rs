//! Parameters in the query and in headers.

use std::marker::PhantomData;

use axum::{
    extract::FromRequestParts,
    http::{HeaderName, StatusCode, request::Parts},
};
pub use liaison_types::bounded::Within;
use liaison_types::text;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::Problem;
use crate::{
    input::{self, NamedHeader, headers},
    openapi::{Describe, Operation},
};

pub const SESSION_ID: HeaderName = HeaderName::from_static("anvil-session-id");

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        input::query(parts).map(Self).map_err(|error| Problem::mismatch("query", &error))
    }
}

impl<T: JsonSchema> Describe for Query<T> {
    fn describe(operation: &mut Operation) {
        operation.query::<T>();
    }
}

/// The value of the header `H`.
pub struct Header<H>(String, PhantomData<H>);

headers! {
    AcceptNodes = "Accept-Nodes", required: true, "What the client understands: `type:version` entries, with commas between.";
    Capabilities = "X-Anvil-Node-Capabilities", required: false, "More `type:version` entries, for this request alone.";
    IdempotencyKey = "Idempotency-Key", required: false, "For `message/send` and `message/regenerate`: stands in for `clientMessageId`.";
    CreationKey = "Idempotency-Key", required: false, "At most 255 characters. A repeat returns what the first request made.";
    InStaffGroup = "Is-In-Staff-Group", required: false, "`true` marks the conversation as one of staff in `experimentMetadata`. It grants nothing.";
    LastEventId = "Last-Event-ID", required: false, "Where to resume: a frame's id, or a message's `seq`.";
    SessionId = "Anvil-Session-Id", required: false, "The session that `initialize` started.";
    SessionToEnd = "Anvil-Session-Id", required: true, "The session to end.";
}

impl<H> Header<H> {
    /// An empty header counts as none.
    pub fn value(self) -> Option<String> {
        Some(self.0).filter(|value| !value.is_empty())
    }
}

impl Header<CreationKey> {
    pub fn checked(self) -> Result<Option<String>, Problem> {
        let (key, place) = (self.value(), ["header", "idempotency-key"]);
        match key.as_deref().map(text::check_name) {
            Some(Err(problem)) => {
                Err(Problem::invalid(place, "value_error", format!("The header {problem}.")))
            }
            _ => Ok(key),
        }
    }
}

impl Header<SessionId> {
    pub fn require(self) -> Result<String, Problem> {
        let detail = "The Anvil-Session-Id header is required. Call initialize to get one.";
        self.value().ok_or_else(|| Problem::new(StatusCode::BAD_REQUEST, detail))
    }
}

impl<H: NamedHeader, S: Sync> FromRequestParts<S> for Header<H> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let reject = |kind, message| Problem::invalid(["header", &H::NAME.to_lowercase()], kind, message);
        match input::header(&parts.headers, H::NAME)
            .map_err(|_| reject("value_error", "The header is not UTF-8."))?
        {
            None if H::REQUIRED => Err(reject("missing", "The header is required.")),
            value => Ok(Self(value.unwrap_or_default(), PhantomData)),
        }
    }
}

impl<H: NamedHeader> Describe for Header<H> {
    fn describe(operation: &mut Operation) {
        H::describe(operation);
    }
}
