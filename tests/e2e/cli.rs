//! The command line: start-up, settings, and `liaison chat`.

use std::process::{Command, Stdio};

use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use crate::harness::{
    Member, Model, PLAIN, Process, Stack, Step, eventually, free_port, in_time, liaison, refusal_to_serve,
};

/// The exit code, standard output and standard error.
async fn run(command: Command) -> (i32, String, String) {
    let output = in_time("a command", tokio::process::Command::from(command).kill_on_drop(true).output())
        .await
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn with(mut command: Command, args: &[&str]) -> Command {
    command.args(args);
    command
}

#[tokio::test]
async fn the_command_that_start_up_suggests_chats_with_the_model_of_the_flags() {
    let (folder, model) = (TempDir::new().unwrap(), Model::start().await);
    let mut serve = liaison(folder.path());
    serve.args([
        "serve",
        "--listen",
        "127.0.0.1:0",
        "--grpc-listen",
        "127.0.0.1:0",
        "--data-dir",
        "it's here",
    ]);
    serve
        .args(["--model-url", &format!("{}/", model.url), "--model", "small"])
        .env("LIAISON_MODEL_API_KEY", "k");
    let server = Process::start(serve, folder.path().join("log"));
    eventually("the welcome", async || server.log().contains("Read the API")).await;

    let log = server.log();
    let suggested = log.lines().find_map(|line| line.trim().strip_prefix("Chat:")).unwrap();
    let mut shell = Command::new("sh");
    shell.env_clear().args(["-c", &format!("{suggested} hello")]);
    assert_eq!(run(shell).await, (0, "You said: hello\n".into(), String::new()));
    assert_eq!(model.calls("hello")[0].headers["authorization"], "Bearer k");
}

#[tokio::test]
async fn start_up_suggests_the_model_flags_only_for_the_assistant_that_takes_them() {
    let stack = Stack::start().await;
    eventually("the welcome", async || stack.logs().contains("Read the API")).await;
    let logs = stack.logs();
    assert!(logs.contains("set url and model in [assistant.demo]") && !logs.contains("--model-url"));
}

#[tokio::test]
async fn a_flag_wins_over_a_variable_and_a_variable_over_the_file() {
    let folder = TempDir::new().unwrap();
    let [by_flag, by_variable, unused] = [(); 3].map(|()| free_port());
    // As a Windows editor saves it.
    let file = format!(
        "\u{feff}listen = '127.0.0.1:{unused}'\r\n\r\ngrpc_listen = '127.0.0.1:{unused}'\r\ndata_dir = 'from-file'\r\n"
    );
    std::fs::write(folder.path().join("liaison.toml"), file).unwrap();
    let mut serve = with(
        liaison(folder.path()),
        &["serve", "--config", "liaison.toml", "--listen", &format!("127.0.0.1:{by_flag}")],
    );
    serve
        .env("LIAISON_LISTEN", format!("127.0.0.1:{unused}"))
        .env("LIAISON_GRPC_LISTEN", format!("127.0.0.1:{by_variable}"));
    let mut server = Process::start(serve, folder.path().join("log"));
    server.listens_on(by_variable).await;
    Member::anonymous(&format!("http://127.0.0.1:{by_flag}")).get("/health").await.expect(200);
    assert!(folder.path().join("from-file/liaison.db").exists());
}

#[tokio::test]
async fn a_wrong_setting_stops_start_up_and_is_named() {
    for (file, args, named) in [
        ("\nlisen = 'x'", &[][..], "line 2: lisen: unknown field"),
        ("turn_lease_seconds = 'ten'", &[], "turn_lease_seconds: invalid type"),
        ("turn_lease_seconds = 0", &[], "turn_lease_seconds must be"),
        ("cors_origins = ['example.com']", &[], "cors_origins"),
        ("database_url = 'mysql://root:hunter2@db/x'", &[], "database_url"),
        ("database_url = 'postgres://root:hunter2@db/x", &[], "line 1"),
        ("redis_url = 'http://:hunter2@cache'", &[], "redis_url"),
        ("[auth]\nissuer = 'https://login.example.com'", &[], "audience"),
        ("[assistant.a]\nagent = 'wizard'", &[], "assistant.a.agent"),
        ("[assistant.a]\nmodle = 'x'", &[], "modle"),
        ("[assistant.a]\nimage_hosts = ['https://cdn.example']", &[], "image_hosts has"),
        ("[assistant.a]\nimage_hosts = ['*.example']", &[], "image_hosts has"),
        ("[assistant.a]\nagent = 'model'", &[], "assistant.a: url is required"),
        ("[assistant.a]\nagent = 'ag-ui'", &[], "assistant.a: url is required"),
        ("[assistant.a]\nagent = 'ag-ui'\ninstructions = 'Be kind'", &[], "instructions is not for an ag-ui"),
        (
            "[assistant.a]\nurl = 'http://127.0.0.1:1'\nmodel = 'm'\napi_key_env = 'NOT_SET_ANYWHERE'",
            &[],
            "NOT_SET_ANYWHERE",
        ),
        ("[assistant.a]\n[assistant.b]\naliases = ['a']", &[], "both have the name"),
        ("", &["--model", "m"], "--model-url"),
        ("", &["--model", "m", "--model-url", "localhost:8081"], "http://"),
        ("", &["--only", "streaming"], "--peer conversation=URL"),
        ("", &["--only", "kitchen"], "kitchen"),
        ("hitl_cutover = 5", &[], "hitl_cutover"),
        (
            "database_url = 'postgres://root:hunter2@127.0.0.1:1/x'",
            &["--only", "assistant", "--peer", "conversation=http://127.0.0.1:1"],
            "LIAISON_WORKER_SECRET is not set",
        ),
        (
            "[assistant.a.mcp.b]\ncommand = ['true']\npass_env = ['LIAISON_WORKER_SECRET']",
            &[],
            "pass_env must not name LIAISON_WORKER_SECRET",
        ),
    ] {
        let error = refusal_to_serve(file, args).await;
        assert!(error.contains(named) && !error.contains("hunter2"), "{file} {args:?}: {error}");
    }
}

#[tokio::test]
async fn chat_resumes_through_a_crash_and_shows_one_whole_answer() {
    let mut stack = Stack::with().short_lease().start().await;
    stack
        .model
        .on("count", [Step::text("one\n\n"), Step::hang()])
        .on("count", [Step::text("one\n\ntwo"), Step::finish()]);
    let mut chat = tokio::process::Command::from(stack.command());
    let mut chat = chat
        .arg("chat")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    chat.stdin.take().unwrap().write_all(b"count\r\n\r\nbye\r\n").await.unwrap();
    let (mut output, mut shown) = (BufReader::new(chat.stdout.take().unwrap()), Vec::new());
    in_time("the first block", output.read_until(b'e', &mut shown)).await.unwrap();

    stack.restart().await;
    in_time("the rest", output.read_to_end(&mut shown)).await.unwrap();
    assert_eq!(String::from_utf8(shown).unwrap(), "one\n\ntwo\nYou said: bye\n");
    assert!(chat.wait().await.unwrap().success());
}

#[tokio::test]
async fn chat_prints_only_a_whole_and_harmless_answer_for_a_script() {
    let stack = Stack::start().await;
    stack
        .model
        .on("hi", [Step::text("withdrawn\n\n")])
        .on("hi", [Step::text("\u{1b}]0;title\u{7}kept"), Step::finish()]);
    stack.model.on("fail", [Step::Refuse(401, "", serde_json::json!({}))]);
    assert_eq!(
        run(with(stack.command(), &["chat", "hi"])).await,
        (0, "]0;titlekept\n".into(), String::new())
    );
    let (code, output, error) = run(with(stack.command(), &["chat", "fail"])).await;
    assert!(code == 3 && output.is_empty() && error.contains("is not available"), "{error}");
}

#[tokio::test]
async fn chat_prints_nothing_of_a_reply_whose_message_is_edited_elsewhere() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("me").await;
    stack.model.on("Helo", [Step::text("Half\n\n"), Step::hang()]);
    let mut events = chat.follow(PLAIN).await;
    let edit = async {
        let input = events.until("message/created").await.params["messageId"].take();
        events.until("message/block").await;
        chat.edit(input.as_str().unwrap(), "Hello").await;
    };
    let command = with(stack.command(), &["chat", "Helo", "--conversation", &chat.id]);
    let ((code, output, error), ()) = tokio::join!(run(command), edit);
    assert!(code == 3 && output.is_empty() && error.contains("was replaced"), "{error}");
}

#[tokio::test]
async fn chat_shows_the_prepared_reply_to_a_rejected_message() {
    let stack = Stack::with().assistant(crate::safety::RULES).start().await;
    let (code, output, error) = run(with(stack.command(), &["chat", "I can't go on"])).await;
    assert!(output.starts_with("You are **not** alone.") && output.contains("555 0100"), "{output}");
    assert!(code == 3 && error.contains("Please see the reply."), "{error}");
    let (code, output, error) = run(with(stack.command(), &["chat", "a forbidden word"])).await;
    assert!(code == 3 && output.is_empty() && error.contains("cannot help"), "{error}");
}

#[tokio::test]
async fn chat_says_why_it_got_no_session() {
    let stack = Stack::with().assistant("limits.concurrent_sessions = 1").start().await;
    let _open = stack.chat_as("me").await.follow(PLAIN).await;
    let (code, _, error) = run(with(stack.command(), &["chat", "hi"])).await;
    assert!(code == 3 && error.contains("too many chats"), "{error}");
}

#[tokio::test]
async fn chat_says_what_it_is_missing() {
    let folder = TempDir::new().unwrap();
    let chat = |url: &str| with(liaison(folder.path()), &["chat", "hi", "--url", url]);
    let nowhere = format!("http://127.0.0.1:{}", free_port());
    let (code, _, error) = run(chat(&nowhere)).await;
    assert!(code == 2 && error.contains("--data-dir"), "{error}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);

    let mut with_token = chat(&nowhere);
    with_token.env("LIAISON_TOKEN", "any");
    let (code, _, error) = run(with_token).await;
    assert!(code == 3 && error.contains("cannot reach"), "{error}");
}

#[tokio::test]
async fn completions_name_the_commands_and_their_flags() {
    let folder = tempfile::TempDir::new().unwrap();
    for shell in ["bash", "zsh", "fish"] {
        let (code, script, _) = run(with(liaison(folder.path()), &["completions", shell])).await;
        assert!(code == 0 && script.contains("hook") && script.contains("grpc-listen"), "{shell}");
    }
}
