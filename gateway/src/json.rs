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

/// The keys and values inside a text, with an empty list or object counted twice. `None` if they pass `max`.
///
/// It allocates nothing. A text that is not JSON is counted rightly for as far as a parser would read it.
pub fn count_nodes(json: &[u8], max: usize) -> Option<usize> {
    let (mut nodes, mut in_string, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            b'{' | b'[' | b',' | b':' if !in_string => {
                nodes += 1;
                if nodes > max {
                    return None;
                }
            }
            _ => {}
        }
    }
    Some(nodes)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_values_count_and_what_is_in_a_string_does_not() {
        let json = br#"{"a": [1, "[{,:\",", "\\"], "b": {"c": null}}"#;
        assert_eq!((count_nodes(json, 9), count_nodes(json, 8)), (Some(9), None));
    }
}
