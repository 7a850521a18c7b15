//! Over `/mcp` a confirmation is the agent's, whoever's token it holds.

use serde_json::{Value, json};

use super::{Thread, event, inbox, mcp::Mcp, next_ask, opening, start, watching, with};
use crate::{
    asks::{approve, current, receipts::claims},
    harness::{Member, Stack},
};

/// The arguments of `send_message` that answer a pending request.
async fn confirmation(thread: &Thread, stage: &str, more: Value) -> Value {
    let request = thread.pending(&format!("{stage}_request")).await["request"].take();
    with(
        event(&format!("{stage}_confirmation"), with(json!({"request": request}), more)),
        json!({"thread": thread.id}),
    )
}

async fn started_by_agent(member: &Member, opening: Value) -> Thread {
    Thread::of(member, Mcp::of(member).call("start_thread", opening).await["thread"].as_str().unwrap())
}

#[tokio::test]
async fn the_person_is_asked_after_their_agent_confirms_however_the_action_began() {
    let (_stack, ana, _) = start().await;
    let agent = Mcp::of(&ana);
    let in_words = opening("demo", "message", "Add listing 1001 to my watchlist");
    let direct = opening("demo", "action_request", watching("1001"));
    for (opening, by_agent) in [(&direct, true), (&in_words, true), (&direct, false), (&in_words, false)] {
        let thread = match by_agent {
            true => started_by_agent(&ana, opening.clone()).await,
            false => Thread::open(&ana, opening.clone()).await,
        };
        let confirm = confirmation(&thread, "action", json!({})).await;
        assert!(!by_agent || inbox(&ana).await.is_empty());
        agent.call("send_message", confirm).await;
        let allow = confirmation(&thread, "approval", json!({"decision": "allow"})).await;
        assert!(agent.refusal("send_message", allow).await.starts_with("forbidden: Only the person"));
        thread.assert_not_run().await;

        let [ask] = &inbox(&ana).await[..] else { panic!("she is not asked once") };
        assert_eq!(claims(&ana, &approve(&ana, ask).await).await["via"], "app");
        thread.reaches("succeeded").await;
    }
}

#[tokio::test]
async fn an_approvers_agent_can_deny_and_cannot_allow() {
    let (stack, ana, _) = start().await;
    let lead = stack.member("lead").await;
    let chat = ana.new_chat_at("/api/v1/assistant/guarded/conversations").await;
    chat.joined_by(&lead).await;
    let thread = Thread::of(&ana, &chat.id);
    thread.send("action_request", watching("1001")).await.expect(200);
    thread.confirm().await;
    let (ask, agent) = (next_ask(&lead).await, Mcp::of(&lead));
    let allow = confirmation(&thread, "approval", json!({"decision": "allow"})).await;
    assert!(agent.refusal("send_message", allow).await.starts_with("forbidden: "));
    agent.call("send_message", confirmation(&thread, "approval", json!({"decision": "deny"})).await).await;
    thread.reaches("withdrawn").await;
    assert_eq!(claims(&lead, &current(&lead, &ask).await).await["via"], "mcp");
}

#[tokio::test]
async fn a_trusted_client_confirms_for_its_user_and_the_receipt_says_so() {
    let trusting = "[assistant.trusting]\nagent = 'demo'\nconsent.trust_mcp_confirmations = true";
    let stack = Stack::with().settings(trusting).start().await;
    let ana = stack.member("ana").await;
    let thread =
        started_by_agent(&ana, opening("trusting", "message", "Add listing 1001 to my watchlist")).await;
    let ask = next_ask(&ana).await;
    Mcp::of(&ana).call("send_message", confirmation(&thread, "action", json!({})).await).await;
    thread.reaches("succeeded").await;
    assert_eq!(claims(&ana, &current(&ana, &ask).await).await["via"], "mcp");
}

#[tokio::test]
async fn arguments_with_a_card_number_are_refused_and_not_stored() {
    let (_stack, ana, _) = start().await;
    let content =
        json!({"capability": super::SEARCH, "arguments": {"query": "pay with 4242 4242 4242 4242"}});
    ana.post(super::THREADS, opening("demo", "action_request", content)).await.refusal(409, "pii_redacted");
    assert_eq!(ana.get(super::THREADS).await.expect(200)["threads"], json!([]));
}
