//! Takes a tool's arguments out of a request. The transport would round their numbers, reorder their keys, and
//! build several trees of them.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;

const EMPTY: &[u8] = b"{}";

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    params: Call<'a>,
}

#[derive(Deserialize)]
struct Call<'a> {
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

/// The request with empty arguments, and the arguments as they came. It has none if it is no call, or is malformed.
pub fn split(request: Bytes) -> (Bytes, Option<Bytes>) {
    let arguments = match serde_json::from_slice(&request) {
        Ok(Envelope { params: Call { arguments: None } }) => return (request.clone(), Some(EMPTY.into())),
        Ok(Envelope { params: Call { arguments: Some(raw) } }) if raw.get().starts_with('{') => raw.get(),
        _ => return (request.clone(), None),
    };
    let start = arguments.as_ptr().addr() - request.as_ptr().addr();
    let end = start + arguments.len();
    ([&request[..start], EMPTY, &request[end..]].concat().into(), Some(request.slice(start..end)))
}
