//! Replies that end before the model is done.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::say;
use crate::harness::{PLAIN, Stack, Step, text_of};

const TOO_LONG: &str = "(This reply is incomplete: it reached a length limit.)";

#[tokio::test]
async fn a_reply_that_was_cut_off_says_so_live_in_the_history_on_replay_and_in_its_thread() {
    let stack = Stack::start().await;
    let ana = stack.member("ana").await;
    let filtered = "(This reply is incomplete: a content filter stopped it.)";
    let cases = [
        ("length", "length", TOO_LONG),
        ("MAX_TOKENS", "length", TOO_LONG),
        ("content_filter", "content_filter", filtered),
        ("content_filter: RECITATION", "content_filter", filtered),
        (
            "insufficient_system_resource",
            "insufficient_system_resource",
            "(This reply is incomplete: it was cut off.)",
        ),
    ];
    join_all(cases.map(async |(word, reason, notice)| {
        stack.model.on(word, [Step::text("Switch off the"), Step::finish_with(word)]);
        let chat = ana.new_chat().await;
        let live = chat.follow(PLAIN).await;
        let reply = chat.ask(word).await;
        assert_eq!(text_of(&reply), format!("Switch off the|{notice}"));
        assert_eq!((&reply["finishReason"], &reply["stopped"]), (&json!(reason), &json!(false)));
        for mut events in [live, chat.resume("1", "").await] {
            assert_eq!(events.until_complete().await.params["finishReason"], reason);
            assert_eq!(events.texts(), ["Switch off the", notice]);
        }
        let thread = ana.get(&format!("/api/v2/act/threads/{}", chat.id)).await.expect(200);
        assert!(thread.to_string().contains(notice), "{thread}");
        assert_eq!(stack.model.calls(word).len(), 1);
    }))
    .await;
}

#[tokio::test]
async fn every_word_for_a_normal_stop_gives_a_whole_reply() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    for word in ["stop", "STOP", "eos", "eos_token", "end_turn", "stop_sequence"] {
        stack.model.on(word, [Step::text("Done."), Step::finish_with(word)]);
        let reply = chat.ask(word).await;
        assert_eq!((text_of(&reply).as_str(), &reply["finishReason"]), ("Done.", &Value::Null), "{word}");
    }
}

#[tokio::test]
async fn with_no_text_it_is_asked_for_again_only_where_that_can_help() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    for (word, calls) in [("length", 1), ("content_filter", 1), ("insufficient_system_resource", 3)] {
        stack.model.on(word, [Step::text("<think>Let me"), Step::finish_with(word)]);
        let reply = chat.ask(word).await;
        assert!(text_of(&reply).starts_with("(There is no reply: "), "{reply}");
        assert_eq!((&reply["finishReason"], stack.model.calls(word).len()), (&json!(word), calls));
    }
}

#[tokio::test]
async fn no_call_of_a_response_that_was_cut_off_runs() {
    let stack = Stack::with().assistant("tools = ['documents']").start().await;
    let whole = Step::call("create_document", json!({"title": "One", "markdown": "Whole"}));
    let half =
        json!([{"index": 1, "function": {"name": "create_document", "arguments": "{\"title\": \"Tw"}}]);
    stack
        .model
        .on("go", [Step::text("Two plans."), whole, Step::fragments(half), Step::finish_with("length")]);
    let chat = stack.chat_as("ana").await;
    assert_eq!(text_of(&chat.ask("go").await), format!("Two plans.|{TOO_LONG}"));
    let all = chat.member.get(&format!("{}/artifacts?include_unpresented=true", chat.path)).await;
    assert_eq!(all.expect(200)["artifacts"], json!([]));
}

#[tokio::test]
async fn a_reply_that_passes_liaisons_own_limits_says_so_too() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    stack.model.on("text", say(&format!("```\n{}", "x".repeat(2 << 20))));
    stack.model.on("tags", say(&"<artifact uri='art://document/none'/>\n".repeat(201)));
    for (prompt, kept) in [("text", "xxx"), ("tags", "could not be found")] {
        let reply = chat.ask(prompt).await;
        assert!(text_of(&reply).contains(kept) && text_of(&reply).ends_with(TOO_LONG), "{prompt}");
        assert_eq!(reply["finishReason"], "length");
    }
}
