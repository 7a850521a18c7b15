//! The cap on a member's concurrent sessions.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Answer, Chat, Events, Member, PLAIN, Stack, eventually};

async fn capped_at(sessions: u32) -> Stack {
    Stack::with().assistant(&format!("limits.concurrent_sessions = {sessions}")).start().await
}

async fn initialize(chat: &Chat) -> Value {
    chat.rpc("initialize", json!({"acceptNodes": PLAIN})).await
}

async fn is_refused(chat: &Chat) -> bool {
    initialize(chat).await["error"]["data"]["kind"] == "concurrent_sessions"
}

/// Takes a place as soon as there is one.
async fn next_session(chat: &Chat) -> String {
    let mut session = None;
    eventually("a free place", async || {
        let mut answer = Answer::to(chat.rpc_request("initialize", json!({"acceptNodes": PLAIN}))).await;
        session = answer.headers.remove("anvil-session-id");
        session.is_some()
    })
    .await;
    session.unwrap().to_str().unwrap().into()
}

async fn end(chat: &Chat, session: &str) {
    Answer::to(chat.request(Method::DELETE, "/rpc").header("anvil-session-id", session)).await.expect(200);
}

#[tokio::test]
async fn the_cap_covers_one_members_conversations_with_one_assistant() {
    let stack = capped_at(2).await;
    let chat = stack.chat_as("ana").await;
    let other = stack.elsewhere(&chat.member.new_chat_at("/api/v1/assistant/trademe/conversations").await);
    let (first, _second) = (chat.session(PLAIN).await, other.follow(PLAIN).await);

    let data = json!({
        "category": "rate_limit",
        "kind": "concurrent_sessions",
        "retryable": true,
        "userMessage": "You have too many chats open at once. Close one, and try again.",
    });
    assert_eq!(
        initialize(&other).await["error"],
        json!({"code": -32003, "message": "Rate limit", "data": data})
    );

    let namesake = Member::new(stack.url(), "ana", &stack.token(&["ana", "--org", "other"]).await);
    namesake.new_chat().await.session(PLAIN).await;
    chat.joined_by(&stack.member("ben").await).await.session(PLAIN).await;
    chat.member.new_chat_at("/api/v1/assistant/demo/conversations").await.session(PLAIN).await;

    end(&chat, &first).await;
    other.session(PLAIN).await;
}

#[tokio::test]
async fn sessions_that_race_for_the_places_get_exactly_those() {
    let stack = capped_at(3).await;
    let chat = stack.chat_as("ana").await;
    let chats = [stack.elsewhere(&chat.member.new_chat().await), chat];
    let refused = join_all(chats.iter().cycle().take(30).map(is_refused)).await;
    assert_eq!(refused.iter().filter(|refused| !**refused).count(), 3);
}

#[tokio::test]
async fn a_member_at_the_cap_starts_no_turn_through_the_ai_sdk() {
    let stack = capped_at(1).await;
    let chat = stack.chat_as("ana").await;
    let _open = chat.follow(PLAIN).await;
    let message = json!({"id": "1", "role": "user", "parts": [{"type": "text", "text": "hi"}]});
    chat.member
        .post("/api/v1/assistant/default/chat", json!({"id": chat.id, "message": message}))
        .await
        .expect(429);
    assert!(chat.history(PLAIN).await.is_empty());
}

#[tokio::test]
async fn fifty_reloads_lock_nobody_out() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    for _ in 0..50 {
        drop(chat.follow(PLAIN).await);
    }
    let mut events = chat.follow(PLAIN).await;
    chat.send("still here").await;
    events.until_complete().await;
    assert_eq!(events.texts(), ["You said: still here"]);
}

#[tokio::test]
async fn a_closed_stream_frees_its_place_and_resumes_once_there_is_one_again() {
    let stack = capped_at(1).await;
    let chat = stack.chat_as("ana").await;
    let elsewhere = stack.elsewhere(&chat);
    let first = chat.session(PLAIN).await;
    drop(Events::open(chat.stream_request(&first, "")).await);

    let second = next_session(&elsewhere).await;
    chat.ask("meanwhile").await;
    Answer::to(chat.stream_request(&first, "")).await.expect(429);

    end(&chat, &second).await;
    let mut events = Events::open(elsewhere.stream_request(&first, "")).await;
    events.until_complete().await;
    assert_eq!(events.texts(), ["You said: meanwhile"]);
    assert!(is_refused(&chat).await);
}

#[tokio::test]
async fn a_session_with_no_stream_loses_its_place_while_one_with_an_idle_stream_keeps_it() {
    let stack = capped_at(2).await;
    let chat = stack.chat_as("ana").await;
    let _idle = chat.follow(PLAIN).await;
    chat.session(PLAIN).await;
    assert!(is_refused(&chat).await);

    // By the time that the later session has lapsed, only heartbeats can be holding the earlier one's place.
    next_session(&stack.elsewhere(&chat)).await;
    assert!(is_refused(&chat).await);
}

#[tokio::test]
async fn the_streams_of_a_process_that_crashed_stop_counting() {
    let mut stack = capped_at(1).await;
    let chat = stack.chat_as("ana").await;
    let session = chat.session(PLAIN).await;
    let mut events = Events::open(chat.stream_request(&session, "")).await;
    chat.send("hi").await;
    events.until_complete().await;
    stack.restart().await;

    // A session never stands in its own way.
    drop(Events::open(stack.elsewhere(&chat).stream_request(&session, "")).await);
    next_session(&chat).await;
    assert!(is_refused(&chat).await);
}
