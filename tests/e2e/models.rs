//! The `model` agent against endpoints that misbehave.

mod apis;
mod attachments;
mod context;
mod cut_off;
mod fallbacks;
mod history;
mod images;
mod reasoning;

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{PLAIN, Stack, Step, text_of};

/// How the model is told that older turns were left out.
const OMITTED: &str = "The earliest part of this conversation is left out";

/// A whole response that says something.
fn say(text: &str) -> [Step; 2] {
    [Step::text(text), Step::finish()]
}

fn by_character(text: &str) -> impl Iterator<Item = Step> {
    text.chars().map(|c| Step::text(&c.to_string()))
}

fn contents(request: &Value) -> Vec<&str> {
    request["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|message| message["content"].as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn the_text_is_whole_when_the_stream_comes_a_byte_at_a_time() {
    let stack = Stack::start().await;
    let first = json!({"choices": [{"delta": {"role": "assistant", "content": "Kia ora 👩‍👩‍👧\r\n\r\nMā"}}], "usage": null, "error": null});
    let last = json!({"choices": [{"delta": {"content": "ori"}, "finish_reason": "stop"}]});
    // It ends with neither [DONE] nor a blank line.
    let body = format!(": hello\r\n\r\ndata:{first}\r\n\r\ndata: {last}\r\n");
    stack.model.on("hi", body.bytes().map(|byte| Step::Raw(vec![byte])));
    let reply = stack.chat_as("ana").await.ask("hi").await;
    assert_eq!(text_of(&reply), "Kia ora 👩‍👩‍👧|Māori");
}

#[tokio::test]
async fn a_byte_order_mark_before_the_stream_loses_nothing() {
    let stack = Stack::start().await;
    let chunk = json!({"choices": [{"delta": {"content": "Hello."}, "finish_reason": "stop"}]});
    let body = format!("\u{feff}data: {chunk}\n\n");
    stack.model.on("whole", [Step::Raw(body.clone().into())]);
    stack.model.on("split", body.bytes().map(|byte| Step::Raw(vec![byte])));
    let chat = stack.chat_as("ana").await;
    for prompt in ["whole", "split"] {
        assert_eq!(text_of(&chat.ask(prompt).await), "Hello.");
    }
}

#[tokio::test]
async fn a_model_that_keeps_failing_fails_visibly_and_the_next_send_works() {
    let stack = Stack::with().assistant("idle_timeout_seconds = 2").start().await;
    let error = || Step::event(json!({"error": {"message": "overloaded", "type": "server_error"}}));
    let cases = [
        ("an error object", vec![error()], 3, "reported an error"),
        ("an error after text", vec![Step::text("some\n\n"), error()], 3, "reported an error"),
        ("no content", vec![Step::finish()], 3, "empty"),
        ("only white space", vec![Step::text(" \n"), Step::finish()], 3, "empty"),
        ("only reasoning", vec![Step::text("<think>Hm."), Step::finish()], 3, "empty"),
        ("no finish", vec![Step::text("some\n\nmore")], 3, "broke off"),
        ("not JSON", vec![Step::Raw(b"data: <html>\n\n".into())], 3, "could not be read"),
        ("silence", vec![Step::hang()], 3, "took too long"),
        ("a server error", vec![Step::Refuse(500, "", json!({}))], 3, "The model failed."),
        ("a wrong key", vec![Step::Refuse(401, "", json!({}))], 1, "is not available"),
        (
            "no credit",
            vec![Step::Refuse(429, "", json!({"error": {"code": "insufficient_quota"}}))],
            1,
            "is not available",
        ),
        ("a long wait", vec![Step::Refuse(429, "3600", json!({}))], 1, "busy"),
    ];
    let ana = stack.member("ana").await;
    join_all(cases.map(async |(prompt, steps, calls, reason)| {
        stack.model.on(prompt, steps);
        let chat = ana.new_chat().await;
        let mut events = chat.follow(PLAIN).await;
        let sent = chat.send(prompt).await;
        events.until_complete().await;

        assert_eq!(chat.settled().await, "error", "{prompt}");
        let history = chat.history(PLAIN).await;
        let [_, notice] = history.as_slice() else { panic!("{prompt}: {history:?}") };
        assert_eq!([&notice["kind"], &notice["state"], &notice["inputId"]], ["update", "complete", &sent]);
        assert!(text_of(notice).contains(reason), "{prompt}: {notice}");
        assert_eq!(stack.model.calls(prompt).len(), calls, "{prompt}");
        let labels = events.labels();
        let count = |status| {
            labels.iter().filter(|label| label.starts_with("agent/") && label.ends_with(status)).count()
        };
        assert_eq!(count("start"), count("stop"), "{prompt}");

        assert_eq!(text_of(&chat.ask("again").await), "You said: again");
        assert_eq!(chat.settled().await, "idle");
    }))
    .await;
}

#[tokio::test]
async fn a_retry_waits_as_long_as_it_is_told_to() {
    let stack = Stack::start().await;
    stack
        .model
        .on("hi", [Step::Refuse(429, "1", json!({}))])
        .on("hi", [Step::text("At last."), Step::finish()]);
    assert_eq!(text_of(&stack.chat_as("ana").await.ask("hi").await), "At last.");
    let calls = stack.model.calls("hi");
    assert!(calls[1].at - calls[0].at >= Duration::from_secs(1));
}

#[tokio::test]
async fn a_reply_that_breaks_off_is_replaced_by_a_whole_one() {
    let stack = Stack::start().await;
    stack.model.on("hi", [Step::text("one\n\ntw")]).on("hi", [Step::text("one\n\ntwo"), Step::finish()]);
    let chat = stack.chat_as("ana").await;
    chat.ask("hi").await;
    assert_eq!(chat.texts().await, ["hi", "one|two"]);
}

#[tokio::test]
async fn the_model_gets_its_key_the_instructions_and_the_newest_history_that_fits() {
    let settings = "instructions = 'Be brief.'\nhistory_tokens = 150\napi_key_env = 'TEST_API_KEY'";
    let stack = Stack::with().assistant(settings).start().await;
    let chat = stack.chat_as("ana").await;
    let [a, b, c] = ["a", "b", "c"].map(|letter| letter.repeat(80));
    for text in [&a, &b, &c, "last"] {
        chat.ask(text).await;
    }

    let call = &stack.model.calls("last")[0];
    let said = |text| format!("You said: {text}");
    let sent = contents(&call.body);
    assert!(sent[0].starts_with("Be brief.\n\n") && sent[0].contains(OMITTED), "{}", sent[0]);
    assert_eq!(sent[1..], [&b, &said(&b), &c, &said(&c), "last"]);
    assert!(!contents(&stack.model.calls(&c)[0].body)[0].contains(OMITTED));
    assert_eq!(call.body["model"], "scripted");
    assert_eq!(call.headers["authorization"], "Bearer secret-of-the-model");
    assert_eq!(chat.summary().await["usage"], json!({"inputTokens": 28, "outputTokens": 12}));
}

#[tokio::test]
async fn a_prompt_that_is_too_long_is_sent_again_with_less_history() {
    let stack = Stack::start().await;
    let vllm = json!({"message": "This model's maximum context length is 4096 tokens.", "type": "BadRequestError", "code": 400});
    let refusals = [
        json!({"error": {"code": 400, "type": "exceed_context_size_error"}}),
        json!({"error": {"code": "context_length_exceeded"}}),
        json!({"error": vllm}),
        vllm,
        json!({"error": "The model is loaded with context length of only 4096 tokens, which is not enough."}),
        json!({"error": {"message": "prompt is too long: 9 tokens > 8 maximum", "type": "invalid_request_error"}}),
        json!([{"error": {"message": "The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]),
    ];
    let ana = stack.member("ana").await;
    for (number, refusal) in refusals.into_iter().enumerate() {
        let (prompt, chat) = (format!("refusal {number}"), ana.new_chat().await);
        stack.model.on(&prompt, [Step::Refuse(400, "", refusal)]);
        stack.model.on(&prompt, [Step::text("Fits."), Step::finish()]);
        chat.ask("a").await;
        chat.ask("b").await;
        assert_eq!(text_of(&chat.ask(&prompt).await), "Fits.", "{prompt}");
        let again = &stack.model.calls(&prompt)[1].body;
        assert!(contents(again)[0].contains(OMITTED));
        assert_eq!(contents(again)[1..], ["b", "You said: b", &prompt]);
    }
}
