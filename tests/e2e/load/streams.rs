//! What streams hold and what their events cost to store, and streams that outlast an outage.

use liaison_platform::db::Db;
use liaison_proto::conversation::{ArtifactUpdated, Event, event::Kind};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    asks::database,
    harness::{Chat, Events, Gate, Member, PLAIN, Stack, Step, eventually},
};

const UPDATES: &[&str] = &["plain_text:1", "artifact_updates:1"];

fn markdown(version: usize, bytes: usize) -> Value {
    json!({"markdown": format!("{version}{}", "é".repeat(bytes / 2))})
}

/// Creates a document, and autosaves it until it has this many versions.
async fn autosave(chat: &Chat, versions: usize, bytes: usize) {
    let path = format!("{}/artifacts", chat.path);
    let first = json!({"artifactType": "document", "payload": markdown(1, bytes)});
    let mut head = chat.member.post(&path, first).await.expect(201);
    let path = format!("{path}/{}/versions", head["id"].as_str().unwrap());
    for version in 2..=versions {
        let edit = json!({
            "payload": markdown(version, bytes), "expectedHeadVersionId": head["versionId"], "autosave": true,
        });
        head = chat.member.post(&path, edit).await.expect(201);
    }
}

async fn number(db: &Db, sql: &'static str) -> i64 {
    db.read(async |conn| conn.one(sql, &[]).await).await.unwrap().get("n").unwrap()
}

async fn next_payload(events: &mut Events) -> Value {
    events.until("artifact/updated").await.params["payload"].take()
}

#[tokio::test]
async fn an_autosave_is_stored_once_and_reaches_live_and_resumed_clients_whole() {
    let stack = Stack::start().await;
    let (chat, db) = (stack.chat_as("ana").await, database(&stack).await);
    let (mut live, session) = (stack.elsewhere(&chat).follow(UPDATES).await, chat.session(UPDATES).await);
    autosave(&chat, 4, 100_000).await;
    chat.ask("hi").await;
    let logged = "SELECT CAST(SUM(LENGTH(payload)) AS BIGINT) AS n FROM stream_events";
    assert!(number(&db, logged).await < 5000);

    let mut resumed = Events::open(chat.stream_request(&session, "")).await;
    for events in [&mut live, &mut resumed] {
        for version in 1..=4 {
            assert!(next_payload(events).await == markdown(version, 100_000));
        }
        events.until_complete().await;
    }
    assert!(live.frames == resumed.frames);
}

#[tokio::test]
async fn a_swept_draft_is_left_out_and_an_event_that_holds_its_payload_is_sent_as_it_is() {
    let stack = Stack::with().settings("artifacts.draft_retention_seconds = 1\n").start().await;
    let (chat, db) = (stack.chat_as("ana").await, database(&stack).await);
    let session = chat.session(UPDATES).await;
    autosave(&chat, 3, 10).await;
    let versions = "SELECT COUNT(*) AS n FROM artifact_versions";
    eventually("the sweep", async || number(&db, versions).await == 2).await;

    // As release 0.1.0 logged it.
    let whole = ArtifactUpdated { payload: r#"{"old":true}"#.into(), ..Default::default() };
    let whole = Event { kind: Some(Kind::ArtifactUpdated(whole)) };
    let stream = format!("conversation/{}", chat.id);
    let append = db.write(async |tx| {
        tx.stream(stream.clone()).append(&whole);
        Ok::<_, liaison_platform::db::Error>(())
    });
    append.await.unwrap();

    let mut resumed = Events::open(chat.stream_request(&session, "")).await;
    for expected in [markdown(1, 10), markdown(3, 10), json!({"old": true})] {
        assert_eq!(next_payload(&mut resumed).await, expected);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn streams_that_are_not_read_hold_little_and_leave_room_for_others() {
    let stack = Stack::with().embedded().start().await;
    let chat = stack.chat_as("ana").await;
    let (session, token) = (chat.session(UPDATES).await, &chat.member.token);
    autosave(&chat, 24, 500_000).await;
    let peak_mib = || {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", stack.nodes[0].process.id())).unwrap();
        let kib = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
        kib.parse::<usize>().unwrap() >> 10
    };

    let (before, mut stalled) = (peak_mib(), Vec::new());
    for _ in 0..32 {
        let mut socket = TcpStream::connect(stack.url().trim_start_matches("http://")).await.unwrap();
        let headers =
            format!("host: 127.0.0.1\r\nauthorization: Bearer {token}\r\nanvil-session-id: {session}");
        socket
            .write_all(format!("GET {}/rpc HTTP/1.1\r\n{headers}\r\n\r\n", chat.path).as_bytes())
            .await
            .unwrap();
        let mut status = [0; 12];
        socket.read_exact(&mut status).await.unwrap();
        assert_eq!(&status, b"HTTP/1.1 200");
        stalled.push(socket);
    }
    for arguments in [&["ben"][..], &["eve", "--org", "other"]] {
        let bystander =
            Member::new(stack.url(), arguments[0], &stack.token(arguments).await).new_chat().await;
        let mut events = bystander.follow(UPDATES).await;
        autosave(&bystander, 1, 500_000).await;
        assert!(next_payload(&mut events).await == markdown(1, 500_000));
    }
    // Their backlogs hold 366 MiB.
    assert!(peak_mib() - before < 96, "{} MiB", peak_mib() - before);
}

#[tokio::test]
async fn large_messages_behind_an_open_reply_are_replayed_once_over_several_pages() {
    let (stack, gate) = (Stack::start().await, Gate::default());
    stack.model.on("hi", [Step::text("one\n\n"), gate.wait(), Step::text("two"), Step::finish()]);
    let chat = stack.chat_as("ana").await;
    let mut live = chat.follow(PLAIN).await;
    chat.send("hi").await;
    live.until("message/block").await;
    let mut sent = Vec::new();
    for blocks in [6, 12, 6] {
        let blocks = vec![json!({"type": "plain_text", "version": "1", "text": "x".repeat(30_000)}); blocks];
        sent.push(chat.rpc("message/send", json!({"blocks": blocks})).await["result"]["messageId"].take());
    }

    let mut replay = chat.resume("1", "").await;
    for id in sent {
        assert_eq!(replay.until("message/created").await.params["message"]["id"], id);
    }
    gate.open();
    replay.until_complete().await;
    assert_eq!(replay.texts(), ["one", "two"]);
    assert_eq!(replay.params("message/created").count(), 3);
}

#[tokio::test]
async fn a_deleted_conversations_versions_all_go_though_they_fill_several_pages() {
    let stack = Stack::start().await;
    let (chat, db) = (stack.chat_as("ana").await, database(&stack).await);
    autosave(&chat, 16, 500_000).await;
    chat.member.delete(&chat.path).await.expect(204);
    let left =
        "SELECT (SELECT COUNT(*) FROM artifact_payloads) + (SELECT COUNT(*) FROM artifact_totals) AS n";
    eventually("the purge", async || number(&db, left).await == 0).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis"]
async fn a_stream_that_must_read_the_log_during_an_outage_stays_open() {
    let mut stack = Stack::with().cluster().start().await;
    let chat = stack.chat_as("ana").await;
    let mut events = chat.follow(PLAIN).await;
    let connections = |stack: &Stack| {
        let streaming = stack.nodes.iter().find(|node| node.service == "streaming").unwrap();
        streaming.process.log().matches("connected to Redis").count()
    };
    let before = connections(&stack);

    stack.postgres.as_mut().unwrap().process.kill();
    // A follower reads the log after each new subscription.
    stack.redis.as_mut().unwrap().process.kill();
    stack.redis.as_mut().unwrap().process.restart();
    eventually("a new subscription", async || connections(&stack) > before).await;
    assert_eq!(chat.member.get(Member::CONVERSATIONS).await.status, 503);

    stack.postgres.as_mut().unwrap().process.restart();
    stack.ready().await;
    chat.send("hi").await;
    events.until_complete().await;
    assert_eq!(events.texts(), ["You said: hi"]);
}
