//! What a provider raises, and the whole vocabulary of a thread.

use std::collections::BTreeSet;

use liaison_proto::conversation::{OperationStatus::*, ReplyDecision, send_event_request::Event};
use serde_json::{Value, json};
use tonic::Code;

use super::{Scene, Thread, event_json, further_approval, payment};

const CALLERS: [&str; 6] = [
    "message",
    "action_request",
    "action_confirmation",
    "approval_confirmation",
    "completion_confirmation",
    "cancellation_request",
];
const LIAISONS: [&str; 6] =
    ["status", "result", "completion_request", "action_withdrawn", "approval_expired", "payment_expired"];

#[tokio::test]
async fn all_22_events_are_stored_and_read_and_each_side_sends_only_its_own() {
    let scene = Scene::new().await;
    let (Scene { agent, ana, chat, .. }, thread) = (&scene, Thread::of(&scene).await);
    let event = |id: &str, kind: &str, mut fields: Value| {
        (fields["type"], fields["operationId"]) = (json!(kind), json!(id));
        fields
    };
    let decision = async |id: &str| agent.until(id, Running).await.reply.unwrap().decision();

    thread.request("book", "{}").await.unwrap();
    assert_eq!(agent.lease_within(0).await, None);
    let request = thread.pending().await;
    assert_eq!(thread.allow(&request).await, Err(Code::FailedPrecondition));
    thread.send(Event::ActionConfirmation(request)).await.unwrap();
    let (turn, call) = agent.resume().await;
    let id = &agent.start(&turn, &call.id).await.id;
    assert!(turn.direct);
    let raise = async |kind, fields| agent.raise(id, event(id, kind, fields)).await.map(|it| it.status());

    agent.raise(id, further_approval(id, 600)).await.unwrap();
    thread.allow(&thread.pending().await).await.unwrap();
    assert_eq!(decision(id).await, ReplyDecision::Approve);
    for expiring in [further_approval, payment] {
        agent.raise(id, expiring(id, 2)).await.unwrap();
        assert_eq!(decision(id).await, ReplyDecision::Expired);
    }
    let paid = json!({"paymentRequestId": "pay-1", "receiptId": "r-1"});
    assert_eq!(raise("payment_confirmation", paid.clone()).await, Err(Code::FailedPrecondition));

    assert_eq!(
        raise("authentication_required", json!({"targetAiId": "inn", "scopes": []})).await,
        Ok(Running)
    );
    let sign_in = json!({"authenticationRequestId": "pay-1", "targetAiId": "inn", "authType": "oauth2.code", "resource": "https://example.com/login", "scopes": ["book"]});
    assert_eq!(raise("authentication_request", sign_in).await, Ok(Waiting));
    assert_eq!(raise("payment_confirmation", paid.clone()).await, Err(Code::FailedPrecondition));
    assert_eq!(thread.allow(&thread.pending().await).await, Err(Code::FailedPrecondition));
    assert_eq!(
        raise("authentication_confirmation", json!({"requestId": "pay-1", "accountId": "a-1"})).await,
        Ok(Running)
    );
    agent.raise(id, payment(id, 600)).await.unwrap();
    assert_eq!(raise("payment_confirmation", paid).await, Ok(Running));
    raise("payment_status", json!({"paymentRequestId": "pay-1", "status": "refunded"})).await.unwrap();
    raise("error", json!({"code": "slow", "retryable": true})).await.unwrap();
    agent
        .raise(id, json!({"type": "delivery_status", "messageId": "m-1", "status": "delivered"}))
        .await
        .unwrap();
    agent.succeed(id, "Booked.").await.unwrap();
    agent.complete(&turn, "All done.").await;
    assert!(!thread.read(0).await.operations[0].accepted);
    thread.send(Event::CompletionConfirmation(thread.pending().await)).await.unwrap();
    assert!(thread.read(0).await.operations[0].accepted);

    thread.request("book", "{}").await.unwrap();
    let waiting = thread.read(0).await.operations.pop().unwrap().id;
    thread.send(Event::CancellationRequest(waiting.clone())).await.unwrap();
    agent.until(&waiting, Withdrawn).await;

    thread.request("charge", "{}").await.unwrap();
    let (turn, call) = agent.resume().await;
    let running = agent.start(&turn, &call.id).await;
    thread.send(Event::CancellationRequest(call.id.clone())).await.unwrap();
    let asked = agent.watch(&call.id, running.version).await.unwrap();
    assert!(asked.cancellation_requested && asked.status() == Running);
    let stopped = event(&call.id, "cancellation_confirmation", json!({"providerReceiptId": "c-1"}));
    assert_eq!(agent.raise(&call.id, stopped).await.unwrap().status(), Cancelled);

    let mut types = BTreeSet::new();
    for stored in thread.read(0).await.events {
        let event = event_json(&stored);
        let kind = event["type"].as_str().unwrap().to_owned();
        assert_eq!(stored.from_caller, CALLERS[1..].contains(&&*kind), "{kind}");
        if [CALLERS, LIAISONS].concat().contains(&&*kind) {
            assert_eq!(agent.raise(id, event.clone()).await, Err(Code::InvalidArgument), "{kind}");
        }
        if !CALLERS.contains(&&*kind) {
            let sent = json!({"messageType": kind, "messageContent": event, "idempotencyKey": kind});
            let refusal =
                ana.post(&format!("/api/v2/act/threads/{}/messages", chat.id), sent).await.expect(400);
            assert!(refusal["message"].as_str().unwrap().contains("messageType"), "{refusal}");
        }
        types.insert(kind);
    }
    assert_eq!(types.len(), 22, "{types:?}");
}

#[tokio::test]
async fn a_suspended_call_parks_and_goes_on_from_where_it_was() {
    let scene = Scene::new().await;
    let (Scene { agent, chat, .. }, thread) = (&scene, Thread::of(&scene).await);
    let (turn, call) = agent.propose(chat, "charge").await;
    let (id, request) = (&call.id, payment(&call.id, 600));
    assert_eq!(agent.raise(id, request.clone()).await, Err(Code::FailedPrecondition));
    agent.start(&turn, id).await;
    let raised = agent.raise_with(id, "k", &request, Some("half way")).await.unwrap();
    assert_eq!(agent.raise_with(id, "k", &request, Some("half way")).await.unwrap(), raised);
    assert_eq!(agent.raise_with(id, "k", &payment(id, 900), None).await, Err(Code::AlreadyExists));
    agent.park(&turn).await;
    assert_eq!(chat.texts().await[1], "charge is waiting for a payment.");
    let seen = thread.read(0).await;
    assert!(seen.thread.unwrap().needs_attention && seen.operations[0].continuation.is_empty());

    let paid = json!({"type": "payment_confirmation", "operationId": id, "paymentRequestId": "pay-1", "receiptId": "r"});
    agent.raise(id, paid).await.unwrap();
    let resumed = agent.start(&agent.lease().await, id).await;
    assert_eq!(
        (&*resumed.continuation, resumed.reply.unwrap().decision()),
        ("half way", ReplyDecision::Approve)
    );
}
