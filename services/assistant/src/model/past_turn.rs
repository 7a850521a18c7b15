//! Converts an earlier turn into chat messages, with current tool results, and abridges it to fit.

use liaison_proto::{conversation::Operation, worker::Exchange};
use liaison_types::text::{abridge, abridge_object, fair_cap};
use serde_json::Value;

use crate::{
    history::{UNREADABLE, summarize_calls},
    images::ImagePolicy,
    tools::{BuiltInTools, ToolSource, one_line, result_for_model},
    transcript::{self, NO_ANSWER, message},
};

/// The assistant's messages in the turn, with each call's current result. They are also recorded in `images`.
pub fn messages(exchange: &Exchange, tools: &BuiltInTools, images: &mut ImagePolicy) -> Vec<Value> {
    let mut messages: Vec<Value> = match exchange.transcript.as_str() {
        "" => Vec::new(),
        json => serde_json::from_str(json).unwrap_or_else(|_| {
            tracing::warn!(input = exchange.input_id, "an earlier turn's transcript is not a model's");
            vec![message("assistant", UNREADABLE)]
        }),
    };
    let missing = update_results(&mut messages, &exchange.operations, tools);
    transcript::record_image_sources(&messages, 0, images);
    for operation in missing {
        images.record_output(&operation.arguments);
        transcript::record_result_images(
            images,
            &operation.capability,
            &result_for_model(operation, ToolSource::External).to_string(),
        );
    }
    if let Some(reply) = exchange.reply.as_deref().filter(|reply| !reply.is_empty()) {
        images.record_output(reply);
        messages.push(message("assistant", reply));
    }
    match (summarize_calls(missing), messages.last_mut().and_then(|last| last.get_mut("content"))) {
        (Some(record), Some(Value::String(words))) => *words = format!("{record}\n\n{words}"),
        (Some(record), _) => messages.push(message("assistant", record)),
        (None, None) => messages.push(message("assistant", NO_ANSWER)),
        (None, Some(_)) => {}
    }
    messages
}

/// Returns the operations that come after the transcript's last call. Ids can repeat, so the order decides.
fn update_results<'a>(
    messages: &mut [Value],
    mut operations: &'a [Operation],
    tools: &BuiltInTools,
) -> &'a [Operation] {
    for message in messages {
        if let [operation, rest @ ..] = operations
            && message["tool_call_id"].as_str().is_some_and(|id| one_line(id) == operation.call_id)
        {
            message["content"] =
                transcript::content(&result_for_model(operation, tools.source(&operation.capability))).into();
            operations = rest;
        }
    }
    operations
}

/// Cuts the longest texts of a turn until all fit in about `max_bytes`.
pub fn abridge_to(messages: &mut [Value], max_bytes: usize) {
    let mut texts = Vec::new();
    messages.iter_mut().for_each(|message| collect_texts("", message, &mut texts));
    let cap = fair_cap(texts.iter().map(|(_, text)| text.len()), max_bytes);
    for (key, text) in texts {
        *text = if key == "arguments" { abridge_object(text, cap) } else { abridge(text, cap) }.into_owned();
    }
}

/// Ids, signatures and images must stay as they are.
fn collect_texts<'a>(key: &'a str, value: &'a mut Value, texts: &mut Vec<(&'a str, &'a mut String)>) {
    if !matches!(key, "" | "content" | "text" | "reasoning_content" | "tool_calls" | "function" | "arguments")
    {
        return;
    }
    match value {
        Value::String(text) => texts.push((key, text)),
        Value::Array(items) => items.iter_mut().for_each(|item| collect_texts(key, item, texts)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| collect_texts(key, field, texts)),
        _ => {}
    }
}
