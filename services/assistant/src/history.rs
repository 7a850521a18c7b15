//! The size of the history, and text that stands in for the parts of it that an agent cannot be sent.

use liaison_proto::{
    conversation::Operation,
    worker::{Exchange, MessageContext},
};
use serde_json::{Value, json};

use crate::{
    input::notes,
    tools::{ToolSource, arguments_for_model, result_for_model},
};

pub const OMITTED: &str = "The earliest part of this conversation is left out, because it is too long. \
                           If you need something from it, say so and ask.";
/// For a transcript that is not in this agent's form, as after a change of the assistant's `agent`.
pub const UNREADABLE: &str = "(An answer was given, but it is no longer available to you.)";
const REPLACED: &str = "[An earlier version of this message, or of its answer, was replaced. The tool calls below were made \
                        for it, and are not undone. Take them into account, and repeat none that changes something.]";

/// The size of the assistant's part in an earlier turn.
pub fn answer_bytes(exchange: &Exchange) -> usize {
    let call = |call: &Operation| {
        call.arguments.len() + call.result.as_ref().map_or(0, |result| result.text.len() + result.data.len())
    };
    let reply = exchange.reply.as_ref().map_or(0, String::len);
    exchange.transcript.len() + reply + exchange.operations.iter().map(call).sum::<usize>()
}

/// Describes calls that a transcript lacks. It is plain text, because some providers reject a tool call that they did
/// not generate.
pub fn summarize_calls<'a>(operations: impl IntoIterator<Item = &'a Operation>) -> Option<String> {
    let entries: Vec<_> = operations.into_iter().map(describe).collect();
    (!entries.is_empty())
        .then(|| format!("[The tool calls of this turn, and what came of each: {}]", json!(entries)))
}

/// Describes the calls of the turns that a message's own has replaced. `own_calls` are those that were no operations.
pub fn replaced_calls(message: &MessageContext, own_calls: Vec<Value>) -> Option<String> {
    let entries = Vec::from_iter(message.replaced.as_ref()?.operations.iter().map(describe).chain(own_calls));
    (!entries.is_empty())
        .then(|| format!("{REPLACED}\n{}", notes::json_data("tool-calls", &json!(entries).to_string())))
}

fn describe(operation: &Operation) -> Value {
    let (arguments, result) =
        (arguments_for_model(operation), result_for_model(operation, ToolSource::External));
    json!({"tool": operation.capability, "arguments": arguments, "result": result})
}
