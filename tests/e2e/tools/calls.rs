//! The tool loop against the ways in which providers stream calls, and its limits.

use serde_json::{Value, json};

use super::{say, search, with_tools};
use crate::harness::{Call, Stack, Step, text_of};

fn function(name: &str, arguments: &str) -> Value {
    json!({"name": name, "arguments": arguments})
}

/// Every call in the request has a result, straight after it and in order.
#[track_caller]
fn assert_answered(request: &Call) {
    let mut messages = request.messages().iter();
    while let Some(message) = messages.next() {
        assert_ne!(message["role"], "tool", "a result with no call");
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            assert_eq!(messages.next().unwrap()["tool_call_id"], call["id"]);
            serde_json::from_str::<Value>(call["function"]["arguments"].as_str().unwrap()).unwrap();
        }
    }
}

#[tokio::test]
async fn two_calls_stay_two_however_they_are_numbered() {
    let stack = with_tools("").await;
    let (guitar, piano) = (r#"{"query":"guitar"}"#, r#"{"query":"piano"}"#);
    let whole = |arguments| function("search_catalogue", arguments);
    let streams = [
        vec![
            json!([{"index": 0, "id": "a", "function": whole("")}, {"index": 1, "id": "b", "function": whole("")}]),
            json!([{"index": 1, "function": {"arguments": &piano[..5]}}]),
            json!([{"index": 0, "function": {"arguments": guitar}}]),
            json!([{"index": 1, "id": null, "function": {"name": null, "arguments": &piano[5..]}}]),
        ],
        vec![
            json!([{"index": 0, "id": "a", "function": whole(guitar)}]),
            json!([{"index": 0, "id": "b", "function": whole(piano)}]),
        ],
        vec![json!([{"function": whole(guitar)}, {"function": whole(piano)}])],
        vec![
            json!([{"index": 0, "id": "same", "function": whole(guitar)}, {"index": 0, "id": "same", "function": whole(piano)}]),
        ],
        [&guitar[..4], &guitar[4..], "", &piano[..4], &piano[4..], ""]
            .map(|piece| json!([{"index": 0, "id": "", "function": whole(piece)}]))
            .into(),
        ["guitar", "piano"]
            .map(|query| json!([{"function": {"name": "search_catalogue", "arguments": {"query": query}}}]))
            .into(),
    ];
    let chat = stack.chat_as("ana").await;
    for (number, fragments) in streams.into_iter().enumerate() {
        let (prompt, chat) = (format!("stream {number}"), chat.member.new_chat().await);
        let steps = fragments.into_iter().map(Step::fragments).chain([Step::finish()]);
        stack.model.on(&prompt, steps).on(&prompt, say("Both."));
        assert!(text_of(&chat.ask(&prompt).await).ends_with("|Both."));

        let second = &stack.model.calls(&prompt)[1];
        let found: Vec<_> =
            second.results().iter().map(|result| result["listings"][0]["id"].clone()).collect();
        assert_eq!(found, ["4003", "6001"], "{prompt}");
        let calls = &second.messages()[2]["tool_calls"];
        assert!(calls[0]["id"] != calls[1]["id"] && calls[0]["id"] != "", "{calls}");
        assert_answered(second);
    }
}

#[tokio::test]
async fn a_call_that_ends_with_stop_runs_and_its_signature_goes_back() {
    let stack = with_tools("").await;
    let signature = json!({"google": {"thought_signature": "c2lnbmVk"}});
    let call =
        json!({"id": "g", "function": function("get_listing", r#"{"id":4003}"#), "extra_content": signature});
    let thought = |text| Step::event(json!({"choices": [{"delta": {"reasoning_content": text}}]}));
    let last = Step::event(json!({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "stop"}]}));
    stack.model.on("go", [thought("Let me "), thought("look."), last]).on("go", say("Done."));
    let chat = stack.chat_as("ana").await;
    assert!(!text_of(&chat.ask("go").await).contains("Let me"));
    chat.ask("and later").await;

    for request in [&stack.model.calls("go")[1], &stack.model.calls("and later")[0]] {
        assert_eq!(request.results()[0]["listing"]["title"], "Acoustic guitar");
        assert_eq!(request.messages()[2]["tool_calls"][0]["extra_content"], signature);
        assert_eq!(request.messages()[2]["reasoning_content"], "Let me look.");
    }
}

#[tokio::test]
async fn a_call_that_cannot_be_read_does_not_run_and_is_answered() {
    let stack = with_tools("").await;
    let calls = [
        ("launch_rockets", "{}", "no such tool"),
        ("create_document", r#"{"title": 7}"#, "do not fit"),
        ("create_document", r#"{"title": "Plan", "markdown": "The first ha"#, "cut off"),
    ];
    let fragments = (0..)
        .zip(calls)
        .map(|(index, (name, json, _))| json!({"index": index, "function": function(name, json)}));
    stack.model.on("go", [Step::fragments(fragments.collect()), Step::finish()]).on("go", say("Sorry."));
    let chat = stack.chat_as("ana").await;
    assert_eq!(text_of(&chat.ask("go").await), "Sorry.");

    let second = &stack.model.calls("go")[1];
    assert_answered(second);
    for (result, (.., why)) in second.results().iter().zip(calls) {
        assert!(result["error"].as_str().unwrap().contains(why), "{result}");
    }
    let all = chat.member.get(&format!("{}/artifacts?include_unpresented=true", chat.path)).await;
    assert_eq!(all.expect(200)["artifacts"], json!([]));
}

#[tokio::test]
async fn a_stop_among_calls_leaves_none_unanswered_and_no_task_open() {
    let stack =
        with_tools("history_tokens = 1_000_000\n[assistant.default.limits]\ntool_calls_per_turn = 1000")
            .await;
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(&["task_progress:1"]).await;

    let half = json!([{"index": 0, "id": "a", "function": function("create_document", r#"{"title": "Pl"#)}]);
    stack.model.on("writing", [Step::text("One moment.\n\n"), Step::fragments(half), Step::hang()]);
    let input = chat.send("writing").await;
    events.until("message/block").await;
    chat.cancel(&input).await;
    events.until_complete().await;

    let many = (0..128).map(|n| json!({"index": n, "function": function("get_listing", r#"{"id":"6001"}"#)}));
    stack
        .model
        .on("running", [Step::fragments(many.collect()), Step::finish()])
        .on("running", [Step::hang()]);
    let input = chat.send("running").await;
    let task = events.until("task/progress").await.params["taskId"].take();
    chat.cancel(&input).await;
    assert_eq!(events.until("task/clear").await.params["taskId"], task);
    assert_eq!(events.until_complete().await.params["stopped"], true);
    assert_eq!(events.params("task/set").count(), 1);

    chat.ask("next").await;
    let next = &stack.model.calls("next")[0];
    assert_answered(next);
    assert_eq!(next.messages()[2], json!({"role": "assistant", "content": "One moment.\n\n"}));
    assert_eq!(next.results().len(), 128);
}

#[tokio::test]
async fn a_turn_has_only_so_many_calls_and_tasks() {
    let stack = with_tools("[assistant.default.limits]\ntool_calls_per_turn = 3\ntasks_per_input = 2").await;
    let chat = stack.chat_as("ana").await;

    let four = (0..4).map(|n| json!({"index": n, "function": function("list_documents", "{}")}));
    stack.model.on("wide", [Step::fragments(four.collect()), Step::finish()]).on("wide", say("Enough."));
    assert_eq!(text_of(&chat.ask("wide").await), "Enough.");
    let second = &stack.model.calls("wide")[1];
    let refused: Vec<_> = second.results().iter().map(|result| result.get("error").is_some()).collect();
    assert_eq!((refused, &second.body["tool_choice"]), (vec![false, false, false, true], &json!("none")));

    stack.model.on("endless", search("submarine"));
    assert!(text_of(&chat.ask("endless").await).contains("past the limit"));
    let choices: Vec<_> =
        stack.model.calls("endless").iter().map(|call| call.body["tool_choice"].clone()).collect();
    assert_eq!(choices, [Value::Null, Value::Null, "none".into()]);
}

#[tokio::test]
async fn an_assistant_has_only_the_tools_that_it_is_given() {
    for (settings, expected) in [("", 0), ("tools = ['documents']", 4)] {
        let stack = Stack::with().assistant(settings).start().await;
        stack.model.on("go", search("guitar")).on("go", say("Oh."));
        assert_eq!(text_of(&stack.chat_as("ana").await.ask("go").await), "Oh.");
        let second = &stack.model.calls("go")[1];
        assert_eq!(second.body["tools"].as_array().map_or(0, Vec::len), expected);
        assert_eq!(second.results(), [json!({"error": "There is no such tool."})]);
    }
}

#[tokio::test]
async fn a_model_that_cannot_use_tools_answers_without_them() {
    let stack = with_tools("").await;
    let refusal =
        json!({"error": {"message": "library/tiny:latest does not support tools", "type": "api_error"}});
    stack.model.on("go", [Step::Refuse(400, "", refusal)]).on("go", say("Hello."));
    let chat = stack.chat_as("ana").await;
    assert_eq!(text_of(&chat.ask("go").await), "Hello.");
    let offered: Vec<_> =
        stack.model.calls("go").iter().map(|call| call.body.get("tools").is_some()).collect();
    assert_eq!(offered, [true, false]);
}
