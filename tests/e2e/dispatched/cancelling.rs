//! A thread's `cancellation_request` reaches the tool.

use std::sync::Arc;

use rmcp::model::ServerRequest;
use tokio::sync::watch;

use super::*;
use crate::harness::{Member, in_time};

/// A thread's one action.
struct Action {
    caller: Member,
    path: String,
}

impl Action {
    async fn request(caller: &Member, tool: &str) -> Self {
        let content = json!({"capability": tool, "arguments": {}});
        let opening =
            json!({"targetAgent": "default", "messageType": "action_request", "messageContent": content});
        let opened = caller.post("/api/v2/act/threads", opening).await.expect(201);
        Self {
            caller: caller.clone(),
            path: format!("/api/v2/act/threads/{}", opened["thread"].as_str().unwrap()),
        }
    }

    async fn read(&self) -> Value {
        self.caller.get(&self.path).await.expect(200)["actions"][0].take()
    }

    async fn reaches(&self, status: &str) {
        eventually(status, async || self.read().await["status"] == status).await;
    }

    async fn cancel_as(&self, caller: &Member) {
        let content = json!({"operation": self.read().await["action"]});
        let event = json!({"messageType": "cancellation_request", "messageContent": content});
        caller.post(&format!("{}/messages", self.path), event).await.expect(200);
    }
}

/// Adds a tool that runs until it is told to stop, and returns how many of its calls are running.
fn add_endless(tools: &ToolServer, name: &str, annotations: Value) -> watch::Receiver<usize> {
    let (count, running) = watch::channel(0);
    let count = Arc::new(count);
    tools.add(
        json!({"name": name, "inputSchema": {"type": "object"}, "annotations": annotations}),
        move |_, context| {
            let count = count.clone();
            count.send_modify(|count| *count += 1);
            // In a task of its own, since a cancellation may drop the handler.
            tokio::spawn(async move {
                context.ct.cancelled().await;
                count.send_modify(|count| *count -= 1);
            });
            std::future::pending()
        },
    );
    running
}

async fn becomes(running: &mut watch::Receiver<usize>, count: usize) {
    in_time("the tool to start or stop", running.wait_for(|running| *running == count)).await.unwrap();
}

#[tokio::test]
async fn a_server_over_http_is_told_and_only_a_read_counts_as_cancelled() {
    for revision in ["2026-07-28", "2025-11-25", "2025-06-18"] {
        let tools = ToolServer::speaking(revision);
        let cases = [
            ("write", json!({}), "reconciling"),
            ("put", json!({"idempotentHint": true}), "reconciling"),
            ("read", json!({"readOnlyHint": true}), "cancelled"),
        ]
        .map(|(name, annotations, status)| (name, add_endless(&tools, name, annotations), status));
        let stack = Stack::with().assistant(&(tools.table("jobs") + UNASKED)).start().await;
        let ana = stack.member("ana").await;
        for (name, mut running, status) in cases {
            let action = Action::request(&ana, name).await;
            becomes(&mut running, 1).await;
            action.cancel_as(&stack.on_other_replica(&ana)).await;
            becomes(&mut running, 0).await;
            action.reaches(status).await;
            assert_eq!(tools.calls(name).len(), 1, "{revision} {name}");
        }
    }
}

#[tokio::test]
async fn a_server_on_standard_streams_is_told_which_request_to_stop() {
    for revision in ["2026-07-28", "2025-06-18"] {
        let server = StdioServer::speaking(revision);
        let stack = Stack::with().assistant(&server.table).start().await;
        let ana = stack.member("ana").await;
        let action = Action::request(&ana, "export").await;
        let call = server.receives("tools/call").await;
        action.cancel_as(&stack.on_other_replica(&ana)).await;
        assert_eq!(server.receives("notifications/cancelled").await["params"]["requestId"], call["id"]);
        action.reaches("reconciling").await;
    }
}

#[tokio::test]
async fn a_write_that_timed_out_is_unknown_even_if_idempotent_and_can_still_be_cancelled() {
    let tools = ToolServer::start();
    let mut running = add_endless(&tools, "put", json!({"idempotentHint": true}));
    let table = tools.table("jobs") + UNASKED + "timeout_seconds = 1";
    let stack = Stack::with().assistant(&table).start().await;
    let ana = stack.member("ana").await;
    let action = Action::request(&ana, "put").await;
    action.reaches("reconciling").await;
    becomes(&mut running, 1).await;
    action.cancel_as(&ana).await;
    becomes(&mut running, 0).await;
    assert_eq!(action.read().await["status"], "reconciling");
}

#[tokio::test]
async fn a_tool_that_has_asked_a_question_gets_cancel_as_the_answer_and_its_result_counts() {
    for revision in ["2026-07-28", "2025-11-25"] {
        let tools = ToolServer::speaking(revision);
        tools.add(json!({"name": "order", "inputSchema": {"type": "object"}}), move |call, context| async move {
            let params = json!({"mode": "form", "message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}});
            let question = json!({"method": "elicitation/create", "params": params});
            let answer = match (revision, &call.params["inputResponses"]["sure"]) {
                ("2026-07-28", Value::Null) => return json!({"resultType": "input_required", "inputRequests": {"sure": question}}),
                ("2026-07-28", answer) => answer.clone(),
                _ => {
                    let question: ServerRequest = serde_json::from_value(question).unwrap();
                    json!(context.peer.send_request(question).await.unwrap())
                }
            };
            json!({"content": [{"type": "text", "text": "Not ordered"}], "isError": answer["action"] == "cancel"})
        });
        let stack = Stack::with().assistant(&(tools.table("shop") + UNASKED)).start().await;
        let ana = stack.member("ana").await;
        let action = Action::request(&ana, "order").await;
        pending(&ana, "Sure?").await;
        action.cancel_as(&ana).await;
        action.reaches("failed").await;
    }
}
