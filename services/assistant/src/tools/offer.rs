//! The tools as a model is told of them, in a form that every provider takes.

use std::{mem, sync::Arc};

use liaison_proto::conversation::Capability;
use liaison_types::{hash, json::fits_a_tool_call};
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::soften::soften;
use crate::transcript::ToolCall;

/// OpenAI's limits, which are the tightest.
const MAX_NAME: usize = 64;
const MAX_FUNCTIONS: usize = 128;
/// The function through which a model reaches the tools past that limit.
const OTHER_TOOL: &str = "use_other_tool";

/// It is made once, and shared by all turns.
#[derive(Serialize)]
pub struct Definition {
    /// The capability's name.
    #[serde(skip)]
    pub tool: String,
    pub name: String,
    pub description: String,
    pub parameters: Box<RawValue>,
}

impl Definition {
    pub fn of(Capability { name, description, input_schema, .. }: &Capability) -> Arc<Self> {
        let schema = serde_json::from_str(input_schema).expect("the worker serialized this schema itself");
        Self::new(name, description, &soften(schema))
    }

    fn new(tool: &str, description: &str, schema: &Value) -> Arc<Self> {
        let parameters = serde_json::value::to_raw_value(schema).expect("a value has only string keys");
        Self { tool: tool.into(), name: function_name(tool), description: description.into(), parameters }
            .into()
    }

    pub fn bytes(&self) -> usize {
        self.name.len() + self.description.len() + self.parameters.get().len()
    }
}

/// Providers refuse a whole request for one name that they do not like. Such a name is respelled, with a hash that keeps
/// it apart from all others.
pub fn function_name(tool: &str) -> String {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let starts_well = tool.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    if starts_well && tool.len() <= MAX_NAME && tool.chars().all(is_allowed) {
        return tool.into();
    }
    let hash = hash::hex(&hash::of_parts([tool])[..3]);
    let letters = (!starts_well)
        .then_some('_')
        .into_iter()
        .chain(tool.chars().map(|c| if is_allowed(c) { c } else { '_' }));
    format!("{}_{hash}", String::from_iter(letters.take(MAX_NAME - hash.len() - 1)))
}

/// The tools of one turn.
pub struct Offer(pub(super) Vec<Arc<Definition>>);

impl Offer {
    pub fn functions(&self) -> Arc<[Arc<Definition>]> {
        if self.0.len() <= MAX_FUNCTIONS {
            return self.0.as_slice().into();
        }
        let (direct, others) = self.0.split_at(MAX_FUNCTIONS - 1);
        let described =
            serde_json::to_string(&Vec::from_iter(others.iter().map(Arc::as_ref))).unwrap_or_default();
        let schema = json!({"type": "object", "required": ["name", "arguments"], "properties": {
            "name": {"type": "string", "description": format!("The name of one of these tools: {described}")},
            "arguments": {"type": "string", "description": "The JSON object of that tool's parameters"},
        }});
        let other = Definition::new(
            OTHER_TOOL,
            "Use one of the further tools that the parameter `name` lists.",
            &schema,
        );
        direct.iter().cloned().chain([other]).collect()
    }

    /// The call with the name of the capability that the model meant.
    pub fn resolve(&self, mut call: ToolCall) -> ToolCall {
        if call.name == OTHER_TOOL
            && self.0.len() > MAX_FUNCTIONS
            && let Some(outer) = &mut call.arguments
            && let Some(Value::String(name)) = outer.get_mut("name")
        {
            call.name = mem::take(name);
            call.arguments = match outer.remove("arguments") {
                None => Some(Default::default()),
                Some(Value::Object(arguments)) => Some(arguments),
                Some(json) => json
                    .as_str()
                    .filter(|json| fits_a_tool_call(json))
                    .and_then(|json| serde_json::from_str(json).ok()),
            };
        }
        if let Some(definition) = self.0.iter().find(|definition| definition.name == call.name) {
            call.name.clone_from(&definition.tool);
        }
        call
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_one_that_providers_take_and_no_two_become_the_same() {
        let long = "x".repeat(100);
        let names =
            ["pages_list", "pages.list", "pages:list", "3d", &long, &format!("{long}y")].map(function_name);
        assert_eq!(std::collections::HashSet::from(names.clone()).len(), names.len());
        assert!(names.iter().all(|name| function_name(name) == *name), "{names:?}");
        assert!(names[0] == "pages_list" && names[1].starts_with("pages_list_"), "{names:?}");
    }

    #[test]
    fn the_tools_past_the_limit_are_reached_through_one_function() {
        let offer = Offer((0..140).map(|n| Definition::new(&format!("t.{n}"), "", &json!({}))).collect());
        let (functions, last) = (offer.functions(), function_name("t.139"));
        assert_eq!(functions.len(), MAX_FUNCTIONS);
        assert!(functions[MAX_FUNCTIONS - 1].parameters.get().contains(&last));
        let arguments = json!({"name": last, "arguments": "{\"a\": 1}"}).as_object().cloned();
        let call = offer.resolve(ToolCall { name: OTHER_TOOL.into(), arguments, ..Default::default() });
        assert_eq!(json!([call.name, call.arguments]), json!(["t.139", {"a": 1}]));
    }
}
