//! A JSON object that the assistant is told as data: a client's `context`, or a member's claims.

use serde_json::{Map, Value};

use crate::{
    error::{Error, Result},
    limits,
};

#[derive(Debug, Clone, Default)]
pub struct Context(Map<String, Value>);

impl Context {
    /// An empty text is an empty object.
    pub fn parse(field: &'static str, json: &str) -> Result<Self> {
        if json.len() > limits::CONTEXT {
            return Err(Error::invalid(field, format_args!("must have at most {} bytes", limits::CONTEXT)));
        }
        Self::read(json).map_err(|_| Error::invalid(field, "must be a JSON object"))
    }

    pub fn stored(json: &str) -> Result<Self> {
        Self::read(json).map_err(|_| Error::damaged("context"))
    }

    fn read(json: &str) -> serde_json::Result<Self> {
        if json.is_empty() { Ok(Self::default()) } else { serde_json::from_str(json).map(Self) }
    }

    pub fn only(mut self, keys: &[String]) -> Self {
        self.0.retain(|key, _| keys.contains(key));
        self
    }

    /// Its strings at any depth, for safety rules to read and change.
    pub fn texts(&mut self) -> Vec<&mut String> {
        let (mut texts, mut values) = (Vec::new(), Vec::from_iter(self.0.values_mut()));
        while let Some(value) = values.pop() {
            match value {
                Value::String(text) => texts.push(text),
                Value::Array(items) => values.extend(items),
                Value::Object(fields) => values.extend(fields.values_mut()),
                _ => {}
            }
        }
        texts
    }

    /// `None` if it is empty.
    pub fn to_json(&self) -> Option<String> {
        (!self.0.is_empty()).then(|| Value::from(self.0.clone()).to_string())
    }
}

/// What is stored with a turn of its message's context.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TurnContext {
    pub context: Option<String>,
    pub claims: Option<String>,
}

impl TurnContext {
    pub fn bytes(&self) -> usize {
        self.context.iter().chain(&self.claims).map(String::len).sum()
    }
}
