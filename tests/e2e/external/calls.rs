//! Declaring, recording, dispatching and finishing, and what a lost lease does to a call.

use liaison_proto::{
    conversation::OperationStatus::*,
    worker::{CreateArtifactRequest, Embed, Turn, output::Kind, write_turn_request::Ending},
};
use serde_json::json;
use tonic::Code;

use super::{ASKS, Agent, Scene, TOOLS, payment};
use crate::{grpc::with_token, harness::text_of};

#[tokio::test]
async fn a_step_a_dispatch_and_a_result_are_each_safe_to_repeat() {
    let Scene { agent, chat, .. } = &Scene::new().await;
    agent.declare("", &[&TOOLS[..], &["gone"]].concat()).await.unwrap();
    agent.declare("", &TOOLS).await.unwrap();
    chat.send("hi").await;
    let turn = agent.lease().await;
    let calls = [
        ("charge", "{}"),
        ("book", "{}"),
        ("gone", "{}"),
        ("look", r#"{"n":101}"#),
        ("look", r#"{"n":"#),
        ("book", r#"{"n":500,"n":1}"#),
    ];
    let made = agent.record(&turn, 0, &calls).await.unwrap();
    let statuses: Vec<_> = made.iter().map(|it| it.status()).collect();
    assert_eq!(statuses, [Queued, AwaitingConfirmation, Failed, Failed, Failed, Failed]);
    assert_eq!(agent.record(&turn, 0, &[("look", "{}")]).await.unwrap(), made);
    assert_eq!(agent.record(&turn, 2, &calls).await, Err(Code::InvalidArgument));

    for barred in &made[1..] {
        assert_eq!(agent.dispatch(&turn, &barred.id).await, Ok(None));
        assert_eq!(agent.succeed(&barred.id, "done").await, Err(Code::FailedPrecondition));
    }
    let id = &made[0].id;
    assert_eq!(agent.start(&turn, id).await, agent.start(&turn, id).await);
    assert_eq!(agent.succeed(id, "first").await, agent.succeed(id, "second").await);
    assert_eq!(agent.dispatch(&turn, id).await, Ok(None));
    agent.complete(&turn, "Done.").await;
    agent.until(&made[1].id, Withdrawn).await;
}

#[tokio::test]
async fn a_worker_token_keeps_to_its_kind_and_its_rules_and_writes_no_ask() {
    let Scene { stack, agent, chat, .. } = &Scene::new().await;
    assert_eq!(agent.declare("built-in", &["refund"]).await, Err(Code::InvalidArgument));
    let (turn, call) = agent.propose(chat, "charge").await;
    agent.start(&turn, &call.id).await;
    let (foreign, id) = (Agent::new(stack, "demo").await, &call.id);
    let refusals = [
        foreign.declare("", &["refund"]).await.err(),
        foreign.record(&turn, 1, &[("look", "{}")]).await.err(),
        foreign.dispatch(&turn, id).await.err(),
        foreign.succeed(id, "").await.err(),
        foreign.raise(id, payment(id, 60)).await.err(),
        foreign.watch(id, 0).await.err(),
    ];
    assert_eq!(refusals, [Some(Code::PermissionDenied); 6]);

    let ask = json!({"type": "ask", "askId": "msg_1", "title": "Allow?", "url": "https://example.com"});
    let done = || Ending::Completion(Default::default());
    assert_eq!(
        agent.write(&turn, Some(Kind::Block(ask.to_string())), done()).await,
        Err(Code::InvalidArgument)
    );
    let snapshot = CreateArtifactRequest {
        lease: turn.lease.clone(),
        r#type: "listing-summary".into(),
        payload: json!({"blocks": [ask, {"type": "plain_text", "text": "kept"}]}).to_string(),
        ..Default::default()
    };
    let created = agent.client().create_artifact(with_token(&agent.token, snapshot)).await.unwrap();
    let embed = Embed { artifact: created.into_inner().artifact.unwrap().uri, ..Default::default() };
    agent.write(&turn, Some(Kind::Embed(embed)), done()).await.unwrap();
    assert_eq!(text_of(&chat.history(ASKS).await[1]), "kept");
}

#[tokio::test]
async fn a_call_that_loses_its_lease_is_made_again_only_if_that_is_safe() {
    let scene = Scene::with_lease(4).await;
    let Scene { stack, agent, chat, .. } = &scene;
    chat.send("hi").await;
    let first = agent.lease().await;
    let made = agent
        .record(&first, 0, &[("charge", r#"{"n":1}"#), ("charge", r#"{"n":2}"#), ("set", "{}")])
        .await
        .unwrap();
    for operation in &made {
        agent.start(&first, &operation.id).await;
    }
    let [late, unknown, safe] = [0, 1, 2].map(|at| made[at].id.as_str());

    let second = agent.lease().await;
    let statuses: Vec<_> = second.steps[0].operations.iter().map(|it| it.status()).collect();
    assert_eq!((second.attempt, statuses), (2, vec![Reconciling, Reconciling, Queued]));
    assert_eq!(agent.dispatch(&first, safe).await, Err(Code::FailedPrecondition));
    assert_eq!(agent.dispatch(&second, late).await, Ok(None));
    assert_eq!(agent.record(&second, 1, &[("charge", r#"{ "n": 1 }"#)]).await.unwrap()[0].status(), Failed);
    agent.start(&second, safe).await;
    agent.succeed(safe, "set").await.unwrap();
    agent.complete(&second, "I do not know.").await;

    assert_eq!(agent.succeed(late, "Charged.").await.unwrap().status(), Succeeded);
    let listed = scene.listed("reconciling").await;
    assert_eq!(
        (listed.len(), &listed[0]["id"], &listed[0]["arguments"]),
        (1, &json!(unknown), &json!({"n": 2}))
    );
    stack.run(&["operation", "resolve", unknown, "failed", "--note", "No charge.", "--share"]).await;
    assert_eq!(agent.succeed(unknown, "too late").await.unwrap().status(), Failed);
    let again = stack.command().args(["operation", "resolve", unknown, "succeeded"]).output().unwrap();
    assert_eq!(again.status.code(), Some(2));
    assert_eq!(chat.texts().await[2..], ["charge: succeeded. Charged.", "charge: failed. No charge."]);
}

#[tokio::test]
async fn a_call_under_way_outlives_its_conversation_until_its_outcome_is_known() {
    let scene = Scene::new().await;
    let Scene { agent, ana, chat, .. } = &scene;
    let (turn, call) = agent.propose(chat, "charge").await;
    agent.start(&turn, &call.id).await;
    ana.delete(&chat.path).await.expect(204);
    assert_eq!(scene.listed("reconciling").await[0]["id"], call.id);
    assert_eq!(agent.succeed(&call.id, "Charged.").await.unwrap().status(), Succeeded);
    assert!(scene.listed("reconciling").await.is_empty());
}

#[tokio::test]
async fn a_regenerated_turn_comes_with_the_replaced_calls_and_has_artifact_keys_of_its_own() {
    let Scene { stack: _stack, agent, chat, .. } = Scene::new().await;
    let create = async |turn: &Turn, markdown: &str| {
        let request = CreateArtifactRequest {
            lease: turn.lease.clone(),
            idempotency_key: Some("first".into()),
            r#type: "document".into(),
            payload: json!({"markdown": markdown}).to_string(),
            ..Default::default()
        };
        agent.client().create_artifact(with_token(&agent.token, request)).await.unwrap();
    };
    let (first, charge) = agent.propose(&chat, "charge").await;
    create(&first, "One").await;
    agent.start(&first, &charge.id).await;
    chat.regenerate(&first.input.as_ref().unwrap().id).await;
    agent.succeed(&charge.id, "Charged").await.unwrap();
    agent.complete(&first, "Never shown").await;

    let second = agent.lease().await;
    create(&second, "Two").await;
    let replaced = second.input_context.clone().unwrap().replaced.unwrap();
    assert_eq!(replaced.operations[0].result.as_ref().unwrap().text, "Charged");
    let calls =
        agent.record(&second, 0, &[("charge", r#"{ "n": 1 }"#), ("charge", r#"{"n":2}"#)]).await.unwrap();
    assert_eq!([calls[0].ready, calls[1].ready], [false, true]);
    assert_eq!(chat.texts().await, ["charge"]);
}
