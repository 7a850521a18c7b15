//! A server goes on after its backup, is lost, and is restored. Nothing that it did meanwhile is done again.

use std::time::Duration;

use liaison_proto::worker::{
    LeaseTurnsRequest, RenewLeaseRequest, worker_service_client::WorkerServiceClient,
};
use serde_json::{Value, json};

use super::{DATA, THREADS, recipes, reconfigure, refund_thread, refusal, run, text, upload};
use crate::{
    asks::{all, answer, approve, ask, current, open_session, receipts::claims, session_path},
    files::site::{Upload, png},
    grpc::{channel, with_token},
    harness::{Answer, Chat, Member, PLAIN, Stack, ToolServer, eventually},
    operations::{DONE, pending, reconciling, refund, says},
};

/// An assistant whose worker is the test.
const OWN: &str = "[assistant.own]\nagent = 'external'";

/// The epoch in the id of a conversation's event.
fn epoch_of(id: &str) -> u64 {
    id.split('-').nth(1).unwrap().parse().unwrap()
}

async fn new_event_id(member: &Member) -> String {
    let chat = member.new_chat().await;
    let mut events = chat.follow(PLAIN).await;
    chat.send("hello").await;
    events.until_complete().await.id
}

async fn resume(chat: &Chat, session: &str, id: &str) -> u16 {
    let response = chat.stream_request(session, "").header("last-event-id", id).send().await.unwrap();
    response.status().as_u16()
}

async fn a_restore_repeats_nothing(
    stack: &mut Stack,
    tools: &ToolServer,
    back_up: impl AsyncFnOnce(&Stack),
    restore: impl AsyncFnOnce(&Stack) -> String,
) {
    let (ana, agent) = (stack.member("ana").await, stack.key("ana", &[]).await);
    let chat = ana.new_chat().await;
    let (mut events, session) = (chat.follow(PLAIN).await, chat.session(PLAIN).await);
    chat.send("before").await;
    let event_id = events.until_complete().await.id;
    let (file, unfinished) = (upload(&ana, &png(70_000)).await, Upload::create(&ana, "image/png").await);
    unfinished.put(&png(9)).await.expect(200);
    let approved = approve(&ana, &ask(&agent, json!({})).await).await;
    let feed_id = all(&agent, "/v2/events?").await[0]["id"].take();
    let run_of_agent = open_session(&agent).await;
    let steer =
        ana.post(&session_path(&run_of_agent, "/steers"), json!({"text": "Push it"})).await.expect(201);

    let thread = refund_thread(&agent, "order-2").await;
    let thread_path = format!("{THREADS}/{}", text(&thread["thread"]));
    let parked = ana.new_chat().await;
    refund(stack, &parked, "order-1").await;
    let consent = pending(&ana, "order-1").await;
    parked.settled().await;
    let leased = ana.new_chat_at("/api/v1/assistant/own/conversations").await;
    leased.send("running").await;
    leased.send("in line").await;
    let token = stack.token(&["--worker", "own"]).await;
    let worker = |stack: &Stack| WorkerServiceClient::new(channel(&stack.grpc("conversation")));
    let wish = |seconds| {
        let wait = Duration::from_secs(seconds).try_into().ok();
        with_token(&token, LeaseTurnsRequest { kind: "own".into(), max_turns: 1, wait, ..Default::default() })
    };
    let lease = worker(stack).lease_turns(wish(30)).await.unwrap().into_inner().turns.remove(0).lease;

    let deploy = ask(&agent, json!({})).await;

    back_up(stack).await;
    answer(&ana, &deploy, json!({"decision": "reject"})).await.expect(201);
    approve(&ana, &consent).await;
    says(&parked, DONE).await;
    chat.ask("after").await;
    stack.kill();
    let report = restore(stack).await;
    assert!(
        report.contains("Turns failed: 3. Operations now reconciling: 2. Steers now uncertain: 1."),
        "{report}"
    );
    stack.restart().await;

    // What was in the backup is there, under the same tokens and keys.
    assert_eq!(chat.texts().await, ["before", "You said: before"]);
    assert_eq!(file.bytes().await, png(70_000));
    unfinished.complete().await.expect(200);
    assert_eq!(claims(&agent, &current(&agent, &approved).await).await["decision"], "approve");

    // No cursor from before is taken, and those from now are.
    assert_eq!(resume(&chat, &chat.session(PLAIN).await, &event_id).await, 404);
    assert_eq!(resume(&chat, &session, "1").await, 404);
    agent.get(&format!("/v2/events?after={}", text(&feed_id))).await.problem(410, "cursor_expired");
    let read_after = async |cursor: &Value| -> Answer {
        agent.get(&format!("{thread_path}?cursor={}", text(cursor))).await
    };
    assert_eq!(read_after(&thread["cursor"]).await.expect(400)["code"], "invalid_cursor");
    let read = agent.get(&thread_path).await.expect(200);
    assert_eq!(read_after(&read["cursor"]).await.expect(200)["cursor"], read["cursor"]);
    let mut events = chat.follow(PLAIN).await;
    chat.send("again").await;
    let new_id = events.until_complete().await.id;
    assert_eq!(resume(&chat, &chat.session(PLAIN).await, &new_id).await, 200);
    assert!(epoch_of(&new_id) > epoch_of(&event_id));
    assert_eq!(epoch_of(&new_event_id(&ana).await), epoch_of(&new_id));
    let in_new_org = stack.key("zoe", &["--org", "new"]).await;
    ask(&in_new_org, json!({})).await;
    assert!(
        text(&all(&in_new_org, "/v2/events?").await[0]["id"]).contains(&format!("_{}_", epoch_of(&new_id)))
    );

    // No work is taken up again.
    let renewal = worker(stack).renew_lease(with_token(&token, RenewLeaseRequest { lease })).await;
    assert_eq!(renewal.unwrap_err().code(), tonic::Code::FailedPrecondition);
    assert_eq!(worker(stack).lease_turns(wish(0)).await.unwrap().into_inner().turns, []);
    assert_eq!(leased.texts().await.iter().filter(|text| text.contains("restored from a backup")).count(), 2);
    assert_eq!(current(&agent, &steer).await["status"], "uncertain");
    answer(&ana, &deploy, json!({"decision": "approve"})).await.problem(409, "already_settled");
    assert!(text(&current(&agent, &deploy).await["cancel_reason"]).contains("restored from a backup"));
    assert_eq!(read["actions"][0]["status"], "reconciling");
    eventually("the ask to go", async || current(&ana, &consent).await["status"] == "cancelled").await;
    answer(&ana, &consent, json!({"decision": "approve"})).await.problem(409, "already_settled");
    let unknown = reconciling(stack).await;
    let operation = unknown.iter().find(|it| it["arguments"]["order"] == "order-1").unwrap();
    stack
        .run(&[
            "operation",
            "resolve",
            text(&operation["id"]),
            "succeeded",
            "--note",
            "It was paid.",
            "--share",
        ])
        .await;
    says(&parked, "It was paid.").await;
    assert_eq!((parked.settled().await, tools.calls("refund").len()), (json!("error"), 1));
}

#[tokio::test]
async fn a_restored_folder_repeats_nothing() {
    let tools = ToolServer::start();
    let mut stack =
        Stack::with().embedded().lease(600).settings(OWN).assistant(&tools.table("billing")).start().await;
    let back_up = async |stack: &Stack| drop(stack.run(&["backup", "monday"]).await);
    let restore = async |stack: &Stack| {
        std::fs::remove_dir_all(stack.folder().join(DATA)).unwrap();
        stack.run(&["restore", "monday"]).await
    };
    a_restore_repeats_nothing(&mut stack, &tools, back_up, restore).await;

    let ana = stack.member("ana").await;
    let first = new_event_id(&ana).await;
    stack.kill();
    restore(&stack).await;
    stack.restart().await;
    assert!(epoch_of(&new_event_id(&ana).await) > epoch_of(&first));
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis"]
async fn a_database_restored_as_the_page_says_repeats_nothing() {
    let tools = ToolServer::start();
    let mut stack =
        Stack::with().cluster().lease(600).settings(OWN).assistant(&tools.table("billing")).start().await;
    let old = stack.postgres.as_ref().unwrap().url.clone();
    let new = format!("{}/restored", old.rsplit_once('/').unwrap().0);
    let variables = [("LIAISON_DATABASE_URL", old.as_str()), ("NEW_DATABASE_URL", &new)];
    let [dump, restore] = recipes::under("PostgreSQL")[..] else { panic!("the page has two blocks") };
    run(&stack, &["backup", "monday"]).await.failed(2, "pg_dump");
    run(&stack, &["restore", "monday"]).await.failed(2, "epoch raise");

    let back_up = async |stack: &Stack| drop(recipes::shell(stack, dump, &variables).await);
    let restore = async |stack: &Stack| {
        recipes::shell(stack, "psql $LIAISON_DATABASE_URL -c 'CREATE DATABASE restored'", &variables).await;
        reconfigure(stack, |config| config.replace(&old, &new));
        let (load, raise) = restore.split_once('\n').unwrap();
        recipes::shell(stack, load, &variables).await;
        assert!(refusal(stack, &[]).await.contains("liaison epoch raise"));
        recipes::shell(stack, raise, &variables).await
    };
    a_restore_repeats_nothing(&mut stack, &tools, back_up, restore).await;
}
