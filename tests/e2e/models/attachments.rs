//! Files that a member attaches, with default settings. Those in `files/` were generated for these tests.

use std::sync::Arc;

use serde_json::json;

use super::contents;
use crate::{
    files::site::Upload,
    harness::{Call, Chat, Stack, Step, text_of},
};

const LEASE: &[u8] = include_bytes!("files/lease.pdf");
const RENT: &str = "The rent is 640 a week.";

/// Returns the reply.
async fn attach(chat: &Chat, name: &str, content_type: &str, bytes: &[u8]) -> String {
    let upload = Upload::create(&chat.member, content_type).await;
    upload.put(bytes).await.expect(200);
    upload.complete().await.expect(200);
    let file = json!({"type": "user_file_ref", "ref": format!("user://files/{}", upload.id), "alt": name});
    chat.rpc("message/send", json!({"blocks": [{"type": "plain_text", "text": name}, file]})).await;
    chat.settled().await;
    text_of(chat.history(&["plain_text:1"]).await.last().unwrap())
}

#[tokio::test]
async fn the_model_reads_a_pdf_a_word_file_and_a_csv_under_their_names() {
    let stack = Stack::start().await;
    let ana = stack.member("ana").await;
    for (name, content_type, bytes) in [
        ("lease.pdf", "application/pdf", LEASE),
        ("lease.docx", "application/octet-stream", include_bytes!("files/lease.docx")),
        ("lease.csv", "application/vnd.ms-excel", format!("\u{feff}Note\r\n{RENT}\r\n").as_bytes()),
    ] {
        assert_eq!(
            attach(&ana.new_chat().await, name, content_type, bytes).await,
            format!("You said: {name}")
        );
        let request = stack.model.calls(name).remove(0).body;
        let said = contents(&request)[1];
        assert!(said.contains(&format!("({name})")) && said.contains(RENT), "{said}");
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_read_gets_a_reason_and_the_conversation_goes_on() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    for (name, bytes, reason) in [
        ("scan.pdf", &include_bytes!("files/scan.pdf")[..], "may be scanned"),
        ("locked.pdf", include_bytes!("files/locked.pdf"), "encrypted"),
        ("half.pdf", &LEASE[..200], "damaged"),
    ] {
        let reply = attach(&chat, name, "application/pdf", bytes).await;
        assert!(reply.contains(reason) && reply.ends_with(&format!("You said: {name}")), "{reply}");
    }
    assert_eq!(text_of(&chat.ask("next").await), "You said: next");
}

#[tokio::test]
async fn a_pdf_goes_as_a_file_and_as_text_once_the_provider_refuses_that() {
    let stack = Stack::with().assistant("pdf_parts = true").start().await;
    let refuse_files = |call: &Call| match call.messages()[1]["content"].is_array() {
        true => Step::Refuse(400, "", json!({"error": {"message": "unsupported content[].type"}})),
        false => Step::event(json!({"choices": [{"delta": {"content": "640."}, "finish_reason": "stop"}]})),
    };
    stack.model.on("lease.pdf", [Step::From(Arc::new(refuse_files))]);
    assert_eq!(attach(&stack.chat_as("ana").await, "lease.pdf", "application/pdf", LEASE).await, "640.");
    let calls = stack.model.calls("lease.pdf");
    assert_eq!(calls[0].messages()[1]["content"][1]["file"]["filename"], "lease.pdf");
    assert!(contents(&calls[1].body)[1].contains(RENT));
}
