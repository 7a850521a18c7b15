//! Free-form JSON objects, kept with the order of their keys and the digits of their numbers.

use std::borrow::Cow;

use liaison_types::bounded::Entries;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use crate::fault::without_position;

const MAX_DEPTH: usize = 32;
const MAX_EXACT: u64 = (1 << 53) - 1;

/// An object of at most `MAX_BYTES` without its white space. With `EXACT`, it holds no integer that a
/// digest would round.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Box<RawValue>")]
pub struct Object<const MAX_BYTES: usize, const EXACT: bool = false>(Box<RawValue>);

impl<const MAX_BYTES: usize, const EXACT: bool> Object<MAX_BYTES, EXACT> {
    pub const MAX_BYTES: usize = MAX_BYTES;

    pub fn text(&self) -> &str {
        self.0.get()
    }

    pub fn value(&self) -> Value {
        serde_json::from_str(self.text()).expect("it was read as JSON")
    }

    fn compact(raw: &RawValue, depth: usize, out: &mut String) -> Result<(), String> {
        let (text, unreadable) = (raw.get(), |error| without_position(&error));
        match text.as_bytes()[0] {
            b'{' | b'[' if depth > MAX_DEPTH => {
                return Err(format!("must be at most {MAX_DEPTH} levels deep"));
            }
            b'{' => {
                // A repeated key is refused, because readers disagree on which of its values counts.
                let entries: Entries<&RawValue, { usize::MAX }> =
                    serde_json::from_str(text).map_err(unreadable)?;
                out.push('{');
                for (n, (key, value)) in entries.iter().enumerate() {
                    out.extend([if n > 0 { "," } else { "" }, &Value::from(key.as_str()).to_string(), ":"]);
                    Self::compact(value, depth + 1, out)?;
                }
                out.push('}');
            }
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text).map_err(unreadable)?;
                out.push('[');
                for (n, item) in items.into_iter().enumerate() {
                    out.push_str(if n > 0 { "," } else { "" });
                    Self::compact(item, depth + 1, out)?;
                }
                out.push(']');
            }
            _ => match serde_json::from_str(text).map_err(unreadable)? {
                Value::Number(_) if EXACT && is_inexact_integer(text) => {
                    return Err(format!("holds an integer beyond ±{MAX_EXACT}; send it as a string"));
                }
                Value::Number(_) => out.push_str(text),
                other => out.push_str(&other.to_string()),
            },
        }
        if out.len() > MAX_BYTES { Err(format!("must be at most {MAX_BYTES} bytes")) } else { Ok(()) }
    }
}

/// No more than the size of `json` once it is compact, found without taking it apart.
pub(crate) fn least_size(json: &str) -> usize {
    let (mut bytes, mut size, mut is_quoted) = (json.bytes(), 0, false);
    while let Some(byte) = bytes.next() {
        if byte == b'\\' && bytes.next() == Some(b'u') {
            bytes.nth(3);
        }
        is_quoted ^= byte == b'"';
        size += usize::from(is_quoted || !byte.is_ascii_whitespace());
    }
    size
}

fn is_inexact_integer(number: &str) -> bool {
    !number.contains(['.', 'e', 'E'])
        && !number.trim_start_matches('-').parse().is_ok_and(|n: u64| n <= MAX_EXACT)
}

impl<const MAX_BYTES: usize, const EXACT: bool> TryFrom<Box<RawValue>> for Object<MAX_BYTES, EXACT> {
    type Error = String;

    fn try_from(raw: Box<RawValue>) -> Result<Self, String> {
        if !raw.get().starts_with('{') {
            return Err("must be an object".into());
        }
        if least_size(raw.get()) > MAX_BYTES {
            return Err(format!("must be at most {MAX_BYTES} bytes"));
        }
        let mut text = String::new();
        Self::compact(&raw, 1, &mut text)?;
        RawValue::from_string(text).map(Self).map_err(|error| error.to_string())
    }
}

impl<const MAX_BYTES: usize, const EXACT: bool> JsonSchema for Object<MAX_BYTES, EXACT> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Object".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object"})
    }
}
