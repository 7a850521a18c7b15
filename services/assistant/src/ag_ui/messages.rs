//! The messages that an agent adds in one turn, put together from its events. They stay in AG-UI's own form.
//!
//! Some providers number each response's tool calls afresh, so an id means the latest call that has it.

use std::collections::HashSet;

use liaison_proto::conversation::Operation;
use liaison_types::Id;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    endpoint::ModelError,
    images::ImagePolicy,
    tools::{ToolSource, one_line, result_for_model},
    transcript,
};

pub const MAX_MESSAGES: usize = 2000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Messages(Vec<Value>);

impl Messages {
    pub fn all(&self) -> &[Value] {
        &self.0
    }

    /// Of a snapshot of the whole thread, this turn's part is what follows the member's message. Not every agent keeps its id.
    pub fn replace(&mut self, mut snapshot: Vec<Value>, input_id: &str) {
        let input = snapshot.iter().rposition(|message| message["id"] == input_id);
        let start = input
            .or_else(|| snapshot.iter().rposition(|message| message["role"] == "user"))
            .map_or(0, |at| at + 1);
        self.0 = snapshot
            .drain(start..)
            .filter(|it| it.is_object() && it["role"] != "activity")
            .take(MAX_MESSAGES)
            .collect();
    }

    pub fn write(&mut self, id: &str, role: &str, text: &str) -> Result<(), ModelError> {
        append(&mut self.message(id, role)?["content"], text);
        Ok(())
    }

    pub fn begin_call(&mut self, id: &str, name: &str, parent: Option<String>) -> Result<(), ModelError> {
        // A resumed run may announce the call that it was interrupted at again.
        if self.unanswered().contains(&id)
            && let Some(call) = self.call_mut(id)
        {
            *call = new_call(id, name);
            return Ok(());
        }
        let parent = parent.unwrap_or_else(|| Id::sorted().to_string());
        let calls = &mut self.message(&parent, "assistant")?["toolCalls"];
        match calls {
            Value::Array(calls) if calls.len() >= MAX_MESSAGES => return Err(ModelError::TooManyCalls),
            Value::Array(calls) => calls.push(new_call(id, name)),
            _ => *calls = json!([new_call(id, name)]),
        }
        Ok(())
    }

    pub fn write_arguments(&mut self, id: &str, text: &str) {
        if let Some(arguments) = self.call_mut(id).and_then(|call| call.pointer_mut("/function/arguments")) {
            append(arguments, text);
        }
    }

    /// Replaces a call's arguments with those that an approver edited.
    pub fn replace_arguments(&mut self, id: &str, json: String) {
        if let Some(arguments) = self.call_mut(id).and_then(|call| call.pointer_mut("/function/arguments")) {
            *arguments = json.into();
        }
    }

    pub fn answer(&mut self, id: &str, call: &str, content: Value) -> Result<(), ModelError> {
        let message = self.message(id, "tool")?;
        (message["toolCallId"], message["content"]) = (call.into(), content);
        Ok(())
    }

    /// Keeps reasoning that the agent's provider wants back, on its message or its call.
    pub fn set_encrypted_value(&mut self, id: &str, value: String) {
        let entity = match self.0.iter().rposition(|message| message["id"] == id) {
            Some(at) => self.0.get_mut(at),
            None => self.call_mut(id),
        };
        entity.into_iter().for_each(|entity| entity["encryptedValue"] = value.as_str().into());
    }

    /// The call's `name` and `arguments`.
    pub fn call(&self, id: &str) -> Option<&Value> {
        self.0.iter().flat_map(calls).rfind(|call| call["id"] == id).map(|call| &call["function"])
    }

    /// The id and the `function` of each call that has no result.
    pub fn open_calls(&self) -> Vec<(&str, &Value)> {
        self.unanswered().into_iter().filter_map(|id| Some((id, self.call(id)?))).collect()
    }

    /// The id and the `function` of each call, with the content of its result if it has one.
    pub fn calls_and_results(&self) -> impl Iterator<Item = (&str, &Value, Option<&Value>)> {
        self.0.iter().enumerate().flat_map(move |(at, message)| {
            calls(message).iter().filter_map(move |call| {
                let id = call["id"].as_str()?;
                let result = self.0[at..].iter().find(|later| later["toolCallId"] == id);
                Some((id, &call["function"], result.map(|result| &result["content"])))
            })
        })
    }

    /// Gives a result to each call that has none. Providers refuse a history with such a call.
    pub fn close_open_calls(&mut self, result: impl Fn(&str) -> String) {
        let answer = |id| json!({"id": Id::sorted().to_string(), "role": "tool", "toolCallId": id, "content": result(id)});
        let answers: Vec<_> = self.unanswered().into_iter().map(answer).collect();
        self.0.extend(answers);
    }

    /// Gives each operation's call its present result, and returns the operations whose calls are not here.
    pub fn update_results<'a>(&mut self, operations: &'a [Operation]) -> Vec<&'a Operation> {
        let mut results: Vec<_> = self.0.iter_mut().filter(|message| message["role"] == "tool").collect();
        let mut missing = Vec::new();
        for operation in operations.iter().rev() {
            let is_own = |id: &str| one_line(id) == operation.call_id;
            match results.iter().rposition(|result| result["toolCallId"].as_str().is_some_and(is_own)) {
                Some(at) => {
                    let (result, content) = (
                        results.remove(at),
                        transcript::content(&result_for_model(operation, ToolSource::External)),
                    );
                    *result = json!({"id": result["id"], "role": "tool", "toolCallId": result["toolCallId"], "content": content});
                }
                None => missing.push(operation),
            }
        }
        missing.reverse();
        missing
    }

    /// Adds an assistant message.
    pub fn push_text(&mut self, id: String, text: &str) {
        self.0.push(json!({"id": id, "role": "assistant", "content": text}));
    }

    /// Records the messages from index `first` on in the image policy.
    pub fn record_image_sources(&self, first: usize, images: &mut ImagePolicy) {
        for message in self.0.iter().skip(first) {
            if message["role"] == "tool" {
                images.record_tool_result(&transcript::content(&message["content"]));
                continue;
            }
            let arguments = calls(message).iter().map(|call| &call["function"]["arguments"]);
            arguments
                .chain([&message["content"]])
                .filter_map(Value::as_str)
                .for_each(|it| images.record_output(it));
        }
    }

    pub fn retain_assistant_text(&mut self) {
        self.0.retain(|message| assistant_text(message).is_some());
        self.0
            .iter_mut()
            .for_each(|it| *it = json!({"id": it["id"], "role": "assistant", "content": it["content"]}));
    }

    fn message(&mut self, id: &str, role: &str) -> Result<&mut Value, ModelError> {
        match self.0.iter().rposition(|message| message["id"] == id && message["role"] == role) {
            Some(at) => Ok(&mut self.0[at]),
            None if self.0.len() >= MAX_MESSAGES => Err(ModelError::TooManyCalls),
            None => Ok(self.0.push_mut(json!({"id": id, "role": role}))),
        }
    }

    /// The ids of the calls that no result follows.
    fn unanswered(&self) -> Vec<&str> {
        let (mut answered, mut open) = (HashSet::new(), Vec::new());
        for message in self.0.iter().rev() {
            answered.extend(message["toolCallId"].as_str());
            let ids = calls(message).iter().rev().filter_map(|call| call["id"].as_str());
            open.extend(ids.filter(|id| !answered.remove(id)));
        }
        open.reverse();
        open
    }

    fn call_mut(&mut self, id: &str) -> Option<&mut Value> {
        let lists =
            self.0.iter_mut().rev().filter_map(|message| message.get_mut("toolCalls")?.as_array_mut());
        lists.flat_map(|calls| calls.iter_mut().rev()).find(|call| call["id"] == id)
    }
}

/// The result of the latest call in a snapshot of the thread whose id is the one sought.
pub fn result_in(snapshot: &[Value], is_sought: impl Fn(&str) -> bool) -> Option<&Value> {
    let is_sought = |id: &Value| id.as_str().is_some_and(&is_sought);
    let is_later = |message: &&Value| {
        message["role"] != "user" && !calls(message).iter().any(|call| is_sought(&call["id"]))
    };
    snapshot.iter().rev().take_while(is_later).find(|message| is_sought(&message["toolCallId"]))
}

/// The text of a message, if it is the assistant's own.
pub fn assistant_text(message: &Value) -> Option<&str> {
    let is_own = message["role"] == "assistant" && message["subagentRunId"].is_null();
    message["content"].as_str().filter(|text| is_own && !text.is_empty())
}

fn calls(message: &Value) -> &[Value] {
    message["toolCalls"].as_array().map_or(&[], Vec::as_slice)
}

fn new_call(id: &str, name: &str) -> Value {
    json!({"id": id, "type": "function", "function": {"name": name, "arguments": ""}})
}

fn append(place: &mut Value, text: &str) {
    match place {
        Value::String(before) => before.push_str(text),
        _ => *place = text.into(),
    }
}
