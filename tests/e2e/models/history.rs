//! What the model is sent of earlier turns: the large ones, and what came of their calls.

use std::sync::Arc;

use serde_json::json;

use super::{OMITTED, contents, say};
use crate::{
    asks::answer,
    harness::{Call, Chat, Stack, Step, ToolServer, eventually, text_of},
    operations::{DONE, pending, reconciling, refund, says},
};

const CUT: &str = "[Cut here";

/// Sends a message, and returns the request that it led to.
async fn next_request(stack: &Stack, chat: &Chat, prompt: &str) -> Call {
    chat.ask(prompt).await;
    stack.model.calls(prompt).remove(0)
}

async fn with_billing(tools: &ToolServer, keys: &str) -> (Stack, Chat) {
    let stack = Stack::with().assistant(&(tools.table("billing") + keys)).start().await;
    stack.offers_tools().await;
    let chat = stack.chat_as("ana").await;
    (stack, chat)
}

#[tokio::test]
async fn a_large_message_and_a_large_reply_are_cut_and_the_rest_stays() {
    let stack = Stack::with().assistant("history_tokens = 2000").start().await;
    let paste = format!("The lease. {} Signed.", "租客应按月支付租金。".repeat(1100));
    stack.model.on(&paste, say("Noted."));
    stack
        .model
        .on("write", say(&format!("An essay.\n\n{}", format!("{}\n\n", "word ".repeat(100)).repeat(200))));
    let chat = stack.chat_as("ana").await;
    for text in ["Kelburn", &paste, "write"] {
        chat.ask(text).await;
    }
    let request = next_request(&stack, &chat, "last").await;
    let [_, "Kelburn", "You said: Kelburn", lease, "Noted.", "write", essay, "last"] =
        contents(&request.body)[..]
    else {
        panic!("{}", request.body)
    };
    assert!(
        lease.starts_with("The lease. 租客") && lease.contains(CUT) && lease.ends_with("Signed."),
        "{lease}"
    );
    assert!(essay.starts_with("An essay.") && essay.contains(CUT), "{essay}");
    assert!(lease.len() + essay.len() <= 8000);
}

#[tokio::test]
async fn by_default_a_long_paste_stays_whole_and_a_small_model_gets_what_it_can_take() {
    let stack = Stack::start().await;
    let paste = "租客应按月支付租金。".repeat(3000);
    stack.model.on(&paste, say("Noted."));
    let small_model = |call: &Call| match call.body.to_string().len() {
        ..16_000 => Step::Raw(
            format!("data: {}\n\ndata: [DONE]\n\n", json!({"choices": [{"delta": {"content": "Fits."}}]}))
                .into(),
        ),
        _ => Step::Refuse(400, "", json!({"error": {"type": "exceed_context_size_error"}})),
    };
    stack.model.on("last", [Step::From(Arc::new(small_model))]);
    let chat = stack.chat_as("ana").await;
    chat.ask("Kelburn").await;
    chat.ask(&paste).await;
    assert_eq!(text_of(&chat.ask("last").await), "Fits.");

    let calls = stack.model.calls("last");
    assert_eq!(contents(&calls[0].body)[3], paste);
    let fitted = contents(&calls[calls.len() - 1].body);
    assert!(fitted[1] == "Kelburn" && fitted[3].contains(CUT) && !fitted.concat().contains(OMITTED));
}

#[tokio::test]
async fn it_learns_what_came_of_a_call_that_was_stopped_or_timed_out() {
    let tools = ToolServer::start();
    let (stack, chat) = with_billing(&tools, "approval = 'never'\ntimeout_seconds = 2").await;
    tools.hold();
    refund(&stack, &chat, "timed out").await;
    says(&chat, DONE).await;
    let id = reconciling(&stack).await[0]["id"].take();
    stack.run(&["operation", "resolve", id.as_str().unwrap(), "failed"]).await;
    let input = refund(&stack, &chat, "stopped").await;
    eventually("the call", async || tools.calls("refund").len() == 2).await;
    chat.cancel(&input).await;

    let results = next_request(&stack, &chat, "before").await.results();
    let is_unknown = |at: usize| results[at]["error"].as_str().unwrap().contains("not known");
    assert!(!is_unknown(0) && is_unknown(1), "{results:?}");
    tools.release();
    says(&chat, "refund: succeeded").await;
    assert_eq!(next_request(&stack, &chat, "after").await.results()[1], json!({"refunded": 500}));
}

#[tokio::test]
async fn it_learns_that_a_parked_call_was_withdrawn_or_ran_with_other_arguments() {
    let tools = ToolServer::start();
    let (stack, chat) = with_billing(&tools, "").await;
    let input = refund(&stack, &chat, "A-1").await;
    pending(&chat.member, "A-1").await;
    assert!(next_request(&stack, &chat, "waiting").await.results()[0].to_string().contains("waiting"));
    chat.cancel(&input).await;

    // The turn goes on after the approval, and is stopped while the tool runs.
    tools.hold();
    let input = refund(&stack, &chat, "A-2").await;
    let edit = json!({"decision": "edit", "edited_args": {"order": "A-2", "cents": 7}});
    answer(&chat.member, &pending(&chat.member, "A-2").await, edit).await;
    tools.called("refund").await;
    chat.cancel(&input).await;
    chat.settled().await;
    tools.release();
    says(&chat, "refund: succeeded").await;

    let results = next_request(&stack, &chat, "later").await.results();
    assert!(results[0]["error"].as_str().unwrap().contains("did not run"), "{results:?}");
    assert_eq!(
        (&results[1]["arguments"]["cents"], &results[1]["result"]),
        (&json!(7), &json!(r#"{"refunded":7}"#))
    );
}

#[tokio::test]
async fn it_learns_of_a_call_that_a_thread_asked_for() {
    let tools = ToolServer::start();
    let (stack, chat) = with_billing(&tools, "").await;
    let action = json!({"capability": "lookup", "arguments": {"order": "A-1"}});
    let event = json!({"messageType": "action_request", "messageContent": action});
    let sent = chat.member.post(&format!("/api/v2/act/threads/{}/messages", chat.id), event).await;
    assert!(sent.status < 300, "{sent:?}");
    says(&chat, "lookup: succeeded").await;
    let request = next_request(&stack, &chat, "later").await;
    let told = contents(&request.body)[2];
    assert!(told.contains(r#""arguments":{"order":"A-1"}"#) && told.contains("shipped"), "{told}");
}

#[tokio::test]
async fn a_model_that_counts_far_fewer_tokens_than_it_was_sent_gets_prompts_that_fit() {
    let stack = Stack::start().await;
    let paste = "word ".repeat(6000);
    let usage = json!({"choices": [], "usage": {"prompt_tokens": 2048, "completion_tokens": 1}});
    stack.model.on(&paste, [Step::text("Noted."), Step::event(usage), Step::finish_with("stop")]);
    let chat = stack.chat_as("ana").await;
    chat.ask(&paste).await;
    let sent = contents(&next_request(&stack, &chat, "last").await.body).concat();
    assert!(sent.contains(CUT) && sent.len() < 2048 * 4, "{}", sent.len());
}
