//! A model that is away, or refuses what it is sent.

use std::sync::Arc;

use serde_json::json;

use super::{apis::messages_text, say};
use crate::harness::{Call, Model, Stack, Step, text_of};

#[tokio::test]
async fn a_fallback_answers_without_the_first_models_key_and_the_first_is_tried_again_next_turn() {
    let second = Model::start().await;
    let keys = format!(
        "api_key_env = 'TEST_API_KEY'\n[[assistant.default.fallback]]\napi = 'anthropic'\nurl = '{}'",
        second.url
    );
    let stack = Stack::with().assistant(&keys).start().await;
    stack.model.on("hi", [Step::Refuse(401, "", json!({}))]);
    second.on("hi", messages_text("From the second."));
    let chat = stack.chat_as("ana").await;
    assert_eq!(text_of(&chat.ask("hi").await), "From the second.");
    assert!(!format!("{:?}", second.calls("hi")[0].headers).contains("secret"));
    assert_eq!(text_of(&chat.ask("again").await), "You said: again");
    assert!(second.calls("again").is_empty());
}

#[tokio::test]
async fn a_model_that_is_loading_is_waited_for_past_the_retries() {
    let stack = Stack::with().assistant("retries = 1").start().await;
    let loading = || [Step::Refuse(503, "", json!({"error": {"message": "Loading model"}}))];
    stack.model.on("hi", loading()).on("hi", loading()).on("hi", say("Loaded."));
    assert_eq!(text_of(&stack.chat_as("ana").await.ask("hi").await), "Loaded.");
}

#[tokio::test]
async fn an_overflow_in_unknown_words_is_outlived_and_logged_without_the_prompt() {
    let stack = Stack::start().await;
    let small_model = |call: &Call| match call.body.to_string().len() {
        ..8000 => Step::event(json!({"choices": [{"delta": {"content": "Fits."}, "finish_reason": "stop"}]})),
        _ => Step::Refuse(400, "", json!({"error": "Too many tokens near 'Kelburn'"})),
    };
    stack.model.on("last", [Step::From(Arc::new(small_model))]);
    let chat = stack.chat_as("ana").await;
    chat.ask(&"Kelburn ".repeat(2000)).await;
    assert_eq!(text_of(&chat.ask("last").await), "Fits.");
    let logs = stack.logs();
    assert!(logs.contains("too many tokens") && !logs.to_lowercase().contains("kelburn"), "{logs}");
}
