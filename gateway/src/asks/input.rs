//! Extractors for bodies, query parameters and headers, which fail with a [`Problem`].

use std::marker::PhantomData;

use axum::{
    extract::{FromRequest, FromRequestParts, Request},
    http::request::Parts,
};
use bytes::Bytes;
use liaison_asks_api::Fault;
use liaison_platform::{cpu, grpc::Details};
use liaison_proto::convert::Convert;
use liaison_types::bounded::Within;
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use tonic::Status;

use super::Problem;
use crate::{
    budget::SMALL_BYTES,
    input::{self, BodyLimit, NamedHeader, headers},
    json::SMALL_NODES,
    openapi::{Describe, Operation},
};

/// Room for the largest message, with every character escaped.
const LIMIT: BodyLimit = BodyLimit { bytes: 3 << 20, nodes: Some(50_000) };
const SMALL: BodyLimit = BodyLimit { bytes: SMALL_BYTES, nodes: Some(SMALL_NODES) };

/// A JSON object. No body at all counts as `{}`.
pub struct Body<T>(pub T);

/// A [`Body`] that clients are told they can leave out.
pub struct OptionalBody<T>(pub T);

/// A [`Body`] from a caller with no token, who must not be able to spend the room for large bodies.
pub struct SmallBody<T>(pub T);

/// A draft or a response, or the reason why the body is not one.
///
/// The ask service checks the caller's rights before the document. So a body that does not parse is left out of the
/// call, and its fault is reported only if the service gets as far as missing it.
pub struct Document<T>(Result<T, Fault>);

impl<T: DeserializeOwned + Send + 'static> Document<T> {
    pub async fn parse(json: Bytes) -> Self {
        Self(cpu::offload(json.len(), move || liaison_asks_api::read(&json)).await)
    }

    pub fn to_proto<P>(&self) -> Option<P>
    where
        T: Convert<P>,
    {
        self.0.as_ref().ok().map(T::to_proto)
    }

    /// The problem for a failed call that had this document as `field`.
    pub fn problem(self, field: &str, status: Status) -> Problem {
        match self.0 {
            Err(fault) if Details::of(&status).field == field => fault.into(),
            _ => status.into(),
        }
    }
}

impl<T: DeserializeOwned + Send + 'static, S: Send + Sync> FromRequest<S> for Document<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        Ok(Self::parse(read(request, LIMIT).await?).await)
    }
}

impl<T: DeserializeOwned + Send + 'static, S: Send + Sync> FromRequest<S> for SmallBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        Ok(Self(Document::parse(read(request, SMALL).await?).await.0?))
    }
}

async fn read(request: Request, limit: BodyLimit) -> Result<Bytes, Problem> {
    input::json_body(request, limit).await.map_err(|(status, detail)| Problem::of_status(status, detail))
}

impl<T: DeserializeOwned + Send + 'static, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        Ok(Self(Document::from_request(request, state).await?.0?))
    }
}

impl<T: DeserializeOwned + Send + 'static, S: Send + Sync> FromRequest<S> for OptionalBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        Body::from_request(request, state).await.map(|Body(value)| Self(value))
    }
}

impl<T: JsonSchema> Describe for Document<T> {
    fn describe(operation: &mut Operation) {
        operation.body::<T>();
    }
}

impl<T: JsonSchema> Describe for Body<T> {
    fn describe(operation: &mut Operation) {
        operation.body::<T>();
    }
}

impl<T: JsonSchema> Describe for SmallBody<T> {
    fn describe(operation: &mut Operation) {
        Body::<T>::describe(operation);
    }
}

impl<T: JsonSchema> Describe for OptionalBody<T> {
    fn describe(operation: &mut Operation) {
        operation.body_or_none::<T>();
    }
}

/// Some of the query's parameters. A route can read several such sets.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Ok(Self(input::query(parts).map_err(|error| Fault::at_path(error.path(), error.inner()))?))
    }
}

impl<T: JsonSchema> Describe for Query<T> {
    fn describe(operation: &mut Operation) {
        operation.query::<T>();
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Wait {
    /// Seconds to hold the request while there is nothing to report.
    wait: Option<Within<0, 50>>,
}

impl Wait {
    pub fn seconds(&self) -> u32 {
        self.wait.map_or(0, |wait| wait.0 as u32)
    }
}

pub struct Header<H>(Option<String>, PhantomData<H>);

headers! {
    Accept = "Accept", required: false, "`text/event-stream` for a stream.";
    Capabilities = "Kabu-Client-Capabilities", required: false, "With commas between. `hitl_cutover_v1` does what `cutover=1` does.";
    IdempotencyKey = "Idempotency-Key", required: false, "At most 255 characters. A repeat returns what the first request made, as it is now.";
    LastEventId = "Last-Event-ID", required: false, "Where a stream resumes. It wins over `after`.";
    Org = "Kabu-Org", required: false, "The caller's org. Any other is 404.";
}

impl<H> Header<H> {
    /// An empty header counts as none.
    pub fn value(self) -> Option<String> {
        self.0.filter(|value| !value.is_empty())
    }

    /// Whether `item` is in a list with commas between, whatever parameters follow it.
    pub fn lists(&self, item: &str) -> bool {
        self.0.iter().flat_map(|list| list.split([',', ';'])).any(|it| it.trim().eq_ignore_ascii_case(item))
    }
}

impl<H: NamedHeader, S: Sync> FromRequestParts<S> for Header<H> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Ok(Self(
            input::header(&parts.headers, H::NAME).map_err(|_| Fault::new(H::NAME, "must be UTF-8"))?,
            PhantomData,
        ))
    }
}

impl<H: NamedHeader> Describe for Header<H> {
    fn describe(operation: &mut Operation) {
        H::describe(operation);
    }
}
