//! OpenAI's Chat Completions API, with what the many servers that copy it have added.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use super::{Api, Decoder, Message, Output, Request, calls::Fragment, parse, raw};
use crate::{
    endpoint::ModelError,
    input::Media,
    tools::Definition,
    transcript::{AnsweredCall, Response},
};

/// DeepSeek's field, which it wants back on every answer.
const REASONING_CONTENT: &str = "reasoning_content";
/// Ollama's and vLLM's, which they want back with calls.
const REASONING: &str = "reasoning";
/// OpenRouter's, which stands for its `reasoning` too.
const REASONING_DETAILS: &str = "reasoning_details";

pub struct Chat;

impl Api for Chat {
    fn path(&self) -> &'static str {
        "chat/completions"
    }

    fn encode(&self, request: &Request) -> Value {
        let has_reasoning = |message: &Message| matches!(message, Message::Assistant(it) if it.provenance.extras.contains_key(REASONING_CONTENT));
        let needs_reasoning = request.needs_reasoning || request.messages.iter().any(has_reasoning);
        let mut messages = vec![json!({"role": "system", "content": request.system})];
        for message in &request.messages {
            match message {
                Message::User { text, media } => messages.push(user(text, media)),
                Message::Assistant(response) => {
                    messages.push(assistant(response, needs_reasoning));
                    let result = |call: &AnsweredCall| json!({"role": "tool", "tool_call_id": call.id, "content": call.result});
                    messages.extend(response.calls.iter().map(result));
                    // A tool's message can hold only text.
                    let images = Vec::from_iter(response.calls.iter().flat_map(|call| call.images.clone()));
                    messages.extend(
                        (!images.is_empty()).then(|| user("[The images in those tools' results.]", &images)),
                    );
                }
            }
        }
        let mut body = json!({"model": request.model, "stream": true});
        body["messages"] = messages.into();
        if request.has_optional_fields {
            body["stream_options"] = json!({"include_usage": true});
        }
        if request.forbids_calls {
            body["tool_choice"] = "none".into();
        }
        body
    }

    fn encode_tool(&self, tool: &Definition) -> Box<RawValue> {
        #[derive(Serialize)]
        #[serde(tag = "type", rename = "function")]
        struct Tool<'a> {
            function: &'a Definition,
        }
        raw(&Tool { function: tool })
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(Self)
    }
}

/// Its content is a plain string unless it has files, since not every server takes parts.
fn user(text: &str, media: &[Media]) -> Value {
    let part = |file: &Media| match file.is_pdf() {
        true => json!({"type": "file", "file": {"filename": file.name, "file_data": file.data_url()}}),
        false => json!({"type": "image_url", "image_url": {"url": file.data_url()}}),
    };
    let mut message = json!({"role": "user"});
    message["content"] = match media {
        [] => text.into(),
        _ => [json!({"type": "text", "text": text})].into_iter().chain(media.iter().map(part)).collect(),
    };
    message
}

fn assistant(response: &Response, needs_reasoning: bool) -> Value {
    let mut message = response.provenance.extras.clone();
    if response.calls.is_empty() || message.contains_key(REASONING_DETAILS) {
        message.remove(REASONING);
    }
    if needs_reasoning {
        message.entry(REASONING_CONTENT).or_insert("".into());
    }
    let call = |call: &AnsweredCall| {
        let mut fields = Value::from(call.extras.clone());
        (fields["id"], fields["type"]) = (call.id.as_str().into(), "function".into());
        fields["function"] = json!({"name": call.name, "arguments": call.arguments});
        fields
    };
    message.insert("role".into(), "assistant".into());
    message.insert("content".into(), Some(response.text.as_str()).filter(|text| !text.is_empty()).into());
    if !response.calls.is_empty() {
        message.insert("tool_calls".into(), response.calls.iter().map(call).collect());
    }
    message.into()
}

/// Providers differ in what they leave out and what they set to null, so all of it is optional.
#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<TokenCounts>,
    error: Option<Value>,
    /// Perplexity's sources, in the order in which its text numbers them.
    search_results: Option<Vec<Value>>,
    citations: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Delta {
    /// Text or, from Mistral, a list of parts.
    content: Option<Value>,
    refusal: Option<String>,
    tool_calls: Option<Vec<Fragment>>,
    annotations: Option<Vec<Value>>,
    /// Gemini's signature.
    extra_content: Option<Value>,
    reasoning_content: Option<Value>,
    reasoning: Option<Value>,
    reasoning_details: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct TokenCounts {
    prompt_tokens: Option<i64>,
    completion_tokens: Option<i64>,
}

impl Decoder for Chat {
    fn decode(&mut self, data: &str, output: &mut Output) -> Result<(), ModelError> {
        if data == "[DONE]" {
            output.finish.get_or_insert(super::FinishReason::Complete);
            return Ok(());
        }
        let chunk: Chunk = parse(data)?;
        if let Some(TokenCounts { prompt_tokens, completion_tokens }) = chunk.usage {
            let usage = output.usage.get_or_insert_default();
            (usage.input_tokens, usage.output_tokens) =
                (prompt_tokens.unwrap_or(0), completion_tokens.unwrap_or(0));
        }
        if let Some(error) = chunk.error {
            return Err(ModelError::from_error_object(&error));
        }
        chunk.search_results.or(chunk.citations).iter().flatten().for_each(|source| cite(source, output));
        let Some(choice) = chunk.choices.into_iter().flatten().next() else { return Ok(()) };
        choice.delta.map_or(Ok(()), |delta| add(delta, output))?;
        output.finish_with(choice.finish_reason.as_deref());
        Ok(())
    }
}

fn add(delta: Delta, output: &mut Output) -> Result<(), ModelError> {
    match &delta.content {
        None => {}
        Some(Value::String(text)) => output.text += text,
        Some(Value::Array(parts)) => {
            for part in parts {
                output.text.extend(part["text"].as_str());
                let thoughts = part["thinking"].as_array().into_iter().flatten();
                output.reasoning.extend(thoughts.filter_map(|thought| thought["text"].as_str()));
            }
        }
        Some(_) => return Err(ModelError::Malformed),
    }
    output.text.extend(delta.refusal);
    // A server that has several of these says the same in each.
    let details = delta.reasoning_details.iter().flatten();
    match [&delta.reasoning_content, &delta.reasoning].into_iter().flatten().find_map(Value::as_str) {
        Some(text) => output.reasoning += text,
        None => {
            output.reasoning.extend(details.filter_map(|it| it["text"].as_str().or(it["summary"].as_str())))
        }
    }
    delta.annotations.iter().flatten().for_each(|annotation| cite(&annotation["url_citation"], output));
    delta.tool_calls.into_iter().flatten().try_for_each(|fragment| output.calls.add(fragment))?;
    for (key, value) in [
        ("extra_content", delta.extra_content),
        (REASONING_CONTENT, delta.reasoning_content),
        (REASONING, delta.reasoning),
    ] {
        value.map_or(Ok(()), |value| output.calls.add_extra(key, value))?;
    }
    for piece in delta.reasoning_details.into_iter().flatten() {
        output.calls.add_item(REASONING_DETAILS, piece, join_details)?;
    }
    Ok(())
}

fn cite(source: &Value, output: &mut Output) {
    let url = source["url"].as_str().or(source.as_str());
    url.and_then(|url| output.cite(url, source["title"].as_str().unwrap_or_default()));
}

/// One detail comes in many pieces, and its signature is for their whole text.
fn join_details(last: &mut Value, piece: &Value) -> bool {
    const KNOWN: [&str; 5] = ["text", "summary", "signature", "id", "format"];
    let is_signed = last["signature"].as_str().is_some_and(|signature| !signature.is_empty());
    let is_same =
        piece["type"] != "reasoning.encrypted" && ["type", "index"].iter().all(|key| last[key] == piece[key]);
    let (Some(last), Some(piece), true) = (last.as_object_mut(), piece.as_object(), is_same && !is_signed)
    else {
        return false;
    };
    for (key, value) in piece.iter().filter(|(key, value)| !value.is_null() && KNOWN.contains(&key.as_str()))
    {
        match (last.get_mut(key), value) {
            (Some(Value::String(text)), Value::String(more)) if key == "text" || key == "summary" => {
                text.push_str(more)
            }
            _ => _ = last.insert(key.clone(), value.clone()),
        }
    }
    true
}
