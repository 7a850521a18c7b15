//! Operations, with the test as an external agent that takes its turns over gRPC.

mod agent;
mod calls;
mod consent;
mod events;
mod parking;
mod sizes;
mod thread;

use liaison_proto::{conversation::ThreadEvent, convert::Convert};
use liaison_threads_api::Event;
use serde_json::{Value, json};

use self::{agent::Agent, thread::Thread};
use crate::harness::{Chat, Member, Stack};

const ASKS: &[&str] = &["plain_text:1", "ask:1"];
const TOOLS: [&str; 6] = ["look", "set", "book", "hurry", "refund", "charge"];
const OWN: &str = "
    [assistant.own]
    agent = 'external'
    [assistant.own.consent.tools]
    refund.approvers = ['lead']
    book.grants = true
    hurry.approval_seconds = 1
    charge.approval = 'never'
    set.approval = 'never'";

/// `look` is read-only and `set` is idempotent. `book` and `hurry` need their requester's consent, `refund` needs
/// the lead's, and `charge` needs nobody's.
struct Scene {
    stack: Stack,
    agent: Agent,
    ana: Member,
    chat: Chat,
}

impl Scene {
    /// The lease outlasts any test, since this agent sends no heartbeats.
    async fn new() -> Self {
        Self::with_lease(600).await
    }

    async fn with_lease(seconds: u32) -> Self {
        let stack = Stack::with().settings(OWN).lease(seconds).without_worker().start().await;
        let (agent, ana) = (Agent::new(&stack, "own").await, stack.member("ana").await);
        agent.declare("", &TOOLS).await.unwrap();
        let chat = ana.new_chat_at("/api/v1/assistant/own/conversations").await;
        Self { stack, agent, ana, chat }
    }

    /// What `liaison operation list` has with that status.
    async fn listed(&self, status: &str) -> Vec<Value> {
        serde_json::from_str(&self.stack.run(&["operation", "list", "--json", "--status", status]).await)
            .unwrap()
    }
}

/// Where the Asks API has the ask of a request.
fn ask_path(request: &str) -> String {
    format!("/v2/messages/msg_{request}")
}

async fn respond(person: &Member, request: &str, response: Value) -> Value {
    person.post(&format!("{}/responses", ask_path(request)), response).await.expect(201)
}

async fn approve(person: &Member, request: &str) -> Value {
    respond(person, request, json!({"decision": "approve"})).await
}

/// Holds until the ask has settled, and returns its status.
async fn fate(person: &Member, request: &str) -> Value {
    person.get(&format!("{}?wait=50", ask_path(request))).await.expect(200)["status"].take()
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

/// An event as the Threads API shows it.
fn event_json(stored: &ThreadEvent) -> Value {
    json!(Event::from_proto(stored.event.clone()).unwrap())
}

fn in_seconds(seconds: i64) -> String {
    (jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds)).to_string()
}

fn further_approval(operation: &str, seconds: i64) -> Value {
    json!({"type": "approval_request", "operationId": operation, "reason": "It costs more.", "expiresAt": in_seconds(seconds)})
}

fn payment(operation: &str, seconds: i64) -> Value {
    json!({
        "type": "payment_request", "operationId": operation, "paymentRequestId": "pay-1", "amountMinor": "1250",
        "currency": "NZD", "payeeId": "inn", "payeeName": "The Inn", "acceptedMethods": ["card"],
        "expiresAt": in_seconds(seconds),
    })
}
