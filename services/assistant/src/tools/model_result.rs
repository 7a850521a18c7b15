//! Converts an operation's state into the tool result that a model reads.

use liaison_proto::conversation::{Operation, OperationResult, OperationStatus};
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

/// The text and the data, or just one where the other adds nothing. Most servers say the same in both.
fn merge_text_and_data(OperationResult { text, data, .. }: &OperationResult) -> Value {
    match serde_json::from_str::<Value>(data) {
        Err(_) if text.is_empty() => json!({"status": "succeeded"}),
        Err(_) => text.as_str().into(),
        Ok(data) if data == json!({"result": text}) => text.as_str().into(),
        Ok(data) if text.is_empty() || is_json_of(text, &data) => data,
        Ok(data) => json!({"text": text, "data": data}),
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

fn is_json_of(text: &str, data: &Value) -> bool {
    liaison_types::json::fits_a_tool_call(text)
        && serde_json::from_str::<Value>(text).is_ok_and(|it| it == *data)
}
