//! Who may consent, and to what.

use liaison_proto::conversation::OperationStatus::*;
use serde_json::json;

use super::{Scene, Thread, approve, ask_path, further_approval, parse, respond};

#[tokio::test]
async fn only_an_approver_approves_and_their_edit_is_what_runs() {
    let scene = Scene::new().await;
    let Scene { stack, agent, ana, chat } = &scene;
    let (lead, thread) = (stack.member("lead").await, Thread::of(&scene).await);
    let (_, call) = agent.propose_and_park(chat, "refund").await;
    let (responses, edit) = (
        format!("{}/responses", ask_path(call.request_id())),
        |n| json!({"decision": "edit", "edited_args": {"n": n}}),
    );
    ana.post(&responses, json!({"decision": "approve"})).await.expect(404);
    assert_eq!(thread.allow(call.request_id()).await, Err(tonic::Code::PermissionDenied));
    lead.post(&responses, edit(101)).await.expect(400);
    lead.post(&responses, edit(7)).await.expect(201);
    let (turn, _) = agent.resume().await;
    let running = agent.start(&turn, &call.id).await;
    assert_eq!((parse(&running.arguments), running.edited), (json!({"n": 7}), true));

    // A further request goes to ana, who cannot use it to replace what the lead approved.
    agent.raise(&call.id, further_approval(&call.id, 600)).await.unwrap();
    let further = thread.pending().await;
    ana.post(&format!("{}/responses", ask_path(&further)), edit(99)).await.expect(400);
    approve(ana, &further).await;
    assert_eq!(agent.until(&call.id, Running).await.arguments, running.arguments);
}

#[tokio::test]
async fn nobody_approves_their_own_request() {
    let scene = Scene::new().await;
    let chat = scene.chat.joined_by(&scene.stack.member("lead").await).await;
    assert_eq!(scene.agent.propose(&chat, "refund").await.1.status(), Withdrawn);
    assert!(Thread::of(&scene).await.events().await.iter().any(|event| event["code"] == "no_approver"));
}

#[tokio::test]
async fn no_api_key_changes_an_operations_ask_or_its_project() {
    let Scene { stack, agent, ana, chat } = &Scene::new().await;
    let key = stack
        .key(
            "ana",
            &["--scopes", "messages:read,messages:write,responses:delegate,org:write,operations:read"],
        )
        .await;
    let (_, call) = agent.propose_and_park(chat, "book").await;
    let path = ask_path(call.request_id());
    key.post(&format!("{path}/responses"), json!({"decision": "approve", "on_behalf_of": "ext:ana"}))
        .await
        .expect(403);
    key.post(&format!("{path}/cancel"), json!({})).await.expect(403);
    key.delete(&path).await.expect(403);
    let project = key.get("/v2/projects").await.expect(200)["data"][0].take();
    assert_eq!(project["name"], "Assistants");
    let project = format!("/v2/projects/{}", project["id"].as_str().unwrap());
    key.patch(&project, json!({"name": "Mine"})).await.expect(403);
    key.delete(&project).await.expect(403);
    assert_eq!(ana.get(&path).await.expect(200)["status"], "pending");
}

#[tokio::test]
async fn a_grant_covers_the_same_call_but_no_other_and_no_further_request() {
    let scene = Scene::new().await;
    let Scene { agent, ana, chat, .. } = &scene;
    let (turn, first) = agent.propose(chat, "book").await;
    respond(ana, first.request_id(), json!({"option": "approve_for_session"})).await;
    let first = agent.until(&first.id, Queued).await;
    let made = agent.record(&turn, 1, &[("book", r#"{"n":1}"#), ("book", r#"{"n":2}"#)]).await.unwrap();
    assert_eq!((made[0].status(), made[1].status()), (Queued, AwaitingConfirmation));
    assert!(made[0].receipt.is_some() && made[0].receipt != first.receipt);

    agent.start(&turn, &first.id).await;
    assert_eq!(agent.raise(&first.id, further_approval(&first.id, 600)).await.unwrap().status(), Waiting);
}

#[tokio::test]
async fn an_ask_that_cannot_be_opened_does_not_hold_its_turn() {
    let settings = format!("{}\nbook.approvers = [\"no\\tname\"]", super::OWN);
    let stack = crate::harness::Stack::with().settings(&settings).without_worker().start().await;
    let agent = super::Agent::new(&stack, "own").await;
    agent.declare("", &["book"]).await.unwrap();
    let chat = stack.member("ana").await.new_chat_at("/api/v1/assistant/own/conversations").await;
    agent.propose_and_park(&chat, "book").await;
    assert_eq!(agent.resume().await.1.status(), Withdrawn);
}
