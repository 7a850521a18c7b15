//! The commands that look after a whole installation, and the recipes of docs/operating.md.

pub mod audit;
mod backups;
mod copies;
mod erasure;
mod moving;
mod recipes;
mod restores;

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use crate::{
    files::site::Upload,
    harness::{Member, Stack, in_time},
};

const DATA: &str = "liaison-data";
const THREADS: &str = "/api/v2/act/threads";

struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Ran {
    async fn of(command: Command, input: &str) -> Self {
        let mut command = tokio::process::Command::from(command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().unwrap();
        let _may_have_exited = child.stdin.take().unwrap().write_all(input.as_bytes()).await;
        let output = in_time("a command", child.wait_with_output()).await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    #[track_caller]
    fn succeeded(self) -> String {
        assert_eq!(self.code, 0, "{}", self.err);
        self.out
    }

    #[track_caller]
    fn failed(&self, code: i32, because: &str) {
        assert!(self.code == code && self.err.contains(because), "{}: {}{}", self.code, self.out, self.err);
    }
}

fn command(stack: &Stack, args: &[&str]) -> Command {
    let mut command = stack.command();
    command.args(args);
    command
}

async fn run(stack: &Stack, args: &[&str]) -> Ran {
    Ran::of(command(stack, args), "").await
}

/// What `serve` says as it refuses the stack's data.
async fn refusal(stack: &Stack, flags: &[&str]) -> String {
    let ran =
        run(stack, &[&["serve", "--listen=127.0.0.1:0", "--grpc-listen=127.0.0.1:0"], flags].concat()).await;
    assert_eq!(ran.code, 2, "{}", ran.err);
    ran.err
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

async fn upload(member: &Member, bytes: &[u8]) -> Upload {
    let upload = Upload::create(member, "image/png").await;
    upload.put(bytes).await.expect(200);
    upload.complete().await.expect(200);
    upload
}

/// Starts a thread that asks for a refund, once the worker has declared the tool.
async fn refund_thread(caller: &Member, order: &str) -> Value {
    let offered = async || {
        let found = caller.post("/api/v2/search", json!({"query": "refund"})).await.expect(200);
        found["results"].to_string().contains("refund")
    };
    crate::harness::eventually("the tool", offered).await;
    caller.post(THREADS, action(order, json!({"targetAgent": "default"}))).await.expect(201)
}

fn action(order: &str, mut body: Value) -> Value {
    body["messageType"] = "action_request".into();
    body["messageContent"] = json!({"capability": "refund", "arguments": {"order": order, "cents": 500}});
    body
}

/// Everything below a folder, and the folder.
fn tree(path: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(path).into_iter().flatten().flatten();
    entries.flat_map(|entry| tree(&entry.path())).chain([path.into()]).collect()
}

/// Changes the stack's configuration file, for its next start.
fn reconfigure(stack: &Stack, change: impl FnOnce(String) -> String) {
    let path = stack.folder().join("liaison.toml");
    std::fs::write(&path, change(std::fs::read_to_string(&path).unwrap())).unwrap();
}

#[tokio::test]
async fn migrate_makes_a_database_and_can_be_repeated_beside_a_server() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    assert_eq!(stack.run(&["migrate"]).await, "The schema is up to date.");
    assert_eq!(chat.ask("hi").await["seq"], 2);

    let elsewhere = ["--data-dir", "new", "--database-url", ""];
    run(&stack, &[&["audit"], &elsewhere[..]].concat()).await.failed(2, "cannot find");
    stack.run(&[&["migrate"], &elsewhere[..]].concat()).await;
    assert_eq!(stack.run(&[&["audit"], &elsewhere[..]].concat()).await, "");
    run(&stack, &["migrate", "--database-url", "mysql://db"]).await.failed(2, "postgres://");
    let nobody = format!("postgres://liaison:hunter2@127.0.0.1:{}/db", crate::harness::free_port());
    let ran = run(&stack, &["migrate", "--database-url", &nobody]).await;
    assert!(!ran.err.contains("hunter2"));
    ran.failed(3, "cannot open");
}
