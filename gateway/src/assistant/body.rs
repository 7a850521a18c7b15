//! JSON bodies, in and out.

use axum::{
    extract::{FromRequest, Request},
    http::StatusCode,
};
use heck::ToLowerCamelCase;
use liaison_platform::cpu;
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value};

use super::{Problem, problem::PathSegment};
pub use crate::openapi::Created;
use crate::{
    input::{self, BodyLimit},
    openapi::{Describe, Operation},
};

const MAX_BYTES: usize = 1 << 20;
const TREE: BodyLimit = BodyLimit { bytes: MAX_BYTES, nodes: Some(10_000) };
const MAX_DEPTH: usize = 32;

/// A JSON object whose keys may be camelCase or snake_case. No body at all counts as `{}`.
pub struct Body<T>(pub T);

/// A [`Body`] that may also be `null`, and that clients are told they can leave out.
pub struct OptionalBody<T>(pub T);

/// A JSON object that is read just as it was sent, so that a `RawValue` in `T` keeps its bytes. `T` names
/// its own snake_case aliases.
pub struct VerbatimBody<T, const LIMIT: usize = MAX_BYTES>(pub T);

impl<T: DeserializeOwned + Send + 'static, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        read(request, TREE, |json| deserialize(parse(json)?)).await.map(Self)
    }
}

impl<T: DeserializeOwned + Send + 'static, S: Send + Sync> FromRequest<S> for OptionalBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let value = read(request, TREE, |json| {
            deserialize(if json.trim_ascii() == b"null" { Map::new() } else { parse(json)? })
        });
        value.await.map(Self)
    }
}

impl<T: DeserializeOwned + Send + 'static, S: Send + Sync, const LIMIT: usize> FromRequest<S>
    for VerbatimBody<T, LIMIT>
{
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let value = read(request, BodyLimit { bytes: LIMIT, nodes: None }, |json| {
            parse::<IgnoredAny>(json)?;
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(json))
                .map_err(|error| Problem::mismatch("body", &error))
        });
        value.await.map(Self)
    }
}

async fn read<T: Send + 'static>(
    request: Request,
    limit: BodyLimit,
    parse: fn(&[u8]) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let json = input::json_body(request, limit).await.map_err(|(status, detail)| match status {
        StatusCode::BAD_REQUEST => Problem::invalid(["body"], "json_invalid", detail),
        _ => Problem::new(status, detail),
    })?;
    cpu::offload(json.len(), move || parse(&json)).await
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Problem> {
    // Left to itself, serde would also fill a struct from an array.
    if !json.trim_ascii_start().starts_with(b"{") {
        return Err(Problem::invalid(["body"], "json_invalid", "The body must be a JSON object."));
    }
    serde_json::from_slice(json).map_err(|cause| Problem::invalid(["body"], "json_invalid", cause))
}

fn deserialize<T: DeserializeOwned>(object: Map<String, Value>) -> Result<T, Problem> {
    let mut value = Value::Object(object);
    normalise(&mut value, &mut vec!["body".into()])?;
    serde_path_to_error::deserialize(value).map_err(|error| Problem::mismatch("body", &error))
}

pub(super) fn camel_case(key: &str) -> String {
    if key.contains('_') { key.to_lower_camel_case() } else { key.into() }
}

/// Makes every key camelCase, and refuses NUL and deep nesting wherever they are.
fn normalise(value: &mut Value, at: &mut Vec<PathSegment>) -> Result<(), Problem> {
    let reject =
        |at: &[PathSegment], message: &str| Err(Problem::invalid(at.to_vec(), "value_error", message));
    let enter = |step, value: &mut Value, at: &mut Vec<PathSegment>| {
        at.push(step);
        normalise(value, at).map(|()| _ = at.pop())
    };
    match value {
        Value::String(text) if text.contains('\0') => reject(at, "Text must not contain the NUL character."),
        Value::Array(_) | Value::Object(_) if at.len() > MAX_DEPTH => {
            reject(at, &format!("JSON must not be nested more than {MAX_DEPTH} levels deep."))
        }
        Value::Array(items) => {
            items.iter_mut().enumerate().try_for_each(|(n, item)| enter(PathSegment::Index(n), item, at))
        }
        Value::Object(fields) => std::mem::take(fields).into_iter().try_for_each(|(key, mut value)| {
            let camel = camel_case(&key);
            enter(PathSegment::Key(key), &mut value, at)?;
            fields.insert(camel, value);
            Ok(())
        }),
        _ => Ok(()),
    }
}

impl<T: JsonSchema> Describe for Body<T> {
    fn describe(operation: &mut Operation) {
        operation.body::<T>();
        Problem::describe_as(operation, &[StatusCode::BAD_REQUEST, StatusCode::PAYLOAD_TOO_LARGE]);
    }
}

impl<T: JsonSchema> Describe for OptionalBody<T> {
    fn describe(operation: &mut Operation) {
        Body::<T>::describe(operation);
        operation.body_or_none::<Option<T>>();
    }
}

impl<T: JsonSchema, const LIMIT: usize> Describe for VerbatimBody<T, LIMIT> {
    fn describe(operation: &mut Operation) {
        Body::<T>::describe(operation);
    }
}
