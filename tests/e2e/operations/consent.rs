//! Nothing that needs consent runs without it, or twice with it.

use serde_json::json;

use super::*;
use crate::asks::{answer, approve, current, receipts::claims};

#[tokio::test]
async fn a_refund_waits_across_a_crash_and_runs_once_as_the_approver_edited_it() {
    let tools = ToolServer::start();
    let (mut stack, chat) = start(&tools, "approvers = ['lead']").await;
    let lead = stack.member("lead").await;
    refund(&stack, &chat, "A-1").await;
    let ask = pending(&lead, "A-1").await;
    assert_eq!(ask["action"]["args"], json!({"order": "A-1", "cents": 500}));
    answer(&chat.member, &ask, json!({"decision": "approve"})).await.expect(404);
    chat.settled().await;
    stack.restart().await;
    assert!(tools.calls("refund").is_empty());

    let edited = json!({"order": "A-1", "cents": 300});
    let settled = answer(&lead, &ask, json!({"decision": "edit", "edited_args": edited})).await.expect(201);
    says(&chat, DONE).await;
    let [call] = &tools.calls("refund")[..] else { panic!("it did not run once") };
    assert_eq!(call.arguments, edited);
    assert_eq!([&call.meta["liaison/member"], &call.meta["liaison/org"]], ["ana", "default"]);
    assert_eq!(call.meta["liaison/receipt"], settled["resolution"]["receipt"]);
    assert_eq!(claims(&lead, &settled).await["operation"], call.meta["liaison/operation"].as_str().unwrap());
    let said: Value = told(&stack, "A-1").await.parse().unwrap();
    assert_eq!([&said["arguments"], &said["result"]], [&edited, &json!(r#"{"refunded":300}"#)]);
}

#[tokio::test]
async fn the_model_is_told_of_a_rejection_and_of_bad_arguments_about_which_nobody_is_asked() {
    let tools = ToolServer::start();
    let (stack, chat) = start(&tools, "").await;
    request(&stack, &chat, "bad", "refund", json!({"order": "A-1", "cents": "all"})).await;
    assert_says(&told(&stack, "bad").await, "/cents");
    assert!(asks(&chat.member).await.is_empty());

    refund(&stack, &chat, "A-2").await;
    let ask = pending(&chat.member, "A-2").await;
    answer(&chat.member, &ask, json!({"decision": "reject", "comment": "Too much"})).await.expect(201);
    assert_says(&told(&stack, "A-2").await, "Too much");
    assert!(tools.calls("refund").is_empty());
}

#[tokio::test]
async fn of_two_asks_open_at_a_restart_one_expires_unapproved_and_the_other_is_answered() {
    let tools = ToolServer::start();
    let (mut stack, chat) = start(&tools, "tools.lookup = {approval = 'always', approval_seconds = 2}").await;
    refund(&stack, &chat, "A-1").await;
    let ask = pending(&chat.member, "A-1").await;
    request(&stack, &chat, "look", "lookup", json!({"order": "A-2"})).await;
    eventually("both asks", async || asks(&chat.member).await.len() == 2).await;
    chat.settled().await;
    stack.restart().await;
    assert_says(&told(&stack, "look").await, "Nobody approved it in time");
    approve(&chat.member, &ask).await;
    assert_says(&told(&stack, "A-1").await, "refunded");
    assert_eq!((tools.calls("refund").len(), tools.calls("lookup").len()), (1, 0));
}

#[tokio::test]
async fn a_grant_covers_the_same_call_in_the_same_conversation_and_no_other() {
    let tools = ToolServer::start();
    let (stack, chat) = start(&tools, "grants = true").await;
    refund(&stack, &chat, "A-1").await;
    let ask = pending(&chat.member, "A-1").await;
    answer(&chat.member, &ask, json!({"option": "approve_for_session"})).await.expect(201);
    told(&stack, "A-1").await;
    request(&stack, &chat, "again", "refund", json!({"order": "A-1", "cents": 500})).await;
    assert_says(&told(&stack, "again").await, "refunded");

    refund(&stack, &chat, "A-2").await;
    pending(&chat.member, "A-2").await;
    refund(&stack, &chat.member.new_chat().await, "A-1").await;
    pending(&chat.member, "A-1").await;
    let [first, second] = &tools.calls("refund")[..] else { panic!("it did not run twice") };
    assert_ne!(first.meta["liaison/receipt"], second.meta["liaison/receipt"]);
}

#[tokio::test]
async fn a_turn_that_is_tried_again_after_an_approval_reuses_the_result() {
    let tools = ToolServer::start();
    let (stack, chat) = start(&tools, "").await;
    stack
        .model
        .on("A-1", [Step::call("refund", json!({"order": "A-1", "cents": 5})), Step::finish()])
        .on("A-1", [Step::text("Half a")])
        .on("A-1", [Step::text(DONE), Step::finish()]);
    chat.send("A-1").await;
    approve(&chat.member, &pending(&chat.member, "A-1").await).await;
    says(&chat, DONE).await;
    assert_eq!(stack.model.calls("A-1")[2].results(), [json!({"refunded": 5})]);
    assert_eq!((tools.calls("refund").len(), asks(&chat.member).await.len()), (1, 1));
}

#[tokio::test]
async fn a_typed_yes_settles_nothing_and_each_answer_reaches_its_own_ask() {
    let tools = ToolServer::start();
    let (stack, chat) = start(&tools, "").await;
    refund(&stack, &chat, "A-1").await;
    refund(&stack, &chat, "A-2").await;
    let (first, second) = (pending(&chat.member, "A-1").await, pending(&chat.member, "A-2").await);
    chat.send("yes").await;
    says(&chat, "You said: yes").await;
    for ask in [&first, &second] {
        assert_eq!(current(&chat.member, ask).await["status"], "pending");
    }
    answer(&chat.member, &first, json!({"decision": "reject"})).await.expect(201);
    approve(&chat.member, &second).await;
    assert_says(&told(&stack, "A-1").await, "did not run");
    assert_says(&told(&stack, "A-2").await, "refunded");
    let [call] = &tools.calls("refund")[..] else { panic!("it did not run once") };
    assert_eq!(call.arguments["order"], "A-2");
}
