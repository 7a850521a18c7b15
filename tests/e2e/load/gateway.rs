//! A request counts as what it holds once parsed, and one org cannot take all the room.

use futures_util::future::select_all;
use reqwest::Method;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::harness::{Answer, Member, Stack, eventually};

const MIB: usize = 1 << 20;

async fn post(member: &Member, path: &str, body: String) -> Answer {
    let request = member.request(Method::POST, path).header("accept", "application/json, text/event-stream");
    Answer::to(request.header("content-type", "application/json").body(body)).await
}

/// A list with three keys and values for each item.
fn records(items: usize) -> String {
    format!("[{}0]", r#"{"a":0},"#.repeat(items))
}

#[tokio::test]
async fn a_body_with_too_many_values_is_refused_on_every_api() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let rpc = format!("{}/rpc", chat.path);
    for (path, items, status) in [
        (Member::CONVERSATIONS, 4_000, 422),
        (&rpc, 4_000, 422),
        ("/v2/messages", 20_000, 400),
        ("/api/v2/act/threads", 20_000, 400),
        ("/mcp", 20_000, 400),
    ] {
        let refusal = post(&chat.member, path, format!(r#"{{"a":{}}}"#, records(items))).await.expect(status);
        assert!(refusal.to_string().contains("keys and values"), "{path}: {refusal}");
    }
    let text = json!({"title": "[{,:", "unknown": "[{,:".repeat(20_000)});
    chat.member.post(Member::CONVERSATIONS, text).await.expect(201);
}

#[tokio::test]
async fn only_a_tools_arguments_may_be_large_on_mcp() {
    let stack = Stack::start().await;
    let (ana, long) = (stack.member("ana").await, "x".repeat(MIB));
    let call =
        |params| json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string();
    let answer = post(&ana, "/mcp", call(json!({"name": "search", "arguments": {"query": long}}))).await;
    let complaint = answer.expect(200)["result"]["content"][0]["text"].to_string();
    assert!(complaint.contains("query"), "{complaint}");
    post(&ana, "/mcp", call(json!({"name": "search", "_meta": {"a": long}}))).await.expect(413);
}

#[tokio::test]
async fn an_org_that_has_used_up_its_memory_leaves_some_for_another() {
    let stack = Stack::with().settings("body_memory_mib = 8").assistant("limits.requests_per_minute = 0");
    let stack = stack.start().await;
    let ana = stack.member("ana").await;
    let ben = Member::new(stack.url(), "ben", &stack.token(&["ben", "--org", "other"]).await);
    // It has few bytes, and counts for its many values.
    let create =
        async |member| post(member, Member::CONVERSATIONS, format!(r#"{{"a":{}}}"#, records(700))).await;

    let head = format!(
        "POST {} HTTP/1.1\r\nhost: liaison\r\nauthorization: Bearer {}\r\ncontent-length: {MIB}\r\n\r\n",
        Member::CONVERSATIONS,
        ana.token
    );
    let mut stalled = Vec::new();
    // One more each time, since bodies that grow together can all be refused, and each is given up after a while.
    eventually("the org's share to be used up", async || {
        let mut client = TcpStream::connect(&stack.url()["http://".len()..]).await.unwrap();
        // It may be refused before it has finished.
        let _ = client.write_all(&[head.as_bytes(), &vec![b' '; MIB - 1]].concat()).await;
        stalled.push(client);
        create(&ana).await.status == 503
    })
    .await;
    create(&ben).await.expect(201);
    ana.new_chat().await;

    drop(stalled);
    eventually("the room to be given back", async || create(&ana).await.status == 201).await;
}

#[tokio::test]
async fn small_bodies_that_stall_count_too() {
    let stack = Stack::with().settings("body_memory_mib = 8").assistant("limits.requests_per_minute = 0");
    let stack = stack.start().await;
    let ana = stack.member("ana").await;
    let unfinished = format!(
        "POST {} HTTP/1.1\r\nhost: liaison\r\nauthorization: Bearer {}\r\ncontent-length: 2\r\n\r\n{{",
        Member::CONVERSATIONS,
        ana.token
    );
    let stalled = (0..64).map(async |_| {
        let mut client = TcpStream::connect(&stack.url()["http://".len()..]).await.unwrap();
        client.write_all(unfinished.as_bytes()).await.unwrap();
        let mut status = [0; 12];
        client.read_exact(&mut status).await.unwrap();
        status
    });
    let (first_answer, _, _others) = select_all(stalled.map(Box::pin)).await;
    assert_eq!(&first_answer, b"HTTP/1.1 503");
    ana.new_chat().await;
}

#[tokio::test]
async fn markdown_that_makes_too_many_blocks_is_not_converted() {
    let stack = Stack::start().await;
    let list = format!("{}\nText\n\n", "- a\n".repeat(10_000));
    let body = json!({"markdown": list.repeat(8)});
    let refusal =
        stack.member("ana").await.post("/api/v1/assistant/default/markdown", body).await.expect(413);
    assert!(refusal.to_string().contains("8 MiB of blocks"), "{refusal}");
}
