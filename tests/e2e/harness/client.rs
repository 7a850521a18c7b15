//! A small client for the Assistant API.

use std::sync::LazyLock;

use reqwest::{Client, Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};

use super::{Events, eventually, in_time};

pub const PLAIN: &[&str] = &["plain_text:1"];
pub const RICH: &[&str] = &["plain_text:1", "rich_text:1"];

/// It keeps no connection, so none is stale after a restart or tied to another test's runtime.
static HTTP: LazyLock<Client> = LazyLock::new(|| {
    Client::builder().tls_certs_only([]).no_proxy().pool_max_idle_per_host(0).build().unwrap()
});

/// Waits for a 200. An outside server that is starting may refuse a connection, or accept it and then reset it.
pub async fn becomes_ready(url: &str) {
    eventually(url, async || HTTP.get(url).send().await.is_ok_and(|response| response.status() == 200)).await;
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    /// Null if there was no JSON.
    pub body: Value,
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = in_time("a response", request.send()).await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self { status, headers, body: in_time("a body", response.json()).await.unwrap_or_default() }
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }
}

#[derive(Clone)]
pub struct Member {
    url: String,
    pub name: String,
    pub token: String,
}

impl Member {
    pub const CONVERSATIONS: &str = "/api/v1/assistant/default/conversations";

    pub fn new(url: &str, name: &str, token: &str) -> Self {
        Self { url: url.into(), name: name.into(), token: token.into() }
    }

    pub fn anonymous(url: &str) -> Self {
        Self::new(url, "", "")
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = HTTP.request(method, format!("{}{path}", self.url));
        if self.token.is_empty() { request } else { request.bearer_auth(&self.token) }
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.request(Method::PUT, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        Answer::to(self.request(Method::DELETE, path)).await
    }

    pub async fn new_chat(&self) -> Chat {
        self.new_chat_at(Self::CONVERSATIONS).await
    }

    pub async fn new_chat_at(&self, conversations: &str) -> Chat {
        let id = self.post(conversations, json!({})).await.expect(201)["id"].as_str().unwrap().to_owned();
        Chat { member: self.clone(), path: format!("{conversations}/{id}"), id }
    }
}

/// One member's side of one conversation.
#[derive(Clone)]
pub struct Chat {
    pub member: Member,
    pub id: String,
    pub path: String,
}

impl Chat {
    pub fn through(&self, url: &str) -> Self {
        self.seen_by(&Member { url: url.into(), ..self.member.clone() })
    }

    pub fn seen_by(&self, member: &Member) -> Self {
        Self { member: member.clone(), ..self.clone() }
    }

    pub fn request(&self, method: Method, rest: &str) -> RequestBuilder {
        self.member.request(method, &format!("{}{rest}", self.path))
    }

    pub fn rpc_request(&self, method: &str, params: Value) -> RequestBuilder {
        self.request(Method::POST, "/rpc")
            .json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
    }

    pub async fn rpc(&self, method: &str, params: Value) -> Value {
        Answer::to(self.rpc_request(method, params)).await.expect(200)
    }

    pub fn send_request(&self, text: &str, mut params: Value) -> RequestBuilder {
        params["blocks"] = json!([{"type": "plain_text", "version": "1", "text": text}]);
        self.rpc_request("message/send", params)
    }

    /// Returns the whole JSON-RPC response.
    pub async fn send_with(&self, text: &str, params: Value) -> Value {
        Answer::to(self.send_request(text, params)).await.expect(200)
    }

    pub async fn send(&self, text: &str) -> String {
        let sent = self.send_with(text, json!({})).await;
        sent["result"]["messageId"].as_str().unwrap_or_else(|| panic!("{sent}")).into()
    }

    /// Returns the new message's id.
    pub async fn edit(&self, message_id: &str, text: &str) -> String {
        let sent = self.send_with(text, json!({"replaces": message_id})).await;
        sent["result"]["messageId"].as_str().unwrap_or_else(|| panic!("{sent}")).into()
    }

    pub async fn regenerate(&self, input_id: &str) {
        let queued = self.rpc("message/regenerate", json!({"inputId": input_id})).await;
        assert_eq!(queued["result"]["messageId"], input_id, "{queued}");
    }

    pub async fn cancel(&self, input_id: &str) {
        assert_eq!(
            self.rpc("message/cancel", json!({"inputId": input_id})).await["result"]["messageId"],
            input_id
        );
    }

    /// Sends a message, and returns the last message once the assistant is done.
    pub async fn ask(&self, text: &str) -> Value {
        self.send(text).await;
        self.settled().await;
        let newest =
            Answer::to(self.request(Method::GET, "/messages?limit=1").header("accept-nodes", "plain_text:1"));
        newest.await.expect(200)["messages"][0].take()
    }

    pub async fn summary(&self) -> Value {
        self.member.get(&self.path).await.expect(200)
    }

    /// Waits until the assistant is no longer running, and returns its status.
    pub async fn settled(&self) -> Value {
        eventually("the turns to end", async || self.summary().await["assistantStatus"] != "running").await;
        self.summary().await["assistantStatus"].take()
    }

    pub async fn page(&self, query: &str, nodes: &[&str]) -> Answer {
        Answer::to(
            self.request(Method::GET, &format!("/messages?{query}")).header("accept-nodes", nodes.join(", ")),
        )
        .await
    }

    pub async fn history(&self, nodes: &[&str]) -> Vec<Value> {
        serde_json::from_value(self.page("order=asc&limit=1000", nodes).await.expect(200)["messages"].take())
            .unwrap()
    }

    /// The text of each message, oldest first.
    pub async fn texts(&self) -> Vec<String> {
        self.history(PLAIN).await.iter().map(text_of).collect()
    }

    pub async fn set_role(&self, member: &str, role: &str) -> Answer {
        self.member.patch(&format!("{}/participants/{member}", self.path), json!({"role": role})).await
    }

    pub async fn remove(&self, member: &str) -> Answer {
        self.member.delete(&format!("{}/participants/{member}", self.path)).await
    }

    pub async fn joined_by(&self, guest: &Member) -> Self {
        self.set_role(&guest.name, "invited").await.expect(200);
        self.seen_by(guest).set_role(&guest.name, "member").await.expect(200);
        self.seen_by(guest)
    }

    pub async fn session(&self, nodes: &[&str]) -> String {
        let answer = Answer::to(self.rpc_request("initialize", json!({"acceptNodes": nodes}))).await;
        answer
            .headers
            .get("anvil-session-id")
            .unwrap_or_else(|| panic!("{answer:?}"))
            .to_str()
            .unwrap()
            .into()
    }

    pub fn stream_request(&self, session: &str, query: &str) -> RequestBuilder {
        self.request(Method::GET, &format!("/rpc?{query}")).header("anvil-session-id", session)
    }

    pub async fn follow(&self, nodes: &[&str]) -> Events {
        Events::open(self.stream_request(&self.session(nodes).await, "")).await
    }

    /// Follows on a new session, from `last_event_id`.
    pub async fn resume(&self, last_event_id: &str, query: &str) -> Events {
        Events::open(
            self.stream_request(&self.session(PLAIN).await, query).header("last-event-id", last_event_id),
        )
        .await
    }
}

/// The `plain_text` blocks of a message, with `|` between them.
pub fn text_of(message: &Value) -> String {
    let blocks = message["blocks"].as_array().unwrap().iter();
    blocks.map(|block| block["text"].as_str().unwrap()).collect::<Vec<_>>().join("|")
}
