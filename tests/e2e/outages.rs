//! Redis, the database and single services going away and coming back.

use rustix::process::Signal;
use serde_json::json;

use crate::harness::{Answer, Chat, Gate, Member, PLAIN, Process, Stack, Step, eventually, text_of};

/// Follows a reply on both replicas, with `fault` done to Redis after its first block.
async fn reply_survives(fault: impl FnOnce(&mut Process), repair: impl FnOnce(&mut Process)) {
    let mut stack = Stack::with().cluster().start().await;
    let (during, after) = (Gate::default(), Gate::default());
    let text = Step::text;
    stack.model.on(
        "hi",
        [text("one\n\n"), during.wait(), text("two\n\n"), after.wait(), text("three"), Step::finish()],
    );
    let chat = stack.chat_as("ana").await;
    let mut streams = [chat.follow(PLAIN).await, stack.elsewhere(&chat).follow(PLAIN).await];
    chat.send("hi").await;
    streams[0].until("message/block").await;

    fault(&mut stack.redis.as_mut().unwrap().process);
    during.open();
    streams[0].until("message/block").await;
    // Redis gates neither readiness nor a whole turn.
    chat.member.get("/ready").await.expect(200);
    let other = chat.member.new_chat().await;
    assert_eq!(text_of(&other.ask("meanwhile").await), "You said: meanwhile");
    let mut deltas = other.follow(&["text_deltas:1"]).await;
    let silence = Gate::default();
    stack.model.on("unheard", [text("From a checkpoint"), silence.wait(), Step::finish()]);
    other.send("unheard").await;
    assert_eq!(deltas.until("message/delta").await.params["text"], "From a checkpoint");
    silence.open();
    deltas.until_complete().await;
    deltas.frames.clear();

    repair(&mut stack.redis.as_mut().unwrap().process);
    after.open();
    for events in &mut streams {
        events.until_complete().await;
        assert_eq!(events.texts(), ["one", "two", "three"]);
    }
    assert_eq!(streams[0].frames, streams[1].frames);

    // Only Redis brings the text of so brief a block, so a delta shows that the subscriptions are back.
    eventually("a delta", async || {
        let gate = Gate::default();
        let prompt = format!("probe {}", deltas.frames.len());
        stack.model.on(&prompt, [text("open"), gate.wait(), Step::finish()]);
        other.send(&prompt).await;
        deltas.until("agent/typing").await;
        gate.open();
        deltas.until_complete().await;
        deltas.params("message/delta").count() > 0
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis"]
async fn a_pause_of_redis_causes_no_gap_and_no_repeat() {
    reply_survives(|redis| redis.signal(Signal::STOP), |redis| redis.signal(Signal::CONT)).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis"]
async fn a_restart_of_redis_causes_no_gap_and_no_repeat() {
    reply_survives(Process::kill, Process::restart).await;
}

async fn assert_unavailable(chat: &Chat) {
    let refusal = Answer::to(chat.send_request("lost", json!({}))).await;
    assert_eq!(refusal.headers["retry-after"], "1");
    assert!(refusal.expect(503)["detail"].is_string());
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis"]
async fn a_database_outage_is_a_503_that_ends_by_itself() {
    let mut stack = Stack::with().cluster().start().await;
    let gate = Gate::default();
    stack.model.on("hi", [Step::text("one\n\n"), gate.wait(), Step::text("two"), Step::finish()]);
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    chat.send("hi").await;
    events.until("message/block").await;

    stack.postgres.as_mut().unwrap().process.kill();
    gate.open();
    assert_unavailable(&chat).await;
    assert_eq!(chat.member.get(Member::CONVERSATIONS).await.status, 503);
    eventually("readiness to go", async || chat.member.get("/ready").await.status == 503).await;
    chat.member.get("/health").await.expect(200);

    stack.postgres.as_mut().unwrap().process.restart();
    stack.ready().await;
    assert_eq!(chat.settled().await, "idle");
    assert_eq!(chat.texts().await, ["hi", "one|two"]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis"]
async fn a_service_that_is_down_is_a_503_and_its_replica_still_serves() {
    let mut stack = Stack::with().cluster().start().await;
    let chat = stack.chat_as("ana").await;
    let first = stack.nodes.iter().position(|node| node.service == "conversation").unwrap();
    stack.nodes[first].process.kill();
    assert_unavailable(&chat).await;
    assert_eq!(chat.member.get("/ready").await.status, 503);
    assert_eq!(text_of(&stack.elsewhere(&chat).ask("there").await), "You said: there");

    stack.nodes[first].process.restart();
    stack.ready().await;
    assert_eq!(text_of(&chat.ask("here").await), "You said: here");
}
