//! One conversation on the Responses and Messages APIs, and its move to another provider.

use serde_json::{Value, json};

use super::say;
use crate::harness::{Stack, Step, text_of};

fn events(events: Value) -> Vec<Step> {
    events.as_array().unwrap().iter().cloned().map(Step::event).collect()
}

fn responses_text(text: &str) -> Vec<Step> {
    events(json!([
        {"type": "response.output_text.delta", "delta": text},
        {"type": "response.completed", "response": {"usage": {"input_tokens": 7, "output_tokens": 3}}},
    ]))
}

pub fn messages_text(text: &str) -> Vec<Step> {
    events(json!([
        {"type": "message_start", "message": {"usage": {"input_tokens": 2, "cache_read_input_tokens": 5}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 3}},
        {"type": "message_stop"},
    ]))
}

#[tokio::test]
async fn on_the_responses_api_a_call_goes_back_with_its_reasoning_and_the_operators_fields() {
    let keys = "api = 'responses'\ntools = ['documents']\nrequest = { reasoning = { effort = 'low' } }
                headers_env = { api-key = 'TEST_API_KEY' }";
    let stack = Stack::with().assistant(keys).start().await;
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"});
    let call = json!({"type": "function_call", "call_id": "c1", "name": "list_documents", "arguments": "{}"});
    let calling = events(json!([
        {"type": "response.output_item.done", "item": reasoning},
        {"type": "response.output_item.done", "item": call},
        {"type": "response.completed", "response": {"usage": {"input_tokens": 1, "output_tokens": 1}}},
    ]));
    stack.model.on("go", calling).on("go", responses_text("None yet."));
    let chat = stack.chat_as("ana").await;
    assert_eq!(text_of(&chat.ask("go").await), "None yet.");

    let second = &stack.model.calls("go")[1];
    let [_, sent_reasoning, sent_call, result] = second.body["input"].as_array().unwrap().as_slice() else {
        panic!("{}", second.body)
    };
    assert_eq!((sent_reasoning, sent_call, &result["call_id"]), (&reasoning, &call, &json!("c1")));
    assert_eq!((&second.body["store"], &second.body["reasoning"]["effort"]), (&json!(false), &json!("low")));
    assert_eq!(second.headers["api-key"], "secret-of-the-model");
    assert_eq!(chat.summary().await["usage"], json!({"inputTokens": 8, "outputTokens": 4}));
}

#[tokio::test]
async fn signed_thinking_goes_back_to_the_model_that_made_it_and_to_no_other() {
    let keys = "api = 'anthropic'\ntools = ['documents']\napi_key_env = 'TEST_API_KEY'";
    let mut stack = Stack::with().assistant(keys).start().await;
    let call = json!({"type": "tool_use", "id": "toolu_1", "name": "list_documents", "input": {}});
    let calling = events(json!([
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "A secret."}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "signed"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": call},
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"input_tokens": 1, "output_tokens": 1}},
        {"type": "message_stop"},
    ]));
    stack.model.on("go", calling).on("go", messages_text("None yet.")).on("more", say("Still none."));
    let chat = stack.chat_as("ana").await;
    assert_eq!(text_of(&chat.ask("go").await), "None yet.");
    assert_eq!(chat.summary().await["usage"], json!({"inputTokens": 8, "outputTokens": 4}));
    assert!(!json!(chat.history(&["reasoning:1"]).await).to_string().contains("secret"));

    let second = &stack.model.calls("go")[1];
    let thinking = json!({"type": "thinking", "thinking": "A secret.", "signature": "signed"});
    assert_eq!(second.messages()[1]["content"], json!([thinking, call]));
    assert_eq!(second.messages()[2]["content"][0]["cache_control"]["type"], "ephemeral");
    assert_eq!(second.headers["x-api-key"], "secret-of-the-model");

    let config = stack.folder().join("liaison.toml");
    std::fs::write(&config, std::fs::read_to_string(&config).unwrap().replace("'anthropic'", "'chat'"))
        .unwrap();
    stack.restart().await;
    assert_eq!(text_of(&chat.ask("more").await), "Still none.");
    let moved = &stack.model.calls("more")[0];
    assert_eq!(moved.messages()[2]["tool_calls"][0]["id"], moved.messages()[3]["tool_call_id"]);
    assert!(!["A secret.", "signed"].iter().any(|it| json!(moved.messages()[1..]).to_string().contains(it)));
}

#[tokio::test]
async fn a_malformed_stream_fails_its_own_turn_alone() {
    for (api, whole) in [("responses", responses_text("Fine.")), ("anthropic", messages_text("Fine."))] {
        let stack = Stack::with().assistant(&format!("api = '{api}'\nretries = 0")).start().await;
        stack.model.on("bad", [Step::Raw(b"data: {\"type\": 5\n\n".into())]).on("good", whole);
        let chat = stack.chat_as("ana").await;
        assert!(text_of(&chat.ask("bad").await).contains("could not be read"), "{api}");
        assert_eq!(text_of(&chat.ask("good").await), "Fine.");
    }
}
