//! Documents that the model writes and members edit.

use std::sync::Arc;

use liaison_proto::artifact::{ListArtifactsRequest, artifact_service_client::ArtifactServiceClient};
use serde_json::{Value, json};

use super::{newest_artifact, say, with_tools};
use crate::{
    grpc::{channel, with_token},
    harness::{Chat, Gate, Step, eventually, text_of},
};

/// A whole response that calls `tool` on the newest artifact.
fn on_newest(tool: &'static str, arguments: Value) -> [Step; 2] {
    let call = Step::From(Arc::new(move |call| {
        let mut arguments = arguments.clone();
        arguments["artifact"] = newest_artifact(call).into();
        Step::call(tool, arguments)
    }));
    [call, Step::finish()]
}

fn create(markdown: &str) -> [Step; 2] {
    [Step::call("create_document", json!({"title": "Plan", "markdown": markdown})), Step::finish()]
}

async fn get(chat: &Chat, rest: &str) -> Value {
    chat.member.get(&format!("{}/artifacts{rest}", chat.path)).await.expect(200)
}

#[tokio::test]
async fn a_document_is_hidden_until_it_is_shown_and_an_edit_keeps_a_members() {
    let (stack, gate) = (with_tools("").await, Gate::default());
    let edit = |old, new| on_newest("edit_document", json!({"old_text": old, "new_text": new}));
    stack.model.on("write", create("one two")).on("write", edit("two", "three"));
    stack.model.on("write", [gate.wait(), Step::text("Here."), Step::finish()]);
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(&["artifact_updates:1"]).await;
    let input = chat.send("write").await;
    eventually("the edit", async || stack.model.calls("write").len() == 3).await;
    assert_eq!(get(&chat, "").await["artifacts"], json!([]));
    gate.open();
    let head = events.until("artifact/updated").await.params;
    events.until_complete().await;
    assert_eq!(events.texts(), ["Here.", "one three"]);

    let versions = format!("/{}/versions", head["artifactId"].as_str().unwrap());
    let history = get(&chat, &versions).await["versions"].take();
    assert_eq!(history.as_array().unwrap().len(), 1);
    assert_eq!(
        [&history[0]["origin"], &history[0]["turnOutcome"], &history[0]["causedBy"]],
        ["agent_edit", "settled", &input]
    );

    let payload = json!({"markdown": "zero one three", "cursor": u64::MAX});
    let mine = json!({"payload": payload, "expectedHeadVersionId": head["versionId"]});
    chat.member.post(&format!("{}/artifacts{versions}", chat.path), mine).await.expect(201);
    stack.model.on("more", edit("two", "2")).on("more", edit("e", "E")).on("more", edit("", "four"));
    stack.model.on("more", on_newest("read_document", json!({}))).on("more", say("Done."));
    assert_eq!(text_of(&chat.ask("more").await), "Done.");
    let results = stack.model.calls("more")[4].results().split_off(2);
    assert!(results[0]["error"].to_string().contains("not in the document"));
    assert!(results[1]["error"].to_string().contains("more than once"));
    assert_eq!(results[3]["markdown"], "zero one three\nfour");
    assert_eq!(get(&chat, "").await["artifacts"][0]["payload"]["cursor"], u64::MAX);
}

#[tokio::test]
async fn a_new_document_is_the_answer_of_a_model_that_says_no_more() {
    let stack = with_tools("retries = 0").await;
    stack.model.on("write", create("The plan.")).on("write", [Step::finish()]);
    let chat = stack.chat_as("ana").await;
    assert_eq!(text_of(&chat.ask("write").await), "The plan.");
    assert_eq!(get(&chat, "").await["artifacts"][0]["nameHint"], "Plan");
}

#[tokio::test]
async fn a_turn_whose_calls_outgrow_the_history_is_remembered_by_its_reply_and_its_operations() {
    let stack = with_tools("history_tokens = 1000").await;
    let [call, finish] = create(&"long ".repeat(2500));
    stack.model.on("write", [Step::text("One moment."), call, finish]).on("write", say("Shall I go on?"));
    let chat = stack.chat_as("ana").await;
    for text in ["hello", "write", "yes"] {
        chat.ask(text).await;
    }
    let request = &stack.model.calls("yes")[0];
    let said: Vec<_> = request.messages()[1..].iter().map(|it| it["content"].as_str().unwrap()).collect();
    let ["hello", "You said: hello", "write", answer, "yes"] = said[..] else { panic!("{said:?}") };
    for words in ["create_document", "[Cut here", "art://document/", "One moment.\n\nShall I go on?"] {
        assert!(answer.contains(words) && answer.len() < 4500, "{answer}");
    }
}

#[tokio::test]
async fn a_stopped_turn_leaves_its_edit_abandoned() {
    let stack = with_tools("").await;
    stack.model.on("write", create("one")).on("write", say("Here."));
    stack.model.on("more", on_newest("edit_document", json!({"new_text": "two"}))).on("more", [Step::hang()]);
    let chat = stack.chat_as("ana").await;
    chat.ask("write").await;
    let input = chat.send("more").await;
    eventually("the edit", async || stack.model.calls("more").len() == 2).await;
    chat.cancel(&input).await;
    chat.settled().await;
    let id = get(&chat, "").await["artifacts"][0]["id"].take();
    let history = get(&chat, &format!("/{}/versions", id.as_str().unwrap())).await["versions"].take();
    assert_eq!([&history[0]["turnOutcome"], &history[1]["turnOutcome"]], ["abandoned", "settled"]);
}

#[tokio::test]
async fn a_members_document_cannot_put_blocks_of_its_own_in_a_reply() {
    let stack = with_tools("").await;
    let chat = stack.chat_as("ana").await;
    let image = json!({"type": "image_block", "url": "javascript:alert(1)", "alt": ""});
    let body = json!({"artifactType": "document", "payload": {"blocks": [image]}, "nameHint": "Mine"});
    let uri = chat.member.post(&format!("{}/artifacts", chat.path), body).await.expect(201)["uri"].take();
    stack.model.on("show", say(&format!("<artifact uri={uri}/>")));
    chat.ask("show").await;
    assert_eq!(text_of(&chat.history(&["image_block:1"]).await[1]), "Mine");
}

#[tokio::test]
async fn deleting_a_conversation_deletes_its_artifacts() {
    let stack = with_tools("").await;
    stack.model.on("write", create("one")).on("write", say("Here."));
    let (chat, token) = (stack.chat_as("ana").await, stack.token(&["--service"]).await);
    chat.ask("write").await;
    let mut artifacts = ArtifactServiceClient::new(channel(&stack.grpc("artifact")));
    let mut count = async || {
        let request = ListArtifactsRequest { conversation_id: chat.id.clone(), ..Default::default() };
        artifacts.list_artifacts(with_token(&token, request)).await.unwrap().get_ref().artifacts.len()
    };
    assert_eq!(count().await, 1);
    chat.member.delete(&chat.path).await.expect(204);
    eventually("the purge", async || count().await == 0).await;
}

#[tokio::test]
async fn a_documents_markdown_is_converted_to_blocks_up_to_the_size_of_an_artifact() {
    let stack = with_tools("").await;
    let member = stack.chat_as("ana").await.member;
    let convert = async |markdown: &str| {
        member.post("/api/v1/assistant/default/markdown", json!({"markdown": markdown})).await
    };
    let converted =
        convert("[Go](javascript:x)\n\n<artifact uri='art://a'/>\n\n| A |\n|-|").await.expect(200);
    let blocks = converted["blocks"].as_array().unwrap();
    assert_eq!(Vec::from_iter(blocks.iter().map(|block| &block["type"])), ["rich_text", "table"]);
    assert_eq!(blocks[0]["children"][0]["inline"], json!([{"type": "text", "raw": "Go"}]));
    convert(&"a".repeat(512 << 10)).await.expect(200);
    convert(&"a".repeat((512 << 10) + 1)).await.expect(413);
}
