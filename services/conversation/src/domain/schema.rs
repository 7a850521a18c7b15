//! Checks a call's arguments against its tool's JSON Schema. This is costly, so it is done before the lock.

use liaison_schema::{Refusal, Schema};
use liaison_types::json;
use serde_json::Value;

use crate::limits;

pub fn validator(schema: &str) -> Result<Schema, String> {
    Schema::compile(&serde_json::from_str(schema).map_err(|cause| cause.to_string())?)
}

/// The error continues "The arguments ...".
pub fn check_arguments(schema: &str, arguments: &str) -> Result<(), String> {
    if !json::fits_a_tool_call(arguments) {
        return Err(format!("have more than {} keys and values", json::MAX_TOOL_NODES));
    }
    let arguments = serde_json::from_str(arguments).ok().filter(Value::is_object);
    let arguments = arguments.ok_or("were cut off, or were not a JSON object")?;
    if !is_shallow(&arguments, limits::JSON_DEPTH) {
        return Err(format!("are nested more than {} deep", limits::JSON_DEPTH));
    }
    let validator = validator(schema).map_err(|cause| format!("cannot be checked: {cause}"))?;
    validator.check(&arguments).map_err(|refusal| match refusal {
        Refusal::Misfit { path, problem } if path.is_empty() => format!("do not fit: {problem}"),
        Refusal::Misfit { path, problem } => format!("do not fit at {path}: {problem}"),
        Refusal::TooCostly => "take too much work to check against the tool's schema".into(),
    })
}

/// Events wrap such values further, and their readers' parsers limit the depth too.
pub fn is_shallow(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(|item| is_shallow(item, levels - 1)),
        Value::Object(fields) => levels > 0 && fields.values().all(|field| is_shallow(field, levels - 1)),
        _ => true,
    }
}
