//! A model's reasoning, in its text or in a field of its own.

use serde_json::json;

use super::by_character;
use crate::harness::{Stack, Step, text_of};

#[tokio::test]
async fn leading_reasoning_reaches_no_client_in_any_response_of_a_turn() {
    let stack = Stack::with().assistant("tools = ['documents']").start().await;
    let call = [Step::call("list_documents", json!({})), Step::finish()];
    // The first breaks off inside its reasoning, and the retry must not take its own start for more of that.
    stack.model.on("go", [Step::text("<think>A secret")]);
    stack.model.on("go", by_character("\n<think>A secret.\n\n</think>\n\nOne moment.").chain(call));
    stack
        .model
        .on("go", by_character("<Thinking>secret</thinking>Write `<think>` so.").chain([Step::finish()]));
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(&["text_deltas:1"]).await;
    assert_eq!(text_of(&chat.ask("go").await), "One moment.|Write `<think>` so.");
    events.until_complete().await;
    assert!(events.frames.iter().all(|frame| !frame.data.contains("secret")), "{:?}", events.frames);
}

#[tokio::test]
async fn reasoning_is_a_block_of_its_own_where_the_operator_shows_it() {
    let stack = Stack::with().assistant("show_reasoning = true").start().await;
    let thought = Step::event(json!({"choices": [{"delta": {"reasoning_content": "Two and two."}}]}));
    stack.model.on("field", [thought, Step::text("Four."), Step::finish()]);
    stack.model.on("tags", by_character("<think>Two and two.</think>Four.").chain([Step::finish()]));
    let chat = stack.chat_as("ana").await;
    for prompt in ["field", "tags"] {
        chat.ask(prompt).await;
        let blocks = chat.history(&["reasoning:1"]).await.pop().unwrap()["blocks"].take();
        assert_eq!((&blocks[0]["type"], &blocks[0]["text"]), (&json!("reasoning"), &json!("Two and two.")));
        assert_eq!(blocks[1]["text"], "Four.", "{prompt}");
    }
}
