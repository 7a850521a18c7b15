//! Previews and their warnings.

use serde_json::{Value, json};

use super::{all, ask, assert_has, draft, options, start, texts};

#[tokio::test]
async fn a_preview_shows_the_notification_warns_and_stores_nothing() {
    let (_stack, _ana, agent) = start().await;
    let preview = async |fields| agent.post("/v2/messages/preview", draft(fields)).await;
    let fields =
        json!({"body": "**Now** or `never`", "project": "Shop", "agent": "Bot", "voice": {"speak": true}});
    let shown = preview(fields).await.expect(200);
    let expected = json!({
        "object": "message_preview",
        "push": {"title": "Deploy?", "subtitle": "Shop · Bot", "body": "**Now** or `never`"},
        "live_activity": {"title": "Deploy?", "buttons": ["Approve", "Deny"]},
        "voice_text": "Deploy?\n**Now** or `never`",
    });
    assert_has(&shown, expected);
    let hidden = preview(json!({"body": "Secret", "sensitive": true, "voice": {}})).await.expect(200);
    assert!(!hidden.to_string().contains("Secret") && !hidden.to_string().contains("Deploy"), "{hidden}");

    let option = |id: &str, decision: &str, grant: Value| json!({"id": id, "label": id, "decision": decision, "grant": grant});
    let (no, never) = (option("no", "reject", Value::Null), option("never", "reject", Value::Null));
    let misleading = json!([option("Cancel", "approve", Value::Null), option("Yes", "reject", Value::Null)]);
    let buttons = preview(json!({"ask": {"type": "confirm", "options": misleading}})).await.expect(200);
    assert_eq!(buttons["live_activity"]["buttons"], json!(["Approve: Cancel", "Reject: Yes"]));
    for (fields, warning) in [
        (json!({"body": "# Heading"}), "shown as plain text"),
        (json!({"body": "x".repeat(501)}), "cut short"),
        (json!({"appearance": {"accent": "ultraviolet"}}), "accent is not known"),
        (json!({"appearance": {"sound": "gong"}}), "sound is not known"),
        (json!({"collapse_key": "k"}), "collapse_key has no effect"),
        (json!({"sensitive": true, "voice": {}}), "not read aloud"),
        (json!({"expires_in": 60, "ask": {"type": "text", "expires_in": 90}}), "the shorter holds"),
        (json!({"session": "ses_gone"}), "no such session"),
        (json!({"action": {"name": "run"}}), "has no buttons"),
        (
            json!({"ask": {"type": "choice", "options": options(&["a", "b", "c", "d"])}}),
            "more than three options",
        ),
        (json!({"ask": {"type": "choice", "options": [no, never]}}), "always respond"),
        (json!({"ask": {"type": "confirm", "options": [no, never]}}), "No option approves"),
        (
            json!({"ask": {"type": "confirm", "options": [option("ok", "approve", "session".into()), no]}}),
            "only once",
        ),
    ] {
        let warns =
            |preview: &Value| texts(preview["warnings"].as_array().unwrap(), "").concat().contains(warning);
        assert!(warns(&preview(fields).await.expect(200)) && !warns(&shown), "{warning}");
    }
    preview(json!({"title": ""})).await.invalid("title");
    preview(json!({"to": shown["resolved_to"]})).await.invalid("to[0]");

    assert_eq!(all(&agent, "/v2/events?").await, [Value::Null; 0]);
    let sent = ask(&agent, json!({"project": "shop"})).await;
    assert_has(&sent, json!({"project_name": "shop", "to": shown["resolved_to"]}));
}
