//! Every kind of stream and long poll that a caller can hold open over HTTP, and the check that they all end.

use std::time::Duration;

use futures_util::future::join_all;
use reqwest::{Method, RequestBuilder};
use serde_json::json;
use tokio::task::JoinHandle;

use crate::{
    asks::{ask, path},
    harness::{Answer, Gate, Member, PLAIN, Stack, Step},
};

const THREADS: &str = "/api/v2/act/threads";
/// Well short of any wait's own end, and of the time for which a gateway remembers a token.
const PROMISED: Duration = Duration::from_secs(5);

pub async fn as_promised<T>(what: &str, ending: impl Future<Output = T>) -> T {
    tokio::time::timeout(PROMISED, ending).await.unwrap_or_else(|_| panic!("{what} outlasted its token"))
}

pub struct Open {
    /// Each gives all that it was sent.
    streams: Vec<JoinHandle<String>>,
    waits: Vec<JoinHandle<Answer>>,
    _silent_model: Gate,
}

impl Open {
    /// On the second replica. `agent` is a key whose asks `caller` sees.
    pub async fn by(stack: &Stack, caller: &Member, agent: &Member) -> Self {
        let (caller, gate) = (stack.on_other_replica(caller), Gate::default());
        stack.model.on("Hold on", [gate.wait(), Step::finish()]);
        let opening =
            json!({"targetAgent": "default", "messageType": "message", "messageContent": "Hold on"});
        let sent = caller.post(THREADS, opening).await.expect(201);
        let (thread, cursor) = (sent["thread"].as_str().unwrap(), sent["cursor"].as_str().unwrap());
        let call =
            json!({"name": "get_thread", "arguments": {"thread": thread, "cursor": cursor, "wait": true}});
        let waits = [
            caller.request(Method::GET, &path(&ask(agent, json!({})).await, "?wait=50")),
            caller.request(Method::GET, &format!("{THREADS}/{thread}?cursor={cursor}&wait=true")),
            caller
                .request(Method::POST, "/mcp")
                .header("accept", "application/json, text/event-stream")
                .json(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})),
        ];
        let waits = waits.map(|request| tokio::spawn(Answer::to(request))).into();

        let mut streams =
            vec![caller.request(Method::GET, "/v2/events").header("accept", "text/event-stream")];
        if caller.token != agent.token {
            let chat = caller.new_chat().await;
            streams.push(chat.stream_request(&chat.session(PLAIN).await, ""));
            let message = json!({"id": "m", "role": "user", "parts": [{"type": "text", "text": "Hold on"}]});
            let request = caller.request(Method::POST, "/api/v1/assistant/default/chat");
            streams.push(request.json(&json!({"id": thread.to_owned() + "-too", "messages": [message]})));
        }
        Self { streams: join_all(streams.into_iter().map(read)).await, waits, _silent_model: gate }
    }

    #[track_caller]
    pub fn assert_open(&self) {
        assert!(!self.streams.iter().any(JoinHandle::is_finished), "a stream has ended");
        assert!(!self.waits.iter().any(JoinHandle::is_finished), "a wait has ended");
    }

    pub async fn ends(self) {
        for answer in as_promised("a wait", join_all(self.waits)).await {
            let answer = answer.unwrap();
            assert_eq!(answer.status, 401, "{}", answer.body);
            assert!(answer.headers.contains_key("www-authenticate"));
        }
        let streams = as_promised("a stream", join_all(self.streams)).await;
        let streams: Vec<_> = streams.into_iter().map(Result::unwrap).collect();
        // The AI SDK would take a silent end for a finished reply.
        assert!(streams.get(2).is_none_or(|chunks| chunks.contains(r#""type":"error""#)), "{streams:?}");
    }
}

pub async fn read(request: RequestBuilder) -> JoinHandle<String> {
    let response = request.send().await.unwrap();
    assert_eq!(response.status(), 200);
    tokio::spawn(async { response.text().await.unwrap() })
}
