//! The limit on a member's requests a minute.

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{Answer, Member, Stack};

fn limit(requests: u32) -> String {
    format!("limits.requests_per_minute = {requests}")
}

#[tokio::test]
async fn a_member_past_the_limit_is_told_when_to_come_back_and_nobody_else_is_affected() {
    let stack = Stack::with().assistant(&limit(3)).start().await;
    let chat = stack.chat_as("ana").await;
    chat.summary().await;
    chat.member.get("/api/v1beta1/assistant/trademe/conversations").await.expect(200);

    for chat in [&chat, &stack.elsewhere(&chat)] {
        let refusal = Answer::to(chat.send_request("one too many", json!({}))).await;
        let wait: u64 = refusal.headers["retry-after"].to_str().unwrap().parse().unwrap();
        assert!((1..=60).contains(&wait), "{wait}");
        let detail = format!("Too many requests: the limit is 3 a minute. Try again in {wait} s.");
        assert_eq!(refusal.expect(429), json!({"detail": detail}));
    }
    // A new token is the same member.
    stack.member("ana").await.get(Member::CONVERSATIONS).await.expect(429);

    let namesake = Member::new(stack.url(), "ana", &stack.token(&["ana", "--org", "other"]).await);
    namesake.get(Member::CONVERSATIONS).await.expect(200);
    stack.member("ben").await.get(Member::CONVERSATIONS).await.expect(200);
    chat.member.get("/api/v1/assistant/demo/conversations").await.expect(200);
    chat.member.get("/api/v1/assistant/default/config").await.expect(200);
}

#[tokio::test]
async fn a_burst_at_every_gateway_gets_exactly_the_limit() {
    let stack = Stack::with().assistant(&limit(50)).start().await;
    let chat = stack.chat_as("ana").await;
    let chats = [stack.elsewhere(&chat), chat];
    let answers = join_all(chats.iter().cycle().take(120).map(|chat| chat.member.get(&chat.path))).await;
    let count = |status| answers.iter().filter(|answer| answer.status == status).count();
    // Starting the conversation was the fiftieth.
    assert_eq!((count(200), count(429)), (49, 71));
}

#[tokio::test]
async fn a_restart_does_not_renew_the_allowance() {
    let mut stack = Stack::with().assistant(&limit(1)).start().await;
    let chat = stack.chat_as("ana").await;
    stack.restart().await;
    chat.member.get(&chat.path).await.expect(429);
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis"]
async fn without_identity_a_gateway_spends_what_it_has_leased_and_no_more() {
    let mut stack = Stack::with().cluster().assistant(&limit(100)).start().await;
    let chat = stack.chat_as("ana").await;
    let identity = stack.nodes.iter().position(|node| node.service == "identity").unwrap();
    stack.nodes[identity].process.kill();

    // The first lease was a tenth of the limit, and starting the conversation spent one.
    let answers = join_all((0..20).map(|_| chat.member.get(&chat.path))).await;
    let count = |status| answers.iter().filter(|answer| answer.status == status).count();
    assert_eq!((count(200), count(503)), (9, 11));

    stack.nodes[identity].process.restart();
    stack.ready().await;
    chat.summary().await;
}

#[tokio::test]
async fn the_refusal_is_described_on_every_route_that_takes_a_token() {
    let stack = Stack::start().await;
    let document = Member::anonymous(stack.url()).get("/openapi.json").await.expect(200);
    // The other APIs describe all their refusals as one range.
    let paths =
        document["paths"].as_object().unwrap().iter().filter(|(path, _)| path.contains("/assistant/"));
    let operations = paths.flat_map(|(_, path)| path.as_object().unwrap().values());
    let guarded: Vec<_> = operations.filter(|operation| operation["security"][0].is_object()).collect();
    assert!(!guarded.is_empty());
    for operation in guarded {
        let header = &operation["responses"]["429"]["headers"]["Retry-After"];
        assert!(header.is_object(), "{}", operation["operationId"]);
    }
}
