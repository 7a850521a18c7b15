//! Turns are shared fairly, and cost the database little.

use serde_json::json;

use crate::{
    harness::{Chat, Gate, Member, PLAIN, Postgres, Stack, Step, ToolServer, eventually},
    operations,
};

const HANG: &str = "hang";

async fn with_slots(slots: usize, tables: &str) -> Stack {
    let stack =
        Stack::with().embedded().assistant(&format!("concurrent_turns = {slots}\n{tables}")).start().await;
    stack.model.on(HANG, [Step::hang()]).on("hello", [Step::text("Hi."), Step::finish()]);
    stack
}

async fn chat_in(stack: &Stack, org: &str, member: &str) -> Chat {
    let token = stack.token(&[member, "--org", org]).await;
    Member::new(stack.url(), member, &token).new_chat().await
}

async fn runs(stack: &Stack, turns: usize) {
    eventually("the turns to start", async || stack.model.calls(HANG).len() >= turns).await;
}

#[tokio::test]
async fn a_member_with_many_slow_turns_leaves_room_for_a_colleague_and_for_another_org() {
    let stack = with_slots(20, "").await;
    let greedy = chat_in(&stack, "acme", "ana").await.member;
    for _ in 0..24 {
        greedy.new_chat().await.send(HANG).await;
    }
    runs(&stack, 18).await;

    for (org, member) in [("acme", "ben"), ("other", "cy")] {
        let chat = chat_in(&stack, org, member).await;
        chat.ask("hello").await;
        assert_eq!(chat.texts().await, ["hello", "Hi."]);
    }
    assert_eq!(stack.model.calls(HANG).len(), 18);
}

#[tokio::test]
async fn a_free_slot_goes_to_the_org_with_the_fewest_turns_and_a_client_is_told_that_it_waits() {
    let stack = with_slots(2, "").await;
    let (first, late) = (chat_in(&stack, "acme", "ana").await, chat_in(&stack, "other", "cy").await);
    let running = first.send(HANG).await;
    for _ in 0..3 {
        first.member.new_chat().await.send(HANG).await;
    }
    runs(&stack, 2).await;
    let mut events = late.follow(PLAIN).await;
    late.send("hello").await;
    events.until_waiting().await;
    assert_eq!(events.waits[0].params["name"], "Waiting in line");

    first.cancel(&running).await;
    events.until_complete().await;
    assert_eq!((events.texts(), events.waits.len()), (vec!["Hi."], 2), "the wait has a start and an end");
}

#[tokio::test]
async fn a_turn_that_waits_for_a_tool_lends_its_slot() {
    let tools = ToolServer::start();
    let stack = with_slots(1, &tools.table("billing")).await;
    let (waiting, other) = (stack.chat_as("ana").await, stack.chat_as("ben").await);
    tools.hold();
    operations::request(&stack, &waiting, "where", "lookup", json!({"order": "7"})).await;
    tools.called("lookup").await;

    other.ask("hello").await;
    assert_eq!(other.texts().await, ["hello", "Hi."]);
    tools.release();
    operations::says(&waiting, operations::DONE).await;
}

/// Polls and sweeps can only add to a count, so the cheapest of several shows what a delta needs.
#[tokio::test]
async fn a_text_delta_takes_no_statement() {
    let stack = Stack::with().embedded().start().await;
    let gates: Vec<Gate> = std::iter::repeat_with(Gate::default).take(500).collect();
    let words = gates.iter().flat_map(|gate| [gate.wait(), Step::text(" word")]);
    stack.model.on("talk", std::iter::once(Step::text("One")).chain(words).chain([Step::hang()]));
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(&["plain_text:1", "text_deltas:1"]).await;
    chat.send("talk").await;
    events.until("message/delta").await;

    // Reading the metrics takes statements of its own.
    let statements = async || stack.metrics().await.sum("liaison_db_statements_total", "");
    let (mut alone, mut with_delta) = (f64::MAX, f64::MAX);
    for (sent, gate) in gates.iter().enumerate() {
        if sent >= 10 && with_delta <= alone {
            break;
        }
        let (first, second) = (statements().await, statements().await);
        gate.open();
        events.until("message/delta").await;
        (alone, with_delta) = (alone.min(second - first), with_delta.min(statements().await - second));
    }
    assert!(alone > 0.0, "nothing was counted");
    assert!(with_delta <= alone, "{with_delta} statements with a delta, and {alone} without");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_turn_takes_few_round_trips_to_postgres() {
    const MAX_ROUND_TRIPS: f64 = 24.0;
    let postgres = Postgres::start().await;
    let stack =
        Stack::with().embedded().settings(&format!("database_url = '{}'", postgres.url)).start().await;
    stack.model.on("hello", [Step::text("One.\n\nTwo."), Step::finish()]);
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;

    let round_trips = async || stack.metrics().await.sum("liaison_db_round_trips_total", "");
    let (mut alone, mut with_turn) = (f64::MAX, f64::MAX);
    for _ in 0..20 {
        let (first, second) = (round_trips().await, round_trips().await);
        chat.send("hello").await;
        events.until_complete().await;
        (alone, with_turn) = (alone.min(second - first), with_turn.min(round_trips().await - second));
    }
    println!("round trips: {}", with_turn - alone);
    assert!(
        (1.0..=MAX_ROUND_TRIPS).contains(&(with_turn - alone)),
        "{with_turn} with a turn, {alone} without"
    );
}
