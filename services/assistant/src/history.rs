//! The size of the history, and text that stands in for the parts of it that an agent cannot be sent.

use liaison_proto::{conversation::Operation, worker::Exchange};
use serde_json::json;

use crate::tools::{ToolSource, arguments_for_model, result_for_model};

pub const OMITTED: &str = "The earliest part of this conversation is left out, because it is too long. \
                           If you need something from it, say so and ask.";
/// For a transcript that is not in this agent's form, as after a change of the assistant's `agent`.
pub const UNREADABLE: &str = "(An answer was given, but it is no longer available to you.)";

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
    let entry = |operation: &Operation| {
        let arguments = arguments_for_model(operation);
        json!({"tool": operation.capability, "arguments": arguments, "result": result_for_model(operation, ToolSource::External)})
    };
    let entries: Vec<_> = operations.into_iter().map(entry).collect();
    (!entries.is_empty())
        .then(|| format!("[The tool calls of this turn, and what came of each: {}]", json!(entries)))
}
