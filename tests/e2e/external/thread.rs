//! A caller's side of a conversation, through `ThreadService`.

use liaison_proto::conversation::{
    GetThreadRequest, GetThreadResponse, RequestStatus, SendEventRequest,
    send_event_request::{Action, Approval, Event, Target},
    thread_service_client::ThreadServiceClient,
};
use liaison_types::Id;
use serde_json::Value;
use tonic::{Code, transport::Channel};

use super::{Scene, agent::reply, event_json};
use crate::grpc::{channel, with_token};

/// The scene's chat, as ana sees it.
pub struct Thread {
    client: ThreadServiceClient<Channel>,
    token: String,
    id: String,
}

impl Thread {
    pub async fn of(scene: &Scene) -> Self {
        let client = ThreadServiceClient::new(channel(&scene.stack.grpc("conversation")))
            .max_decoding_message_size(64 << 20);
        Self { client, token: scene.stack.token(&["--service"]).await, id: scene.chat.id.clone() }
    }

    pub async fn send(&self, event: Event) -> Result<(), Code> {
        let target = Some(Target::ThreadId(self.id.clone()));
        let request = SendEventRequest {
            target,
            idempotency_key: Id::random().to_string(),
            event: Some(event),
            via_mcp: false,
        };
        reply(self.client.clone().send_event(with_token(&self.token, request)).await).map(drop)
    }

    pub async fn request(&self, capability: &str, arguments: &str) -> Result<(), Code> {
        let (capability, arguments) = (capability.into(), arguments.into());
        self.send(Event::ActionRequest(Action { capability, arguments, account: None })).await
    }

    pub async fn allow(&self, request: &str) -> Result<(), Code> {
        self.send(Event::ApprovalConfirmation(Approval { request_id: request.into(), allow: true })).await
    }

    pub async fn read(&self, after: i64) -> GetThreadResponse {
        let request =
            GetThreadRequest { thread_id: self.id.clone(), after, limit: 100, wait_seconds: 0, epoch: None };
        self.client.clone().get_thread(with_token(&self.token, request)).await.unwrap().into_inner()
    }

    pub async fn events(&self) -> Vec<Value> {
        self.read(0).await.events.iter().map(event_json).collect()
    }

    /// The id of the newest request that is pending.
    pub async fn pending(&self) -> String {
        self.read(0)
            .await
            .requests
            .into_iter()
            .rfind(|request| request.status() == RequestStatus::Pending)
            .unwrap()
            .id
    }
}
