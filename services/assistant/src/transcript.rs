//! What the assistant adds to a conversation in one turn, in the shape of the chat completions API.
//!
//! It is stored with the turn, and sent to the model again in later ones.

use std::{collections::VecDeque, mem};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{images::ImagePolicy, tools::DOCUMENT_TOOLS};

/// The largest transcript that is kept whole. No history has room for more.
pub const MAX_BYTES: usize = 8 << 20;
/// Many chat templates want the assistant to speak before the next user message, so a turn that ended
/// before it did is given this.
pub const NO_ANSWER: &str = "(No answer was given.)";
const CALLS_LEFT_OUT: &str = "[The tool calls of this turn were too large to keep.]";
const STOPPED: &str = "The turn was stopped before this call gave a result.";

/// Provider-specific fields that must be sent back unchanged.
pub type ProviderFields = Map<String, Value>;

/// A request to run a tool.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// `None` if they were not one whole JSON object.
    pub arguments: Option<Map<String, Value>>,
    pub extras: ProviderFields,
}

#[derive(Default)]
pub struct Transcript {
    messages: Vec<Value>,
    /// The text since the last calls.
    text: String,
    /// The ids of calls that wait for their results, in order.
    unanswered: VecDeque<String>,
}

impl Transcript {
    pub fn messages(&self) -> &[Value] {
        &self.messages
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn push_text(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn push_calls(&mut self, calls: &[ToolCall], mut message: ProviderFields) {
        if calls.is_empty() {
            return;
        }
        let text = Some(mem::take(&mut self.text)).filter(|text| !text.is_empty());
        message.insert("role".into(), "assistant".into());
        message.insert("content".into(), text.into());
        message.insert("tool_calls".into(), calls.iter().map(ToolCall::to_json).collect());
        self.messages.push(message.into());
        self.unanswered.extend(calls.iter().map(|call| call.id.clone()));
    }

    /// Gives the first unanswered call its result.
    pub fn push_result(&mut self, result: &Value) {
        if let Some(id) = self.unanswered.pop_front() {
            self.messages.push(json!({"role": "tool", "tool_call_id": id, "content": content(result)}));
        }
    }

    /// Drops the text since the last calls. A failed attempt keeps its calls, but not its partial text.
    pub fn discard_text(&mut self) {
        self.text.clear();
    }

    /// The stored form. It has no unanswered call, which providers refuse.
    ///
    /// Past `MAX_BYTES` the calls and their results are left out, and only the words are kept.
    pub fn close(mut self) -> String {
        if self.messages.is_empty() && self.text.is_empty() {
            return String::new();
        }
        while !self.unanswered.is_empty() {
            self.push_result(&json!({"error": STOPPED}));
        }
        self.messages.push(message("assistant", if self.text.is_empty() { NO_ANSWER } else { &self.text }));
        let json = json!(self.messages).to_string();
        if json.len() <= MAX_BYTES {
            return json;
        }
        let from_assistant = self.messages.iter().filter(|message| message["role"] == "assistant");
        let texts = from_assistant.filter_map(|message| message["content"].as_str());
        let texts: Vec<_> = [CALLS_LEFT_OUT].into_iter().chain(texts).collect();
        json!([message("assistant", texts.join("\n\n"))]).to_string()
    }
}

impl ToolCall {
    /// Arguments that were cut off go back as none: providers refuse a history that they cannot parse.
    fn to_json(&self) -> Value {
        let arguments = Value::from(self.arguments.clone().unwrap_or_default()).to_string();
        let mut call = self.extras.clone();
        call.insert("id".into(), self.id.as_str().into());
        call.insert("type".into(), "function".into());
        call.insert("function".into(), json!({"name": self.name, "arguments": arguments}));
        call.into()
    }
}

pub fn message(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

/// A tool's result, as its message holds it.
pub fn content(result: &Value) -> String {
    result.as_str().map_or_else(|| result.to_string(), String::from)
}

/// Records the messages from index `first` on in the image policy.
pub fn record_image_sources(messages: &[Value], first: usize, images: &mut ImagePolicy) {
    fn calls(message: &Value) -> impl Iterator<Item = &Value> {
        message["tool_calls"].as_array().into_iter().flatten()
    }
    for (at, message) in messages.iter().enumerate().skip(first) {
        let text = message["content"].as_str().unwrap_or_default();
        if message["role"] == "tool" {
            let call =
                messages[..at].iter().rev().flat_map(calls).find(|it| it["id"] == message["tool_call_id"]);
            record_result_images(
                images,
                call.and_then(|it| it["function"]["name"].as_str()).unwrap_or_default(),
                text,
            );
        } else {
            images.record_output(text);
            calls(message)
                .filter_map(|it| it["function"]["arguments"].as_str())
                .for_each(|it| images.record_output(it));
        }
    }
}

/// Records a tool's result in the image policy. A document may hold the model's own earlier text, so only its images
/// are trusted: they were checked when it was written.
pub fn record_result_images(images: &mut ImagePolicy, tool: &str, result: &str) {
    if !DOCUMENT_TOOLS.contains(&tool) {
        images.record_tool_result(result);
    } else if result.contains("![")
        && let Ok(document) = serde_json::from_str::<Value>(result)
        && let Some(markdown) = document["markdown"].as_str()
    {
        liaison_blocks::image_urls(markdown).iter().for_each(|url| images.record_input(url));
    }
}
