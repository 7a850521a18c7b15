//! Migrates a transcript of release 0.1.0, which is a list of chat completion messages.
//!
//! It does not say which model made it, so its reasoning is never sent again.

use serde::Deserialize;

use super::{AnsweredCall, Response};

#[derive(Deserialize)]
struct Message {
    content: Option<String>,
    #[serde(default)]
    tool_calls: Vec<Call>,
    tool_call_id: Option<String>,
}

#[derive(Deserialize)]
struct Call {
    id: String,
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    arguments: String,
}

pub fn read(json: &str) -> Option<Vec<Response>> {
    let mut responses = Vec::<Response>::new();
    for Message { content, tool_calls, tool_call_id } in serde_json::from_str::<Vec<_>>(json).ok()? {
        let text = content.unwrap_or_default();
        if let Some(id) = tool_call_id {
            responses.last_mut()?.calls.iter_mut().find(|call| call.id == id)?.result = text;
            continue;
        }
        let call = |Call { id, function: Function { name, arguments } }| AnsweredCall {
            id,
            name,
            arguments,
            ..Default::default()
        };
        responses.push(Response {
            text,
            calls: tool_calls.into_iter().map(call).collect(),
            ..Default::default()
        });
    }
    Some(responses)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn calls_keep_their_results_and_lose_their_reasoning() {
        let call =
            json!({"id": "c", "type": "function", "function": {"name": "f", "arguments": "{\"n\":1}"}});
        let stored = json!([
            {"role": "assistant", "content": null, "reasoning_content": "Hm.", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": "Two."},
            {"role": "assistant", "content": "It is two."},
        ]);
        let call = json!({"id": "c", "name": "f", "arguments": "{\"n\":1}", "result": "Two."});
        assert_eq!(
            json!(read(&stored.to_string())),
            json!([{"text": "", "calls": [call]}, {"text": "It is two."}])
        );
    }
}
