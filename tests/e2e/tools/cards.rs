//! What a tool finds, as each kind of client sees it: live, replayed and in the history.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use super::{CARDS, newest_artifact, say, search, types, with_tools};
use crate::harness::{Chat, Events, Frame, Gate, PLAIN, Stack, Step, text_of};

const VERSIONS: [&str; 3] = ["nothing:1", "provisional_blocks:1", "provisional_blocks:2"];

fn nodes(version: &'static str) -> Vec<&'static str> {
    [CARDS, &[version]].concat()
}

/// The blocks that a client shows after these frames. Places must be taken one after another.
fn fold(frames: &[Frame]) -> Value {
    let (mut placed, mut waiting) = (BTreeMap::new(), HashMap::new());
    for Frame { method, params, .. } in frames {
        let block = match method.as_str() {
            "message/block" => params["block"].clone(),
            "message/blockAdopted" => waiting.remove(&params["provisionalKey"]).unwrap(),
            "message/provisionalBlock" => {
                assert_eq!(waiting.insert(params["provisionalKey"].clone(), params["block"].clone()), None);
                continue;
            }
            _ => continue,
        };
        assert_eq!(params["blockSeq"], placed.len());
        placed.insert(placed.len(), block);
    }
    assert!(waiting.is_empty());
    placed.into_values().collect()
}

fn shape(blocks: &Value) -> Vec<&str> {
    let blocks = blocks.as_array().unwrap().iter();
    blocks.map(|block| block["text"].as_str().or(block["items"][0]["listingId"].as_str()).unwrap()).collect()
}

async fn replay(chat: &Chat, nodes: &[&str], last_event_id: &str) -> Vec<Frame> {
    let request = chat.stream_request(&chat.session(nodes).await, "").header("last-event-id", last_event_id);
    let mut events = Events::open(request).await;
    events.until_complete().await;
    events.frames
}

/// Two searches, and then a reply that places only the second.
fn script(stack: &Stack, gate: &Gate) {
    let places =
        Step::text_from(|call| format!("Before.\n\n<artifact uri='{}'/>\n\nAfter.", newest_artifact(call)));
    stack
        .model
        .on("go", search("guitar"))
        .on("go", search("piano"))
        .on("go", [gate.wait(), places, Step::finish()]);
}

#[tokio::test]
async fn results_show_at_once_and_every_view_of_them_agrees() {
    let (stack, gate) = (with_tools("").await, Gate::default());
    script(&stack, &gate);
    let chat = stack.chat_as("ana").await;
    let mut streams = Vec::new();
    for version in VERSIONS {
        streams.push(stack.elsewhere(&chat).follow(&nodes(version)).await);
    }
    chat.send("go").await;
    let early = streams[2].until("message/provisionalBlock").await.params["block"].take();
    assert_eq!(
        (early["toolCallId"].as_str(), &early["artifactUri"].as_str().unwrap()[..6]),
        (Some("search_catalogue"), "art://")
    );
    gate.open();

    let (shown, stored) = (["4003", "6001", "Before.", "After."], ["Before.", "6001", "After.", "4003"]);
    for ((version, mut events), order) in VERSIONS.into_iter().zip(streams).zip([shown, shown, stored]) {
        events.until_complete().await;
        let live = fold(&events.frames);
        assert_eq!(shape(&live), order, "{version}");
        assert_eq!(events.params("message/blockAdopted").count(), if version == "nothing:1" { 0 } else { 2 });
        assert_eq!(chat.history(&nodes(version)).await[1]["blocks"], live);

        // From the log and from storage, cut after each frame.
        for frames in [events.frames, replay(&chat, &nodes(version), "1").await] {
            for cut in 1..frames.len() {
                let rest = replay(&chat, &nodes(version), &frames[cut - 1].id).await;
                assert_eq!(fold(&[&frames[..cut], &rest].concat()), live, "{version}, cut at {cut}");
            }
        }
    }
    let plain = text_of(&chat.history(PLAIN).await[1]);
    assert!(plain.contains("Acoustic guitar") && plain.ends_with("|Before.|After."), "{plain}");
}

#[tokio::test]
async fn a_client_that_reloads_while_results_wait_for_their_place_gets_them_once() {
    let (stack, gate) = (with_tools("").await, Gate::default());
    script(&stack, &gate);
    let (chat, nodes) = (stack.chat_as("ana").await, nodes(VERSIONS[2]));
    let mut before = chat.follow(&nodes).await;
    chat.send("go").await;
    let message = before.until("message/provisionalBlock").await.params["messageId"].take();
    let query = format!("pending={}", message.as_str().unwrap());
    let mut after = Events::open(chat.stream_request(&chat.session(&nodes).await, &query)).await;
    gate.open();
    after.until_complete().await;
    assert_eq!(shape(&fold(&after.frames)), ["Before.", "6001", "After.", "4003"]);
}

#[tokio::test]
async fn results_after_text_take_the_next_place_and_a_later_turn_can_embed_them_again() {
    let stack = with_tools("").await;
    let [call, finish] = search("guitar");
    let again = Step::text_from(|call| {
        format!("<artifact uri='{}' prefer='map'/><artifact uri='art://made-up'/>", newest_artifact(call))
    });
    stack.model.on("go", [Step::text("Looking"), call, finish]).on("go", [again.clone(), Step::finish()]);
    stack.model.on("again", [again, Step::finish()]);
    let (chat, nodes) = (stack.chat_as("ana").await, nodes(VERSIONS[2]));
    let mut events = chat.follow(&nodes).await;
    chat.ask("go").await;
    events.until_complete().await;
    let missing = "(The item that belongs here could not be found.)";
    assert_eq!(shape(&events.blocks()), ["Looking", "4003", missing]);

    chat.ask("again").await;
    let blocks = &chat.history(&nodes).await[3]["blocks"];
    assert_eq!((shape(blocks), &blocks[0]["preferType"]), (vec!["4003", missing], &json!("map")));
    let listed =
        chat.member.get(&format!("{}/artifacts?include_snapshots=true", chat.path)).await.expect(200);
    assert_eq!(listed["artifacts"].as_array().unwrap().len(), 1);
    assert_eq!(listed["artifacts"][0]["uri"], blocks[0]["artifactUri"]);
}

#[tokio::test]
async fn a_step_is_progress_to_a_client_that_knows_it_and_a_new_name_to_others() {
    let stack = with_tools("").await;
    stack.model.on("go", search("submarine")).on("go", say("None."));
    let chat = stack.chat_as("ana").await;
    let (mut old, mut new) = (chat.follow(PLAIN).await, chat.follow(&["task_progress:1"]).await);
    chat.send("go").await;
    old.until_complete().await;
    new.until_complete().await;

    let (title, step) = ("Looking through the listings", "Searching for “submarine”");
    let names =
        |events: &Events| events.params("task/set").map(|set| set["name"].clone()).collect::<Vec<_>>();
    assert_eq!((names(&old), names(&new)), (vec![title.into(), step.into()], vec![title.into()]));
    assert_eq!(old.params("task/progress").count(), 0);
    let progress = new.params("task/progress").next().unwrap();
    assert_eq!((progress["title"].as_str(), progress["status"].as_str()), (Some(title), Some(step)));
    assert_eq!(new.params("task/clear").next().unwrap()["taskId"], progress["taskId"]);
}

#[tokio::test]
async fn a_model_writes_choices_and_images_in_its_text() {
    let stack = Stack::with().assistant("image_hosts = ['example.com']").start().await;
    let text = "![A cat](https://example.com/cat.png?secret=1)\n\n<choices label=\"Which?\" items='[\"A\", \"B\"]'/>";
    stack.model.on("go", text.chars().map(|c| Step::text(&c.to_string())).chain([Step::finish()]));
    let chat = stack.chat_as("ana").await;
    chat.ask("go").await;
    let blocks = &chat.history(&["image_block:1", "choices:1"]).await[1]["blocks"];
    assert_eq!(types(blocks), ["image_block", "choices"]);
    assert_eq!(blocks[0]["url"], "https://example.com/cat.png");
    assert_eq!(blocks[1]["choices"][1], json!({"id": "choice_1", "label": "B"}));
}
