//! Parses a server's response to a call, and converts it into an operation's result.

use std::collections::BTreeMap;

use liaison_proto::conversation::OperationResult;
use liaison_types::{json::fits_a_tool_call, text::cut};
use rmcp::model::ServerResult;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::elicitation;
use crate::input::{IMAGE_TYPES, Media};

/// At four bytes each, with a note or two, these are within the 1 MiB of a result.
const MAX_TEXT: usize = 250_000;
const MAX_DATA_BYTES: usize = 2 << 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ToolResponse {
    result_type: Option<String>,
    content: Option<Vec<Value>>,
    structured_content: Option<Value>,
    pub is_error: Option<bool>,
    #[serde(rename = "_meta")]
    pub meta: Value,
    pub input_requests: Option<BTreeMap<String, InputRequest>>,
    pub request_state: Option<String>,
    /// The size of its JSON.
    #[serde(skip)]
    pub bytes: usize,
}

#[derive(Deserialize)]
pub struct InputRequest {
    method: String,
    params: Option<Box<RawValue>>,
}

impl InputRequest {
    /// The JSON of its params, if it is an elicitation that can be read.
    pub fn into_question(self) -> Option<String> {
        let params = self.params.filter(|_| self.method == elicitation::METHOD)?;
        elicitation::is_question(&serde_json::from_str(params.get()).ok()?).then(|| params.get().into())
    }
}

impl ToolResponse {
    /// More lenient than rmcp's types, so that content of a new kind does not lose the rest.
    pub fn read(result: ServerResult) -> Option<Self> {
        let json = serde_json::to_string(&result).ok()?;
        drop(result);
        let answer = Self { bytes: json.len(), ..serde_json::from_str(&json).ok()? };
        matches!(answer.result_type.as_deref(), None | Some("complete" | "input_required")).then_some(answer)
    }

    pub fn needs_input(&self) -> bool {
        self.result_type.as_deref() == Some("input_required")
    }

    pub fn images(&self) -> Vec<Media> {
        let image = |content: &Value| {
            let (file, key) = if content["type"] == "resource" {
                (&content["resource"], "blob")
            } else {
                (content, "data")
            };
            let content_type = file["mimeType"].as_str().filter(|it| IMAGE_TYPES.contains(it))?.into();
            Some(Media { content_type, name: String::new(), base64: file[key].as_str()?.into() })
        };
        self.content.iter().flatten().filter_map(image).collect()
    }

    pub fn result(&self) -> OperationResult {
        let parts: Vec<_> = self.content.iter().flatten().map(content_as_text).collect();
        let mut text = truncate_with_note(&parts.join("\n"), MAX_TEXT);
        let mut data = self.structured_content.as_ref().map(Value::to_string).unwrap_or_default();
        if data.len() > MAX_DATA_BYTES || !fits_a_tool_call(&data) {
            data.clear();
            append_note(&mut text, "Its structured result was too large to keep.");
        }
        if self.is_error == Some(true) && text.is_empty() {
            text = if data.is_empty() {
                "The tool failed, and did not say why.".into()
            } else {
                truncate_with_note(&data, MAX_TEXT)
            };
        }
        OperationResult { text, data, ..Default::default() }
    }
}

fn content_as_text(content: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or("unknown").to_owned();
    match content["type"].as_str().unwrap_or("unknown") {
        "text" => content["text"].as_str().unwrap_or_default().into(),
        "resource" if content["resource"]["text"].is_string() => text(&content["resource"]["text"]),
        "resource" => {
            format!(
                "[A file of type {}: {}]",
                text(&content["resource"]["mimeType"]),
                text(&content["resource"]["uri"])
            )
        }
        "image" => format!("[An image of type {}]", text(&content["mimeType"])),
        "resource_link" => format!("[A link to {}: {}]", text(&content["name"]), text(&content["uri"])),
        kind => format!("[Content that is not shown: {kind}, of type {}]", text(&content["mimeType"])),
    }
}

/// Adds a line of Liaison's own to a tool's text.
pub fn append_note(text: &mut String, line: &str) {
    text.extend([if text.is_empty() { "[" } else { "\n[" }, line, "]"]);
}

/// At most `chars` of the text, and a line that says so if that is not all.
pub fn truncate_with_note(text: &str, chars: usize) -> String {
    let mut kept = cut(text, chars).to_owned();
    if kept.len() < text.len() {
        append_note(
            &mut kept,
            &format!("Cut off here: these are the first {chars} of {} characters.", text.chars().count()),
        );
    }
    kept
}
