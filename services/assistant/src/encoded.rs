//! Parts of a request to a model, kept as JSON text: a fraction of a tree's size, and ready to send.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::{Value, value::RawValue};

/// A message, or a tool's definition. Clones share their text.
#[derive(Clone)]
pub struct Encoded {
    json: Arc<RawValue>,
    pub text_bytes: usize,
}

impl Encoded {
    pub fn new(value: &Value) -> Self {
        let json = serde_json::value::to_raw_value(value).expect("a value has only string keys");
        Self { json: json.into(), text_bytes: text_bytes(value) }
    }

    pub fn bytes(&self) -> usize {
        self.json.get().len()
    }

    /// `None` if it is nested too deeply to be read back.
    pub fn decode(&self) -> Option<Value> {
        serde_json::from_str(self.json.get()).ok()
    }
}

impl Serialize for Encoded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

/// How much text a value holds. An image's bytes say nothing about its tokens, so they are left out.
pub fn text_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(text_bytes).sum(),
        Value::Object(fields) => {
            fields.iter().filter(|(key, _)| *key != "image_url").map(|(_, field)| text_bytes(field)).sum()
        }
        _ => 0,
    }
}
