//! A database that was copied, put back or restored by another tool is noticed before it runs anything.

use std::fs;

use serde_json::{Value, json};

use super::{recipes::shell, reconfigure, refusal, run, text};
use crate::{
    asks::{all, answer, approve, ask, current, open_session, session_path},
    harness::{Chat, Member, Postgres, Stack, ToolServer, eventually},
    operations::{DONE, pending, reconciling, refund, says},
};

const REPLACE_BY_COPY: &str = "cp -a liaison-data copy; rm -r liaison-data; mv copy liaison-data";

/// A refund that waits for Ana's approval.
async fn parked_refund(stack: &Stack, ana: &Member) -> (Chat, Value) {
    let chat = ana.new_chat().await;
    refund(stack, &chat, "order-1").await;
    let consent = pending(ana, "order-1").await;
    chat.settled().await;
    (chat, consent)
}

/// The status of a read that goes on from an event, which is 410 in a later epoch.
async fn resume(agent: &Member, event: &Value) -> u16 {
    agent.get(&format!("/v2/events?after={}", text(&event["id"]))).await.status
}

async fn refuses(stack: &Stack, finding: &str) {
    let refusal = refusal(stack, &[]).await;
    for words in [finding, "liaison epoch raise", "liaison epoch keep"] {
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[tokio::test]
async fn a_copied_folder_with_work_under_way_waits_for_the_operators_word() {
    let tools = ToolServer::start();
    let mut stack = Stack::with().embedded().assistant(&tools.table("billing")).start().await;
    let (ana, agent) = (stack.member("ana").await, stack.key("ana", &[]).await);
    ask(&agent, json!({})).await;
    let event = all(&agent, "/v2/events?").await.remove(0);
    let (chat, consent) = parked_refund(&stack, &ana).await;

    // It is still the same folder under another name, and with other modes and times.
    stack.kill();
    let rename = "mv liaison-data renamed; ln -s renamed liaison-data; chmod -R g+r renamed; touch renamed/*";
    shell(&stack, rename, &[]).await;
    stack.restart().await;
    stack.kill();

    shell(&stack, "rm liaison-data; cp -a renamed liaison-data", &[]).await;
    refuses(&stack, "is a copy, and has work under way").await;
    assert!(stack.run(&["audit"]).await.contains("awaiting_confirmation"));
    stack.run(&["backup", "monday"]).await;
    refuses(&stack, "is a copy").await;

    stack.run(&["epoch", "keep"]).await;
    stack.restart().await;
    assert_eq!(resume(&agent, &event).await, 200);
    approve(&ana, &consent).await;
    says(&chat, DONE).await;
    assert_eq!(tools.calls("refund").len(), 1);
}

#[tokio::test]
async fn an_open_ask_or_steer_is_work_under_way_and_an_idle_copy_goes_on_in_a_new_epoch() {
    let mut stack = Stack::with().embedded().start().await;
    let (ana, agent) = (stack.member("ana").await, stack.key("ana", &[]).await);
    let session = open_session(&agent).await;
    ana.post(&session_path(&session, "/steers"), json!({"text": "Push it"})).await.expect(201);
    stack.kill();
    shell(&stack, REPLACE_BY_COPY, &[]).await;
    refuses(&stack, "has work under way").await;
    stack.run(&["epoch", "raise"]).await;
    stack.restart().await;

    let offer = json!({"session": session["id"], "action": {"name": "run"}, "ask": {"type": "confirm", "options": [
        {"id": "always", "label": "Always", "decision": "approve", "grant": "session"},
        {"id": "no", "label": "No", "decision": "reject"},
    ]}});
    answer(&ana, &ask(&agent, offer.clone()).await, json!({"option": "always"})).await.expect(201);
    assert_eq!(ask(&agent, offer.clone()).await["status"], "answered");
    let event = all(&agent, "/v2/events?").await.remove(0);
    stack.kill();
    shell(&stack, REPLACE_BY_COPY, &[]).await;
    stack.restart().await;
    assert_eq!(resume(&agent, &event).await, 410);
    assert_eq!(ask(&agent, offer).await["status"], "pending", "the grant may have been ended since");

    stack.kill();
    shell(&stack, REPLACE_BY_COPY, &[]).await;
    refuses(&stack, "has work under way").await;
}

#[tokio::test]
async fn an_older_state_that_is_written_over_the_live_one_repeats_nothing() {
    let tools = ToolServer::start();
    let mut stack = Stack::with().embedded().assistant(&tools.table("billing")).start().await;
    let ana = stack.member("ana").await;
    let (chat, consent) = parked_refund(&stack, &ana).await;
    stack.kill();
    shell(&stack, "cp -a liaison-data saved", &[]).await;
    stack.restart().await;
    approve(&ana, &consent).await;
    says(&chat, DONE).await;
    stack.kill();

    shell(&stack, "cp -a saved/. liaison-data", &[]).await;
    refuses(&stack, "was replaced by an older state").await;
    stack.run(&["epoch", "raise"]).await;
    stack.restart().await;
    eventually("the ask to go", async || current(&ana, &consent).await["status"] == "cancelled").await;
    assert_eq!((reconciling(&stack).await.len(), tools.calls("refund").len()), (1, 1));

    // A database that is deleted on purpose makes room for a new one.
    stack.kill();
    shell(&stack, "rm -f liaison-data/liaison.db{,-wal,-shm}", &[]).await;
    stack.restart().await;
    assert_eq!(stack.run(&["audit"]).await, "");
}

#[tokio::test]
async fn the_epoch_is_not_changed_under_a_running_server() {
    let stack = Stack::with().embedded().start().await;
    for command in ["raise", "keep"] {
        run(&stack, &["epoch", command]).await.failed(2, "stop it first");
    }
}

#[tokio::test]
async fn a_backup_is_read_but_never_served_or_changed() {
    let stack = Stack::with().embedded().start().await;
    let asked = ask(&stack.key("ana", &[]).await, json!({})).await;
    stack.run(&["backup", "monday"]).await;
    assert!(refusal(&stack, &["--data-dir", "monday"]).await.contains("is a backup"));
    run(&stack, &["epoch", "raise", "--data-dir", "monday"]).await.failed(2, "liaison restore");
    assert!(stack.run(&["audit", "--data-dir", "monday"]).await.contains(text(&asked["id"])));
    stack.run(&["restore", "monday", "--data-dir", "new"]).await;

    fs::create_dir(stack.folder().join("bare")).unwrap();
    fs::copy(stack.folder().join("monday/liaison.db"), stack.folder().join("bare/liaison.db")).unwrap();
    assert!(refusal(&stack, &["--data-dir", "bare"]).await.contains("is a copy"));
}

async fn on_postgres() -> (Stack, String) {
    let postgres = Postgres::start().await;
    let url = postgres.url.clone();
    let mut stack = Stack::with().embedded().settings(&format!("database_url = '{url}'")).start().await;
    stack.postgres = Some(postgres);
    (stack, url)
}

async fn psql(stack: &Stack, url: &str, sql: &str) -> String {
    shell(stack, r#"psql -XAt -v ON_ERROR_STOP=1 "$URL" -c "$SQL""#, &[("URL", url), ("SQL", sql)]).await
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_dump_is_refused_wherever_it_is_loaded_and_a_vacuum_is_not() {
    let (mut stack, superuser) = on_postgres().await;
    stack.kill();
    psql(&stack, &superuser, "CREATE ROLE ordinary LOGIN").await;
    psql(&stack, &superuser, "CREATE DATABASE own OWNER ordinary").await;
    let url = superuser.replace("liaison@", "ordinary@").replace("/postgres", "/own");
    reconfigure(&stack, |config| config.replace(&superuser, &url));
    stack.restart().await;
    let (ana, agent) = (stack.member("ana").await, stack.key("ana", &[]).await);
    let asked = ask(&agent, json!({})).await;
    assert_eq!(psql(&stack, &url, "SELECT timeline FROM database_identity").await, "1\n");
    stack.kill();
    psql(&stack, &url, "VACUUM (FULL, FREEZE) database_identity").await;
    stack.restart().await;
    stack.kill();

    psql(&stack, &superuser, "CREATE DATABASE clone TEMPLATE own").await;
    let clone = superuser.replace("/postgres", "/clone");
    assert!(refusal(&stack, &["--database-url", &clone]).await.contains("or copied"));

    // Loaded into the very tables that it came from, it has the same OIDs.
    let reload = r#"pg_dump --data-only -t database_identity "$URL" > rows.sql
                    psql -X "$URL" -c 'DELETE FROM database_identity' -f rows.sql"#;
    shell(&stack, reload, &[("URL", &url)]).await;
    refuses(&stack, "was restored from a dump").await;
    assert!(stack.run(&["audit"]).await.contains(text(&asked["id"])));
    stack.run(&["epoch", "keep"]).await;
    stack.restart().await;
    approve(&ana, &asked).await;
}

/// Starts PostgreSQL again as a standby, and promotes it, which begins a new timeline.
async fn promote(stack: &mut Stack, url: &str) {
    let data = psql(stack, url, "SHOW data_directory").await;
    fs::write(format!("{}/standby.signal", data.trim()), "").unwrap();
    stack.postgres.as_mut().unwrap().process.restart();
    eventually("the standby", async || crate::harness::Postgres::connect(url).await.is_ok()).await;
    assert_eq!(psql(stack, url, "SELECT pg_promote()").await, "t\n");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_failover_under_running_servers_is_no_outage_and_a_recovery_is_refused() {
    let (mut stack, url) = on_postgres().await;
    let agent = stack.key("ana", &[]).await;
    let asked = ask(&agent, json!({})).await;
    promote(&mut stack, &url).await;
    let notice = async || agent.post("/v2/messages", json!({"title": "Still here"})).await.status == 201;
    eventually("the server to go on", notice).await;
    stack.restart().await;
    assert_eq!(current(&agent, &asked).await["status"], "pending");

    stack.kill();
    promote(&mut stack, &url).await;
    refuses(&stack, "was recovered from a backup").await;
    stack.run(&["epoch", "raise"]).await;
    stack.restart().await;
    assert_eq!(current(&agent, &asked).await["status"], "cancelled");
}
