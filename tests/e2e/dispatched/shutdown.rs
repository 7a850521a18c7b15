//! A worker that is told to stop sees its calls to their end.

use std::os::unix::process::CommandExt;

use rustix::process::{Pid, Signal, kill_process_group};

use super::*;
use crate::harness::{Chat, Process, Step};

const WAITING: &str = "waiting for tool calls";

/// A stack with no worker, whose leases outlast the test, so that only a handover frees a turn.
async fn start(table: &str) -> (Stack, Chat) {
    let stack = Stack::with().lease(600).without_worker().assistant(table).start().await;
    let chat = stack.chat_as("ana").await;
    (stack, chat)
}

pub async fn waits_for_calls(worker: &Process) {
    eventually("the worker to wait for its calls", async || worker.log().contains(WAITING)).await;
}

#[tokio::test]
async fn a_call_under_way_ends_and_the_next_is_left_to_another_worker() {
    let tools = ToolServer::start();
    let (mut stack, chat) = start(&(tools.table("billing") + UNASKED)).await;
    let call = |index: usize| {
        let arguments = json!({"order": "A-1", "cents": index + 1}).to_string();
        json!({"index": index, "id": format!("c{index}"), "function": {"name": "refund", "arguments": arguments}})
    };
    stack.model.on("go", [Step::fragments(json!([call(0), call(1)])), Step::finish()]);
    stack.model.on("go", [Step::text(DONE), Step::finish()]);
    let worker = stack.add_worker().await;
    tools.hold();
    chat.send("go").await;
    let operation = tools.called("refund").await.meta["liaison/operation"].take();

    let worker = &mut stack.nodes[worker].process;
    worker.signal(Signal::TERM);
    waits_for_calls(worker).await;
    assert_says(&worker.log(), &format!("refund (operation {})", operation.as_str().unwrap()));
    tools.release();
    assert!(worker.exit().await.success());
    assert_eq!(tools.calls("refund").len(), 1);

    stack.add_worker().await;
    says(&chat, DONE).await;
    assert_eq!(stack.model.calls("go")[1].results(), [json!({"refunded": 1}), json!({"refunded": 2})]);
    assert_eq!(tools.calls("refund").len(), 2);
}

#[tokio::test]
async fn the_call_of_a_stopped_turn_is_waited_for_too() {
    let tools = ToolServer::start();
    let (mut stack, chat) = start(&(tools.table("billing") + UNASKED)).await;
    let worker = stack.add_worker().await;
    tools.hold();
    let input = refund(&stack, &chat, "A-1").await;
    tools.called("refund").await;
    chat.cancel(&input).await;
    chat.settled().await;

    let worker = &mut stack.nodes[worker].process;
    worker.signal(Signal::TERM);
    waits_for_calls(worker).await;
    tools.release();
    assert!(worker.exit().await.success());
    says(&chat, "refund: succeeded").await;
}

/// Either would otherwise be waited for longer than a test may wait.
#[tokio::test]
async fn a_calls_timeout_or_a_second_signal_ends_the_wait() {
    let (slow, quick) = (ToolServer::start(), ToolServer::start());
    slow.hold();
    quick.hold();
    let (mut stack, chat) = start(&(quick.table("billing") + UNASKED + "timeout_seconds = 2")).await;
    let worker = stack.add_worker().await;
    refund(&stack, &chat, "A-1").await;
    quick.called("refund").await;
    stack.nodes[worker].process.signal(Signal::TERM);
    assert!(stack.nodes[worker].process.exit().await.success());
    assert_eq!(reconciling(&stack).await.len(), 1);

    let (mut stack, chat) = start(&(slow.table("billing") + UNASKED)).await;
    let worker = stack.add_worker().await;
    refund(&stack, &chat, "A-1").await;
    slow.called("refund").await;
    let worker = &mut stack.nodes[worker].process;
    worker.signal(Signal::TERM);
    waits_for_calls(worker).await;
    worker.signal(Signal::TERM);
    assert!(worker.exit().await.success());
}

#[tokio::test]
async fn a_server_on_standard_streams_outlives_ctrl_c_until_its_call_has_ended() {
    let server = StdioServer::speaking("2025-06-18");
    let (mut stack, chat) = start(&server.table).await;
    let (mut command, peer) =
        (stack.command(), format!("--peer=conversation=http://{}", stack.grpc("conversation")));
    command.args(["serve", "--only=assistant", "--grpc-listen=127.0.0.1:0", &peer]).process_group(0);
    let mut worker = Process::start(command, stack.folder().join("worker.log"));
    eventually("the tools", async || worker.log().contains("tools are on offer")).await;
    request(&stack, &chat, "go", "export", json!({})).await;
    server.receives("tools/call").await;

    // As a terminal does.
    kill_process_group(Pid::from_raw(worker.id().try_into().unwrap()).unwrap(), Signal::INT).unwrap();
    waits_for_calls(&worker).await;
    server.release();
    assert!(worker.exit().await.success());
    stack.add_worker().await;
    assert_eq!(told(&stack, "go").await, "Exported");
}
