//! What a JSON text costs once it is parsed, and responses that are written off the runtime's threads.

use std::marker::PhantomData;

use axum::{
    Json,
    http::{HeaderValue, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use liaison_platform::cpu;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    budget::SMALL_BYTES,
    openapi::{Describe, Operation},
};

/// A small text with no more nodes than this is not counted against the budget.
pub const SMALL_NODES: usize = 512;
/// A text is held as it came, as parsed, as a gRPC message and in that message's encoding.
const COPIES: usize = 4;
/// The most that a node takes in trees of `Value`, where the smallest object has room for eleven entries.
const BYTES_PER_NODE: usize = 640;

/// The memory for handling a text. `None` if it is too little to count.
pub fn weight(bytes: usize, nodes: usize) -> Option<usize> {
    (bytes > SMALL_BYTES || nodes > SMALL_NODES).then(|| bytes * COPIES + nodes * BYTES_PER_NODE)
}

/// A response that holds the JSON of a `T`.
pub struct Rendered<T>(Vec<u8>, PhantomData<fn() -> T>);

impl<T: Serialize + 'static> Rendered<T> {
    /// Builds and writes a value, at a cost in proportion to `bytes`.
    pub async fn new<E: From<serde_json::Error> + Send + 'static>(
        bytes: usize,
        build: impl FnOnce() -> Result<T, E> + Send + 'static,
    ) -> Result<Self, E> {
        cpu::offload(bytes, move || Ok(Self(serde_json::to_vec(&build()?)?, PhantomData))).await
    }
}

impl<T> IntoResponse for Rendered<T> {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], self.0).into_response()
    }
}

impl<T: JsonSchema> Describe for Rendered<T> {
    fn describe(operation: &mut Operation) {
        Json::<T>::describe(operation);
    }
}
