//! Converts an operation's state into the tool result that a model reads.

use liaison_proto::conversation::{Operation, OperationResult, OperationStatus};
use liaison_types::text::cut;
use serde_json::{Value, json};

use crate::mcp::truncate_with_note;

const WAITING: &str = "This is waiting for a person. It has not run, unless a later message says so.";
const QUEUED: &str = "This has not run yet, and is about to. Do not make the call again.";
const UNDER_WAY: &str = "This has begun, and has no result yet. Do not make the call again.";
/// Characters of a server's result: about 6,000 tokens. The built-in tools have limits of their own.
const MAX_RESULT: usize = 24_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToolSource {
    BuiltIn,
    /// An MCP server or an agent, whose results are truncated for the model.
    External,
}

pub fn result_for_model(operation: &Operation, source: ToolSource) -> Value {
    let content = match (operation.status(), &operation.result) {
        (OperationStatus::AwaitingConfirmation, None) => json!({"error": WAITING}),
        (OperationStatus::Queued, None) => json!({"error": QUEUED}),
        (_, None) => json!({"error": UNDER_WAY}),
        (OperationStatus::Succeeded, Some(result)) if source == ToolSource::BuiltIn => {
            merge_text_and_data(result)
        }
        (OperationStatus::Succeeded, Some(result)) => from_server(result),
        (OperationStatus::Cancelled, Some(result)) => {
            json!({"error": format!("The call was cancelled. {}", truncate_with_note(&result.text, MAX_RESULT)).trim_end()})
        }
        (_, Some(result)) if result.text.is_empty() => json!({"error": "The call failed."}),
        (_, Some(result)) => json!({"error": truncate_with_note(&result.text, MAX_RESULT)}),
    };
    if !operation.edited {
        return content;
    }

    json!({"note": "The person who approved this changed its arguments.", "arguments": arguments_for_model(operation), "result": content})
}

/// The arguments as JSON, or as text if a model wrote something else.
pub fn arguments_for_model(operation: &Operation) -> Value {
    serde_json::from_str(&operation.arguments).unwrap_or_else(|_| json!(operation.arguments))
}

/// The text and the data, with nothing in them twice. Most servers say the same in both.
fn merge_text_and_data(OperationResult { text, data, .. }: &OperationResult) -> Value {
    let mut data = match serde_json::from_str::<Value>(data) {
        Err(_) if text.is_empty() => return json!({"status": "succeeded"}),
        Err(_) => return text.as_str().into(),
        Ok(data) if text.is_empty() || is_json_of(text, &data) => return data,
        Ok(data) => data,
    };
    let mut rest = Vec::new();
    remove_repeats(&mut data, cut(text, MAX_RESULT), text, &mut rest);
    let lines = rest.iter().map(|leaf| leaf.as_str()).collect::<Option<Vec<_>>>();
    match lines {
        Some(lines) if lines.is_empty() || lines.join("\n") == *text => text.as_str().into(),
        _ => json!({"text": text, "data": data}),
    }
}

/// Takes out of `data` its files and what makes up much of the text. `rest` gets the values that stay.
fn remove_repeats(data: &mut Value, start: &str, text: &str, rest: &mut Vec<Value>) {
    const LONG_BYTES: usize = 200;
    match data {
        Value::String(leaf)
            if leaf == text
                || (leaf.len() >= LONG_BYTES.min(text.len() / 2 + 8) && start.contains(&**leaf)) =>
        {
            *data = "(as in the text)".into();
        }
        // MCP's own content, which the text has already described.
        Value::Object(fields)
            if fields.contains_key("mimeType")
                && ["data", "blob"].iter().any(|key| fields.get(*key).is_some_and(Value::is_string)) =>
        {
            fields.retain(|key, _| key != "data" && key != "blob");
        }
        Value::Object(fields) => {
            let is_content = fields.get("type").is_some_and(|it| it == "text" || it == "resource");
            let fields = fields.iter_mut().filter(|(key, _)| !is_content || *key != "type");
            fields.for_each(|(_, field)| remove_repeats(field, start, text, rest));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| remove_repeats(item, start, text, rest)),
        leaf => rest.push(leaf.clone()),
    }
}

fn from_server(result: &OperationResult) -> Value {
    let content = match merge_text_and_data(result) {
        Value::String(text) => truncate_with_note(&text, MAX_RESULT).into(),
        data => match data.to_string() {
            json if json.chars().count() > MAX_RESULT => truncate_with_note(&json, MAX_RESULT).into(),
            _ => data,
        },
    };
    match &result.artifact {
        Some(uri) => {
            json!({"result": content, "artifact": uri, "note": "The member is shown this artifact."})
        }
        None => content,
    }
}

/// SDKs wrap a value that is no object in one, and write a list as one text for each item.
fn is_json_of(text: &str, data: &Value) -> bool {
    let values = liaison_types::json::fits_a_tool_call(text)
        .then(|| serde_json::Deserializer::from_str(text).into_iter::<Value>());
    let Some(Ok(values)) = values.map(|values| values.take(MAX_RESULT).collect::<Result<Vec<_>, _>>()) else {
        return false;
    };
    let wrapped =
        data.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.values().next());
    matches!(values.as_slice(), [only] if only == data || (Some(only) == wrapped && !only.is_string()))
        || wrapped.and_then(Value::as_array) == Some(&values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_says_everything_once() {
        let merged = |text: &str, data: Value| {
            merge_text_and_data(&OperationResult {
                text: text.into(),
                data: data.to_string(),
                ..Default::default()
            })
        };
        let (words, image) = ("The boiler was serviced in March.", "[An image of type image/png]");
        assert_eq!(merged(words, json!({"content": words})), words);
        assert_eq!(merged(words, json!({"content": [{"type": "text", "text": words}]})), words);
        assert_eq!(merged("a\nb", json!({"result": ["a", "b"]})), "a\nb");
        assert_eq!(
            merged(image, json!({"content": [{"type": "image", "mimeType": "image/png", "data": "AAAA"}]})),
            image
        );
        assert_eq!(
            merged("{\"n\": 1}\n{\"n\": 2}", json!({"result": [{"n": 1}, {"n": 2}]})),
            json!({"result": [{"n": 1}, {"n": 2}]})
        );
        assert_eq!(
            merged(words, json!({"note": words, "id": 7})),
            json!({"text": words, "data": {"note": "(as in the text)", "id": 7}})
        );
        assert_eq!(
            merged("Booking made.", json!({"status": "ok"})),
            json!({"text": "Booking made.", "data": {"status": "ok"}})
        );
    }
}
