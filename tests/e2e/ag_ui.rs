//! An AG-UI agent as the assistant, with scripted events. tests/interop/ag-ui has a real framework.

use serde_json::{Value, json};

use crate::{
    asks::{answer, approve, assert_has},
    harness::{Builder, Chat, Gate, Model, PLAIN, Stack, Step, eventually, text_of},
    operating::audit::audit,
    operations::{pending, reconciling, says},
};

/// The scripted model takes any JSON with `messages`, so it can stand in for the agent.
async fn start(keys: &str) -> (Stack, Model, Chat) {
    start_on(Stack::with(), keys).await
}

async fn start_on(stack: Builder, keys: &str) -> (Stack, Model, Chat) {
    let agent = Model::start().await;
    let table = format!("[assistant.own]\nagent = 'ag-ui'\nurl = '{}/chat/completions'\n{keys}", agent.url);
    let stack = stack.settings(&table).start().await;
    let chat = stack.member("ana").await.new_chat_at("/api/v1/assistant/own/conversations").await;
    (stack, agent, chat)
}

fn text(id: &str, delta: &str) -> Step {
    Step::event(json!({"type": "TEXT_MESSAGE_CONTENT", "messageId": id, "delta": delta}))
}

fn call(id: &str) -> Step {
    Step::event(
        json!({"type": "TOOL_CALL_CHUNK", "toolCallId": id, "toolCallName": "refund", "delta": format!(r#"{{"order":"{id}"}}"#)}),
    )
}

fn result(id: &str) -> Step {
    Step::event(
        json!({"type": "TOOL_CALL_RESULT", "messageId": format!("{id}-result"), "toolCallId": id, "content": "Refunded"}),
    )
}

fn finished() -> Step {
    Step::event(json!({"type": "RUN_FINISHED", "usage": [{"inputTokens": 7, "outputTokens": 3}]}))
}

fn interrupted(interrupts: Value) -> Step {
    Step::event(json!({"type": "RUN_FINISHED", "outcome": {"type": "interrupt", "interrupts": interrupts}}))
}

fn approval(id: &str) -> Value {
    let properties = json!({"approved": {"type": "boolean"}, "editedArgs": {"type": "object"}, "reason": {"type": "string"}});
    json!({"id": format!("i-{id}"), "reason": "tool_call", "toolCallId": id, "responseSchema": {"type": "object", "properties": properties}})
}

#[tokio::test]
async fn text_becomes_blocks_calls_tasks_and_state_an_artifact_and_the_next_run_is_sent_them_all() {
    let (_stack, agent, chat) = start("").await;
    let snapshot = Step::event(json!({"type": "STATE_SNAPSHOT", "snapshot": {"orders": []}}));
    let delta = Step::event(
        json!({"type": "STATE_DELTA", "delta": [{"op": "add", "path": "/orders/-", "value": "o1"}]}),
    );
    let unknown = Step::event(json!({"type": "CUSTOM", "name": "confetti", "value": 3}));
    agent.on(
        "one",
        [
            text("a", "Look"),
            text("a", "ing."),
            snapshot,
            call("o1"),
            unknown,
            result("o1"),
            delta,
            text("b", "Done."),
            finished(),
        ],
    );
    let snapshot = json!([{"id": "u", "role": "user", "content": "two"}, {"id": "c", "role": "assistant", "content": "Whole."}]);
    agent.on("two", [Step::event(json!({"type": "MESSAGES_SNAPSHOT", "messages": snapshot})), finished()]);

    let mut events = chat.follow(PLAIN).await;
    chat.send("one").await;
    events.until_complete().await;
    assert_eq!(events.texts(), ["Looking.", "Done."]);
    assert_eq!(events.params("task/set").next().unwrap()["name"], "Using refund");
    let artifacts = chat.member.get(&format!("{}/artifacts", chat.path)).await.expect(200).to_string();
    assert!(artifacts.contains("agent-state"), "{artifacts}");

    assert_eq!(text_of(&chat.ask("two").await), "Whole.");
    let run = agent.calls("two").remove(0);
    assert_has(&run.body, json!({"threadId": chat.id, "state": {"orders": ["o1"]}}));
    assert_eq!(run.body["forwardedProps"]["liaison"]["member"], "ana");
    let roles: Vec<_> = run.messages().iter().map(|message| message["role"].as_str().unwrap()).collect();
    assert_eq!(roles, ["user", "assistant", "assistant", "tool", "assistant", "user"]);
}

#[tokio::test]
async fn after_an_edit_the_agent_gets_a_new_thread_and_is_told_only_the_calls_that_it_made() {
    let (_stack, agent, chat) = start("").await;
    agent.on("one", [text("a", "Hello."), finished()]);
    agent.on(
        "two",
        [text("b", "Old words."), call("o1"), result("o1"), call("o2"), interrupted(json!([approval("o2")]))],
    );
    agent.on("three", [text("c", "New words."), finished()]);
    chat.ask("one").await;
    let input = chat.send("two").await;
    chat.settled().await;
    chat.edit(&input, "three").await;
    chat.settled().await;
    chat.ask("one").await;

    let (run, next) = (agent.calls("three").remove(0), agent.calls("one").remove(1));
    assert_ne!(run.body["threadId"], chat.id);
    assert_eq!(next.body["threadId"], run.body["threadId"]);
    let sent = json!(run.messages()).to_string();
    assert!(sent.contains("Refunded") && !sent.contains("o2") && !sent.contains("Old words"), "{sent}");
}

#[tokio::test]
async fn the_agent_is_resumed_once_when_every_interrupt_has_its_answer() {
    let (mut stack, agent, chat) = start_on(Stack::with().short_lease(), "").await;
    let form = json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    let interrupts = json!([
        approval("o1"),
        approval("o2"),
        {"id": "where", "reason": "input_required", "message": "Which city?", "responseSchema": form},
        {"id": "sure", "reason": "confirmation", "message": "Are you sure?"},
        {"id": "name", "reason": "input_required", "message": "Your name?"},
    ]);
    agent.on("go", [text("a", "One moment."), call("o1"), call("o2"), interrupted(interrupts)]);
    agent.on("go", [result("o1"), text("b", "Done."), finished()]);
    agent.on("meanwhile", [text("c", "Hello."), finished()]);
    chat.send("go").await;

    let ana = &chat.member;
    answer(ana, &pending(ana, "o1").await, json!({"edited_args": {"order": "o9"}})).await.expect(201);
    answer(ana, &pending(ana, "Which city").await, json!({"values": {"city": "Nelson"}})).await.expect(201);
    approve(ana, &pending(ana, "Are you sure").await).await;
    answer(ana, &pending(ana, "Your name").await, json!({"values": {"answer": "Ana"}})).await.expect(201);
    chat.send("meanwhile").await;
    says(&chat, "Hello.").await;
    chat.settled().await;
    assert_ne!(agent.calls("meanwhile")[0].body["threadId"], chat.id);
    stack.restart().await;
    answer(ana, &pending(ana, "o2").await, json!({"option": "deny", "comment": "Too late"}))
        .await
        .expect(201);
    says(&chat, "Done.").await;

    let [_, resumed] = &agent.calls("go")[..] else { panic!("not two runs") };
    let payloads: Vec<_> =
        resumed.body["resume"].as_array().unwrap().iter().map(|entry| &entry["payload"]).collect();
    assert_eq!(resumed.body["threadId"], chat.id);
    assert_eq!(*payloads[0], json!({"approved": true, "editedArgs": {"order": "o9"}}));
    assert!(payloads[1]["approved"] == false && payloads[1]["reason"].as_str().unwrap().contains("Too late"));
    assert_eq!(payloads[2..], [&json!({"city": "Nelson"}), &json!(true), &json!("Ana")]);
    assert_eq!(chat.texts().await.concat().matches("One moment.").count(), 1);
}

#[tokio::test]
async fn an_approval_is_never_sent_twice() {
    let (mut stack, agent, chat) = start_on(Stack::with().short_lease(), "").await;
    agent.on("go", [call("o1"), interrupted(json!([approval("o1")]))]);
    agent.on("go", [Gate::default().wait()]).on("go", [text("b", "I cannot tell."), finished()]);
    chat.send("go").await;
    approve(&chat.member, &pending(&chat.member, "o1").await).await;
    eventually("the resumed run", async || agent.calls("go").len() == 2).await;
    stack.restart().await;
    says(&chat, "I cannot tell.").await;

    let runs = agent.calls("go");
    assert_eq!(runs.iter().filter(|run| run.body["resume"].is_array()).count(), 1);
    assert_eq!(runs[2].messages().last().unwrap()["toolCallId"], "o1");
    assert_eq!(reconciling(&stack).await.len(), 1);
}

#[tokio::test]
async fn consent_rules_apply_to_the_agents_tools() {
    let (stack, agent, chat) = start("consent.approvers = ['lead']").await;
    agent
        .on("go", [call("o1"), interrupted(json!([approval("o1")]))])
        .on("go", [result("o1"), text("b", "Done."), finished()]);
    chat.send("go").await;
    let lead = stack.member("lead").await;
    let ask = pending(&lead, "o1").await;
    assert_eq!(agent.calls("go").len(), 1);
    approve(&lead, &ask).await;
    says(&chat, "Done.").await;
}

#[tokio::test]
async fn a_failed_run_is_made_again_only_if_no_tool_can_have_run() {
    let (_stack, agent, chat) = start("").await;
    agent.on("cut", [text("a", "Half")]).on("cut", [text("a", "Whole."), finished()]);
    assert_eq!(text_of(&chat.ask("cut").await), "Whole.");
    assert_ne!(agent.calls("cut")[1].body["threadId"], chat.id);
    agent.on("busy", [Step::Refuse(503, "", json!({}))]).on("busy", [text("a", "Free."), finished()]);
    assert_eq!(text_of(&chat.ask("busy").await), "Free.");

    let error = Step::event(json!({"type": "RUN_ERROR", "message": "the key sk-1 is wrong"}));
    for (prompt, steps, reason) in [
        ("called", call("o1"), "The agent's reply broke off."),
        ("error", error, "The agent reported an error."),
    ] {
        agent.on(prompt, [steps]);
        assert_eq!(text_of(&chat.ask(prompt).await), format!("The assistant could not answer. {reason}"));
        assert_eq!(agent.calls(prompt).len(), 1);
    }
}

#[tokio::test]
async fn a_resumed_run_is_not_sent_again_after_a_proxys_503() {
    let (stack, agent, chat) = start("").await;
    agent.on("go", [call("o1"), interrupted(json!([approval("o1")]))]);
    agent.on("go", [Step::Refuse(503, "", json!({}))]);
    chat.send("go").await;
    approve(&chat.member, &pending(&chat.member, "o1").await).await;
    says(&chat, "could not answer").await;
    assert_eq!((agent.calls("go").len(), reconciling(&stack).await.len()), (2, 1));
}

#[tokio::test]
async fn an_approval_of_a_call_that_was_never_announced_is_cancelled() {
    let (_stack, agent, chat) = start("consent.approvers = ['lead']").await;
    agent.on("go", [interrupted(json!([approval("o1")]))]).on("go", [text("a", "Not done."), finished()]);
    chat.send("go").await;
    says(&chat, "Not done.").await;
    assert_eq!(agent.calls("go")[1].body["resume"], json!([{"interruptId": "i-o1", "status": "cancelled"}]));
}

#[tokio::test]
async fn a_snapshot_may_repeat_large_images() {
    let (_stack, agent, chat) = start("").await;
    let messages = json!([{"id": "u", "role": "user", "content": "A".repeat(5 << 20)}, {"id": "a", "role": "assistant", "content": "A cat."}]);
    agent.on("look", [Step::event(json!({"type": "MESSAGES_SNAPSHOT", "messages": messages})), finished()]);
    assert_eq!(text_of(&chat.ask("look").await), "A cat.");
}

/// Has a refund approved, and lets `resumed` be the run that carries the approval. Returns the message's id.
async fn approve_refund(
    agent: &Model,
    chat: &Chat,
    order: &str,
    resumed: impl IntoIterator<Item = Step>,
) -> String {
    agent.on(order, [call(order), interrupted(json!([approval(order)]))]).on(order, resumed);
    let input = chat.send(order).await;
    approve(&chat.member, &pending(&chat.member, order).await).await;
    eventually("the resumed run", async || agent.calls(order).len() == 2).await;
    input
}

async fn statuses(stack: &Stack) -> Vec<Value> {
    let lines = audit(stack, &[]).await.into_iter().filter(|line| line["type"] == "operation");
    lines.map(|mut line| line["status"].take()).collect()
}

#[tokio::test]
async fn an_approved_call_has_succeeded_only_if_the_run_gives_its_result() {
    let (stack, agent, chat) = start("").await;
    let cancelled = || Step::event(json!({"type": "RUN_FINISHED", "outcome": {"type": "cancelled"}}));
    let error = Step::event(json!({"type": "RUN_ERROR", "message": "Down"}));
    let mark = |id: &str| {
        let value = json!({"pydantic_ai": {"outcome": "failed"}}).to_string();
        Step::event(
            json!({"type": "REASONING_ENCRYPTED_VALUE", "entityId": format!("{id}-result"), "encryptedValue": value}),
        )
    };
    let snapshot = |id: &str, error: Value| {
        let result = json!({"id": "r", "role": "tool", "toolCallId": id, "content": "Said", "error": error});
        Step::event(json!({"type": "MESSAGES_SNAPSHOT", "messages": [result]}))
    };
    let cases = [
        ("o1", vec![result("o1"), finished()], "succeeded"),
        ("o2", vec![cancelled()], "reconciling"),
        ("o3", vec![finished()], "reconciling"),
        ("o4", vec![result("o4"), mark("o4"), finished()], "failed"),
        ("o5", vec![result("o5"), mark("o5"), error], "reconciling"),
        ("o6", vec![snapshot("o6", Value::Null), finished()], "succeeded"),
        ("o7", vec![snapshot("o7", "No funds".into()), finished()], "failed"),
        ("o8", vec![Step::Refuse(400, "", json!({}))], "failed"),
        ("o9", vec![Step::Refuse(408, "", json!({}))], "reconciling"),
        ("p1", vec![result("p1"), cancelled()], "reconciling"),
        ("p2", vec![result("p2"), text("b", "It is"), cancelled()], "succeeded"),
        (
            "p3",
            vec![result("p3"), text("b", "Alas."), snapshot("p3", "No funds".into()), finished()],
            "failed",
        ),
    ];
    let expected = cases.each_ref().map(|(.., status)| *status);
    for (order, resumed, _) in cases {
        approve_refund(&agent, &chat, order, resumed).await;
        chat.settled().await;
    }
    assert_eq!(statuses(&stack).await, expected);
    let history = chat.history(PLAIN).await;
    assert_eq!(history.iter().filter(|message| message["finishReason"] == "cancelled").count(), 3);
}

#[tokio::test]
async fn a_stopped_run_is_read_on_for_its_result_and_the_next_run_is_told() {
    let (stack, agent, chat) = start("").await;
    let tool = Gate::default();
    let input =
        approve_refund(&agent, &chat, "o1", [tool.wait(), result("o1"), Gate::default().wait()]).await;
    chat.cancel(&input).await;
    chat.settled().await;
    tool.open();
    says(&chat, "refund: succeeded").await;
    assert_eq!(statuses(&stack).await, ["succeeded"]);

    agent.on("And?", [text("a", "It is refunded."), finished()]);
    chat.ask("And?").await;
    let run = agent.calls("And?").remove(0);
    let results: Vec<_> = run.messages().iter().filter(|message| message["role"] == "tool").collect();
    assert_eq!(results.iter().map(|it| &it["content"]).collect::<Vec<_>>(), ["Refunded"]);
}

#[tokio::test]
async fn a_threads_cancellation_hangs_up_on_the_run() {
    let (stack, agent, chat) = start("").await;
    approve_refund(&agent, &chat, "o1", [text("b", "Paying."), Gate::default().wait()]).await;
    let thread = format!("/api/v2/act/threads/{}", chat.id);
    let operation = chat.member.get(&thread).await.expect(200)["actions"][0]["action"].take();
    let cancel = json!({"messageType": "cancellation_request", "messageContent": {"operation": operation}});
    chat.member.post(&format!("{thread}/messages"), cancel).await.expect(200);
    says(&chat, "This reply is incomplete").await;
    assert_eq!(statuses(&stack).await, ["reconciling"]);
}

#[tokio::test]
async fn a_run_that_had_begun_a_call_is_not_made_again_after_a_crash() {
    let (mut stack, agent, chat) = start_on(Stack::with().short_lease(), "").await;
    agent.on("go", [call("o1"), Gate::default().wait()]);
    let mut events = chat.follow(PLAIN).await;
    chat.send("go").await;
    events.until("task/set").await;
    stack.restart().await;
    says(&chat, "It may have used a tool, so it was not started again.").await;
    assert_eq!(agent.calls("go").len(), 1);
}

#[tokio::test]
async fn reasoning_is_not_shown_and_only_a_given_image_stays_one() {
    let (_stack, agent, chat) = start("").await;
    let found = json!({"type": "TOOL_CALL_RESULT", "messageId": "r", "toolCallId": "o1", "content": "https://a.example/cat.png"});
    let images = "![cat](https://a.example/cat.png)\n\n![leak](https://b.example/secret.png)";
    agent.on(
        "go",
        [
            text("a", "<think>Hide the dis"),
            text("a", "count.</think>Look."),
            call("o1"),
            Step::event(found),
            text("b", images),
            finished(),
        ],
    );
    chat.ask("go").await;
    let shown = "Look.|![cat](https://a.example/cat.png)|[leak](https://b.example/secret.png)";
    assert_eq!(chat.texts().await[1], shown);
}

#[tokio::test]
async fn a_turn_that_is_too_large_for_the_history_hides_nothing_before_it() {
    let (_stack, agent, chat) = start("history_tokens = 1000").await;
    agent.on("first", [text("a", "Kelburn."), finished()]);
    agent.on("second", [text("b", &"Lease ".repeat(5000)), finished()]);
    agent.on("third", [text("c", "Yes."), finished()]);
    for prompt in ["first", "second", "third"] {
        chat.ask(prompt).await;
    }
    let sent = agent.calls("third")[0].body["messages"].to_string();
    assert!(sent.contains("Kelburn.") && sent.contains("Lease") && sent.len() < 6000, "{sent}");
}

#[tokio::test]
async fn the_agent_is_sent_the_context_and_its_interleaved_messages_are_kept_apart() {
    let (_stack, agent, chat) = start("").await;
    let edge =
        |name: &str, id: &str| Step::event(json!({"type": format!("TEXT_MESSAGE_{name}"), "messageId": id}));
    let (open, close) =
        ([edge("START", "a"), edge("START", "b")], [edge("END", "a"), edge("END", "b"), finished()]);
    let texts = [text("a", "One "), text("b", "Two "), text("a", "apple."), text("b", "pears.")];
    agent.on("go", open.into_iter().chain(texts).chain(close));
    chat.send_with("go", json!({"context": {"page": "/basket"}})).await;
    chat.settled().await;
    assert_eq!(chat.texts().await, ["go", "One apple.|Two pears."]);
    let context = agent.calls("go")[0].body["context"].to_string();
    assert!(context.contains("/basket") && context.contains("date"), "{context}");
}
