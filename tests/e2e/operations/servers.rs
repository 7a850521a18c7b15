//! Finding servers and their tools, and doing without them.

use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::{asks::approve, harness::refusal_to_serve};

/// A server of 2025-06-18 on standard streams. It notes its start, and its one tool tells of its surroundings.
const SCRIPT: &str = r#"
trap '' PIPE
echo started >> starts
while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  case "$line" in
    *'"initialize"'*) body='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
    *tools/list*) body='"result":{"tools":[{"name":"broken"},{"name":"where","inputSchema":{"type":"object"}}]}' ;;
    *tools/call*crash*) exit 1 ;;
    *tools/call*) body='"result":{"content":[{"type":"text","text":"'"$GIVEN,$PASSED,$TEST_API_KEY,$LIAISON_CONFIG"'"}]}' ;;
    *) body='"error":{"code":-32601,"message":"No such method"}' ;;
  esac
  [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'"$id,$body}"
done
echo ended >> ends
"#;

/// The names of the tools that the model is offered now.
async fn offered(stack: &Stack, chat: &Chat) -> Vec<String> {
    assert_eq!(crate::harness::text_of(&chat.ask("hello").await), "You said: hello");
    let call = stack.model.calls("hello").pop().unwrap();
    let tools = call.body["tools"].as_array().unwrap().iter();
    tools.map(|tool| tool["function"]["name"].as_str().unwrap().into()).collect()
}

#[tokio::test]
async fn a_server_that_is_down_costs_only_its_tools_until_it_is_back() {
    let mut tools = ToolServer::start();
    tools.stop();
    let table = tools.table("billing") + "headers_env = {Authorization = 'BILLING_KEY'}";
    let stack = Stack::with().assistant(&table).variable("BILLING_KEY", "Bearer of-billing").start().await;
    let chat = stack.chat_as("ana").await;
    assert_eq!(offered(&stack, &chat).await, ["ask_member"]);
    tools.resume();
    stack.offers_tools().await;
    assert_eq!(offered(&stack, &chat).await, ["ask_member", "lookup", "refund"]);

    refund(&stack, &chat, "A-1").await;
    let ask = pending(&chat.member, "A-1").await;
    chat.settled().await;
    tools.stop();
    approve(&chat.member, &ask).await;
    eventually("the loss to be noticed", async || stack.logs().contains("the connection was lost")).await;
    assert_says(&stack.run(&["operation", "list"]).await, "queued");
    tools.resume();
    assert_says(&told(&stack, "A-1").await, "refunded");
    assert_eq!(tools.called("refund").await.headers["authorization"], "Bearer of-billing");
    assert!(!stack.logs().contains("of-billing"));
}

#[tokio::test]
async fn an_approved_call_whose_server_stays_down_fails_as_not_run() {
    let mut tools = ToolServer::start();
    let (stack, chat) = start(&tools, "wait_seconds = 1").await;
    refund(&stack, &chat, "A-1").await;
    let ask = pending(&chat.member, "A-1").await;
    tools.stop();
    approve(&chat.member, &ask).await;
    assert_says(&told(&stack, "A-1").await, "The tool did not run");
    assert!(reconciling(&stack).await.is_empty());
}

#[tokio::test]
async fn every_tool_with_a_usable_schema_is_offered_and_the_first_server_keeps_a_shared_name() {
    let (first, second) = (ToolServer::start(), ToolServer::start());
    let unusable = json!({"name": "odd", "inputSchema": {"type": "object", "required": 7}});
    for tool in [reader("ask_member"), reader("two words"), reader("with.dot"), unusable, reader("own")] {
        second.add(tool, async |_, _| unreachable!());
    }
    let (stack, chat) = start(&first, &second.table("other")).await;
    let mut names = offered(&stack, &chat).await;
    names.sort();
    let respelled = ["other_ask_member_114cd5", "other_lookup_694bfb", "other_refund_a85987"];
    let rest = ["own", "refund", "two_words_cbe007", "with_dot_76c883"];
    assert_eq!(names, [&["ask_member", "lookup"][..], &respelled, &rest].concat());
    assert!(stack.logs().contains("unusable inputSchema"));
    for (name, calls) in [("lookup", (1, 0)), (respelled[1], (1, 1))] {
        request(&stack, &chat, name, name, json!({"order": "A-1"})).await;
        assert_says(&told(&stack, name).await, "shipped");
        assert_eq!((first.calls("lookup").len(), second.calls("lookup").len()), calls);
    }
    request(&stack, &chat, "pay", respelled[2], json!({"order": "A-2", "cents": 5})).await;
    super::pending(&chat.member, "A-2").await;
    assert!(second.calls("refund").is_empty());
}

#[tokio::test]
async fn a_server_can_say_that_its_tools_have_changed() {
    let tools = ToolServer::speaking("2025-11-25");
    tools.add(reader("announce"), async |_, context| {
        context.peer.notify_tool_list_changed().await.unwrap();
        ToolServer::saying(json!({}))
    });
    let (stack, chat) = start(&tools, "").await;
    offered(&stack, &chat).await;
    tools.add(reader("new"), async |_, _| unreachable!());
    request(&stack, &chat, "go", "announce", json!({})).await;
    eventually("a new listing", async || stack.logs().contains(r#""tools":4"#)).await;
    eventually("the new tool", async || offered(&stack, &chat).await.contains(&"new".into())).await;
}

#[tokio::test]
async fn a_command_gets_no_secrets_is_started_again_and_ends_with_liaison() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("server.sh"), SCRIPT).unwrap();
    let table = format!(
        "[assistant.default.mcp.local]\ncommand = ['sh', 'server.sh']\ncwd = '{}'\napproval = 'never'
         env = {{GIVEN = 'given'}}\npass_env = ['PASSED']",
        folder.path().display()
    );
    let mut stack = Stack::with().assistant(&table).variable("PASSED", "passed").start().await;
    let chat = stack.chat_as("ana").await;
    request(&stack, &chat, "crash", "where", json!({"and": "crash"})).await;
    assert_says(&told(&stack, "crash").await, "not known");
    request(&stack, &chat, "where", "where", json!({})).await;
    assert_eq!(told(&stack, "where").await, "given,passed,,");

    stack.kill();
    let lines = |name| std::fs::read_to_string(folder.path().join(name)).unwrap_or_default().lines().count();
    eventually("all but the crashed child to end", async || lines("ends") == lines("starts") - 1).await;
}

#[tokio::test]
async fn a_bad_table_stops_start_up_and_is_named() {
    let url = "url = 'http://127.0.0.1:1/mcp'";
    for (keys, words) in [
        (String::new(), "either url or command"),
        (format!("{url}\ncommand = ['sh']"), "either url or command"),
        ("command = []".into(), "command must start"),
        (format!("{url}\naproval = 'never'"), "aproval"),
        (format!("{url}\ntools.refund.approval = 'maybe'"), "maybe"),
        (format!("{url}\ntimeout_seconds = 0"), "timeout_seconds"),
        (format!("{url}\ncwd = '.'"), "cwd"),
        (format!("{url}\nheaders_env = {{Authorization = 'NOT_SET_ANYWHERE'}}"), "NOT_SET_ANYWHERE"),
    ] {
        let complaint = refusal_to_serve(&format!("[assistant.shop.mcp.billing]\n{keys}"), &[]).await;
        for words in [words, "mcp.billing"] {
            assert_says(&complaint, words);
        }
    }
}
