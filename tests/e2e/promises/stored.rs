//! Small installations that each release stored, opened by today's server.

use std::{path::Path, process::Command};

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{first_break, in_repository, is_recording, load, save, without};
use crate::{
    asks::{answer, approve, ask, media, open_session, path, receipts::claims, session_path},
    files::site::{Upload, fetch, png},
    harness::{Answer, Chat, Member, Postgres, Stack, Step, ToolServer, eventually, postgres_program},
    operations::{DONE, pending, refund, says, script},
    search,
};

const DATA: &str = "liaison-data";
const ROOT: &str = "/api/v1/assistant/default";
/// What differs from one request to the next.
const PASSING: [&str; 5] = ["url", "url_expires_at", "expiresAt", "last_used_at", "last_seen_at"];

#[derive(Clone, Copy)]
enum Store {
    Sqlite,
    Postgres,
}

struct Site {
    stack: Stack,
    tools: ToolServer,
    postgres: Option<Postgres>,
}

impl Store {
    fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "sqlite",
            Self::Postgres => "postgres",
        }
    }

    /// A server on the set in this folder, or on nothing.
    async fn serve(self, set: Option<&Path>) -> Site {
        let (tools, mut settings) = (ToolServer::start(), String::new());
        let postgres = if let Self::Postgres = self { Some(Postgres::start().await) } else { None };
        if let Some(Postgres { url, .. }) = &postgres {
            settings = format!("database_url = '{url}'\n");
        }
        settings += "files.unused_after_seconds = 0";
        let mut stack =
            Stack::with().embedded().settings(&settings).assistant(&tools.table("billing")).start().await;
        for order in ["order-1", "order-2"] {
            script(&stack, order, "refund", json!({"order": order, "cents": 500}));
        }
        // Only now, since a server goes on with a stored turn at once, and the model must have its script by then.
        if let Some(set) = set {
            stack.kill();
            if let Some(Postgres { url, .. }) = &postgres {
                succeed(
                    Command::new(postgres_program("psql"))
                        .args(["-X", "-v", "ON_ERROR_STOP=1", "-d", url])
                        .args(["-c", "DROP SCHEMA public CASCADE; CREATE SCHEMA public", "-f"])
                        .arg(set.join("dump.sql")),
                );
            }
            std::fs::remove_dir_all(stack.folder().join(DATA)).unwrap();
            copy(&set.join("data"), &stack.folder().join(DATA));
            // Later releases notice that a set is a copy.
            if !set.starts_with(in_repository("tests/stored/0.1.0")) {
                stack.run(&["epoch", "keep"]).await;
            }
            stack.restart().await;
        }
        Site { stack, tools, postgres }
    }

    /// Uses every service, and keeps the result in `set`.
    async fn record(self, set: &Path) {
        let mut site = self.serve(None).await;
        let mut notes = fill(&site.stack).await;
        notes["answers"] = read(&site.stack, &notes).await;
        site.stack.nodes[0].process.signal(Signal::TERM);
        assert!(site.stack.nodes[0].process.exit().await.success());

        std::fs::create_dir_all(set).unwrap();
        save(&set.join("notes.json"), &notes);
        copy(&site.stack.folder().join(DATA), &set.join("data"));
        if let Some(Postgres { url, .. }) = &site.postgres {
            succeed(
                Command::new(postgres_program("pg_dump"))
                    .args(["--no-owner", "-d", url, "-f"])
                    .arg(set.join("dump.sql")),
            );
        }
    }

    async fn check(self, set: &Path) {
        let (Site { stack, tools, postgres: _running }, notes) =
            (self.serve(Some(set)).await, load(&set.join("notes.json")));
        assert_eq!(first_break(&notes["answers"], &read(&stack, &notes).await), None, "{}", set.display());

        let (ana, key) = callers(&stack, &notes).await;
        let approved = key.get(text(&notes["approved"])).await.expect(200);
        assert_eq!(claims(&key, &approved).await["decision"], "approve");
        assert_eq!(media::download(&approved["attachments"][0]).await.text().await.unwrap(), "a log");
        let file = ana.get(&format!("{}/content", text(&notes["file"]))).await.expect(200);
        assert!(fetch(text(&file["getUrl"])).await.bytes().await.unwrap() == png(100));

        eventually("what was stored to be indexed", async || {
            let talk = search::conversations(&ana, "hello kia world").await;
            talk.len() == 1 && search::titles(&ana, "q=production&decision=approve").await == ["Deploy?"]
        })
        .await;

        let chat = |name: &str| {
            let id = text(&notes[name]).to_owned();
            Chat { member: ana.clone(), path: format!("{}/{id}", Member::CONVERSATIONS), id }
        };
        chat("talk").ask("And now?").await;
        let sent = json!(stack.model.calls("And now?")[0].messages()).to_string();
        assert!(sent.contains("Kia ora, **wörld**") && sent.contains("refunded"), "{sent}");
        // The ask has expired if the set is over a day old. The turn goes on either way.
        let was_open = answer(&ana, &notes["open_ask"], json!({"decision": "approve"})).await.status == 201;
        says(&chat("parked"), DONE).await;
        assert_eq!(tools.calls("refund").len(), usize::from(was_open));
    }

    async fn check_every_release(self) {
        let releases: Vec<_> = std::fs::read_dir(in_repository("tests/stored")).unwrap().flatten().collect();
        assert!(!releases.is_empty());
        for release in releases {
            self.check(&release.path().join(self.name())).await;
        }
    }

    async fn record_and_check(self) {
        let scratch = TempDir::new().unwrap();
        let release = if is_recording() { in_repository("tests/stored") } else { scratch.path().into() };
        let set = release.join(env!("CARGO_PKG_VERSION")).join(self.name());
        assert!(!set.exists(), "{} is recorded already", set.display());
        self.record(&set).await;
        self.check(&set).await;
    }
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn copy(from: &Path, to: &Path) {
    succeed(Command::new("cp").arg("-R").args([from, to]));
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

async fn callers(stack: &Stack, notes: &Value) -> (Member, Member) {
    (stack.member("ana").await, Member::new(stack.url(), "key", text(&notes["key"])))
}

/// Returns notes of where everything is.
async fn fill(stack: &Stack) -> Value {
    let (ana, key) = (stack.member("ana").await, stack.key("ana", &[]).await);
    let (talk, parked) = (ana.new_chat().await, ana.new_chat().await);
    talk.joined_by(&stack.member("ben").await).await;
    stack.model.on(
        "Hello",
        [
            Step::text("Kia ora, **wörld** 🌏\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n- one\n- two"),
            Step::finish(),
        ],
    );
    talk.ask("Hello").await;
    refund(stack, &talk, "order-1").await;
    let consent = approve(&ana, &pending(&ana, "order-1").await).await;
    says(&talk, DONE).await;
    talk.settled().await;

    let file = Upload::create(&ana, "image/png").await;
    file.put(&png(100)).await.expect(200);
    file.complete().await.expect(200);
    let attached =
        json!({"type": "user_file_ref", "ref": format!("user://files/{}", file.id), "alt": "A plan"});
    talk.rpc("message/send", json!({"blocks": [{"type": "plain_text", "text": "Look"}, attached]})).await;
    talk.settled().await;
    let document =
        json!({"artifactType": "document", "payload": {"markdown": "Notes", "n": 1.50}, "nameHint": "Notes"});
    let document = ana.post(&format!("{}/artifacts", talk.path), document).await.expect(201);
    let document = format!("{}/artifacts/{}", talk.path, text(&document["id"]));

    let demo = ana.new_chat_at("/api/v1/assistant/demo/conversations").await;
    demo.ask("a house with a garden").await;
    let named = json!({"id": "named", "message": {"id": "1", "role": "user", "parts": [{"type": "text", "text": "Hi"}]}});
    ana.post(&format!("{ROOT}/chat"), named).await.expect(200);

    let log = media::Upload::of(&key, b"a log", json!({})).await;
    let action = json!({"name": "deploy", "args": {"to": "production"}});
    let approved =
        approve(&ana, &ask(&key, json!({"action": action, "attachments": [{"media": log.id}]})).await).await;
    let typed = ask(&key, json!({"ask": {"type": "text"}})).await;
    answer(&ana, &typed, json!({"text": "Tomorrow"})).await.expect(201);
    let notice = key
        .post("/v2/messages", json!({"title": "Built", "project": "ci", "agent": "runner"}))
        .await
        .expect(201);
    let session = open_session(&key).await;
    let steer = ana.post(&session_path(&session, "/steers"), json!({"text": "Hurry"})).await.expect(201);
    key.post(&session_path(&session, "/end"), json!({})).await.expect(200);

    refund(stack, &parked, "order-2").await;
    let open_ask = pending(&ana, "order-2").await;
    parked.settled().await;

    let mut of_member = vec![
        format!("{ROOT}/files"),
        format!("{ROOT}/chat/named"),
        format!("{document}/versions"),
        document,
        path(&consent, ""),
    ];
    for chat in [&talk, &demo] {
        of_member.extend(
            ["", "/messages", "/artifacts?include_snapshots=true"].map(|rest| format!("{}{rest}", chat.path)),
        );
    }
    of_member.push(format!("/api/v2/act/threads/{}", talk.id));
    let mut of_key =
        ["/v2/projects", "/v2/agents", "/v2/recipients", "/.well-known/jwks.json"].map(String::from).to_vec();
    of_key.extend([&approved, &typed, &notice, &steer].map(|message| path(message, "")));
    of_key.push(session_path(&session, ""));
    json!({
        "key": key.token, "talk": talk.id, "parked": parked.id, "file": file.path, "approved": path(&approved, ""),
        "open_ask": {"id": open_ask["id"]}, "of_member": of_member, "of_key": of_key,
    })
}

/// The answer to each request in the notes.
async fn read(stack: &Stack, notes: &Value) -> Value {
    let ((ana, key), mut answers) = (callers(stack, notes).await, json!({}));
    let nodes = Vec::from_iter(liaison_blocks::Capabilities::ALL.names()).join(",");
    for (caller, paths) in [(ana, &notes["of_member"]), (key, &notes["of_key"])] {
        for path in paths.as_array().unwrap().iter().map(text) {
            let answer =
                Answer::to(caller.request(reqwest::Method::GET, path).header("accept-nodes", &nodes)).await;
            assert_eq!(answer.status, 200, "{path}: {}", answer.body);
            answers[path] = without(answer.body, &PASSING);
        }
    }
    answers
}

#[tokio::test]
async fn every_released_sqlite_folder_opens_whole() {
    Store::Sqlite.check_every_release().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn every_released_postgres_dump_opens_whole() {
    Store::Postgres.check_every_release().await;
}

#[tokio::test]
async fn records_a_sqlite_folder_that_opens_again() {
    Store::Sqlite.record_and_check().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn records_a_postgres_dump_that_opens_again() {
    Store::Postgres.record_and_check().await;
}
