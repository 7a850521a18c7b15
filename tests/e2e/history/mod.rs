//! Edits, regenerations, versions, feedback and export. The domain's tests have the rules.

mod feedback_and_export;
mod replacing;
mod tools;

use serde_json::Value;

use crate::harness::Chat;

/// Sends a message, waits for its answer, and returns its id.
async fn exchange(chat: &Chat, text: &str) -> String {
    let input = chat.send(text).await;
    chat.settled().await;
    input
}

fn id(message: &Value) -> &str {
    message["id"].as_str().unwrap()
}
