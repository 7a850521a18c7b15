//! A tool's question as an ask, and the ask's reply as the tool's answer.

use std::time::Duration;

use liaison_proto::conversation::{Reply, ReplyDecision};
use liaison_types::{bounded::Entries, text::cut};
use rmcp::model::{ElicitResult, ElicitationAction};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub const METHOD: &str = "elicitation/create";
// The limits of an ask.
const MAX_TITLE: usize = 120;
const MAX_BODY: usize = 8192;
const MAX_FIELD_TITLE: usize = 60;
const MAX_FIELD_DESCRIPTION: usize = 200;
const MAX_LABEL: usize = 100;
const MAX_TEXT: u64 = 4000;
const MAX_CHOICES: u64 = 50;
/// What a form's field and an elicitation's have in common.
const SHARED_KEYWORDS: [&str; 9] =
    ["type", "format", "enum", "enumNames", "minLength", "minimum", "maximum", "minItems", "default"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    message: String,
    /// URL mode has none.
    requested_schema: Schema,
}

/// Not a `Value`, which would put the fields in another order.
#[derive(Serialize, Deserialize)]
struct Schema {
    r#type: String,
    properties: Entries<Field, 10>,
    #[serde(skip_serializing_if = "Option::is_none")]
    required: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
#[serde(from = "Map<String, Value>")]
struct Field(Map<String, Value>);

#[derive(Serialize)]
struct NewAsk {
    ask: Ask,
    #[serde(flatten)]
    rest: Value,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Ask {
    Confirm,
    Form { schema: Schema },
}

/// The JSON of the ask for a request's `params`.  It may still be invalid.
pub fn ask(tool: &str, params: &str, ttl: Duration) -> Option<String> {
    let Params { message, requested_schema: schema } = serde_json::from_str(params).ok()?;
    let message = message.trim();
    let is_title =
        !message.is_empty() && cut(message, MAX_TITLE) == message && !message.contains(char::is_control);
    let rest = json!({
        "title": if is_title { message.into() } else { format!("{} has a question", cut(tool, 100)) },
        "body": (!is_title).then(|| cut(message, MAX_BODY)),
        "fields": [{"label": "Asked by", "value": tool}],
        "expires_in": ttl.as_secs(),
    });
    let ask = if schema.properties.is_empty() { Ask::Confirm } else { Ask::Form { schema } };
    serde_json::to_string(&NewAsk { ask, rest }).ok()
}

/// Whether a request's `params` are a question at all, even if it is one that no ask can hold.
pub fn is_question(params: &Value) -> bool {
    params["message"].is_string() && (params["requestedSchema"].is_object() || params["mode"] == "url")
}

/// A reply whose values cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("The member's answer could not be read.")]
pub struct UnreadableAnswer;

/// What a member put in a form.
pub fn values(reply: &Reply) -> Result<Map<String, Value>, UnreadableAnswer> {
    let json = reply.answer.as_ref().and_then(|answer| answer.values.as_deref()).ok_or(UnreadableAnswer)?;
    serde_json::from_str(json).map_err(|_| UnreadableAnswer)
}

pub fn answer(reply: Option<&Reply>) -> Result<ElicitResult, UnreadableAnswer> {
    let accept = |values: Map<_, _>| ElicitResult::new(ElicitationAction::Accept).with_content(values.into());
    Ok(match reply.map(|reply| (reply.decision(), reply)) {
        Some((ReplyDecision::Respond, reply)) => accept(values(reply)?),
        Some((ReplyDecision::Approve, _)) => accept(Map::new()),
        Some((ReplyDecision::Reject, _)) => ElicitResult::new(ElicitationAction::Decline),
        _ => ElicitResult::new(ElicitationAction::Cancel),
    })
}

impl From<Map<String, Value>> for Field {
    fn from(mut field: Map<String, Value>) -> Self {
        let original = Value::from(field.clone());
        field.retain(|key, value| SHARED_KEYWORDS.contains(&key.as_str()) && !value.is_null());
        for (key, max_chars) in [("title", MAX_FIELD_TITLE), ("description", MAX_FIELD_DESCRIPTION)] {
            field.extend(original[key].as_str().map(|text| (key.into(), cut(text, max_chars).into())));
        }
        for (key, max) in [("maxLength", MAX_TEXT), ("maxItems", MAX_CHOICES)] {
            field.extend(original[key].as_u64().map(|limit| (key.into(), limit.min(max).into())));
        }
        let mut choices = original["items"]["enum"].clone();
        if let Some(titled) = original["oneOf"].as_array().or(original["items"]["anyOf"].as_array()) {
            let label = |it: &Value| {
                json!(it["title"].as_str().or(it["const"].as_str()).map(|it| cut(it, MAX_LABEL)))
            };
            field.insert("enumNames".into(), titled.iter().map(label).collect());
            choices = titled.iter().map(|choice| choice["const"].clone()).collect();
        }
        if original["type"] == "array" {
            field.insert("items".into(), json!({"type": "string", "enum": choices}));
        } else if !choices.is_null() {
            field.insert("enum".into(), choices);
        }
        Self(field)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_form_whose_values_cannot_be_read_is_not_accepted_as_empty() {
        let respond = |values: Option<&str>| {
            let form = liaison_proto::ask::Answer { values: values.map(String::from), ..Default::default() };
            answer(Some(&Reply {
                decision: ReplyDecision::Respond.into(),
                answer: Some(form),
                ..Default::default()
            }))
        };
        assert_eq!(json!(respond(Some("{}")).unwrap()), json!({"action": "accept", "content": {}}));
        for values in [None, Some(""), Some("{"), Some("null"), Some("[1]")] {
            assert!(respond(values).is_err(), "{values:?}");
        }
    }
}
