//! Tools from MCP servers, the consent that they need, and what a crash does to both.

mod commits;
mod consent;
mod crashes;
mod questions;
mod record;
mod results;
mod rules;
mod servers;

use std::sync::Arc;

use serde_json::{Value, json};

use crate::harness::{Call, Chat, Member, Stack, Step, ToolServer, eventually};

/// What the scripted model says once it has its results.
pub const DONE: &str = "Done.";

/// An assistant with the server's tools and these keys for it, and a chat of the member `ana`.
pub async fn start(tools: &ToolServer, keys: &str) -> (Stack, Chat) {
    let stack = Stack::with().assistant(&(tools.table("billing") + keys)).start().await;
    let chat = stack.chat_as("ana").await;
    (stack, chat)
}

/// A tool that takes any arguments, and needs no approval.
pub fn reader(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}})
}

fn has_results(call: &Call) -> bool {
    call.messages().last().unwrap()["role"] == "tool"
}

/// Has the model answer `prompt` with one call, and its result with `DONE`, however often it is asked.
pub fn script(stack: &Stack, prompt: &str, tool: &'static str, arguments: Value) {
    let step = move |call: &Call| {
        if has_results(call) { Step::text(DONE) } else { Step::call(tool, arguments.clone()) }
    };
    stack.model.on(prompt, [Step::From(Arc::new(step)), Step::finish()]);
}

/// Sends `prompt`, which the model answers with one call.
pub async fn request(
    stack: &Stack,
    chat: &Chat,
    prompt: &str,
    tool: &'static str,
    arguments: Value,
) -> String {
    script(stack, prompt, tool, arguments);
    chat.send(prompt).await
}

/// Asks for a refund of 500 on `order`, which is the prompt too.
pub async fn refund(stack: &Stack, chat: &Chat, order: &str) -> String {
    request(stack, chat, order, "refund", json!({"order": order, "cents": 500})).await
}

/// Waits for what the model is told of its call.
pub async fn told(stack: &Stack, prompt: &str) -> String {
    eventually("the model to get a result", async || stack.model.calls(prompt).iter().any(has_results)).await;
    let call = stack.model.calls(prompt).into_iter().rfind(has_results).unwrap();
    call.messages().last().unwrap()["content"].as_str().unwrap().into()
}

pub async fn says(chat: &Chat, words: &str) {
    eventually(words, async || chat.texts().await.iter().any(|text| text.contains(words))).await;
}

async fn asks(member: &Member) -> Vec<Value> {
    serde_json::from_value(member.get("/v2/messages?limit=100").await.expect(200)["data"].take()).unwrap()
}

/// Waits for an open ask that has these words in it.
pub async fn pending(member: &Member, words: &str) -> Value {
    let find = async || {
        asks(member)
            .await
            .into_iter()
            .find(|ask| ask["status"] == "pending" && ask.to_string().contains(words))
    };
    eventually("an ask", async || find().await.is_some()).await;
    find().await.unwrap()
}

pub async fn reconciling(stack: &Stack) -> Vec<Value> {
    serde_json::from_str(&stack.run(&["operation", "list", "--status", "reconciling", "--json"]).await)
        .unwrap()
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in {text:?}");
}
