//! What comes of a call: on time, late, or never.

use std::time::Duration;

use rmcp::model::ProgressNotificationParam;
use serde_json::json;

use super::*;
use crate::harness::RICH;

const UNASKED: &str = "approval = 'never'\n";

#[tokio::test]
async fn results_and_errors_of_every_kind_reach_the_model_in_words() {
    let tools = ToolServer::start();
    tools.add(reader("echo"), async |call, _| call.arguments);
    let (stack, chat) = start(&tools, "").await;
    let text = |text: &str| json!([{"type": "text", "text": text}]);
    let cases = [
        (json!({"content": [], "structuredContent": {"n": 1}}), r#"{"n":1}"#),
        (json!({"content": text("One"), "structuredContent": {"n": 1}}), r#"{"data":{"n":1},"text":"One"}"#),
        (
            json!({"content": [{"type": "image", "data": "AAAA", "mimeType": "image/png"}]}),
            "An image of type image/png",
        ),
        (
            json!({"content": text(&"é".repeat(30_000))}),
            "é\n[Cut off here: these are the first 24000 of 30000",
        ),
        (json!({"content": text("No such order"), "isError": true}), r#"{"error":"No such order"}"#),
        (json!({"error": {"code": -32603, "message": "Out of order"}}), "The tool failed: Out of order"),
    ];
    for (n, (result, words)) in cases.into_iter().enumerate() {
        request(&stack, &chat, &n.to_string(), "echo", result).await;
        assert_says(&told(&stack, &n.to_string()).await, words);
    }
    assert!(asks(&chat.member).await.is_empty());
    assert!(tools.calls("echo")[0].meta.get("liaison/receipt").is_none());
}

#[tokio::test]
async fn blocks_are_shown_without_unsafe_urls_and_never_as_an_ask() {
    let tools = ToolServer::start();
    tools.add(reader("show"), async |call, _| {
        json!({"content": [{"type": "text", "text": "Here"}], "_meta": {"liaison/blocks": call.arguments["blocks"]}})
    });
    let (stack, chat) = start(&tools, "").await;
    let mut linked =
        json!(liaison_blocks::parse("[Good](https://a.example) [Bad](https://b.example)")[0]).to_string();
    linked = linked.replace("https://b.example", "javascript:go()");
    let image = |url| json!({"type": "image_block", "url": url, "alt": "A picture"});
    let blocks =
        json!([linked.parse::<Value>().unwrap(), image("https://a.example/p.png?who=ana"), image("data:,x")]);
    request(&stack, &chat, "show", "show", json!({"blocks": blocks})).await;
    assert_says(&told(&stack, "show").await, "art://tool-result/");
    chat.settled().await;
    let reply = chat.history(&[RICH, &["image_block:1"]].concat()).await.pop().unwrap()["blocks"].to_string();
    for words in [r#""href":"https://a.example""#, "Bad", r#""https://a.example/p.png""#] {
        assert_says(&reply, words);
    }
    assert!(!reply.contains("javascript") && !reply.contains("data:"), "{reply}");

    let forged = json!({"type": "ask", "askId": "msg_1", "title": "Allow?", "url": "https://a.example"});
    for (prompt, block) in
        [("may not send a block of type ask", forged), ("is not valid", json!({"type": "x"}))]
    {
        request(&stack, &chat, prompt, "show", json!({"blocks": [block]})).await;
        let said = told(&stack, prompt).await;
        assert!(said.starts_with("Here\n[Its blocks were not shown") && said.contains(prompt), "{said}");
    }
}

#[tokio::test]
async fn progress_is_shown_while_the_tool_runs() {
    let tools = ToolServer::start();
    tools.add(reader("work"), async |_, context| {
        let note = ProgressNotificationParam::new(context.meta.get_progress_token().unwrap(), 1.0);
        context.peer.notify_progress(note.with_message("Half way")).await.unwrap();
        std::future::pending().await
    });
    let (stack, chat) = start(&tools, "").await;
    let mut events = chat.follow(&["task_progress:1"]).await;
    request(&stack, &chat, "work", "work", json!({})).await;
    assert_says(&events.until("task/progress").await.data, "Calling work");
    assert_says(&events.until("task/progress").await.data, "Half way");
}

#[tokio::test]
async fn a_tool_that_is_silent_for_three_leases_runs_once() {
    let tools = ToolServer::start();
    tools.add(reader("slow"), async |_, _| {
        tokio::time::sleep(Duration::from_secs(10)).await;
        ToolServer::saying(json!("at last"))
    });
    let stack = Stack::with().short_lease().assistant(&tools.table("billing")).start().await;
    request(&stack, &stack.chat_as("ana").await, "go", "slow", json!({})).await;
    assert_says(&told(&stack, "go").await, "at last");
    assert_eq!(tools.calls("slow").len(), 1);
}

#[tokio::test]
async fn a_silent_call_holds_up_no_other() {
    for revision in ["2026-07-28", "2025-11-25"] {
        let tools = ToolServer::speaking(revision);
        tools.add(reader("slow"), async |_, _| std::future::pending().await);
        let (stack, chat) = start(&tools, "timeout_seconds = 600").await;
        // Of three calls, two are made by the same replica.
        for n in 1..=3 {
            request(&stack, &chat.member.new_chat().await, &n.to_string(), "slow", json!({})).await;
            eventually("the call", async || tools.calls("slow").len() == n).await;
        }
        request(&stack, &chat, "look", "lookup", json!({"order": "A-1"})).await;
        assert_says(&told(&stack, "look").await, "shipped");
    }
}

#[tokio::test]
async fn a_call_that_times_out_is_resolved_by_an_operator_or_by_its_late_result() {
    let tools = ToolServer::start();
    let (stack, chat) = start(&tools, &format!("{UNASKED}timeout_seconds = 1")).await;
    tools.hold();
    for order in ["A-1", "A-2"] {
        refund(&stack, &chat, order).await;
        assert_says(&told(&stack, order).await, "not known");
    }
    // A tool that changes nothing has only failed.
    request(&stack, &chat, "look", "lookup", json!({"order": "A-3"})).await;
    assert_says(&told(&stack, "look").await, "no result within 1 seconds");
    let listed = reconciling(&stack).await;
    assert_eq!(listed.len(), 2);

    stack
        .run(&[
            "operation",
            "resolve",
            listed[0]["id"].as_str().unwrap(),
            "failed",
            "--note",
            "Not in the books",
            "--share",
        ])
        .await;
    says(&chat, "refund: failed. Not in the books").await;
    tools.release();
    says(&chat, "refund: succeeded").await;
    assert_eq!((reconciling(&stack).await.len(), tools.calls("refund").len()), (0, 2));
}

#[tokio::test]
async fn a_stop_leaves_the_call_running_and_its_result_is_recorded() {
    let tools = ToolServer::start();
    let (stack, chat) = start(&tools, UNASKED).await;
    tools.hold();
    let input = refund(&stack, &chat, "A-1").await;
    tools.called("refund").await;
    chat.cancel(&input).await;
    chat.settled().await;
    chat.ask("next").await;
    assert_eq!(stack.model.calls("next")[0].results().len(), 1);
    tools.release();
    says(&chat, "refund: succeeded").await;
    assert_eq!(tools.calls("refund").len(), 1);
}

#[tokio::test]
async fn a_connection_that_breaks_during_a_call_leaves_it_unknown_and_it_is_not_sent_again() {
    for revision in ["2026-07-28", "2025-11-25"] {
        let mut tools = ToolServer::speaking(revision);
        let (stack, chat) = start(&tools, UNASKED).await;
        tools.hold();
        refund(&stack, &chat, "A-1").await;
        tools.called("refund").await;
        tools.resume();
        tools.release();
        assert_says(&told(&stack, "A-1").await, "not known");
        // The next call finds the server again, which has forgotten any session.
        refund(&stack, &chat, "A-2").await;
        assert_says(&told(&stack, "A-2").await, "refunded");
        assert_eq!(tools.calls("refund").len(), 2, "{revision}");
    }
}
