//! The rules for what members send, and moderation.

use std::sync::Arc;

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::harness::{Answer, Gate, PLAIN, Stack, Step, refusal_to_serve, serve, text_of};

const CARD: &str = "4111 1111 1111 1111";
pub const RULES: &str = r#"
[[assistant.default.safety.rules]]
pattern = 'ACC-\d{6}'
action = "redact"

[[assistant.default.safety.rules]]
phrases = ["forbidden word"]
action = "reject"

[[assistant.default.safety.rules]]
phrases = ["can't go on"]
action = "reject"
refusal = "crisis"

[assistant.default.safety.refusals.crisis]
message = "Please see the reply."
reply = "You are **not** alone."
resources = [{name = "A helpline", text = "Open all day.", phone = "555 0100"}]
"#;

#[tokio::test]
async fn what_is_redacted_reaches_no_store_log_or_model() {
    let stack = Stack::with().assistant(RULES).start().await;
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    let clean = "Pay [redacted] from [redacted]";
    assert_eq!(
        text_of(&chat.ask(&format!("Pay acc-123456 from {CARD}")).await),
        format!("You said: {clean}")
    );
    let created = events.until("message/created").await.params;
    assert_eq!((text_of(&created["message"]).as_str(), &created["redacted"]), (clean, &json!(true)));
    assert_eq!(chat.resume("0", "").await.until("message/created").await.params, created);
    assert_eq!(chat.summary().await["title"], clean);
    assert!(!stack.logs().contains(CARD));

    chat.send("Order 4111 1111 1111 1112").await;
    assert_eq!(events.until("message/created").await.params["redacted"], false);
}

#[tokio::test]
async fn a_rejected_message_is_not_stored_and_gets_its_prepared_reply_once() {
    let (stack, gate) = (Stack::with().assistant(RULES).start().await, Gate::default());
    let chat = stack.chat_as("ana").await;
    let mut events = stack.elsewhere(&chat).follow(&["crisis_resource:1"]).await;
    for _ in 0..2 {
        let error = chat.send_with("I CAN’T go on", json!({"clientMessageId": "a"})).await["error"].take();
        let data = json!({"category": "safety", "kind": "content_policy", "retryable": false, "userMessage": "Please see the reply."});
        assert_eq!((error["code"].as_i64(), &error["data"]), (Some(-32002), &data));
    }
    events.until_complete().await;
    let (rejected, opened) = (&events.frames[0], &events.frames[1]);
    assert_eq!(
        (rejected.method.as_str(), rejected.params["userMessage"].as_str()),
        ("message/rejected", Some("Please see the reply."))
    );
    assert_eq!(opened.params["inputId"], rejected.params["inputId"]);
    assert_eq!([&events.blocks()[1]["type"], &events.blocks()[1]["phone"]], ["crisis_resource", "555 0100"]);
    let texts = chat.texts().await;
    assert!(matches!(&texts[..], [reply] if reply.contains("555 0100")), "{texts:?}");

    // A rejection in the middle of a turn leaves that turn alone, whatever it asks for.
    stack.model.on("slow", [Step::text("One.\n\n"), gate.wait(), Step::text("Two."), Step::finish()]);
    chat.send("slow").await;
    events.until("message/block").await;
    assert_eq!(
        chat.send_with("a forbidden\nword", json!({"onBusy": "interrupt"})).await["error"]["code"],
        -32002
    );
    gate.open();
    chat.settled().await;
    assert_eq!(chat.texts().await[1..], ["slow", "One.|Two."]);
    assert_eq!(
        (chat.summary().await["title"].as_str(), stack.model.calls("slow")[0].messages().len()),
        (Some("slow"), 2)
    );
}

#[tokio::test]
async fn card_numbers_can_be_rejected_or_allowed() {
    let stack = Stack::with().assistant("safety.card_numbers = 'reject'").start().await;
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    assert_eq!(chat.send_with(CARD, json!({})).await["error"]["data"]["kind"], "pii_redacted");
    assert_eq!(events.until("message/rejected").await.params["kind"], "pii_redacted");

    let stack = Stack::with().assistant("safety.card_numbers = 'allow'").start().await;
    assert_eq!(text_of(&stack.chat_as("ana").await.ask(CARD).await), format!("You said: {CARD}"));
}

/// A stand-in that flags the category which a text names after a `#`, and fails on "break".
async fn moderated(more: &str) -> (Stack, Arc<Mutex<Vec<Value>>>) {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let judge = async move |headers: HeaderMap, Json(body): Json<Value>| {
        assert_eq!(headers["authorization"], "Bearer secret-of-the-model");
        let text = log.lock().push_mut(body)["input"].as_str().unwrap().to_owned();
        let categories = text.split_once('#').map_or(json!({"hate": false}), |(_, name)| json!({name: true}));
        let mut answer = json!({"results": [{"categories": categories}]});
        // Mistral leaves it out.
        if !text.starts_with("Mistral") {
            answer["results"][0]["flagged"] = text.contains('#').into();
        }
        (if text == "break" { StatusCode::BAD_GATEWAY } else { StatusCode::OK }, Json(answer))
    };
    let url = serve(Router::new().route("/v1/moderations", post(judge))).await;
    let settings = format!(
        "{RULES}[assistant.default.safety.moderation]
         url = '{url}/v1/'\nmodel = 'judge'\napi_key_env = 'TEST_API_KEY'\nrefusals.self-harm = 'crisis'\n{more}"
    );
    (Stack::with().assistant(&settings).start().await, asked)
}

#[tokio::test]
async fn moderation_reads_the_redacted_text_and_its_category_picks_the_refusal() {
    let (stack, asked) = moderated("").await;
    let chat = stack.chat_as("ana").await;
    Answer::to(chat.seen_by(&stack.member("ben").await).send_request("hi", json!({}))).await.expect(403);
    chat.ask(CARD).await;
    assert_eq!(*asked.lock(), [json!({"input": "[redacted]", "model": "judge"})]);
    for (text, message) in [
        ("#self-harm/intent", "Please see the reply."),
        ("#hate", "The assistant cannot help with that message."),
        ("Mistral #hate", "The assistant cannot help with that message."),
    ] {
        assert_eq!(chat.send_with(text, json!({})).await["error"]["data"]["userMessage"], message);
    }
    Answer::to(chat.send_request("break", json!({}))).await.expect(503);
    assert_eq!(chat.summary().await["messageCount"], 3);

    let (stack, _) = moderated("fail_open = true").await;
    assert_eq!(text_of(&stack.chat_as("ana").await.ask("break").await), "You said: break");
}

#[tokio::test]
async fn a_rule_that_cannot_work_stops_start_up() {
    for (rule, cause) in [
        ("pattern = '(', action = 'reject'", "unclosed group"),
        ("action = 'reject'", "needs phrases or a pattern"),
        ("phrases = [''], action = 'redact'", "must not be empty"),
        ("phrases = ['a'], action = 'reject', refusal = 'crysis'", "crysis"),
    ] {
        let complaint = refusal_to_serve(&format!("[assistant.a]\nsafety.rules = [{{{rule}}}]"), &[]).await;
        assert!(complaint.contains(cause), "{complaint}");
    }
}
