//! `liaison hook`, as Claude Code runs it.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Running, piped, save};
use crate::{
    asks::{answer, approve, current, start, start_with},
    harness::{Member, Stack},
};

const EVENTS: [&str; 2] = ["PreToolUse", "PermissionRequest"];

fn hook(stack: &Stack, key: &Member, flags: &[&str], event: &str, tool: &str, input: Value) -> Running {
    let call = json!({
        "session_id": "abc123", "transcript_path": "/tmp/abc123.jsonl", "cwd": stack.folder(), "permission_mode": "default",
        "hook_event_name": event, "tool_name": tool, "tool_input": input, "tool_use_id": "toolu_01",
    });
    piped(stack, key, &[&["hook"], flags].concat(), call.to_string().as_bytes())
}

fn bash(stack: &Stack, key: &Member, flags: &[&str], event: &str) -> Running {
    hook(stack, key, flags, event, "Bash", json!({"command": "rm -rf build", "description": "Clean up"}))
}

async fn output(hook: Running) -> Value {
    hook.end().await.json(0)["hookSpecificOutput"].take()
}

async fn assert_denies(hook: Running, event: &str, words: &str) {
    let output = output(hook).await;
    let (decision, reason) = match event {
        "PreToolUse" => (&output["permissionDecision"], &output["permissionDecisionReason"]),
        _ => (&output["decision"]["behavior"], &output["decision"]["message"]),
    };
    assert_eq!((&output["hookEventName"], decision), (&json!(event), &json!("deny")));
    assert!(reason.as_str().unwrap().contains(words), "{output}");
}

#[tokio::test]
async fn an_approval_allows_the_tool_with_the_input_that_the_person_approved() {
    let (stack, ana, key) = start().await;
    let edited = json!({"command": "rm -rf build/tmp"});
    let cases = [
        ("PreToolUse", json!({"decision": "approve"}), "/permissionDecision", json!("allow")),
        ("PreToolUse", json!({"decision": "edit", "edited_args": edited}), "/updatedInput", edited.clone()),
        ("PermissionRequest", json!({"decision": "approve"}), "/decision", json!({"behavior": "allow"})),
        (
            "PermissionRequest",
            json!({"decision": "edit", "edited_args": edited}),
            "/decision",
            json!({"behavior": "allow", "updatedInput": edited}),
        ),
    ];
    for (event, response, place, expected) in cases {
        let mut hook = bash(&stack, &key, &[], event);
        let ask = hook.asked(&key).await;
        assert_eq!(ask["blocks"], json!([{"type": "code", "language": "bash", "text": "rm -rf build"}]));
        assert_eq!(
            (&ask["action"]["name"], &ask["correlation"]["tool_call_id"]),
            (&json!("Bash"), &json!("toolu_01"))
        );
        answer(&ana, &ask, response).await.expect(201);
        let output = output(hook).await;
        assert_eq!((&output["hookEventName"], output.pointer(place)), (&json!(event), Some(&expected)));
    }
}

#[tokio::test]
async fn every_other_ending_denies() {
    let (mut stack, ana, key) = start_with("shortest_expiry_seconds = 1").await;
    for event in EVENTS {
        let mut hook = bash(&stack, &key, &[], event);
        let ask = hook.asked(&key).await;
        answer(&ana, &ask, json!({"decision": "reject", "comment": "Use make clean"})).await.expect(201);
        assert_denies(hook, event, "Use make clean").await;

        let mut hook = bash(&stack, &key, &[], event);
        let ask = hook.asked(&key).await;
        hook.signal(Signal::TERM);
        assert_denies(hook, event, "interrupted").await;
        assert_eq!(current(&key, &ask).await["status"], "cancelled");

        assert_denies(bash(&stack, &key, &["--expires-in", "1"], event), event, "Expired").await;
        assert_denies(bash(&stack, &key, &["--expires"], event), event, "--expires").await;
        assert_denies(bash(&stack, &Member::anonymous(stack.url()), &[], event), event, "LIAISON_API_KEY")
            .await;
        let bare = json!({"hook_event_name": event}).to_string();
        assert_denies(piped(&stack, &key, &["hook"], bare.as_bytes()), event, "tool_name").await;
    }
    for input in ["", "{", r#"{"hook_event_name": "Stop"}"#] {
        piped(&stack, &key, &["hook"], input.as_bytes())
            .end()
            .await
            .said(2, "is not the JSON of a PreToolUse");
    }
    stack.kill();
    assert_denies(bash(&stack, &key, &[], EVENTS[1]), EVENTS[1], "cannot reach").await;
}

#[tokio::test]
async fn the_person_sees_what_would_change_with_nothing_hidden() {
    let (stack, ana, key) = start().await;
    save(&stack, "notes.txt", "one\ntwo\n");
    let edit = json!({"file_path": "a.rs", "old_string": "let a = 1;", "new_string": "let a = 2;", "replace_all": true});
    let cases = [
        ("Edit", edit.clone(), "Wherever it occurs:\n@@ -1 +1 @@\n-let a = 1;\n+let a = 2;\n", 0),
        ("MultiEdit", json!({"file_path": "a.rs", "edits": [edit]}), "-let a = 1;\n+let a = 2;\n", 0),
        ("Write", json!({"file_path": "notes.txt", "content": "one\n2\n"}), " one\n-two\n+2\n", 0),
        ("Write", json!({"file_path": "new.txt", "content": "hello\n"}), "+hello\n", 0),
        (
            "Write",
            json!({"file_path": "big.txt", "content": "line\n".repeat(9000)}),
            "is attached as changes.diff",
            2,
        ),
        ("Bash", json!({"command": "ls \u{1b}[8m; rm x"}), "ls ␛[8m; rm x", 1),
    ];
    for (tool, input, shown, attachments) in cases {
        let mut hook = hook(&stack, &key, &[], EVENTS[0], tool, input);
        let ask = hook.asked(&key).await;
        assert!(ask["blocks"][0]["text"].as_str().unwrap().contains(shown), "{}", ask["blocks"]);
        assert_eq!(ask["attachments"].as_array().unwrap().len(), attachments);
        approve(&ana, &ask).await;
        assert_eq!(output(hook).await["permissionDecision"], "allow");
    }
}

#[tokio::test]
async fn the_agents_questions_are_put_and_allowed_only_with_the_persons_answers() {
    let (stack, ana, key) = start().await;
    let long = "PostgreSQL, with a pooler in front and two read replicas";
    let questions = json!([
        {"question": "Which database?", "header": "Database", "multiSelect": false,
         "options": [{"label": "SQLite", "description": "One file"}, {"label": long, "description": ""}]},
        {"question": "Which checks?", "header": "Checks", "multiSelect": true,
         "options": [{"label": "Lint", "description": "Style"}, {"label": "Tests", "description": "All"}]},
    ]);
    let input = json!({"questions": questions, "answers": {"Which database?": "The agent's own"}});
    for (event, place) in EVENTS.into_iter().zip(["/updatedInput", "/decision/updatedInput"]) {
        let mut running = hook(&stack, &key, &[], event, "AskUserQuestion", input.clone());
        let first = running.asked(&key).await;
        assert_eq!((&first["title"], &first["ask"]["type"]), (&json!("Which database?"), &json!("choice")));
        assert!(first["blocks"][0]["text"].as_str().unwrap().contains(long), "{first}");
        answer(&ana, &first, json!({"option": "2"})).await.expect(201);
        let second = running.asked(&key).await;
        assert_eq!(second["blocks"], json!([]));
        answer(&ana, &second, json!({"options": ["1", "2"], "text": "Fuzzing"})).await.expect(201);
        let answers = json!({"Which database?": long, "Which checks?": "Lint, Tests, Fuzzing"});
        assert_eq!(
            output(running).await.pointer(place),
            Some(&json!({"questions": questions, "answers": answers}))
        );

        let mut running = hook(&stack, &key, &[], event, "AskUserQuestion", input.clone());
        answer(&ana, &running.asked(&key).await, json!({"text": "Neither"})).await.expect(201);
        answer(&ana, &running.asked(&key).await, json!({"decision": "reject"})).await.expect(201);
        assert_denies(running, event, "Rejected").await;

        let none = hook(&stack, &key, &[], event, "AskUserQuestion", json!({"questions": []}));
        assert_denies(none, event, "no questions").await;
    }
}

#[tokio::test]
async fn a_plan_is_shown_and_handed_back_or_else_left_to_the_terminal() {
    let (stack, ana, key) = start().await;
    let input = json!({"plan": "1. Drop the table", "planFilePath": "/plans/a.md"});
    let mut running = hook(&stack, &key, &[], EVENTS[0], "ExitPlanMode", input.clone());
    let ask = running.asked(&key).await;
    assert_eq!((&ask["blocks"][0]["text"], &ask["ask"]["allow_edit"]), (&input["plan"], &json!(false)));
    approve(&ana, &ask).await;
    let output = output(running).await;
    assert_eq!((&output["permissionDecision"], &output["updatedInput"]), (&json!("allow"), &input));

    let unseen = hook(&stack, &key, &[], EVENTS[0], "ExitPlanMode", json!({}));
    assert_eq!(unseen.end().await.json(0), json!({}));
}
