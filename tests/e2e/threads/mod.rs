//! Threads over REST and MCP, and the tools that reach a person.

mod access;
mod agents;
mod attachments;
mod consent;
mod endpoint;
mod humans;
mod input;
mod mcp;
mod reading;
mod retries;

use serde_json::{Value, json};

use crate::harness::{Answer, Member, Stack, eventually};

const THREADS: &str = "/api/v2/act/threads";
/// It needs no consent.
const SEARCH: &str = "search_catalogue";
/// It needs consent.
const WATCH: &str = "add_to_watchlist";

/// The stack, the member `ana`, and a key whose default recipient she is. `guarded` is a demo assistant whose
/// watchlist `ana` or `lead` must approve, and `lonely` one where only `ana` can.
async fn start() -> (Stack, Member, Member) {
    let assistants = "[assistant.guarded]\nagent = 'demo'\nconsent.approvers = ['ana', 'lead']
                      [assistant.lonely]\nagent = 'demo'\nconsent.approvers = ['ana']";
    let stack = Stack::with().settings(assistants).start().await;
    let (ana, key) = (stack.member("ana").await, stack.key("ana", &[]).await);
    let offering = async || {
        let found = ana.post("/api/v2/search", json!({"query": "watchlist"})).await.expect(200);
        items(&found["results"]).iter().filter(|it| it["capability"] == WATCH).count()
    };
    eventually("the workers to declare their tools", async || offering().await >= 3).await;
    (stack, ana, key)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list"))
}

fn event(kind: &str, content: impl Into<Value>) -> Value {
    json!({"messageType": kind, "messageContent": content.into()})
}

fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn opening(agent: &str, kind: &str, content: impl Into<Value>) -> Value {
    with(event(kind, content), json!({"targetAgent": agent}))
}

fn watching(listing: &str) -> Value {
    json!({"capability": WATCH, "arguments": {"id": listing}})
}

/// The asks that wait for a person.
async fn inbox(person: &Member) -> Vec<Value> {
    items(&person.get("/v2/messages?status=pending").await.expect(200)["data"]).into()
}

async fn next_ask(person: &Member) -> Value {
    eventually("an ask", async || !inbox(person).await.is_empty()).await;
    inbox(person).await.remove(0)
}

/// One caller's side of one thread.
#[derive(Clone)]
struct Thread {
    caller: Member,
    id: String,
    path: String,
}

impl Thread {
    fn of(caller: &Member, id: &str) -> Self {
        Self { caller: caller.clone(), id: id.into(), path: format!("{THREADS}/{id}") }
    }

    async fn open(caller: &Member, opening: Value) -> Self {
        Self::of(caller, caller.post(THREADS, opening).await.expect(201)["thread"].as_str().unwrap())
    }

    /// Asks for a listing to be put on the watchlist.
    async fn watch(caller: &Member, agent: &str) -> Self {
        Self::open(caller, opening(agent, "action_request", watching("1001"))).await
    }

    async fn post(&self, body: Value) -> Answer {
        self.caller.post(&format!("{}/messages", self.path), body).await
    }

    async fn send(&self, kind: &str, content: impl Into<Value>) -> Answer {
        self.post(event(kind, content)).await
    }

    async fn get(&self, rest: &str) -> Answer {
        self.caller.get(&format!("{}{rest}", self.path)).await
    }

    async fn read(&self) -> Value {
        self.get("?limit=100").await.expect(200)
    }

    async fn event_types(&self) -> Vec<String> {
        let page = self.get("/events?limit=100").await.expect(200);
        items(&page["events"]).iter().map(|it| it["payload"]["type"].as_str().unwrap().into()).collect()
    }

    /// Waits for an item of one of the thread's lists.
    async fn find(&self, list: &str, fits: impl Fn(&Value) -> bool) -> Value {
        let mut found = None;
        eventually(&format!("one of the {list}"), async || {
            found = items(&self.read().await[list]).iter().find(|it| fits(it)).cloned();
            found.is_some()
        })
        .await;
        found.unwrap()
    }

    async fn pending(&self, kind: &str) -> Value {
        self.find("requests", |it| it["type"] == kind && it["status"] == "pending").await
    }

    async fn reaches(&self, status: &str) -> Value {
        self.find("actions", |it| it["status"] == status).await
    }

    async fn reply(&self) -> Value {
        self.find("messages", |it| it["from"] == "agent" && it["type"] == "message").await
    }

    async fn confirm(&self) {
        let request = self.pending("action_request").await["request"].take();
        self.send("action_confirmation", json!({"request": request})).await.expect(200);
    }

    async fn assert_not_run(&self) {
        assert_eq!(self.read().await["actions"][0]["status"], "awaiting_confirmation");
    }
}

impl Answer {
    /// Checks that this is a refusal of the threads API, and returns its message.
    #[track_caller]
    fn refusal(self, status: u16, code: &str) -> String {
        let body = self.expect(status);
        assert_eq!(body, json!({"code": code, "message": body["message"]}));
        body["message"].as_str().unwrap().into()
    }
}
