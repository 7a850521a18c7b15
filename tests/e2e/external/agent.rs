//! A worker's calls, made with a worker token.

use std::time::Duration;

use liaison_proto::{
    conversation::{Capability, Operation, OperationResult, OperationStatus},
    convert::Convert,
    worker::{
        self as pb, Turn, output, raise_event_request, worker_service_client::WorkerServiceClient,
        write_turn_request::Ending,
    },
};
use liaison_threads_api::Event;
use liaison_types::Id;
use serde_json::{Value, json};
use tonic::{Code, Response, Status, transport::Channel};

use crate::{
    grpc::{channel, with_token},
    harness::{Chat, Stack},
};

pub struct Agent {
    channel: Channel,
    pub token: String,
}

pub fn reply<T>(answer: Result<Response<T>, Status>) -> Result<T, Code> {
    answer.map(Response::into_inner).map_err(|status| status.code())
}

impl Agent {
    pub async fn new(stack: &Stack, kind: &str) -> Self {
        Self { channel: channel(&stack.grpc("conversation")), token: stack.token(&["--worker", kind]).await }
    }

    pub fn client(&self) -> WorkerServiceClient<Channel> {
        WorkerServiceClient::new(self.channel.clone()).max_decoding_message_size(64 << 20)
    }

    pub async fn declare(&self, source: &str, names: &[&str]) -> Result<(), Code> {
        let schema = json!({"type": "object", "properties": {"n": {"type": "integer", "maximum": 100}}});
        let capability = |name: &&str| Capability {
            name: (*name).into(),
            input_schema: schema.to_string(),
            read_only: *name == "look",
            idempotent: *name == "set",
            ..Default::default()
        };
        let capabilities = names.iter().map(capability).collect();
        let request =
            pb::DeclareCapabilitiesRequest { kind: "own".into(), source: source.into(), capabilities };
        reply(self.client().declare_capabilities(with_token(&self.token, request)).await).map(drop)
    }

    pub async fn lease_within(&self, seconds: u64) -> Option<Turn> {
        let wait = Duration::from_secs(seconds).try_into().ok();
        let request = pb::LeaseTurnsRequest { kind: "own".into(), max_turns: 1, wait, ..Default::default() };
        self.client().lease_turns(with_token(&self.token, request)).await.unwrap().into_inner().turns.pop()
    }

    pub async fn lease(&self) -> Turn {
        self.lease_within(30).await.expect("a turn")
    }

    /// The next turn, and the first operation that it has recorded.
    pub async fn resume(&self) -> (Turn, Operation) {
        let turn = self.lease().await;
        let operation = turn.steps[0].operations[0].clone();
        (turn, operation)
    }

    pub async fn record(
        &self,
        turn: &Turn,
        index: i64,
        calls: &[(&str, &str)],
    ) -> Result<Vec<Operation>, Code> {
        let call = |&(name, arguments): &(&str, &str)| pb::Call {
            id: name.into(),
            capability: name.into(),
            arguments: arguments.into(),
            interruption: None,
        };
        let (lease, calls) = (turn.lease.clone(), calls.iter().map(call).collect());
        let request = pb::RecordStepRequest { lease, index, state: "state".into(), calls };
        Ok(reply(self.client().record_step(with_token(&self.token, request)).await)?.step.unwrap().operations)
    }

    /// Answers a new message with one call, whose arguments are `{"n":1}`.
    pub async fn propose(&self, chat: &Chat, name: &str) -> (Turn, Operation) {
        chat.send(name).await;
        let turn = self.lease().await;
        let operation = self.record(&turn, 0, &[(name, r#"{"n":1}"#)]).await.unwrap().remove(0);
        (turn, operation)
    }

    /// The same, and then parks.
    pub async fn propose_and_park(&self, chat: &Chat, name: &str) -> (Turn, Operation) {
        let (turn, operation) = self.propose(chat, name).await;
        self.park(&turn).await;
        (turn, operation)
    }

    /// `None` if the call must not be made.
    pub async fn dispatch(&self, turn: &Turn, id: &str) -> Result<Option<Operation>, Code> {
        let request = pb::DispatchOperationRequest { lease: turn.lease.clone(), operation_id: id.into() };
        let answer = reply(self.client().dispatch_operation(with_token(&self.token, request)).await)?;
        Ok(answer.operation.filter(|_| answer.dispatched))
    }

    pub async fn start(&self, turn: &Turn, id: &str) -> Operation {
        self.dispatch(turn, id).await.unwrap().expect("the right to call")
    }

    pub async fn succeed(&self, id: &str, text: &str) -> Result<Operation, Code> {
        let result = Some(OperationResult { text: text.into(), ..Default::default() });
        let request = pb::FinishOperationRequest {
            operation_id: id.into(),
            status: OperationStatus::Succeeded.into(),
            result,
        };
        Ok(reply(self.client().finish_operation(with_token(&self.token, request)).await)?.operation.unwrap())
    }

    pub async fn raise(&self, id: &str, event: Value) -> Result<Operation, Code> {
        self.raise_with(id, &Id::random().to_string(), &event, None).await
    }

    pub async fn raise_with(
        &self,
        id: &str,
        key: &str,
        event: &Value,
        suspend_with: Option<&'static str>,
    ) -> Result<Operation, Code> {
        let event: Event = serde_json::from_value(event.clone()).unwrap();
        let request = pb::RaiseEventRequest {
            operation_id: id.into(),
            idempotency_key: key.into(),
            kind: Some(raise_event_request::Kind::Event(event.to_proto())),
            suspend_with: suspend_with.map(Into::into),
        };
        Ok(reply(self.client().raise_event(with_token(&self.token, request)).await)?.operation.unwrap())
    }

    pub async fn watch(&self, id: &str, version: i64) -> Result<Operation, Code> {
        let request = pb::WatchOperationRequest {
            operation_id: id.into(),
            version,
            wait: Duration::from_secs(30).try_into().ok(),
        };
        Ok(reply(self.client().watch_operation(with_token(&self.token, request)).await)?.operation.unwrap())
    }

    pub async fn until(&self, id: &str, status: OperationStatus) -> Operation {
        let mut operation = self.watch(id, 0).await.unwrap();
        while operation.status() != status {
            let next = self.watch(id, operation.version).await.unwrap();
            assert!(next.version > operation.version, "it stays {:?}", next.status());
            operation = next;
        }
        operation
    }

    pub async fn write(&self, turn: &Turn, output: Option<output::Kind>, ending: Ending) -> Result<(), Code> {
        let outputs = output.into_iter().map(|kind| pb::Output { kind: Some(kind) }).collect();
        let request = pb::WriteTurnRequest {
            lease: turn.lease.clone(),
            outputs,
            ending: Some(ending),
            ..Default::default()
        };
        reply(self.client().write_turn(with_token(&self.token, request)).await).map(drop)
    }

    pub async fn park(&self, turn: &Turn) {
        self.write(turn, None, Ending::Park(Default::default())).await.unwrap();
    }

    pub async fn complete(&self, turn: &Turn, text: &str) {
        let block = output::Kind::Block(json!({"type": "plain_text", "text": text}).to_string());
        self.write(turn, Some(block), Ending::Completion(Default::default())).await.unwrap();
    }
}
