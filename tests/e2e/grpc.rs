//! The gRPC port: its guard, health and reflection, and the worker's calls as another program makes them.

use std::time::Duration;

use liaison_platform::grpc::Details;
use liaison_proto::{
    ask::{self, message_service_client::MessageServiceClient},
    conversation::{ListConversationsRequest, conversation_service_client::ConversationServiceClient},
    worker::{
        Completion, LeaseTurnsRequest, Output, RenewLeaseRequest, Task, Turn, WriteTurnRequest, output,
        task::Change, worker_service_client::WorkerServiceClient, write_turn_request::Ending,
    },
};
use serde_json::json;
use tonic::{Code, Request, Status, transport::Channel};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::harness::{PLAIN, Stack, eventually, text_of};

pub fn channel(address: &str) -> Channel {
    Channel::from_shared(format!("http://{address}")).unwrap().connect_lazy()
}

pub fn with_token<T>(token: &str, message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
    request.metadata_mut().insert("liaison-member", "ana".parse().unwrap());
    request
}

struct OwnAgent {
    client: WorkerServiceClient<Channel>,
    token: String,
}

impl OwnAgent {
    async fn new(stack: &Stack, kind: &str) -> Self {
        let client = WorkerServiceClient::new(channel(&stack.grpc("conversation")));
        Self { client, token: stack.token(&["--worker", kind]).await }
    }

    async fn lease(&mut self) -> Result<Turn, Status> {
        let wait = Duration::from_secs(30).try_into().ok();
        let request = LeaseTurnsRequest { kind: "default".into(), max_turns: 1, wait, ..Default::default() };
        Ok(self.client.lease_turns(with_token(&self.token, request)).await?.into_inner().turns.remove(0))
    }

    async fn write(
        &mut self,
        turn: &Turn,
        first: i64,
        texts: &[&str],
        ending: Option<Ending>,
    ) -> Result<(), Code> {
        let blocks = texts
            .iter()
            .map(|text| output::Kind::Block(json!({"type": "plain_text", "text": text}).to_string()));
        self.send(turn, first, blocks, ending).await
    }

    async fn send(
        &mut self,
        turn: &Turn,
        first: i64,
        outputs: impl IntoIterator<Item = output::Kind>,
        ending: Option<Ending>,
    ) -> Result<(), Code> {
        let request = WriteTurnRequest {
            lease: turn.lease.clone(),
            output_offset: first,
            outputs: outputs.into_iter().map(|kind| Output { kind: Some(kind) }).collect(),
            ending,
            ..Default::default()
        };
        self.client
            .write_turn(with_token(&self.token, request))
            .await
            .map(drop)
            .map_err(|status| status.code())
    }
}

#[tokio::test]
async fn every_process_is_healthy_without_a_token() {
    let stack = Stack::start().await;
    for node in &stack.nodes {
        let mut health = HealthClient::new(channel(&format!("127.0.0.1:{}", node.grpc_port)));
        eventually(node.service, async || {
            health.check(HealthCheckRequest::default()).await.unwrap().get_ref().status()
                == ServingStatus::Serving
        })
        .await;
    }
}

#[tokio::test]
async fn only_a_service_token_acts_for_a_member() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let mut client = ConversationServiceClient::new(channel(&stack.grpc("conversation")));
    chat.ask("The boiler").await;
    let mut list = async |token: &str| {
        let request =
            ListConversationsRequest { kind: "default".into(), offset: 0, limit: 10, query: "boil".into() };
        let answer = client.list_conversations(with_token(token, request)).await;
        answer.map(|answer| answer.get_ref().total).map_err(|status| status.code())
    };
    assert_eq!(list("").await, Err(Code::Unauthenticated));
    assert_eq!(list(&chat.member.token).await, Err(Code::Unauthenticated));
    assert_eq!(list(&stack.token(&["--worker", "default"]).await).await, Err(Code::PermissionDenied));
    assert_eq!(list(&stack.token(&["--service"]).await).await, Ok(1));
}

#[tokio::test]
async fn a_typed_draft_is_the_same_request_as_its_json_and_has_the_same_bounds() {
    let stack = Stack::start().await;
    let (key, token) = (stack.key("ana", &[]).await, stack.token(&["--service"]).await);
    let mut client = MessageServiceClient::new(channel(&stack.grpc("ask")));
    let mut create = async |title: String| {
        let question = ask::Question { r#type: ask::QuestionType::Confirm.into(), ..Default::default() };
        let draft = Some(ask::Draft { title, ask: Some(question), ..Default::default() });
        let mut request = Request::new(ask::CreateMessageRequest { draft, ..Default::default() });
        request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
        request.metadata_mut().insert("liaison-api-key", key.token.parse().unwrap());
        client.create_message(request).await.map(|created| created.into_inner().message.unwrap())
    };
    let json =
        key.post("/v2/messages", json!({"title": "Go?", "ask": {"type": "confirm"}})).await.expect(201);
    assert_eq!(create("Go?".into()).await.unwrap().digest(), json["digest"]);
    let refused = create("x".repeat(121)).await.unwrap_err();
    assert_eq!((refused.code(), &*Details::of(&refused).field), (Code::InvalidArgument, "title"));
}

#[tokio::test]
async fn a_missing_scope_is_reported_before_a_body_that_cannot_be_typed() {
    let stack = Stack::start().await;
    let (reader, writer) =
        (stack.key("ana", &["--scopes", "messages:read"]).await, stack.key("ana", &[]).await);
    for path in ["/v2/messages", "/v2/messages/preview"] {
        reader.post(path, json!({"title": 1})).await.expect(403);
        assert_eq!(writer.post(path, json!({"title": 1})).await.expect(400)["param"], "title");
    }
}

#[tokio::test]
async fn a_workers_writes_are_keyed_and_bound_to_its_kind() {
    let stack = Stack::with().without_worker().start().await;
    let (mut agent, mut foreign) =
        (OwnAgent::new(&stack, "default").await, OwnAgent::new(&stack, "demo").await);
    let chat = stack.chat_as("ana").await;
    chat.send("hi").await;
    assert_eq!(foreign.lease().await.unwrap_err().code(), Code::PermissionDenied);
    let turn = agent.lease().await.unwrap();
    assert_eq!(foreign.write(&turn, 0, &["not mine"], None).await, Err(Code::PermissionDenied));

    assert_eq!(agent.write(&turn, 0, &["one", "two"], None).await, Ok(()));
    assert_eq!(agent.write(&turn, 0, &["one", "two"], None).await, Ok(()));
    assert_eq!(agent.write(&turn, 3, &["a gap"], None).await, Err(Code::InvalidArgument));
    assert_eq!(
        agent.write(&turn, 1, &["two", "three"], Some(Ending::Completion(Completion::default()))).await,
        Ok(())
    );
    assert_eq!(agent.write(&turn, 3, &["too late"], None).await, Err(Code::FailedPrecondition));
    assert_eq!(chat.texts().await, ["hi", "one|two|three"]);
}

#[tokio::test]
async fn a_workers_tasks_are_keyed_capped_and_ended_with_its_turn() {
    let stack = Stack::with().assistant("limits.tasks_per_input = 1").without_worker().start().await;
    let (mut agent, chat) = (OwnAgent::new(&stack, "default").await, stack.chat_as("ana").await);
    let mut events = chat.follow(PLAIN).await;
    chat.send("hi").await;
    let turn = agent.lease().await.unwrap();
    let task = |id: &str, change| output::Kind::Task(Task { id: id.into(), change: Some(change) });
    let begin = [task("t", Change::Title("Work".into())), task("t", Change::Status("Step".into()))];
    for _ in 0..2 {
        assert_eq!(agent.send(&turn, 0, begin.clone(), None).await, Ok(()));
    }
    let (another, stray) = (task("u", Change::Title("More".into())), task("u", Change::Status("?".into())));
    assert_eq!(agent.send(&turn, 2, [another], None).await, Err(Code::ResourceExhausted));
    assert_eq!(agent.send(&turn, 2, [stray], None).await, Err(Code::InvalidArgument));
    agent.send(&turn, 2, [], Some(Ending::Completion(Completion::default()))).await.unwrap();
    events.until_complete().await;
    assert_eq!(events.labels()[2..5], ["task/set", "task/set", "task/clear"]);
}

#[tokio::test]
async fn a_turn_fails_visibly_after_three_leases_have_run_out() {
    let stack = Stack::with().lease(1).without_worker().start().await;
    let mut agent = OwnAgent::new(&stack, "default").await;
    let chat = stack.chat_as("ana").await;
    chat.send("hi").await;
    let first = agent.lease().await.unwrap();
    for attempt in [2, 3] {
        assert_eq!(agent.lease().await.unwrap().attempt, attempt);
        assert_eq!(agent.write(&first, 0, &["stale"], None).await, Err(Code::FailedPrecondition));
        let renewal = agent
            .client
            .renew_lease(with_token(&agent.token, RenewLeaseRequest { lease: first.lease.clone() }));
        assert_eq!(renewal.await.unwrap_err().code(), Code::FailedPrecondition);
    }
    assert_eq!(chat.settled().await, "error");
    assert_eq!(
        text_of(&chat.history(PLAIN).await[1]),
        "The assistant could not answer. It stopped responding."
    );
}

#[tokio::test]
#[ignore = "needs grpcurl"]
async fn grpcurl_finds_and_calls_the_services() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let grpcurl = async |args: &[&str]| {
        let output =
            tokio::process::Command::new("grpcurl").arg("-plaintext").args(args).output().await.unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    for (service, name) in [
        ("gateway", "grpc.health.v1.Health"),
        ("assistant", "grpc.health.v1.Health"),
        ("identity", "liaison.identity.v1.IdentityService"),
        ("streaming", "liaison.streaming.v1.StreamingService"),
        ("conversation", "liaison.worker.v1alpha1.WorkerService"),
    ] {
        assert!(grpcurl(&[&stack.grpc(service), "describe"]).await.contains(name), "{service}");
    }
    let authorization = format!("authorization: Bearer {}", stack.token(&["--service"]).await);
    let (address, method) =
        (stack.grpc("conversation"), "liaison.conversation.v1.ConversationService/ListConversations");
    let list = async |request| {
        grpcurl(&["-H", &authorization, "-H", "liaison-member: ana", "-d", request, &address, method]).await
    };
    assert!(list(r#"{"kind": "default", "limit": 10}"#).await.contains(&chat.id));
    assert!(list(r#"{"kind": "default"}"#).await.contains(r#""reason": "invalid_value""#));
}
