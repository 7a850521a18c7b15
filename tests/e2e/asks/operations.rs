//! Which keys see the asks of operations.

use serde_json::json;

use super::{
    all, approve, ask, current, path,
    receiver::{ALLOW_PRIVATE, Receiver, add_webhook, reaches},
    texts,
};
use crate::{
    harness::{Stack, ToolServer},
    operations::{pending, refund},
};

#[tokio::test]
async fn a_key_sees_an_operations_ask_only_with_its_scope() {
    let tools = ToolServer::start();
    let stack = Stack::with().settings(ALLOW_PRIVATE).assistant(&tools.table("billing")).start().await;
    let (chat, plain) = (stack.chat_as("ana").await, stack.key("ana", &[]).await);
    let auditor = stack.key("ana", &["--scopes", "messages:read,webhooks:write,operations:read"]).await;
    let (narrow, wide) = (Receiver::replying(200).await, Receiver::replying(200).await);
    let (own, other) = (add_webhook(&plain, &narrow.url).await, add_webhook(&auditor, &wide.url).await);
    refund(&stack, &chat, "order-1").await;
    let consent = approve(&chat.member, &pending(&chat.member, "order-1").await).await;
    let ordinary = ask(&plain, json!({})).await;

    assert_eq!(current(&auditor, &consent).await["action"]["args"]["order"], "order-1");
    assert_eq!(all(&auditor, "/v2/messages?").await.len(), 2);
    assert_eq!(all(&auditor, "/v2/events?").await.len(), 3);
    assert_eq!(wide.at_least(3).await.iter().filter(|it| it.text.contains("order-1")).count(), 2);
    reaches(&auditor, &consent, &["web sent", "webhook delivered"]).await;

    plain.get(&path(&consent, "?wait=1")).await.problem(404, "not_found");
    plain.post(&path(&consent, "/cancel"), json!({})).await.problem(404, "not_found");
    let only = texts([&ordinary], "/id");
    assert_eq!(texts(&all(&plain, "/v2/messages?").await, "/id"), only);
    assert_eq!(texts(&all(&plain, "/v2/events?").await, "/data/id"), only);
    assert_eq!(texts(narrow.at_least(1).await.iter().map(|it| &it.json), "/data/id"), only);
    for filter in ["project", "session", "agent", "status"] {
        let list = format!("/v2/messages?{filter}={}", consent[filter].as_str().unwrap());
        assert_eq!((all(&plain, &list).await.len(), all(&auditor, &list).await.len()), (0, 1), "{filter}");
    }
    assert_eq!(texts(&all(&plain, "/v2/webhooks?").await, "/id"), texts([&own], "/id"));
    assert_eq!(other["sees_operations"], true);
}
