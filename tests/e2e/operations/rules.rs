//! The operator's rules reach the tools that they were meant for, and hold at the moment of the answer.

use serde_json::json;

use super::*;
use crate::asks::{answer, approve, current};

/// Edits the configuration, and restarts.
async fn reconfigure(stack: &mut Stack, from: &str, to: &str) {
    let path = stack.folder().join("liaison.toml");
    let config = std::fs::read_to_string(&path).unwrap();
    assert!(config.contains(from));
    std::fs::write(path, config.replace(from, to)).unwrap();
    stack.restart().await;
}

#[tokio::test]
async fn the_consent_table_covers_a_servers_tool_and_offers_no_grant() {
    let tools = ToolServer::start();
    let (stack, chat) = start(&tools, "[assistant.default.consent.tools.refund]\napprovers = ['fay']").await;
    let fay = stack.member("fay").await;
    refund(&stack, &chat, "A-1").await;
    let ask = pending(&fay, "A-1").await;
    assert!(asks(&chat.member).await.is_empty());
    assert!(ask["ask"]["options"].as_array().unwrap().iter().all(|option| option["grant"].is_null()));
    answer(&fay, &ask, json!({"option": "approve_for_session"})).await.expect(400);
    approve(&fay, &ask).await;
    assert_says(&told(&stack, "A-1").await, "refunded");
}

#[tokio::test]
async fn a_misspelt_setting_withholds_the_tool_until_it_is_mended() {
    let tools = ToolServer::start();
    let (mut stack, chat) = start(&tools, "tools.refunds.approvers = ['fay']").await;
    let found =
        async || chat.member.post("/api/v2/search", json!({"query": "order"})).await.expect(200).to_string();
    refund(&stack, &chat, "A-1").await;
    assert_says(&told(&stack, "A-1").await, "did not run");
    let offered = stack.model.calls("A-1")[0].body["tools"].to_string() + &found().await;
    assert!(offered.contains("lookup") && !offered.contains("refund"), "{offered}");
    assert_says(&stack.logs(), "assistant.default.mcp.billing.tools.refunds");
    assert!(asks(&chat.member).await.is_empty() && tools.calls("refund").is_empty());

    reconfigure(&mut stack, "tools.refunds", "tools.refund").await;
    assert_says(&found().await, "refund");
    refund(&stack, &chat, "A-2").await;
    pending(&stack.member("fay").await, "A-2").await;
}

#[tokio::test]
async fn an_ask_follows_its_approvers_when_they_change() {
    let tools = ToolServer::start();
    let (mut stack, chat) = start(&tools, "approvers = ['fay', 'gus']").await;
    let (fay, gus, hal) = (stack.member("fay").await, stack.member("gus").await, stack.member("hal").await);
    refund(&stack, &chat, "A-1").await;
    refund(&stack, &chat, "A-2").await;
    let (first, second) = (pending(&gus, "A-1").await, pending(&gus, "A-2").await);
    chat.settled().await;

    reconfigure(&mut stack, ", 'gus'", "").await;
    eventually("the asks to leave gus", async || asks(&gus).await.is_empty()).await;
    answer(&gus, &first, json!({"decision": "approve"})).await.expect(404);
    approve(&fay, &first).await;
    assert_says(&told(&stack, "A-1").await, "refunded");
    chat.settled().await;

    reconfigure(&mut stack, "'fay'", "'hal'").await;
    let anew = pending(&hal, "A-2").await;
    eventually("the old ask to go", async || current(&fay, &second).await["status"] == "cancelled").await;
    assert_eq!(tools.calls("refund").len(), 1);
    approve(&hal, &anew).await;
    assert_says(&told(&stack, "A-2").await, "refunded");
}

#[tokio::test]
async fn a_yes_that_was_given_while_the_rules_changed_counts_only_under_the_new_ones() {
    let tools = ToolServer::start();
    let (mut stack, chat) = start(&tools, "approvers = ['gus']").await;
    let (fay, gus) = (stack.member("fay").await, stack.member("gus").await);
    refund(&stack, &chat, "A-1").await;
    let ask = pending(&gus, "A-1").await;
    chat.settled().await;

    // The ask service takes the answer while no conversation service runs.
    stack.kill();
    let listen = format!("127.0.0.1:{}", crate::harness::free_port());
    let mut args = vec!["--listen".to_owned(), listen.clone()];
    let nowhere = format!("http://{}", stack.grpc("conversation"));
    for service in ["conversation", "streaming", "artifact"] {
        args.extend(["--peer".into(), format!("{service}={nowhere}")]);
    }
    let node = stack.add("ask", "identity,files,ask,gateway", &args).await;
    let gus = Member::new(&format!("http://{listen}"), "gus", &gus.token);
    let edit = json!({"edited_args": {"order": "A-1", "cents": 9000}});
    answer(&gus, &ask, edit).await.expect(201);
    stack.nodes.remove(node).process.kill();

    reconfigure(&mut stack, "'gus'", "'fay'").await;
    let anew = pending(&fay, "A-1").await;
    assert!(tools.calls("refund").is_empty());
    approve(&fay, &anew).await;
    assert_eq!(tools.called("refund").await.arguments["cents"], 500);
}

#[tokio::test]
async fn an_approvers_comment_reaches_the_conversation_only_if_they_share_it() {
    let tools = ToolServer::start();
    let (stack, chat) = start(&tools, "approvers = ['fay']").await;
    let fay = stack.member("fay").await;
    for (order, response) in [
        ("A-1", json!({"decision": "reject", "comment": "Looks like fraud"})),
        ("A-2", json!({"decision": "reject", "comment": "Send a photo", "share_comment": true})),
    ] {
        refund(&stack, &chat, order).await;
        answer(&fay, &pending(&fay, order).await, response).await.expect(201);
        assert_says(&told(&stack, order).await, "did not approve");
    }
    assert_says(&told(&stack, "A-2").await, "Send a photo");
    let thread =
        chat.member.get(&format!("/api/v2/act/threads/{}/events?limit=100", chat.id)).await.expect(200);
    let seen = json!([stack.model.calls("A-2").last().unwrap().messages(), chat.texts().await, thread]);
    assert!(!seen.to_string().contains("fraud"), "{seen}");
    assert_says(&stack.run(&["audit", "--content"]).await, "Looks like fraud");
}
