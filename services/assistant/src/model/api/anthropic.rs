//! Anthropic's Messages API.

use std::mem;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use super::{Api, Decoder, FinishReason, Message, Output, Request, parse, raw};
use crate::{
    endpoint::ModelError,
    input::Media,
    tools::Definition,
    transcript::{AnsweredCall, Response},
};

/// The API demands a limit. A budget for thinking comes on top of it.
const MAX_TOKENS: u64 = 8192;
const THINKING_BLOCKS: &str = "thinking_blocks";
/// The tokens that were read from the cache, or written to it, are counted apart from the others.
const INPUT_COUNTS: [&str; 3] = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

pub struct Anthropic;

impl Api for Anthropic {
    fn path(&self) -> &'static str {
        "messages"
    }

    fn provider(&self) -> &'static str {
        "anthropic"
    }

    fn encode(&self, request: &Request) -> Value {
        let mut messages = Vec::new();
        for message in &request.messages {
            match message {
                Message::User { text, media } => messages.push(turn("user", content(text, media))),
                Message::Assistant(response) => {
                    messages.push(turn("assistant", said(response)));
                    messages.extend(
                        (!response.calls.is_empty())
                            .then(|| turn("user", response.calls.iter().map(result).collect())),
                    );
                }
            }
        }
        let mut system = json!({"type": "text", "text": request.system});
        if request.has_optional_fields {
            // The first mark serves other conversations, and the second this one's next request.
            let last = messages.last_mut().and_then(|last| last["content"].as_array_mut()?.last_mut());
            last.into_iter()
                .chain([&mut system])
                .for_each(|block| block["cache_control"] = json!({"type": "ephemeral"}));
        }
        let thinking =
            request.settings.get("thinking").and_then(|it| it["budget_tokens"].as_u64()).unwrap_or(0);
        let mut body = json!({"model": request.model, "stream": true, "max_tokens": MAX_TOKENS + thinking, "system": [system]});
        body["messages"] = messages.into();
        if request.forbids_calls {
            body["tool_choice"] = json!({"type": "none"});
        }
        body
    }

    fn encode_tool(&self, Definition { name, description, parameters, .. }: &Definition) -> Box<RawValue> {
        #[derive(Serialize)]
        struct Tool<'a> {
            name: &'a str,
            description: &'a str,
            input_schema: &'a RawValue,
        }
        raw(&Tool { name, description, input_schema: parameters })
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Stream>::default()
    }
}

fn turn(role: &str, content: Vec<Value>) -> Value {
    Value::from_iter([("role", Value::from(role)), ("content", content.into())])
}

/// The API refuses a block of white space.
fn text_block(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}))
}

fn content(text: &str, media: &[Media]) -> Vec<Value> {
    let block = |file: &Media| {
        let source = json!({"type": "base64", "media_type": file.content_type, "data": *file.base64});
        let mut block = if file.is_pdf() {
            json!({"type": "document", "title": file.name})
        } else {
            json!({"type": "image"})
        };
        block["source"] = source;
        block
    };
    media.iter().map(block).chain(text_block(text)).collect()
}

fn said(Response { text, calls, provenance }: &Response) -> Vec<Value> {
    let thinking =
        provenance.extras.get(THINKING_BLOCKS).and_then(Value::as_array).into_iter().flatten().cloned();
    let call = |call: &AnsweredCall| {
        let input = serde_json::from_str(&call.arguments).unwrap_or(json!({}));
        json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
    };
    thinking.chain(text_block(text)).chain(calls.iter().map(call)).collect()
}

fn result(call: &AnsweredCall) -> Value {
    let mut block = json!({"type": "tool_result", "tool_use_id": call.id});
    block["content"] = match call.images.as_slice() {
        [] => call.result.as_str().into(),
        images => content(&call.result, images).into(),
    };
    block
}

#[derive(Default)]
struct Stream {
    /// The type of the block under way.
    block: String,
    /// Whether text that comes next starts a paragraph. A citation also ends a text block, within its sentence.
    is_after_break: bool,
    has_text: bool,
    /// The sources of the text block under way.
    cited: Vec<usize>,
    input_counts: [i64; 3],
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    r#type: String,
    message: Value,
    content_block: Value,
    delta: Value,
    usage: Value,
    error: Option<Value>,
}

impl Decoder for Stream {
    fn decode(&mut self, data: &str, output: &mut Output) -> Result<(), ModelError> {
        if data == "[DONE]" {
            return Ok(());
        }
        let Event { r#type, message, content_block, delta, usage, error } = parse(data)?;
        match r#type.as_str() {
            _ if let Some(error) = error => return Err(ModelError::from_error_object(&error)),
            "message_start" => self.count(&message["usage"], output),
            "content_block_start" => self.begin(content_block, output)?,
            "content_block_delta" => self.add(delta, output)?,
            "content_block_stop" => {
                output.text.extend(self.cited.drain(..).map(|number| format!("[^{number}]")))
            }
            "message_delta" => {
                self.count(&usage, output);
                output.finish_with(delta["stop_reason"].as_str());
            }
            "message_stop" => _ = output.finish.get_or_insert(FinishReason::Complete),
            _ => {}
        }
        Ok(())
    }
}

impl Stream {
    fn count(&mut self, usage: &Value, output: &mut Output) {
        if !usage.is_object() {
            return;
        }
        for (count, key) in self.input_counts.iter_mut().zip(INPUT_COUNTS) {
            *count = usage[key].as_i64().unwrap_or(*count);
        }
        let total = output.usage.get_or_insert_default();
        total.input_tokens = self.input_counts.into_iter().fold(0, i64::saturating_add);
        total.output_tokens = usage["output_tokens"].as_i64().unwrap_or(total.output_tokens);
    }

    fn begin(&mut self, block: Value, output: &mut Output) -> Result<(), ModelError> {
        let text = |key: &str| block[key].as_str().unwrap_or_default();
        self.block = text("type").into();
        self.is_after_break |= self.block != "text";
        match text("type") {
            "text" => self.add_text(text("text"), output),
            "tool_use" => {
                let input = block["input"].as_object().filter(|input| !input.is_empty());
                output.calls.begin(
                    text("id"),
                    text("name"),
                    &input.map(|it| json!(it).to_string()).unwrap_or_default(),
                )?;
            }
            "thinking" | "redacted_thinking" => {
                output.reasoning += text("thinking");
                output.calls.add_item(THINKING_BLOCKS, block, |_, _| false)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, delta: Value, output: &mut Output) -> Result<(), ModelError> {
        let text = |key: &str| delta[key].as_str().unwrap_or_default();
        match (self.block.as_str(), text("type")) {
            (_, "text_delta") => self.add_text(text("text"), output),
            ("tool_use", "input_json_delta") => output.calls.add_arguments(text("partial_json"))?,
            ("thinking", "thinking_delta" | "signature_delta") => {
                output.reasoning += text("thinking");
                let piece = json!({"thinking": text("thinking"), "signature": text("signature")});
                output.calls.add_item(THINKING_BLOCKS, piece, join_thinking)?;
            }
            (_, "citations_delta") => {
                let (url, title) = (delta["citation"]["url"].as_str(), delta["citation"]["title"].as_str());
                let number = url.and_then(|url| output.cite(url, title.unwrap_or_default()));
                self.cited.extend(number.filter(|number| !self.cited.contains(number)));
            }
            _ => {}
        }
        Ok(())
    }

    fn add_text(&mut self, text: &str, output: &mut Output) {
        if !text.is_empty() {
            let was_broken = mem::take(&mut self.is_after_break) & mem::replace(&mut self.has_text, true);
            output.text.extend([if was_broken { "\n\n" } else { "" }, text]);
        }
    }
}

fn join_thinking(block: &mut Value, piece: &Value) -> bool {
    for key in ["thinking", "signature"] {
        match &mut block[key] {
            Value::String(text) => text.push_str(piece[key].as_str().unwrap_or_default()),
            absent => *absent = piece[key].clone(),
        }
    }
    true
}
