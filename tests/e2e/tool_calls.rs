//! What members see of tool calls, live and afterwards.

use serde_json::{Value, json};

use crate::{
    asks::{answer, approve, assert_has},
    harness::{Chat, Events, Member, ToolServer},
    operations::{assert_says, pending, reader, refund, request, start},
};

async fn listed(chat: &Chat, query: &str) -> Vec<Value> {
    let mut page = chat.member.get(&format!("{}/tool-calls?{query}", chat.path)).await.expect(200);
    assert_eq!(page["hasMore"], false);
    serde_json::from_value(page["toolCalls"].take()).unwrap()
}

/// Reads to the end of the next reply, and returns the updates on the way.
async fn updates(events: &mut Events) -> Vec<Value> {
    events.frames.clear();
    events.until_complete().await;
    let calls = Vec::from_iter(events.params("tool/updated").map(|params| params["toolCall"].clone()));
    assert!(calls.is_sorted_by(|a, b| a["revision"].as_i64() < b["revision"].as_i64()), "{calls:?}");
    calls
}

#[tokio::test]
async fn each_call_shows_its_outcome_and_whom_it_waits_for_until_they_are_erased() {
    let tools = ToolServer::start();
    tools.add(reader("echo_back"), async |call, _| call.arguments);
    let (stack, chat) = start(&tools, "tools.refund.approvers = ['u7']").await;
    let lead = Member::new(stack.url(), "u7", &stack.token(&["u7", "--name", "Fay Lee"]).await);
    let named = Member::new(stack.url(), "ana", &stack.token(&["ana", "--name", "Ana Silva"]).await);
    named.get(Member::CONVERSATIONS).await.expect(200);
    let ben = chat.joined_by(&stack.member("ben").await).await;
    lead.get(Member::CONVERSATIONS).await.expect(200);
    let mut events = stack.elsewhere(&chat).follow(&["tool_calls:1"]).await;

    let input = request(&stack, &ben, "look", "lookup", json!({"order": "A-0"})).await;
    let looked = updates(&mut events).await;
    assert_has(&looked[0], json!({"inputId": input, "seq": 1, "title": "Lookup", "status": "running"}));
    let looked = looked.last().unwrap().clone();
    assert_has(&looked, json!({"status": "succeeded", "arguments": r#"{"order":"A-0"}"#, "detail": null}));

    let error = json!({"isError": true, "content": [{"type": "text", "text": "é".repeat(9000)}]});
    request(&stack, &chat, "long", "echo_back", error).await;
    let failed = updates(&mut events).await.pop().unwrap();
    assert_has(&failed, json!({"status": "failed", "detail": "é".repeat(1024) + "…"}));

    refund(&stack, &chat, "A-1").await;
    let (waiting, ask) = (updates(&mut events).await.pop().unwrap(), pending(&lead, "A-1").await);
    let fay = json!([{"memberId": "u7", "displayName": "Fay Lee"}]);
    assert_has(&waiting, json!({"status": "waiting", "askId": ask["id"], "waitingFor": fay}));
    assert_eq!(ask["fields"], json!([{"label": "Requested by", "value": "Ana Silva (ana)"}]));
    assert_eq!(events.texts(), ["refund needs the approval of Fay Lee."]);
    assert_eq!(listed(&chat, "").await, [looked, failed.clone(), waiting]);
    approve(&lead, &ask).await;
    let paid = updates(&mut events).await.pop().unwrap();
    assert_has(&paid, json!({"status": "succeeded", "askId": ask["id"], "detail": r#"{"refunded":500}"#}));

    let input = refund(&stack, &chat, "A-2").await;
    updates(&mut events).await;
    let no = json!({"decision": "reject", "comment": "For the audit"});
    answer(&lead, &pending(&lead, "A-2").await, no).await.expect(201);
    let denied = updates(&mut events).await.pop().unwrap();
    let reason = "A person was asked and did not approve it. The tool did not run.";
    assert_has(&denied, json!({"status": "denied", "detail": reason, "waitingFor": []}));

    let (from, to, id) = (&failed["seq"], &paid["seq"], failed["id"].as_str().unwrap());
    assert_eq!(listed(&chat, &format!("from_seq={from}&to_seq={to}")).await, [failed.clone(), paid.clone()]);
    assert_eq!(listed(&chat, &format!("from_seq={from}&after_id={id}")).await, [paid, denied.clone()]);
    lead.get(&format!("{}/tool-calls", chat.path)).await.expect(403);

    chat.rpc("message/regenerate", json!({"inputId": input})).await;
    let replaced = events.until("tool/updated").await.params["toolCall"].take();
    assert_has(&replaced, json!({"id": denied["id"], "status": "denied", "replaced": true}));
    assert!(replaced["revision"].as_i64() > denied["revision"].as_i64());
    events.until_complete().await;
    assert!(listed(&chat, "").await.contains(&replaced));

    assert!(crate::search::conversations(&chat.member, "Fay Lee").await.is_empty());
    for member in ["u7", "ben"] {
        stack.run(&["member", "erase", member, "--yes"]).await;
    }
    assert_has(&listed(&chat, "").await[0], json!({"status": "succeeded", "arguments": null}));
    assert_says(&chat.texts().await.join(" "), "refund needs the approval of somebody else.");
    let start = format!("{}-0", events.frames[0].id.rsplit_once('-').unwrap().0);
    let session = chat.session(&["tool_calls:1"]).await;
    let mut again = Events::open(chat.stream_request(&session, "").header("last-event-id", start)).await;
    while again.until("tool/updated").await.params["toolCall"]["status"] != "denied" {}
    let left = format!("{:?} {:?}", again.frames, chat.history(&["ask:1"]).await);
    assert!(left.contains("A-1") && !left.contains("Fay Lee") && !left.contains("A-0"), "{left}");
}
