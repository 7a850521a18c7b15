//! The turn queue: order, repeats, stopping, and workers that die.

use std::collections::HashSet;

use futures_util::future::join_all;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Answer, Events, Gate, PLAIN, Stack, Step, eventually, text_of};

#[track_caller]
fn assert_indicators_are_off(events: &Events) {
    for method in ["agent/thinking", "agent/typing"] {
        let statuses: Vec<_> = events.params(method).map(|params| &params["status"]).collect();
        assert!(statuses.chunks(2).all(|pair| pair == ["start", "stop"]), "{:?}", events.labels());
    }
}

/// The first try stalls after one block, and the second is whole.
fn script_two_tries(stack: &Stack, stall: Step) {
    stack.model.on("hi", [Step::text("first try\n\n"), stall, Step::text("stale"), Step::finish()]);
    stack.model.on("hi", [Step::text("second\n\ntry"), Step::finish()]);
}

#[tokio::test]
async fn sends_by_two_members_at_once_are_answered_one_at_a_time_in_one_order() {
    let stack = Stack::start().await;
    let ana = stack.chat_as("ana").await;
    let ben = stack.elsewhere(&ana.joined_by(&stack.member("ben").await).await);
    let (mut hers, mut his) = (ana.follow(PLAIN).await, ben.follow(PLAIN).await);
    let chats = [&ana, &ben];
    join_all((0..10).map(async |number| chats[number % 2].send(&format!("m{number}")).await)).await;
    for _ in 0..10 {
        hers.until_complete().await;
        his.until_complete().await;
    }

    assert_eq!(hers.frames, his.frames);
    let inputs = hers.params("message/created").map(|params| &params["messageId"]);
    assert!(inputs.eq(hers.params("message/streamOpened").map(|params| &params["inputId"])));
    let brackets: Vec<_> =
        hers.labels().into_iter().filter(|label| label.starts_with("message/stream")).collect();
    assert!(brackets.chunks(2).all(|pair| pair == ["message/streamOpened", "message/streamComplete"]));
    assert!(ana.history(PLAIN).await.iter().map(|message| &message["seq"]).eq(&Vec::from_iter(1..=20)));
}

#[tokio::test]
async fn a_send_retried_ten_times_in_parallel_is_one_message() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let replicas = [chat.clone(), stack.elsewhere(&chat)];
    let sends = (0..10).map(|number| replicas[number % 2].send_with("hi", json!({"clientMessageId": "k"})));
    let answers: HashSet<Value> = join_all(sends).await.into_iter().collect();
    let by_header =
        Answer::to(chat.send_request("hi", json!({})).header("idempotency-key", "k")).await.expect(200);
    assert_eq!(answers, HashSet::from([by_header]));

    let conflict = chat.send_with("bye", json!({"client_message_id": "k"})).await;
    assert_eq!(
        (&conflict["error"]["code"], &conflict["error"]["data"]["kind"]),
        (&json!(-32602), &json!("idempotency_conflict"))
    );
    chat.settled().await;
    let guest = chat.joined_by(&stack.member("ben").await).await;
    guest.send_with("mine", json!({"clientMessageId": "k"})).await;
    chat.settled().await;
    assert_eq!(chat.texts().await, ["hi", "You said: hi", "mine", "You said: mine"]);
}

#[tokio::test]
async fn a_stop_from_another_replica_keeps_the_text_and_does_nothing_to_the_next_turn() {
    let stack = Stack::start().await;
    let gate = Gate::default();
    stack.model.on("first", [Step::text("one\n\nhalf a sen"), Step::hang()]);
    stack.model.on("second", [Step::text("two\n\n"), gate.wait(), Step::text("three"), Step::finish()]);
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    let first = chat.send("first").await;
    events.until("message/block").await;

    stack.elsewhere(&chat).cancel(&first).await;
    stack.model.hung_up("first").await;
    assert_eq!(events.until_complete().await.params["stopped"], true);
    assert_eq!(chat.settled().await, "idle");

    chat.send("second").await;
    events.until("message/block").await;
    stack.elsewhere(&chat).cancel(&first).await;
    gate.open();
    assert_eq!(events.until_complete().await.params["stopped"], false);
    assert_eq!(chat.texts().await, ["first", "one|half a sen", "second", "two|three"]);
    assert_eq!(chat.history(PLAIN).await[1]["stopped"], true);
    assert_eq!(stack.model.calls("second")[0].body["messages"][2]["content"], "one\n\nhalf a sen");
    assert_indicators_are_off(&events);
}

#[tokio::test]
async fn a_stop_before_any_text_still_ends_the_turn_and_a_waiting_turn_never_starts() {
    let stack = Stack::start().await;
    stack.model.on("silent", [Step::hang()]);
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    let (silent, unwanted) = (chat.send("silent").await, chat.send("unwanted").await);
    chat.send("wanted").await;
    stack.model.called_with("silent").await;
    chat.cancel(&unwanted).await;
    chat.cancel(&silent).await;

    assert_eq!(events.until_complete().await.params["stopped"], true);
    events.until_complete().await;
    assert_eq!(chat.texts().await, ["silent", "unwanted", "wanted", "", "You said: wanted"]);
    assert!(stack.model.calls("unwanted").is_empty());
    assert_indicators_are_off(&events);
}

#[tokio::test]
async fn on_busy_rejects_or_interrupts() {
    let stack = Stack::start().await;
    stack.model.on("long", [Step::text("so far\n\n"), Step::hang()]);
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    chat.send_with("long", json!({"onBusy": "reject"})).await;
    events.until("message/block").await;

    let busy =
        chat.send_with("now", json!({"onBusy": "reject", "clientMessageId": "k"})).await["error"].take();
    assert_eq!((&busy["code"], &busy["data"]["kind"]), (&json!(-32003), &json!("turn_in_progress")));
    chat.send("waiting").await;
    // The refused send did not use up its key.
    chat.send_with("now", json!({"onBusy": "interrupt", "clientMessageId": "k"})).await;
    assert_eq!(chat.settled().await, "idle");
    assert_eq!(chat.texts().await, ["long", "so far", "waiting", "now", "You said: now"]);
}

#[tokio::test]
async fn the_queue_of_a_conversation_has_a_limit() {
    let stack = Stack::with().without_worker().start().await;
    let chat = stack.chat_as("ana").await;
    for _ in 0..=100 {
        chat.send("hi").await;
    }
    assert_eq!(chat.send_with("hi", json!({})).await["error"]["data"]["kind"], "turn_queue_full");
    assert_eq!(chat.summary().await["messageCount"], 101);
}

#[tokio::test]
async fn deleting_a_conversation_hangs_up_on_its_model() {
    let stack = Stack::start().await;
    stack.model.on("hi", [Step::text("one\n\n"), Step::hang()]);
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    chat.send("hi").await;
    events.until("message/block").await;
    chat.member.delete(&chat.path).await.expect(204);
    stack.model.hung_up("hi").await;
    assert_eq!(events.next().await, None);
}

#[tokio::test]
async fn a_crash_of_everything_in_the_middle_of_a_reply_leaves_one_whole_reply() {
    let mut stack = Stack::with().short_lease().start().await;
    script_two_tries(&stack, Step::hang());
    let chat = stack.chat_as("ana").await;
    let mut before = chat.follow(PLAIN).await;
    chat.send("hi").await;
    let block = before.until("message/block").await;
    stack.restart().await;

    let mut after = chat.resume(&block.id, "").await;
    assert_eq!(after.until("message/removed").await.params["messageId"], block.params["messageId"]);
    after.until_complete().await;
    assert_eq!(chat.texts().await, ["hi", "second|try"]);
    assert_eq!(chat.summary().await["messageCount"], 2);
}

#[tokio::test]
async fn a_killed_worker_is_replaced() {
    let mut stack = Stack::with().short_lease().without_worker().start().await;
    script_two_tries(&stack, Step::hang());
    let worker = stack.add_worker().await;
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    chat.send("hi").await;
    events.until("message/block").await;
    stack.nodes[worker].process.kill();

    events.until("message/removed").await;
    assert_indicators_are_off(&events);
    stack.add_worker().await;
    assert_eq!(chat.settled().await, "idle");
    assert_eq!(chat.texts().await, ["hi", "second|try"]);
}

#[tokio::test]
async fn a_worker_that_wakes_after_its_lease_writes_nothing() {
    let mut stack = Stack::with().short_lease().without_worker().start().await;
    let gate = Gate::default();
    script_two_tries(&stack, gate.wait());
    let stale = stack.add_worker().await;
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(&["text_deltas:1"]).await;
    chat.send("hi").await;
    events.until("message/block").await;
    stack.nodes[stale].process.signal(Signal::STOP);
    gate.open();
    stack.add_worker().await;
    events.until_complete().await;

    stack.nodes[stale].process.signal(Signal::CONT);
    eventually("the stale worker to give up", async || {
        stack.nodes[stale].process.log().contains("gave up a turn")
    })
    .await;
    chat.send("next").await;
    events.until_complete().await;
    assert!(events.frames.iter().all(|frame| !frame.data.contains("stale")));
    assert_eq!(chat.texts().await, ["hi", "second|try", "next", "You said: next"]);
}

#[tokio::test]
async fn a_stop_outlives_the_worker_that_missed_it() {
    let mut stack = Stack::with().short_lease().without_worker().start().await;
    script_two_tries(&stack, Step::hang());
    let worker = stack.add_worker().await;
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    let sent = chat.send("hi").await;
    events.until("message/block").await;
    stack.nodes[worker].process.kill();
    chat.cancel(&sent).await;
    assert_eq!(events.until_complete().await.params["stopped"], true);
    assert_eq!(chat.texts().await, ["hi", "first try"]);
}

#[tokio::test]
async fn a_model_that_is_silent_for_longer_than_a_lease_keeps_its_turn() {
    let stack = Stack::with().short_lease().start().await;
    let gate = Gate::default();
    script_two_tries(&stack, gate.wait());
    let chat = stack.chat_as("ana").await;
    chat.send("hi").await;
    stack.model.called_with("hi").await;
    // The passing of time is what is tested here.
    tokio::time::sleep(std::time::Duration::from_secs(5)).await;
    gate.open();
    chat.settled().await;
    assert_eq!(chat.texts().await, ["hi", "first try|stale"]);
}

#[tokio::test]
async fn sigterm_hands_a_turn_over_without_spending_a_try() {
    // The lease is longer than the test may wait, so only a handover can free the turn.
    let stack = Stack::with().lease(600).without_worker();
    // With no grace, the handover could overtake the end of the worker's own poll, which would take the turn again.
    let mut stack = stack.variable("LIAISON_SHUTDOWN_GRACE_SECONDS", "1").start().await;
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    for _ in 0..3 {
        stack.model.on("long", [Step::text("partial\n\n"), Step::hang()]);
    }
    stack.model.on("long", [Step::text("whole"), Step::finish()]);
    chat.send("long").await;
    chat.send("queued").await;
    for _ in 0..3 {
        let worker = stack.add_worker().await;
        events.until("message/block").await;
        stack.nodes[worker].process.signal(Signal::TERM);
        assert!(stack.nodes[worker].process.exit().await.success());
    }

    stack.add_worker().await;
    assert_eq!(chat.settled().await, "idle");
    let history = chat.history(PLAIN).await;
    assert_eq!(
        history.iter().map(text_of).collect::<Vec<_>>(),
        ["long", "queued", "whole", "You said: queued"]
    );
    assert!(history.iter().all(|message| message["stopped"] == false));
}

#[tokio::test]
async fn sigterm_of_everything_ends_streams_and_loses_no_turn() {
    let mut stack = Stack::with().short_lease().start().await;
    script_two_tries(&stack, Step::hang());
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    chat.send("hi").await;
    chat.send("queued").await;
    events.until("message/block").await;

    stack.nodes.iter().for_each(|node| node.process.signal(Signal::TERM));
    events.end().await;
    for node in &mut stack.nodes {
        assert!(node.process.exit().await.success());
    }
    stack.restart().await;
    assert_eq!(chat.settled().await, "idle");
    assert_eq!(chat.texts().await, ["hi", "queued", "second|try", "You said: queued"]);
}
