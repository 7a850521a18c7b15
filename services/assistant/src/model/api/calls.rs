//! Assembles tool calls, and the provider's own fields, from streamed fragments.
//!
//! OpenAI gives each call an index and an id. Others send every call as index 0, or with no index, or with no id,
//! or repeat the name in each fragment. So where one call ends is decided by all that a fragment holds.

use std::{collections::HashSet, mem};

use liaison_types::{
    Id,
    json::{MAX_TOOL_NODES, count_nodes},
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use crate::{
    endpoint::ModelError,
    transcript::{ProviderFields, ToolCall},
};

const MAX_CALLS: usize = 1000;
/// The arguments and the provider's own fields in one response.
const MAX_BYTES: usize = 4 << 20;

#[derive(Deserialize)]
pub struct Fragment {
    index: Option<u64>,
    id: Option<String>,
    function: Option<Function>,
    /// Gemini's thought signature is in here.
    #[serde(flatten)]
    extras: ProviderFields,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    /// A piece of JSON text or, from some servers, the whole object.
    arguments: Option<Value>,
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extras: ProviderFields,
}

#[derive(Default)]
pub struct CallAssembler {
    calls: Vec<PartialCall>,
    extras: ProviderFields,
    bytes: usize,
}

impl CallAssembler {
    pub fn argument_bytes(&self) -> usize {
        self.calls.iter().map(|call| call.name.len() + call.arguments.len()).sum()
    }

    pub fn add(&mut self, fragment: Fragment) -> Result<(), ModelError> {
        let mut next = PartialCall::from(fragment);
        // Some servers repeat `type` in every fragment.
        let extras = next.extras.iter().filter(|(key, _)| *key != "type");
        let extra_bytes: usize = extras.map(|(key, value)| key.len() + size_of_field(value)).sum();
        self.grow(next.name.len() + next.arguments.len() + extra_bytes)?;
        let same_slot = |call: &PartialCall| next.index.is_none() || call.index == next.index;
        let by_id =
            self.calls.iter().rposition(|call| same_slot(call) && !next.id.is_empty() && call.id == next.id);
        match by_id.or_else(|| self.calls.iter().rposition(same_slot)).map(|at| &mut self.calls[at]) {
            Some(call) if call.is_continued_by(&next) => call.extend(next),
            before => {
                if let (Some(before), "") = (before, next.name.as_str()) {
                    next.name.clone_from(&before.name);
                }
                self.calls.push(next);
            }
        }
        Ok(())
    }

    /// Starts a call, for an API that says where each one starts.
    pub fn begin(&mut self, id: &str, name: &str, arguments: &str) -> Result<(), ModelError> {
        self.calls.push(PartialCall { id: id.into(), name: name.into(), ..Default::default() });
        self.grow(id.len() + name.len())?;
        self.add_arguments(arguments)
    }

    /// Adds to those of the call that was begun last.
    pub fn add_arguments(&mut self, json: &str) -> Result<(), ModelError> {
        self.calls.last_mut().ok_or(ModelError::Malformed)?.arguments += json;
        self.grow(json.len())
    }

    /// Adds to a field that goes back to the provider with the response.
    pub fn add_extra(&mut self, key: &str, value: Value) -> Result<(), ModelError> {
        match (self.extras.get_mut(key), value) {
            (Some(Value::String(text)), Value::String(more)) => {
                text.push_str(&more);
                self.grow(more.len())
            }
            (_, value) => self.replace_extra(key, value),
        }
    }

    pub fn replace_extra(&mut self, key: &str, value: Value) -> Result<(), ModelError> {
        self.grow(size_of_field(&value))?;
        self.extras.insert(key.into(), value);
        Ok(())
    }

    /// Adds an item to such a field that is a list, unless `join` merges it into the last one.
    pub fn add_item(
        &mut self,
        key: &str,
        item: Value,
        join: fn(&mut Value, &Value) -> bool,
    ) -> Result<(), ModelError> {
        let Value::Array(items) = self.extras.entry(key).or_insert(Value::Array(Vec::new())) else {
            return Ok(());
        };
        let bytes = if items.last_mut().is_some_and(|last| join(last, &item)) {
            ["text", "summary", "thinking", "signature"]
                .iter()
                .filter_map(|key| item[key].as_str())
                .map(str::len)
                .sum()
        } else {
            size_of_field(items.push_mut(item))
        };
        self.grow(bytes)
    }

    fn grow(&mut self, bytes: usize) -> Result<(), ModelError> {
        self.bytes += bytes;
        if self.bytes <= MAX_BYTES && self.calls.len() <= MAX_CALLS {
            Ok(())
        } else {
            Err(ModelError::Malformed)
        }
    }

    /// Each call gets an id of its own. No arguments are an empty object, and those past the response's limit are unreadable.
    pub fn finish(&mut self) -> (Vec<ToolCall>, ProviderFields) {
        let (mut ids, mut nodes_left) = (HashSet::from([String::new()]), MAX_TOOL_NODES);
        let call = |PartialCall { id, name, arguments, extras, .. }| ToolCall {
            id: if ids.insert(id.clone()) { id } else { format!("call_{}", Id::random()) },
            name,
            arguments: match arguments.trim() {
                "" => Some(Default::default()),
                json => count_nodes(json.as_bytes(), nodes_left).and_then(|nodes| {
                    nodes_left -= nodes;
                    serde_json::from_str(json).ok()
                }),
            },
            extras,
        };
        let calls =
            mem::take(&mut self.calls).into_iter().filter(|call| !call.name.is_empty()).map(call).collect();
        (calls, mem::take(&mut self.extras))
    }
}

fn size_of_field(value: &Value) -> usize {
    value.as_str().map_or_else(|| value.to_string().len(), str::len)
}

impl PartialCall {
    fn is_continued_by(&self, next: &Self) -> bool {
        let differ = |a: &str, b: &str| !a.is_empty() && !b.is_empty() && a != b;
        let is_announced =
            !next.name.is_empty() && (differ(&self.id, &next.id) || differ(&self.name, &next.name));
        let is_whole =
            |json: &str| json.trim_end().ends_with('}') && serde_json::from_str::<IgnoredAny>(json).is_ok();
        let starts_new_call = next.arguments.trim_start().starts_with('{') && is_whole(&self.arguments);
        !(is_announced || starts_new_call)
    }

    fn extend(&mut self, next: Self) {
        for (field, value) in [(&mut self.id, next.id), (&mut self.name, next.name)] {
            if field.is_empty() {
                *field = value;
            }
        }
        self.arguments.push_str(&next.arguments);
        self.extras.extend(next.extras);
    }
}

impl From<Fragment> for PartialCall {
    fn from(Fragment { index, id, function, mut extras }: Fragment) -> Self {
        let Function { name, arguments } = function.unwrap_or_default();
        extras.retain(|_, value| !value.is_null());
        Self {
            index,
            id: id.unwrap_or_default(),
            name: name.unwrap_or_default(),
            arguments: match arguments {
                Some(Value::String(text)) => text,
                other => other.map(|object| object.to_string()).unwrap_or_default(),
            },
            extras,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The name and the arguments of each call that the fragments make.
    fn assemble(fragments: Value) -> Value {
        let mut assembler = CallAssembler::default();
        for fragment in Vec::<Fragment>::deserialize(fragments).unwrap() {
            assembler.add(fragment).unwrap();
        }
        let (calls, _) = assembler.finish();
        assert_eq!(HashSet::<_>::from_iter(calls.iter().map(|call| &call.id)).len(), calls.len());
        calls.iter().map(|call| json!([call.name, call.arguments])).collect()
    }

    #[test]
    fn interleaved_fragments_are_joined_by_index() {
        let calls = assemble(json!([
            {"index": 0, "id": "a", "function": {"name": "f", "arguments": "{\"n\":"}},
            {"index": 1, "id": "b", "function": {"name": "g"}},
            {"index": 0, "function": {"arguments": "1}"}},
        ]));
        assert_eq!(calls, json!([["f", {"n": 1}], ["g", {}]]));
    }

    #[test]
    fn a_second_object_starts_a_new_call_when_there_is_no_index_or_id() {
        let calls = assemble(json!([
            {"function": {"name": "f", "arguments": {"n": 1}}},
            {"function": {"arguments": "{\"n\": 2}"}},
            {"function": {"name": "g", "arguments": "{\"cut"}},
        ]));
        assert_eq!(calls, json!([["f", {"n": 1}], ["f", {"n": 2}], ["g", null]]));
    }
}
