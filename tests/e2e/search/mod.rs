//! Searching conversations and asks. `crates/platform` tests what a word is.

mod asks;
mod conversations;

use serde_json::Value;

use crate::{
    asks::{all, texts},
    harness::Member,
};

const NO_RATE_LIMIT: &str = "limits.requests_per_minute = 0";

/// What is typed, and matches nothing. Some of it means something to SQL, FTS5 or `tsquery`.
fn odd_queries() -> [String; 8] {
    ["\"", "zq' OR 1=1 --", "zq:* & !(x) <-> \\", "NEAR(zq, 2) ^x*", "%", "zq\0z", "?!…", &"zq ".repeat(3000)]
        .map(String::from)
}

fn q(words: &str) -> String {
    format!("q={}", String::from_iter(url::form_urlencoded::byte_serialize(words.as_bytes())))
}

/// The first page of the conversations that a search finds.
pub async fn conversations(member: &Member, words: &str) -> Vec<Value> {
    let mut page = member.get(&format!("{}?{}", Member::CONVERSATIONS, q(words))).await.expect(200);
    serde_json::from_value(page["conversations"].take()).unwrap()
}

pub async fn conversation_ids(member: &Member, words: &str) -> Vec<String> {
    texts(&conversations(member, words).await, "/id").into_iter().map(String::from).collect()
}

/// The titles of the messages that a query lists, on all its pages.
pub async fn titles(client: &Member, query: &str) -> Vec<String> {
    let messages = all(client, &format!("/v2/messages?{query}")).await;
    messages.iter().map(|message| message["title"].as_str().unwrap_or("(erased)").into()).collect()
}
