//! The ids that an agent framework keeps with a message.

use std::fmt;

use liaison_types::bounded::Text;
use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, MapAccess, Visitor},
};
use serde_json::{Map, Value, json, value::RawValue};
use serde_with::skip_serializing_none;

use crate::{Fault, draft::Extensions, json::least_size, without_position};

const NAMED: [&str; 6] = ["framework", "thread_id", "run_id", "interrupt_id", "tool_call_id", "task_id"];

/// An agent framework's own ids. Recipients never see them.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Correlation {
    pub framework: Option<Text<40>>,
    pub thread_id: Option<Text<2000>>,
    pub run_id: Option<Text<2000>>,
    pub interrupt_id: Option<Text<2000>>,
    pub tool_call_id: Option<Text<2000>>,
    pub task_id: Option<Text<2000>>,
    /// Any further ids, in at most 8 KiB.
    #[serde(flatten)]
    #[schemars(with = "Map<String, Value>")]
    pub others: OtherIds,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct OtherIds(pub Map<String, Value>);

impl OtherIds {
    /// For their JSON, before it becomes a tree.
    pub(crate) fn check_size(least_bytes: usize) -> Result<(), String> {
        let most = Extensions::MAX_BYTES;
        if least_bytes > most { Err(format!("must be at most {most} bytes")) } else { Ok(()) }
    }
}

impl Correlation {
    pub(crate) fn check(&self) -> Result<(), Fault> {
        crate::read::<Extensions>(json!(self.others).to_string().as_bytes())
            .map_err(|fault| fault.inside("correlation"))?;
        // Only gRPC can send such a key. The draft's JSON would have it twice, and could not be read back.
        let is_distinct = !NAMED.iter().any(|key| self.others.0.contains_key(*key));
        Fault::unless(is_distinct, "correlation.others", "must not have the name of another field")
    }
}

/// With `flatten`, serde would make a tree of the further ids whatever their size.
impl<'de> Deserialize<'de> for Correlation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields)
    }
}

struct Fields;

impl<'de> Visitor<'de> for Fields {
    type Value = Correlation;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Correlation, A::Error> {
        let (mut ids, mut size) = (Correlation::default(), 0);
        while let Some(name) = fields.next_key::<String>()? {
            match name.as_str() {
                "framework" => ids.framework = fields.next_value()?,
                "thread_id" => ids.thread_id = fields.next_value()?,
                "run_id" => ids.run_id = fields.next_value()?,
                "interrupt_id" => ids.interrupt_id = fields.next_value()?,
                "tool_call_id" => ids.tool_call_id = fields.next_value()?,
                "task_id" => ids.task_id = fields.next_value()?,
                _ => {
                    let raw: Box<RawValue> = fields.next_value()?;
                    size += name.len() + least_size(raw.get());
                    OtherIds::check_size(size).map_err(A::Error::custom)?;
                    let value = serde_json::from_str(raw.get());
                    ids.others
                        .0
                        .insert(name, value.map_err(|error| A::Error::custom(without_position(&error)))?);
                }
            }
        }
        Ok(ids)
    }
}
