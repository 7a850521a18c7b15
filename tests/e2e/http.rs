//! What surrounds every route: CORS, request ids and logs.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Answer, Member, Stack, Step, eventually};

#[tokio::test]
async fn only_the_configured_origins_may_read_responses() {
    let stack = Stack::with().settings("cors_origins = ['https://App.example.com/']").start().await;
    let browser = Member::anonymous(stack.url());
    let from = |method, origin| browser.request(method, Member::CONVERSATIONS).header("origin", origin);
    let preflight = |origin| {
        let request = from(Method::OPTIONS, origin).header("access-control-request-method", "POST");
        Answer::to(request.header("access-control-request-headers", "authorization,anvil-session-id"))
    };
    let allowed = preflight("https://app.example.com").await;
    assert_eq!(allowed.status, 200);
    assert_eq!(allowed.headers["access-control-allow-origin"], "https://app.example.com");
    assert_eq!(allowed.headers["access-control-allow-headers"], "authorization,anvil-session-id");
    assert!(
        !preflight("https://other.example.com").await.headers.contains_key("access-control-allow-origin")
    );
    let refusal = Answer::to(from(Method::GET, "https://app.example.com")).await;
    assert!(refusal.headers["access-control-expose-headers"].to_str().unwrap().contains("anvil-session-id"));
}

#[tokio::test]
async fn logs_are_json_with_request_ids_and_without_secrets_or_messages() {
    let stack = Stack::with().assistant("api_key_env = 'TEST_API_KEY'").start().await;
    let quoting = json!({"error": {"message": "cannot answer: confidential", "code": "bad_request"}});
    stack.model.on("confidential too", [Step::Refuse(400, "", quoting)]);
    let chat = stack.chat_as("ana").await;
    let sent =
        Answer::to(chat.send_request("confidential", json!({})).header("x-request-id", "my-request-1")).await;
    assert_eq!(sent.headers["x-request-id"], "my-request-1");
    chat.ask("confidential too").await;
    let odd = Answer::to(chat.request(Method::GET, "").header("x-request-id", "two words")).await;
    assert_eq!(odd.headers["x-request-id"].len(), 32);

    eventually("the turn's log line", async || stack.logs().contains(r#""outcome":"failed""#)).await;
    let logs = stack.logs();
    let lines: Vec<Value> = logs.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    assert!(lines.iter().any(|line| line["span"]["request_id"] == "my-request-1" && line["status"] == 200));
    for secret in ["confidential", "secret-of-the-model", &chat.member.token] {
        assert!(!logs.contains(secret), "{secret}");
    }
}
