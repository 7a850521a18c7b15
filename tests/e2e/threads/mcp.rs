//! The thread tools over MCP, and a small client that speaks each revision.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{Thread, event, items, next_ask, opening, start, watching, with};
use crate::{
    asks::{approve, assert_has, path, texts},
    harness::{Answer, Member},
};

const REVISIONS: [&str; 3] = ["2025-06-18", "2025-11-25", "2026-07-28"];
const THREAD_TOOLS: [&str; 6] =
    ["search", "start_thread", "send_message", "get_thread", "list_threads", "archive_thread"];
const ASK_TOOLS: [&str; 4] = ["notify_human", "ask_human", "wait_for_human_answer", "upload_file_for_human"];

pub struct Mcp {
    caller: Member,
    revision: &'static str,
}

impl Mcp {
    pub fn of(caller: &Member) -> Self {
        Self { caller: caller.clone(), revision: REVISIONS[1] }
    }

    pub fn request(&self, method: &str, mut params: Value) -> RequestBuilder {
        let mut request = self.caller.request(Method::POST, "/mcp");
        if self.revision == REVISIONS[2] {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": self.revision,
                "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
                "io.modelcontextprotocol/clientCapabilities": {},
            });
            request = request.header("mcp-method", method);
            if let Some(name) = params["name"].as_str() {
                request = request.header("mcp-name", name);
            }
        }
        request
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", self.revision)
            .json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
    }

    async fn rpc(&self, method: &str, params: Value) -> Value {
        Answer::to(self.request(method, params)).await.expect(200)
    }

    async fn tools(&self) -> Vec<Value> {
        items(&self.rpc("tools/list", json!({})).await["result"]["tools"]).into()
    }

    /// The structured result, which must equal the text.
    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        let mut answer = self.rpc("tools/call", json!({"name": tool, "arguments": arguments})).await;
        assert_eq!(answer["result"]["isError"], false, "{answer}");
        let text: Value =
            serde_json::from_str(answer["result"]["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(text, answer["result"]["structuredContent"].take());
        text
    }

    pub async fn refusal(&self, tool: &str, arguments: Value) -> String {
        let answer = self.rpc("tools/call", json!({"name": tool, "arguments": arguments})).await;
        assert_eq!(answer["result"]["isError"], true, "{answer}");
        answer["result"]["content"][0]["text"].as_str().unwrap().into()
    }
}

#[tokio::test]
async fn every_revision_runs_a_thread_with_no_session_on_any_replica() {
    let (stack, ana, _) = start().await;
    for revision in REVISIONS {
        let [here, there] =
            [ana.clone(), stack.on_other_replica(&ana)].map(|caller| Mcp { caller, revision });
        if revision == REVISIONS[2] {
            assert_eq!(
                here.rpc("server/discover", json!({})).await["result"]["supportedVersions"],
                json!(REVISIONS)
            );
        } else {
            let hello = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
            let answer = Answer::to(here.request("initialize", hello)).await;
            assert!(!answer.headers.contains_key("mcp-session-id"));
            assert_eq!(answer.expect(200)["result"]["protocolVersion"], revision);
        }
        assert_eq!(there.call("search", json!({"query": "watchlist"})).await["results"][0]["agent"], "demo");
        let started = here.call("start_thread", opening("demo", "action_request", watching("1001"))).await;
        let which = json!({"thread": started["thread"]});
        let state = there.call("get_thread", which.clone()).await;
        let over_rest = Thread::of(&ana, started["thread"].as_str().unwrap());
        assert_eq!(state, over_rest.read().await);

        // Some clients send the object as a string.
        let content = json!({"request": state["requests"][0]["request"]}).to_string();
        here.call("send_message", with(event("message", &*content), which.clone())).await;
        over_rest.assert_not_run().await;
        there.call("send_message", with(event("action_confirmation", content), which.clone())).await;
        approve(&ana, &next_ask(&ana).await).await;
        over_rest.reaches("succeeded").await;
        assert_eq!(here.call("archive_thread", which.clone()).await["archived"], true);
        assert_has(&there.call("list_threads", json!({"archived": true})).await["threads"][0], which);
    }
}

#[tokio::test]
async fn tools_are_listed_with_flat_schemas_and_the_ask_tools_only_for_keys() {
    let (_stack, ana, key) = start().await;
    assert_eq!(texts(&Mcp::of(&ana).tools().await, "/name"), THREAD_TOOLS);
    let refused = Mcp::of(&ana).rpc("tools/call", json!({"name": "ask_human", "arguments": {}})).await;
    assert_eq!(refused["error"]["message"], "That tool needs an API key.");

    let tools = Mcp::of(&key).tools().await;
    assert_eq!(texts(&tools, "/name"), [&THREAD_TOOLS[..], &ASK_TOOLS].concat());
    for tool in &tools {
        assert_has(&tool["inputSchema"], json!({"type": "object", "additionalProperties": false}));
        assert_eq!(tool["outputSchema"]["type"], "object");
        assert!(!tool.to_string().contains("$ref"), "{}", tool["name"]);
    }
    let send = &tools[2];
    assert_has(
        &send["annotations"],
        json!({"destructiveHint": true, "idempotentHint": true, "openWorldHint": true}),
    );
    assert_eq!(send["inputSchema"]["required"], json!(["thread", "messageType", "messageContent"]));
    assert_eq!(send["inputSchema"]["properties"]["attachments"]["type"], "array");
}

#[tokio::test]
async fn a_refusal_is_a_result_that_names_its_cause() {
    let (_stack, ana, _) = start().await;
    for (tool, arguments, cause) in [
        ("get_thread", json!({}), "invalid_request: thread: is required."),
        ("get_thread", json!({"thread": "a", "wait": 5}), "invalid_request: wait: "),
        ("get_thread", json!({"thread": "a"}), "no_access: "),
        ("archive_thread", json!({"thread": "a", "force": true}), "invalid_request: force: "),
        ("start_thread", opening("nobody", "message", "Hello"), "no_such_agent: "),
    ] {
        let text = Mcp::of(&ana).refusal(tool, arguments).await;
        assert!(text.starts_with(cause), "{text}");
    }
}

#[tokio::test]
async fn arguments_keep_their_order_and_their_digits() {
    let (_stack, ana, _) = start().await;
    let arguments = r#"{"offer":1.50,"id":"1002"}"#;
    let call = format!(
        r#"{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {{"name": "start_thread", "arguments":
            {{"targetAgent": "demo", "messageType": "action_request", "capability": "add_to_watchlist",
              "messageContent": {arguments}}}}}}}"#
    );
    let started = Answer::to(Mcp::of(&ana).request("", json!({})).body(call)).await.expect(200);
    Thread::of(&ana, started["result"]["structuredContent"]["thread"].as_str().unwrap()).confirm().await;
    let ask = path(&next_ask(&ana).await, "");
    let shown = ana.request(Method::GET, &ask).send().await.unwrap().text().await.unwrap();
    assert!(shown.contains(arguments), "{shown}");
}
