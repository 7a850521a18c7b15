//! Tool calls of turns that are replaced.

use serde_json::json;

use crate::{
    asks::approve,
    harness::{ToolServer, eventually},
    operations::{assert_says, pending, refund, request, says, script, start, told},
};

#[tokio::test]
async fn a_call_that_was_dispatched_is_told_and_not_made_again_and_any_other_is_withdrawn() {
    let tools = ToolServer::start();
    tools.add(json!({"name": "close", "inputSchema": {"type": "object"}}), async |_, _| {
        ToolServer::saying(json!("closed"))
    });
    let (stack, chat) = start(&tools, "tools.refund.approval = 'never'\n").await;
    let last_sent = |prompt| json!(stack.model.calls(prompt).pop().unwrap().messages()).to_string();

    // The model makes the same call however often it is asked.
    tools.hold();
    let input = refund(&stack, &chat, "A-1").await;
    tools.called("refund").await;
    chat.regenerate(&input).await;
    chat.settled().await;
    assert_says(&last_sent("A-1"), "not known whether it took effect");
    tools.release();
    says(&chat, "refund: succeeded").await;
    chat.regenerate(&input).await;
    chat.settled().await;
    assert_says(&told(&stack, "A-1").await, "was not repeated");
    assert_eq!(tools.calls("refund").len(), 1);

    request(&stack, &chat, "look", "lookup", json!({"order": "private"})).await;
    chat.settled().await;
    request(&stack, &chat, "close", "close", json!({})).await;
    let ask = format!("/v2/messages/{}", pending(&chat.member, "close").await["id"].as_str().unwrap());
    chat.edit(&input, "Never mind").await;
    eventually("the ask to be withdrawn", async || chat.member.get(&ask).await.body["status"] == "cancelled")
        .await;
    chat.ask("Later").await;
    let sent = last_sent("Later");
    assert!(sent.contains("refunded") && sent.contains("only read"), "{sent}");
    assert!(!sent.contains("private") && !sent.contains("close"), "{sent}");

    // A new message is a new request.
    refund(&stack, &chat, "A-1").await;
    chat.settled().await;
    assert_eq!((tools.calls("refund").len(), tools.calls("close").len()), (2, 0));

    // A turn that resumes is not told what a later exchange replaced.
    script(&stack, "shut", "close", json!({}));
    chat.edit(&chat.send("Hm").await, "shut").await;
    let ask = pending(&chat.member, "close").await;
    chat.settled().await;
    let later = refund(&stack, &chat, "order B").await;
    told(&stack, "order B").await;
    chat.edit(&later, "Drop it").await;
    approve(&chat.member, &ask).await;
    told(&stack, "shut").await;
    assert!(!last_sent("shut").contains("order B"));
}
