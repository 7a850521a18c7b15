//! OpenAI's Responses API. The provider stores nothing, so reasoning goes there and back in encrypted form.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use super::{Api, Decoder, FinishReason, Message, Output, Request, parse, raw};
use crate::{endpoint::ModelError, input::Media, tools::Definition, transcript::Response};

const REASONING_ITEMS: &str = "reasoning_items";
/// Whether a message was a comment on the work, or the answer.
const PHASE: &str = "phase";

pub struct Responses;

impl Api for Responses {
    fn path(&self) -> &'static str {
        "responses"
    }

    fn encode(&self, request: &Request) -> Value {
        let mut input = Vec::new();
        for message in &request.messages {
            match message {
                Message::User { text, media } => {
                    input.push_mut(json!({"type": "message", "role": "user"}))["content"] =
                        content(text, media);
                }
                Message::Assistant(response) => add_items(response, &mut input),
            }
        }
        let mut body =
            json!({"model": request.model, "stream": true, "store": false, "instructions": request.system});
        body["input"] = input.into();
        if request.has_optional_fields {
            (body["include"], body["prompt_cache_key"]) =
                (json!(["reasoning.encrypted_content"]), request.cache_key.into());
        }
        if request.forbids_calls {
            body["tool_choice"] = "none".into();
        }
        body
    }

    fn encode_tool(&self, Definition { name, description, parameters, .. }: &Definition) -> Box<RawValue> {
        #[derive(Serialize)]
        #[serde(tag = "type", rename = "function")]
        struct Tool<'a> {
            name: &'a str,
            description: &'a str,
            parameters: &'a RawValue,
            /// Left out, it would make every argument required.
            strict: bool,
        }
        raw(&Tool { name, description, parameters, strict: false })
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<Stream>::default()
    }
}

fn content(text: &str, media: &[Media]) -> Value {
    let part = |file: &Media| match file.is_pdf() {
        true => json!({"type": "input_file", "filename": file.name, "file_data": file.data_url()}),
        false => json!({"type": "input_image", "image_url": file.data_url(), "detail": "auto"}),
    };
    match media {
        [] => text.into(),
        _ => {
            [json!({"type": "input_text", "text": text})].into_iter().chain(media.iter().map(part)).collect()
        }
    }
}

fn add_items(Response { text, calls, provenance }: &Response, input: &mut Vec<Value>) {
    input.extend(
        provenance.extras.get(REASONING_ITEMS).and_then(Value::as_array).into_iter().flatten().cloned(),
    );
    if !text.is_empty() {
        let message = input.push_mut(json!({"type": "message", "role": "assistant", "content": text}));
        provenance.extras.get(PHASE).into_iter().for_each(|phase| message[PHASE] = phase.clone());
    }
    for call in calls {
        input.push(json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}));
    }
    for call in calls {
        input.push_mut(json!({"type": "function_call_output", "call_id": call.id}))["output"] =
            content(&call.result, &call.images);
    }
}

#[derive(Default)]
struct Stream {
    /// Whether the message or the summary under way has come in deltas.
    has_deltas: bool,
    has_text: bool,
    items_done: usize,
}

#[derive(Deserialize)]
struct Event {
    #[serde(default)]
    r#type: String,
    delta: Option<Value>,
    item: Option<Value>,
    response: Option<Outcome>,
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Outcome {
    output: Option<Vec<Value>>,
    usage: Value,
    error: Value,
    incomplete_details: Value,
}

impl Decoder for Stream {
    fn decode(&mut self, data: &str, output: &mut Output) -> Result<(), ModelError> {
        if data == "[DONE]" {
            return Ok(());
        }
        let Event { r#type, delta, item, response, error } = parse(data)?;
        let delta = delta.as_ref().and_then(Value::as_str).unwrap_or_default();
        match r#type.as_str() {
            _ if let Some(error) = error => return Err(ModelError::from_error_object(&error)),
            "error" => return Err(ModelError::from_error_object(&parse(data)?)),
            "response.output_text.delta" | "response.refusal.delta" => self.add_text(delta, output),
            "response.reasoning_text.delta" | "response.reasoning_summary_text.delta" => {
                output.reasoning += delta
            }
            "response.reasoning_summary_text.done" => output.reasoning += "\n\n",
            "response.output_item.done" => self.add_item(item.ok_or(ModelError::Malformed)?, output)?,
            end @ ("response.completed" | "response.incomplete" | "response.failed") => {
                let Outcome { output: items, usage, error, incomplete_details } =
                    response.unwrap_or_default();
                if let Some(input_tokens) = usage["input_tokens"].as_i64() {
                    let total = output.usage.get_or_insert_default();
                    (total.input_tokens, total.output_tokens) =
                        (input_tokens, usage["output_tokens"].as_i64().unwrap_or(0));
                }
                // Some servers give their items only here.
                for item in items.filter(|_| self.items_done == 0).into_iter().flatten() {
                    self.add_item(item, output)?;
                }
                match end {
                    "response.completed" => output.finish = Some(FinishReason::Complete),
                    "response.failed" => return Err(ModelError::from_error_object(&error)),
                    _ => output.finish_with(incomplete_details["reason"].as_str().or(Some("incomplete"))),
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Stream {
    fn add_text(&mut self, text: &str, output: &mut Output) {
        if self.has_text && !self.has_deltas {
            output.text += "\n\n";
        }
        (self.has_text, self.has_deltas) = (true, true);
        output.text += text;
    }

    fn add_item(&mut self, mut item: Value, output: &mut Output) -> Result<(), ModelError> {
        self.items_done += 1;
        let text = |key: &str| item[key].as_str().unwrap_or_default();
        match text("type") {
            "function_call" => output.calls.begin(text("call_id"), text("name"), text("arguments")),
            "message" => {
                let (parts, was_streamed) =
                    (item["content"].as_array().into_iter().flatten(), self.has_deltas);
                for part in parts {
                    part["text"]
                        .as_str()
                        .filter(|_| !was_streamed)
                        .into_iter()
                        .for_each(|text| self.add_text(text, output));
                    for source in part["annotations"].as_array().into_iter().flatten() {
                        source["url"]
                            .as_str()
                            .and_then(|url| output.cite(url, source["title"].as_str().unwrap_or_default()));
                    }
                }
                self.has_deltas = false;
                match item[PHASE].as_str() {
                    Some(phase) => output.calls.replace_extra(PHASE, phase.into()),
                    None => Ok(()),
                }
            }
            // One that has only an id would be looked for in the provider's store.
            "reasoning" if !text("encrypted_content").is_empty() || item["content"].get(0).is_some() => {
                item.as_object_mut()
                    .into_iter()
                    .for_each(|fields| fields.retain(|key, it| key != "status" && !it.is_null()));
                output.calls.add_item(REASONING_ITEMS, item, |_, _| false)
            }
            _ => Ok(()),
        }
    }
}
