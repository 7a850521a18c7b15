//! The action that an ask seeks consent for.

use liaison_schema::{Refusal, Schema};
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
        let raw = serde_json::value::to_raw_value(&schema).ok();
        raw.filter(|raw| raw.get().len() <= SCHEMA_BYTES && profile::compile(&schema).is_ok())
    }

    pub(crate) fn check_edit(&self, edited: &Arguments) -> Result<(), Fault> {
        let Some(validator) = self.validator()? else { return Ok(()) };
        validator.check(&edited.value()).map_err(|refusal| match refusal {
            Refusal::Misfit { path, problem } => {
                Fault::new(format!("edited_args{}", path.replace('/', ".")), problem)
            }
            Refusal::TooCostly => {
                Fault::new("edited_args", "take too much work to check against args_schema")
            }
        })
    }

    fn validator(&self) -> Result<Option<Schema>, Fault> {
        let compiled = self.args_schema.as_ref().map(|schema| profile::compile(&schema.value()));
        compiled.transpose().map_err(|fault| fault.inside("action.args_schema"))
    }
}
