//! Files and listings that a message refers to.

use serde_json::{Value, json};

use super::site::{Storage, Upload, fetch, png};
use crate::harness::{Chat, Member, PLAIN, Stack, eventually};

async fn image(member: &Member) -> Upload {
    let upload = Upload::create(member, "image/png").await;
    upload.put(&png(9)).await.expect(200);
    upload.complete().await.expect(200);
    upload
}

fn reference(id: &str) -> Value {
    json!({"type": "user_file_ref", "ref": format!("user://files/{id}"), "alt": "My sofa"})
}

async fn send(chat: &Chat, text: &str, block: Value) -> Value {
    let blocks = json!([{"type": "plain_text", "text": text}, block]);
    let sent = chat.rpc("message/send", json!({"blocks": blocks, "clientMessageId": text})).await;
    chat.settled().await;
    sent
}

#[tokio::test]
async fn another_member_gets_a_fresh_url_for_a_shared_image_until_it_is_deleted() {
    let mut site = Storage::Folder.serve("").await;
    let chat = site.ana.new_chat().await;
    let (theirs, file) = (chat.joined_by(&site.stack.member("ben").await).await, image(&chat.member).await);
    site.restart_with("url_seconds = 3").await;
    let sent = send(&chat, "look", reference(&file.id)).await;
    assert_eq!(theirs.history(&["user_file_ref:1"]).await[0]["blocks"][1]["ref"], reference(&file.id)["ref"]);
    assert_eq!(theirs.history(PLAIN).await[0]["blocks"][1]["type"], "plain_text");

    let path = format!("{}/files/{}/content", chat.path, file.id);
    let open = async || theirs.member.get(&path).await.expect(200)["getUrl"].as_str().unwrap().to_owned();
    let first = open().await;
    eventually("the URL to expire", async || fetch(&first).await.status() == 403).await;
    eventually("a fresh URL to work", async || fetch(&open().await).await.bytes().await.unwrap() == png(9))
        .await;

    file.delete().await.expect(204);
    theirs.member.get(&path).await.expect(404);
    assert_eq!(send(&chat, "look", reference(&file.id)).await, sent, "a repeat is still a repeat");
}

#[tokio::test]
async fn a_reference_must_be_to_an_active_file_of_the_senders() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let (pending, foreign) =
        (Upload::create(&chat.member, "image/png").await, image(&stack.member("ben").await).await);
    for (block, kind) in [
        (reference(&pending.id), "unknown_file"),
        (reference(&foreign.id), "unknown_file"),
        (reference("nonsense"), "unknown_file"),
        (json!({"type": "user_file_ref", "ref": "https://example.com/a.png"}), "invalid_ref"),
        (json!({"type": "listing_ref", "ref": "trademe://listings/"}), "invalid_ref"),
        (json!({"type": "choices", "label": "Pick"}), "block_type"),
    ] {
        let error = send(&chat, "look", block).await["error"].take();
        assert_eq!(
            (error["code"].as_i64(), error["data"]["kind"].as_str()),
            (Some(-32602), Some(kind)),
            "{error}"
        );
    }
    assert_eq!(chat.summary().await["messageCount"], 0);

    chat.rpc("message/send", json!({"blocks": [reference(&image(&chat.member).await.id)]})).await;
    assert_eq!(chat.summary().await["title"], "My sofa");
}

#[tokio::test]
async fn a_model_with_vision_sees_an_image_and_then_a_placeholder() {
    let stack = Stack::with().assistant("vision = true").start().await;
    let chat = stack.chat_as("ana").await;
    let file = image(&chat.member).await;
    send(&chat, "look", reference(&file.id)).await;
    chat.ask("still").await;
    file.delete().await.expect(204);
    chat.ask("gone").await;

    let first = |prompt| stack.model.calls(prompt)[0].messages()[1]["content"].clone();
    for prompt in ["look", "still"] {
        assert_eq!(first(prompt)[1]["image_url"]["url"], "data:image/png;base64,iVBORw0KGgoA");
    }
    assert_eq!(first("gone"), "look\n\n[An attached file (My sofa), which has been deleted.]");
}

#[tokio::test]
async fn a_model_without_vision_is_told_what_was_attached() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    send(&chat, "look", reference(&image(&chat.member).await.id)).await;
    send(&chat, "this", json!({"type": "listing_ref", "ref": "trademe://listings/1001"})).await;
    let request = &stack.model.calls("this")[0];
    assert_eq!(
        request.messages()[1]["content"],
        "look\n\n[An attached file (My sofa), which you cannot open.]"
    );
    assert_eq!(
        request.messages()[3]["content"],
        "this\n\n[A reference to the listing trademe://listings/1001]"
    );
}
