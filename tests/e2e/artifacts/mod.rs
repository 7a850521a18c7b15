//! Artifacts: members reach them over HTTP, and agents over the gRPC port.

mod agents;
mod history;
mod limits;
mod members;

use std::time::Duration;

use liaison_platform::grpc::Details;
use liaison_proto::{
    artifact::{self as pb, artifact_service_client::ArtifactServiceClient},
    worker::{
        Completion, Handover, LeaseTurnsRequest, WriteTurnRequest,
        worker_service_client::WorkerServiceClient, write_turn_request::Ending,
    },
};
use reqwest::Method;
use serde_json::{Value, json};
use tonic::{Request, Response, Status, transport::Channel};

use crate::{
    grpc::{channel, with_token},
    harness::{Answer, Chat, Stack},
};

const UPDATES: &[&str] = &["plain_text:1", "artifact_updates:1"];
const UNKNOWN: &str = "0123456789abcdef0123456789abcdef";

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// One field of each item.
fn each(items: &Value, field: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

async fn get(chat: &Chat, rest: &str) -> Answer {
    chat.member.get(&format!("{}/artifacts{rest}", chat.path)).await
}

async fn post(chat: &Chat, rest: &str, body: Value) -> Answer {
    chat.member.post(&format!("{}/artifacts{rest}", chat.path), body).await
}

/// The status and the body, byte for byte.
async fn raw(chat: &Chat, method: Method, rest: &str, body: impl Into<reqwest::Body>) -> (u16, String) {
    let response = chat.request(method, &format!("/artifacts{rest}")).body(body).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

/// An artifact, and the head that its writers last saw.
#[derive(Debug, Clone, PartialEq)]
struct Doc {
    id: String,
    head: String,
}

impl Doc {
    async fn create(chat: &Chat, markdown: &str) -> Self {
        let body = json!({"artifactType": "document", "payload": {"markdown": markdown}});
        Self::of(&post(chat, "", body).await.expect(201))
    }

    fn of(head: &Value) -> Self {
        Self { id: text(&head["id"]).into(), head: text(&head["versionId"]).into() }
    }

    async fn try_edit(&self, chat: &Chat, mut body: Value) -> Answer {
        body["expectedHeadVersionId"] = self.head.clone().into();
        post(chat, &format!("/{}/versions", self.id), body).await
    }

    async fn edit(&self, chat: &Chat, markdown: &str) -> Self {
        Self::of(&self.try_edit(chat, json!({"payload": {"markdown": markdown}})).await.expect(201))
    }

    async fn autosave(&self, chat: &Chat) -> Self {
        Self::of(&self.try_edit(chat, json!({"payload": {}, "autosave": true})).await.expect(201))
    }

    /// Restores the version that this value holds as its head.
    async fn restore(&self, chat: &Chat, body: Value) -> Answer {
        post(chat, &format!("/{}/versions/{}/restore", self.id, self.head), body).await
    }

    /// The whole history, read in pages of `limit`.
    async fn history(&self, chat: &Chat, all: bool, limit: usize) -> Value {
        let (mut versions, mut cursor) = (Vec::new(), String::new());
        loop {
            let rest = format!("/{}/versions?include_all={all}&limit={limit}{cursor}", self.id);
            let page = get(chat, &rest).await.expect(200);
            assert_eq!(page["view"], if all { "all" } else { "milestones" });
            let entries = page["versions"].as_array().unwrap();
            versions.extend(entries.clone());
            let Some(next) = page["nextBeforeOrdinal"].as_i64() else { return versions.into() };
            assert_eq!(entries.len(), limit);
            cursor = format!("&before_ordinal={next}");
        }
    }
}

impl From<Option<pb::Artifact>> for Doc {
    fn from(artifact: Option<pb::Artifact>) -> Self {
        let artifact = artifact.unwrap();
        Self { id: artifact.id, head: artifact.version.unwrap().id }
    }
}

/// The message of a response, or the reason for a refusal.
fn outcome<T>(answer: Result<Response<T>, Status>) -> Result<T, String> {
    answer.map(Response::into_inner).map_err(|status| Details::of(&status).reason)
}

/// Holds a turn, and writes for it as the conversation service does.
#[derive(Clone)]
struct Agent {
    artifacts: ArtifactServiceClient<Channel>,
    turns: WorkerServiceClient<Channel>,
    token: String,
    conversation_id: String,
    lease: String,
    write: pb::AgentWrite,
}

impl Agent {
    /// A stack with no worker, and a chat whose first turn the agent holds.
    async fn start(settings: &str) -> (Stack, Chat, Self) {
        let stack = Stack::with().without_worker().lease(3600).settings(settings).start().await;
        let chat = stack.chat_as("ana").await;
        let mut agent = Self {
            artifacts: ArtifactServiceClient::new(channel(&stack.grpc("artifact"))),
            turns: WorkerServiceClient::new(channel(&stack.grpc("conversation"))),
            token: stack.token(&["--service"]).await,
            conversation_id: chat.id.clone(),
            lease: String::new(),
            write: pb::AgentWrite::default(),
        };
        chat.send("hi").await;
        agent.take_turn().await;
        (stack, chat, agent)
    }

    fn request<T>(&self, message: T) -> Request<T> {
        with_token(&self.token, message)
    }

    async fn take_turn(&mut self) {
        let wait = Duration::from_secs(30).try_into().ok();
        let request = LeaseTurnsRequest { kind: "default".into(), max_turns: 1, wait, ..Default::default() };
        let turn = outcome(self.turns.lease_turns(self.request(request)).await).unwrap().turns.remove(0);
        self.write = pb::AgentWrite {
            kind: "default".into(),
            input_id: turn.input.unwrap().id,
            fence: turn.lease.split_once('.').unwrap().1.into(),
            turn_final: Some(false),
            idempotency_key: None,
        };
        self.lease = turn.lease;
    }

    async fn end_try(&mut self, ending: Ending) {
        let request =
            WriteTurnRequest { lease: self.lease.clone(), ending: Some(ending), ..Default::default() };
        self.turns.write_turn(self.request(request)).await.unwrap();
    }

    async fn next_turn(&mut self, chat: &Chat) {
        self.end_try(Ending::Completion(Completion::default())).await;
        chat.send("again").await;
        self.take_turn().await;
    }

    /// Starts the same turn afresh, under a new fence.
    async fn next_try(&mut self) {
        self.end_try(Ending::Handover(Handover {})).await;
        self.take_turn().await;
    }

    async fn create(&self, r#type: &str, payload: &str) -> Result<Doc, String> {
        let request = pb::CreateArtifactRequest {
            conversation_id: self.conversation_id.clone(),
            r#type: r#type.into(),
            payload: payload.to_owned(),
            agent: Some(self.write.clone()),
            ..Default::default()
        };
        outcome(self.artifacts.clone().create_artifact(self.request(request)).await)
            .map(|it| it.artifact.into())
    }

    async fn append(&self, doc: &Doc, payload: &str) -> Result<Doc, String> {
        let request = pb::AppendVersionRequest {
            conversation_id: self.conversation_id.clone(),
            artifact_id: doc.id.clone(),
            payload: payload.to_owned(),
            expected_head_version_id: doc.head.clone(),
            agent: Some(self.write.clone()),
            ..Default::default()
        };
        outcome(self.artifacts.clone().append_version(self.request(request)).await)
            .map(|it| it.artifact.into())
    }

    async fn present(&self, artifact: &str) -> Result<Doc, String> {
        let (conversation_id, artifact_id) = (self.conversation_id.clone(), artifact.into());
        let request = self.request(pb::PresentArtifactRequest { conversation_id, artifact_id });
        outcome(self.artifacts.clone().present_artifact(request).await).map(|it| it.artifact.into())
    }

    async fn head(&self, artifact: &str) -> Result<Doc, String> {
        let (conversation_id, artifact_id) = (self.conversation_id.clone(), artifact.into());
        let request = self.request(pb::GetArtifactRequest { conversation_id, artifact_id });
        outcome(self.artifacts.clone().get_artifact(request).await).map(|it| it.artifact.into())
    }

    /// Everything that the conversation owns, even once it is deleted.
    async fn list(&self) -> Vec<Doc> {
        let request = self.request(pb::ListArtifactsRequest {
            conversation_id: self.conversation_id.clone(),
            include_unpresented: true,
            include_snapshots: true,
        });
        let list = outcome(self.artifacts.clone().list_artifacts(request).await).unwrap();
        list.artifacts.into_iter().map(|artifact| Some(artifact).into()).collect()
    }

    async fn settle(&self) {
        let (conversation_id, input_id) = (self.conversation_id.clone(), self.write.input_id.clone());
        let request = self.request(pb::SettleTurnRequest { conversation_id, input_id });
        self.artifacts.clone().settle_turn(request).await.unwrap();
    }

    async fn purge(&self) -> Result<(), String> {
        let request =
            self.request(pb::PurgeConversationRequest { conversation_id: self.conversation_id.clone() });
        outcome(self.artifacts.clone().purge_conversation(request).await).map(drop)
    }
}
