//! The action that an ask seeks consent for.

use liaison_types::bounded::{Filled, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;

use crate::{Fault, json::Object, profile};

const SCHEMA_BYTES: usize = 8 << 10;

pub type Arguments = Object<{ 16 << 10 }, true>;

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub name: Filled<100>,
    /// At most 16 KiB. The person sees them, and the digest covers them.
    pub args: Option<Arguments>,
    /// A JSON Schema of at most 8 KiB that edited arguments must fit. It may refer to nothing outside itself.
    pub args_schema: Option<Object<SCHEMA_BYTES>>,
    pub description: Option<Text<2000>>,
}

impl Action {
    /// Refuses an `args_schema` outside the offline profile.
    pub fn check(&self) -> Result<(), Fault> {
        self.validator().map(drop)
    }

    /// As much of a tool's own schema as an `args_schema` can be: all but the keywords outside the profile.
    pub fn offline_schema(json: &[u8]) -> Option<Box<RawValue>> {
        let mut schema = serde_json::from_slice(json).ok()?;
        profile::trim(&mut schema);
        profile::compile(&schema).ok()?;
        serde_json::value::to_raw_value(&schema).ok().filter(|raw| raw.get().len() <= SCHEMA_BYTES)
    }

    pub(crate) fn check_edit(&self, edited: &Arguments) -> Result<(), Fault> {
        let Some(validator) = self.validator()? else { return Ok(()) };
        validator.validate(&edited.value()).map_err(|error| Fault::against_schema("edited_args", &error))
    }

    fn validator(&self) -> Result<Option<jsonschema::Validator>, Fault> {
        let compiled = self.args_schema.as_ref().map(|schema| profile::compile(&schema.value()));
        compiled.transpose().map_err(|fault| fault.inside("action.args_schema"))
    }
}
