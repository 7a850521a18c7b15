//! A JSON object whose fields are taken one at a time. The remaining fields keep their exact bytes.

use bytes::Bytes;
use liaison_asks_api::{Fault, read};
use liaison_platform::cpu;
use liaison_types::bounded::Entries;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

/// More than any input has.
const MAX_FIELDS: usize = 64;

pub struct Fields {
    all: Entries<Box<RawValue>, MAX_FIELDS>,
    taken: Vec<&'static str>,
}

impl Fields {
    pub async fn of(json: Bytes) -> Result<Self, Fault> {
        Ok(Self { all: cpu::offload(json.len(), move || read(&json)).await?, taken: Vec::new() })
    }

    /// Null counts as absent.
    pub fn has(&self, name: &str) -> bool {
        self.all.get(name).is_some_and(|value| value.get() != "null")
    }

    pub fn take<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<Option<T>, Fault> {
        self.taken.push(name);
        self.all.get(name).map_or(Ok(None), |value| field(name, value))
    }

    pub fn require<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<T, Fault> {
        self.take(name)?.ok_or_else(|| Fault::new(name, "is required"))
    }

    /// The object without the fields that were taken.
    pub fn rest_as_json(&self) -> Vec<u8> {
        let rest = self.all.iter().filter(|(name, _)| !self.taken.contains(&name.as_str()));
        let mut json = Vec::new();
        serde::Serializer::collect_map(&mut serde_json::Serializer::new(&mut json), rest)
            .expect("its keys are all strings");
        json
    }

    pub async fn rest<T: DeserializeOwned + Send + 'static>(self) -> Result<T, Fault> {
        let bytes = self.all.iter().map(|(name, value)| name.len() + value.get().len()).sum();
        cpu::offload(bytes, move || read(&self.rest_as_json())).await
    }
}

/// Reads the value of one field, which a fault then names.
pub fn field<T: DeserializeOwned>(name: &str, value: &RawValue) -> Result<T, Fault> {
    let invalid = |error| Fault::new(name, liaison_asks_api::without_position(&error));
    serde_json::from_str(value.get()).map_err(invalid)
}
