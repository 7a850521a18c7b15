//! The Asks API.

mod access;
mod answers;
pub mod authenticator;
mod commands;
mod damage;
mod directory;
mod erasure;
pub mod events;
mod expiry;
mod fields;
mod grants;
mod idempotency;
pub mod links;
mod lists;
pub mod media;
mod ntfy;
mod operations;
pub mod passkeys;
mod preview;
mod problems;
mod projection;
mod races;
pub mod receipts;
pub mod receiver;
mod schemas;
mod steers;
mod waiters;
mod web_push;
mod webhooks;

use liaison_platform::{
    bus::Bus,
    db::{Db, Location},
};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Answer, Member, ROOM_FOR_A_BURST, Stack};

/// A server, the member `ana`, and a live key whose default recipient she is.
pub async fn start() -> (Stack, Member, Member) {
    with_people(Stack::start().await).await
}

/// The same, with these lines in the `[asks]` table.
pub async fn start_with(settings: &str) -> (Stack, Member, Member) {
    with_people(Stack::with().settings(&format!("[asks]\n{settings}")).start().await).await
}

/// The same, for a test that sends a burst, with these lines at the top level.
pub async fn start_for_a_burst(settings: &str) -> (Stack, Member, Member) {
    with_people(Stack::with().settings(&format!("{ROOM_FOR_A_BURST}{settings}")).start().await).await
}

pub async fn with_people(stack: Stack) -> (Stack, Member, Member) {
    let (ana, agent) = (stack.member("ana").await, stack.key("ana", &[]).await);
    (stack, ana, agent)
}

/// For what no route shows or does.
pub async fn database(stack: &Stack) -> Db {
    let file = Location::Sqlite(stack.folder().join("liaison-data/liaison.db"));
    let location = stack.postgres.as_ref().map_or(file, |it| Location::postgres(&it.url));
    Db::open(&location, &[], Bus::local()).await.unwrap()
}

/// A confirm, unless `fields` say otherwise.
pub fn draft(fields: Value) -> Value {
    let mut draft = json!({"title": "Deploy?", "ask": {"type": "confirm"}});
    draft.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    draft
}

pub async fn ask(agent: &Member, fields: Value) -> Value {
    agent.post("/v2/messages", draft(fields)).await.expect(201)
}

pub fn path(message: &Value, rest: &str) -> String {
    format!("/v2/messages/{}{rest}", message["id"].as_str().unwrap())
}

pub async fn current(client: &Member, message: &Value) -> Value {
    client.get(&path(message, "")).await.expect(200)
}

pub async fn answer(person: &Member, message: &Value, response: Value) -> Answer {
    person.post(&path(message, "/responses"), response).await
}

pub async fn approve(person: &Member, message: &Value) -> Value {
    answer(person, message, json!({"decision": "approve"})).await.expect(201)
}

pub async fn cancel(agent: &Member, message: &Value) -> Value {
    agent.post(&path(message, "/cancel"), json!({})).await.expect(200)
}

/// Holds until the ask has settled.
pub async fn settled(client: &Member, message: &Value) -> Value {
    client.get(&path(message, "?wait=50")).await.expect(200)
}

/// Posts with an idempotency key.
pub async fn once(client: &Member, path: &str, key: &str, body: &Value) -> Answer {
    Answer::to(client.request(Method::POST, path).header("idempotency-key", key).json(body)).await
}

/// Posts JSON that a `Value` would not keep as it is.
pub async fn verbatim(client: &Member, path: &str, json: &str) -> Answer {
    Answer::to(client.request(Method::POST, path).body(json.to_owned())).await
}

pub async fn open_session(agent: &Member) -> Value {
    agent.post("/v2/sessions", json!({"title": "Refactor"})).await.expect(201)
}

pub fn session_path(session: &Value, rest: &str) -> String {
    format!("/v2/sessions/{}{rest}", session["id"].as_str().unwrap())
}

/// Options that are their own labels.
pub fn options(ids: &[&str]) -> Value {
    ids.iter().map(|id| json!({"id": id, "label": id})).collect()
}

/// The items of every page of a list. `path` ends in a query.
pub async fn all(client: &Member, path: &str) -> Vec<Value> {
    let (mut items, mut after) = (Vec::new(), String::new());
    loop {
        let page = client.get(&format!("{path}{after}")).await.expect(200);
        items.extend(page["data"].as_array().unwrap().clone());
        assert_eq!(page["has_more"], page["next_cursor"].is_string());
        let Some(cursor) = page["next_cursor"].as_str() else { return items };
        after = format!("&after={cursor}");
    }
}

/// The text at `pointer` in each item.
pub fn texts<'a>(items: impl IntoIterator<Item = &'a Value>, pointer: &str) -> Vec<&'a str> {
    items.into_iter().map(|item| item.pointer(pointer).and_then(Value::as_str).unwrap()).collect()
}

/// Checks each field that `expected` has, and no other.
#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(actual.get(field), Some(value), "{field} of {actual}");
    }
}

impl Answer {
    /// Checks that this is a 400 that blames `param`.
    #[track_caller]
    pub fn invalid(self, param: &str) {
        assert_eq!(self.body["param"], param, "{}", self.body);
        self.problem(400, "invalid_request");
    }

    /// Checks that this is a problem with that status and code, and returns it.
    #[track_caller]
    pub fn problem(self, status: u16, code: &str) -> Value {
        assert_eq!(self.headers["content-type"], "application/problem+json", "{}", self.body);
        assert_eq!(self.body["code"], code, "{}", self.body);
        assert_eq!(self.body["request_id"], self.headers["x-request-id"].to_str().unwrap());
        self.expect(status)
    }
}
