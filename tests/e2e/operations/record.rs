//! The audit tells what ran, and says so where nobody knows.

use serde_json::json;

use super::*;
use crate::{
    asks::{answer, approve, assert_has, current, texts},
    operating::audit::audit,
};

async fn operations(stack: &Stack) -> Vec<Value> {
    let mut lines = audit(stack, &["--content"]).await;
    lines.retain(|line| line["type"] == "operation");
    lines
}

#[tokio::test]
async fn deleting_a_conversation_keeps_what_was_dispatched_and_nothing_else() {
    let tools = ToolServer::start();
    let keys = format!("tools = ['documents']\n{}", tools.table("billing"));
    let stack = Stack::with().assistant(&keys).start().await;
    let chat = stack.chat_as("ana").await;
    let ana = &chat.member;
    request(&stack, &chat, "write", "create_document", json!({"title": "Diary", "markdown": "private"}))
        .await;
    told(&stack, "write").await;
    refund(&stack, &chat, "paid").await;
    let paid = approve(ana, &pending(ana, "paid").await).await;
    told(&stack, "paid").await;
    refund(&stack, &chat, "private-1").await;
    let denied = pending(ana, "private-1").await;
    answer(ana, &denied, json!({"decision": "reject", "comment": "private"})).await.expect(201);
    told(&stack, "private-1").await;
    refund(&stack, &chat, "private-2").await;
    let open = pending(ana, "private-2").await;
    tools.hold();
    refund(&stack, &chat, "under-way").await;
    approve(ana, &pending(ana, "under-way").await).await;
    eventually("the call", async || tools.calls("refund").len() == 2).await;

    ana.delete(&chat.path).await.expect(204);
    for ask in [&denied, &open] {
        eventually("the ask to be erased", async || current(ana, ask).await["erased_at"].is_string()).await;
    }
    assert_eq!(current(ana, &paid).await["action"]["args"]["order"], "paid");
    assert_eq!(texts(&operations(&stack).await, "/status"), ["succeeded", "succeeded", "reconciling"]);
    tools.release();
    eventually("the late result", async || reconciling(&stack).await.is_empty()).await;
    let [document, first, second] = &operations(&stack).await[..] else { panic!("three ran") };
    assert_has(document, json!({"tool": "create_document", "arguments": {}}));
    assert_has(
        first,
        json!({"arguments": {"order": "paid", "cents": 500}, "receipt": paid["resolution"]["receipt"]}),
    );
    assert_has(second, json!({"status": "succeeded", "requester": "ana"}));
    assert!(!stack.run(&["audit", "--content"]).await.contains("private"));

    stack.run(&["member", "erase", "ana", "--yes"]).await;
    let erased = operations(&stack).await;
    assert_eq!(erased.len(), 3);
    for operation in &erased {
        assert_has(operation, json!({"status": "succeeded", "requester": "(erased)", "arguments": {}}));
    }
}

#[tokio::test]
async fn an_idempotent_write_whose_turn_is_stopped_is_unknown_until_its_result_comes() {
    let tools = ToolServer::start();
    let tool =
        json!({"name": "set", "inputSchema": {"type": "object"}, "annotations": {"idempotentHint": true}});
    tools.add(tool, async |_, _| ToolServer::saying(json!("set")));
    let (stack, chat) = start(&tools, "approval = 'never'").await;
    tools.hold();
    let input = request(&stack, &chat, "set", "set", json!({})).await;
    tools.called("set").await;
    chat.cancel(&input).await;
    chat.settled().await;
    assert_eq!(texts(&operations(&stack).await, "/status"), ["reconciling"]);
    tools.release();
    says(&chat, "set: succeeded").await;
}

#[tokio::test]
async fn an_operators_note_is_for_the_audit_unless_it_is_shared() {
    let tools = ToolServer::start();
    let (stack, chat) = start(&tools, "approval = 'never'\ntimeout_seconds = 1").await;
    tools.hold();
    refund(&stack, &chat, "A-1").await;
    assert_says(&told(&stack, "A-1").await, "not known");
    let unknown = reconciling(&stack).await.remove(0);
    stack
        .run(&["operation", "resolve", unknown["id"].as_str().unwrap(), "failed", "--note", "Flag her"])
        .await;
    says(&chat, "refund: failed. An operator checked").await;
    chat.ask("and now").await;
    let thread =
        chat.member.get(&format!("/api/v2/act/threads/{}/events?limit=100", chat.id)).await.expect(200);
    let seen = json!([stack.model.calls("and now")[0].messages(), chat.texts().await, thread]);
    assert!(!seen.to_string().contains("Flag her"), "{seen}");
    assert_eq!(operations(&stack).await[0]["note"], "Flag her");
}

#[tokio::test]
async fn erasing_an_approver_leaves_the_requesters_operations_and_replies() {
    let tools = ToolServer::start();
    let (stack, chat) = start(&tools, "approvers = ['fay', 'gus']").await;
    let (fay, gus) = (stack.member("fay").await, stack.member("gus").await);
    let edit = json!({"edited_args": {"order": "A-1", "cents": 300}, "comment": "words of gus"});
    let refusal = json!({"decision": "reject", "comment": "words of gus", "share_comment": true});
    for (order, response) in [("A-1", edit), ("A-2", refusal)] {
        refund(&stack, &chat, order).await;
        answer(&gus, &pending(&gus, order).await, response).await.expect(201);
        told(&stack, order).await;
        chat.settled().await;
    }
    refund(&stack, &chat, "A-3").await;
    let open = pending(&fay, "A-3").await;
    chat.settled().await;
    let before = chat.texts().await;

    stack.run(&["member", "erase", "gus", "--yes"]).await;
    let unnamed: Vec<_> = before.iter().map(|text| text.replace("fay or gus", "somebody else")).collect();
    assert_eq!(chat.texts().await, unnamed);
    approve(&fay, &open).await;
    assert_says(&told(&stack, "A-3").await, "refunded");
    chat.ask("and now").await;
    let kept = json!([stack.model.calls("and now")[0].messages(), audit(&stack, &["--content"]).await]);
    assert!(!kept.to_string().contains("words of gus"), "{kept}");
    assert_has(
        &operations(&stack).await[0],
        json!({"arguments": {"order": "A-1", "cents": 300}, "edited": true}),
    );
}

#[tokio::test]
async fn a_parked_turn_whose_stored_state_is_not_text_fails_and_runs_nothing() {
    let tools = ToolServer::start();
    let mut stack = Stack::with().embedded().assistant(&tools.table("billing")).start().await;
    let chat = stack.chat_as("ana").await;
    refund(&stack, &chat, "A-1").await;
    let ask = pending(&chat.member, "A-1").await;
    chat.settled().await;
    stack.kill();
    stack.sqlite().execute_batch("UPDATE turn_steps SET state = x'ff'").unwrap();
    stack.restart().await;

    crate::asks::approve(&chat.member, &ask).await;
    says(&chat, "is not UTF-8").await;
    assert!(tools.calls("refund").is_empty());
}
