//! The calls that the chat makes, each repeated through an outage where that is safe.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use liaison_types::{Backoff, Id};
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use url::Url;

use crate::client::{self, join_path, printable};

pub const SESSION_HEADER: &str = "anvil-session-id";
/// Three keep-alives missed.
const READ_TIMEOUT: Duration = Duration::from_secs(45);
/// How long to wait for a server that has gone.
const RETRY_TIMEOUT: Duration = Duration::from_mins(10);
const BACKOFF: Backoff = Backoff::constant(Duration::from_millis(300));
const SAFETY_ERROR: i64 = -32002;

pub struct Conversation {
    pub id: String,
    http: Client,
    token: String,
    server: Url,
    rpc_url: Url,
    messages_url: Url,
}

/// What became of a message. The two refusals hold the server's reason.
pub enum Sent {
    Stored {
        input_id: String,
    },
    /// By a safety rule, which may have a prepared reply.
    Rejected(String),
    Refused(String),
}

impl Conversation {
    /// Starts a conversation, or finds the one named. A server that is not there is reported at once.
    pub async fn open(server: &Url, token: String, kind: &str, id: Option<&str>) -> Result<Self> {
        let http = client::http().read_timeout(READ_TIMEOUT).build()?;
        let all = join_path(server, &["api", "v1", "assistant", kind, "conversations"]);
        let request = match id {
            Some(id) => http.get(join_path(&all, &[id])),
            None => http.post(all.clone()).json(&json!({})),
        };
        let response = request.bearer_auth(&token).send().await;
        let response = response
            .map_err(|error| anyhow!(client::unreachable_message(server, &client::root_cause(error))))?;
        let summary: Value = error_for_status(response).await?.json().await?;
        let id = summary["id"].as_str().context("the server's answer has no conversation id")?;
        let [rpc_url, messages_url] = ["rpc", "messages"].map(|last| join_path(&all, &[id, last]));
        Ok(Self { id: id.into(), http, token, server: server.clone(), rpc_url, messages_url })
    }

    /// Returns the new session's id.
    pub async fn initialize(&self, capabilities: &[&str]) -> Result<String> {
        let response = self.call("initialize", json!({"acceptNodes": capabilities})).await?;
        match response.headers().get(SESSION_HEADER) {
            Some(session) => Ok(session.to_str()?.into()),
            None => bail!("the server started no session. {}", reason(&response.json().await?)),
        }
    }

    pub async fn send(&self, text: &str) -> Result<Sent> {
        let params = json!({"blocks": [{"type": "plain_text", "text": text}], "clientMessageId": Id::random().to_string()});
        let answer: Value = self.call("message/send", params).await?.json().await?;
        Ok(match answer["result"]["messageId"].as_str() {
            Some(id) => Sent::Stored { input_id: id.into() },
            None if answer["error"]["code"] == SAFETY_ERROR => Sent::Rejected(reason(&answer)),
            None => Sent::Refused(reason(&answer)),
        })
    }

    /// Whether one of the newest messages answers `input_id`.
    pub async fn has_reply(&self, input_id: &str) -> Result<bool> {
        let request = || self.http.get(self.messages_url.clone()).header("accept-nodes", "plain_text:1");
        let page: Value = error_for_status(self.with_retries(request).await?).await?.json().await?;
        Ok(page["messages"].as_array().into_iter().flatten().any(|message| message["inputId"] == input_id))
    }

    pub async fn cancel(&self, input_id: &str) -> Result<()> {
        self.call("message/cancel", json!({"inputId": input_id})).await.map(drop)
    }

    /// `None` if the ask is not addressed to this member.
    pub async fn ask(&self, id: &str) -> Result<Option<Value>> {
        let url = join_path(&self.server, &["v2", "messages", id]);
        match self.with_retries(|| self.http.get(url.clone())).await? {
            response if response.status() == StatusCode::NOT_FOUND => Ok(None),
            response => Ok(Some(error_for_status(response).await?.json().await?)),
        }
    }

    /// Returns the server's reason, if it refused the answer and the ask is still open.
    pub async fn answer(&self, ask_id: &str, answer: &impl Serialize) -> Result<Option<String>> {
        let (url, key) =
            (join_path(&self.server, &["v2", "messages", ask_id, "responses"]), Id::random().to_string());
        let response = self
            .with_retries(|| self.http.post(url.clone()).header("idempotency-key", &key).json(answer))
            .await?;
        let status = response.status();
        let body: Value = response.json().await.unwrap_or_default();
        Ok((!status.is_success() && body["code"] != "already_settled")
            .then(|| client::error_message(status, &body)))
    }

    /// The response may be a refusal.
    pub async fn subscribe(&self, session: &str, last_event_id: Option<&str>) -> Result<Response> {
        self.with_retries(|| {
            let request = self.http.get(self.rpc_url.clone()).header(SESSION_HEADER, session);
            last_event_id.into_iter().fold(request, |request, id| request.header("last-event-id", id))
        })
        .await
    }

    async fn call(&self, method: &str, params: Value) -> Result<Response> {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        error_for_status(self.with_retries(|| self.http.post(self.rpc_url.clone()).json(&body)).await?).await
    }

    async fn with_retries(&self, request: impl Fn() -> RequestBuilder) -> Result<Response> {
        let deadline = Instant::now() + RETRY_TIMEOUT;
        loop {
            match request().bearer_auth(&self.token).send().await {
                Ok(response) if !matches!(response.status().as_u16(), 502..=504) => return Ok(response),
                outcome if Instant::now() > deadline => {
                    return outcome.context("the server has not come back");
                }
                _ => sleep(BACKOFF.delay(1)).await,
            }
        }
    }
}

/// Why a JSON-RPC call was refused.
fn reason(answer: &Value) -> String {
    printable(answer["error"]["data"]["userMessage"].as_str().unwrap_or("The request was refused."))
}

/// Turns a refusal into an error that gives the server's reason.
pub async fn error_for_status(response: Response) -> Result<Response> {
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    bail!(client::error_message(status, &response.json().await.unwrap_or_default()))
}
