//! `liaison member erase`, checked by a search of the whole database and of every file.

use liaison_types::hash::hex;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{DATA, Ran, THREADS, action, audit::audit, command, recipes, run, text, tree, upload};
use crate::{
    asks::{
        all, answer, approve, ask, assert_has,
        authenticator::ES256,
        current, draft, media, once, open_session,
        passkeys::enrolled,
        receipts::claims,
        receiver::{ALLOW_PRIVATE, put_topic},
        session_path,
    },
    files::site::png,
    harness::{Chat, Member, PLAIN, Stack, Step, ToolServer, eventually, free_port},
    operations::{DONE, pending, reconciling, refund, request, says},
    search,
};

/// In all that the member writes.
const SECRET: &str = "swordfish";
const MEMBER: &str = "ana@example.com";
const ERASED: &str = "(This was erased.)";
const ERASE: [&str; 4] = ["member", "erase", MEMBER, "--yes"];

/// How often the database and the files have this text.
async fn count(stack: &Stack, text: &str) -> usize {
    count_in(stack, tree(&stack.folder().join(DATA)), text).await
}

async fn count_in(stack: &Stack, files: Vec<PathBuf>, text: &str) -> usize {
    let read = |path| String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
    let mut stored: String = files.into_iter().map(read).collect();
    if let Some(postgres) = &stack.postgres {
        stored += &recipes::shell(stack, "pg_dump $URL", &[("URL", &postgres.url)]).await;
    }
    stored.matches(text).count() + stored.matches(&hex(text)).count()
}

async fn post_document(chat: &Chat, markdown: &str) -> String {
    let body = json!({"artifactType": "document", "payload": {"markdown": markdown}, "nameHint": markdown});
    let head = chat.member.post(&format!("{}/artifacts", chat.path), body).await.expect(201);
    format!("{}/artifacts/{}", chat.path, text(&head["id"]))
}

async fn send_file(chat: &Chat) {
    let file = upload(&chat.member, &[&png(9), SECRET.as_bytes()].concat()).await;
    let block = json!({"type": "user_file_ref", "ref": format!("user://files/{}", file.id), "alt": SECRET});
    assert!(chat.rpc("message/send", json!({"blocks": [block]})).await["result"].is_object());
    chat.settled().await;
}

struct Scene {
    stack: Stack,
    tools: ToolServer,
    ben: Member,
    agent: Member,
    /// Ben's side of a conversation that Ana alone owns, and of one that he owns.
    hers: Chat,
    his: Chat,
    documents: [String; 2],
    answered: Value,
}

impl Scene {
    /// Ana leaves her words in every service.
    async fn set() -> Self {
        let tools = ToolServer::start();
        let stack = Stack::with()
            .settings(ALLOW_PRIVATE)
            .assistant(&format!("tools = ['documents']\n{}", tools.table("billing")))
            .start()
            .await;
        let ana = Member::new(stack.url(), MEMBER, &stack.token(&[MEMBER, "--name", SECRET]).await);
        let (ben, agent) = (stack.member("ben").await, stack.key("ben", &[]).await);
        let own = ana.new_chat().await;
        let hers = own.joined_by(&ben).await;
        own.ask(SECRET).await;
        send_file(&own).await;
        post_document(&own, SECRET).await;

        let his = ben.new_chat().await;
        let guest = his.joined_by(&ana).await;
        stack.model.on(&format!("{SECRET}?"), [Step::text(&format!("{SECRET}\n\n{SECRET}")), Step::finish()]);
        guest.ask(&format!("{SECRET}?")).await;
        his.ask("Ben's own words").await;
        send_file(&guest).await;
        let documents = [post_document(&guest, SECRET).await, post_document(&his, "Ben's own notes").await];
        let write = json!({"title": SECRET, "markdown": SECRET});
        request(&stack, &guest, &format!("Write {SECRET}"), "create_document", write).await;
        says(&his, DONE).await;
        super::refund_thread(&ana, &format!("{SECRET}-thread")).await;
        ana.post(&format!("{THREADS}/{}/messages", his.id), action(&format!("{SECRET}-done"), json!({})))
            .await
            .expect(200);
        approve(&ana, &pending(&ana, &format!("{SECRET}-done")).await).await;
        says(&his, "refund: succeeded").await;
        refund(&stack, &guest, &format!("{SECRET}-parked")).await;
        pending(&ana, &format!("{SECRET}-parked")).await;

        let to = json!([format!("ext:{MEMBER}")]);
        let attachment = media::Upload::of(&agent, SECRET.as_bytes(), json!({"filename": SECRET})).await;
        let content = json!({"to": to, "title": SECRET, "attachments": [{"media": attachment.id}], "ask": {"type": "text"}});
        let asked = once(&agent, "/v2/messages", "once", &draft(content)).await.expect(201);
        let answered = answer(&ana, &asked, json!({"text": SECRET})).await.expect(201);
        ask(&agent, json!({"to": to, "title": SECRET})).await;
        ask(&stack.key("ben", &["--test"]).await, json!({"to": to, "title": SECRET})).await;
        ana.patch("/v2/recipients/me", json!({"name": SECRET})).await.expect(200);
        enrolled(&ana, ES256).await;
        put_topic(&ana, json!({"url": format!("http://127.0.0.1:{}/{SECRET}", free_port())}))
            .await
            .expect(200);
        stack.run(&["pair", MEMBER]).await;
        Self { stack, tools, ben, agent, hers, his, documents, answered }
    }

    async fn assert_erased(&self) {
        let Self { stack, ben, agent, hers, his, documents, answered, .. } = self;
        assert_eq!(count(stack, SECRET).await, 0);
        // Her id is left in one event, which ends her streams of Ben's conversation. SQLite's log may repeat its page.
        let mut files = tree(&stack.folder().join(DATA));
        files.retain(|path| !path.ends_with("liaison.db-wal"));
        assert_eq!(count_in(stack, files, MEMBER).await, 1);
        ben.get(&hers.path).await.expect(403);
        let (kept, blank): (Vec<_>, Vec<_>) =
            his.texts().await.into_iter().partition(|text| text.contains("Ben"));
        assert_eq!(kept, ["Ben's own words", "You said: Ben's own words"]);
        assert!(blank.len() > 8 && blank.iter().all(|text| text == ERASED || text.is_empty()), "{blank:?}");
        assert!(search::conversations(ben, SECRET).await.is_empty());
        eventually("his words", async || search::conversations(ben, "you said own").await.len() == 1).await;
        assert_eq!(his.summary().await["isShared"], false);
        assert_eq!(ben.get(&documents[0]).await.expect(200)["payload"], json!({"markdown": ""}));
        assert_eq!(
            ben.get(&documents[1]).await.expect(200)["payload"],
            json!({"markdown": "Ben's own notes"})
        );
        let thread = ben.get(&format!("{THREADS}/{}?limit=100", his.id)).await.expect(200);
        assert_eq!(thread["requests"][0]["arguments"], json!({}));

        let after = current(agent, answered).await;
        assert_has(&after, json!({"status": "answered", "title": null, "digest": answered["digest"]}));
        assert_eq!(after["resolution"]["receipt"], answered["resolution"]["receipt"]);
        assert_eq!(claims(agent, &after).await["sub"], answered["id"]);
        once(agent, "/v2/messages", "once", &draft(json!({}))).await.problem(409, "idempotency_key_reused");
        assert!(all(agent, "/v2/messages?status=pending").await.is_empty());
        let lines = audit(stack, &[]).await;
        assert!(
            lines
                .iter()
                .any(|it| it["tool"] == "refund" && it["status"] == "succeeded" && it["receipt"].is_string())
        );
        assert_eq!(self.tools.calls("refund").len(), 1);
    }
}

#[tokio::test]
async fn an_erased_members_words_are_in_no_table_and_no_file() {
    let scene = Scene::set().await;
    let Scene { stack, his, .. } = &scene;
    let namesake =
        Member::new(stack.url(), "ben", &stack.token(&["ben", "--org", "other"]).await).new_chat().await;
    stack.run(&["member", "erase", "ben", "--org", "other", "--yes"]).await;
    namesake.member.get(&namesake.path).await.expect(401);
    for typed in ["", "yes\n"] {
        let declined = Ran::of(command(stack, &ERASE[..3]), typed).await;
        declined.failed(2, "nothing was erased");
        declined.failed(2, "2  Conversations to delete");
    }
    assert!(count(stack, SECRET).await > 30);
    let ana = Member::new(stack.url(), MEMBER, &stack.token(&[MEMBER]).await);
    let mut her_stream = his.seen_by(&ana).follow(PLAIN).await;
    let mut his_stream = his.follow(PLAIN).await;

    let report = Ran::of(command(stack, &ERASE[..3]), &format!("{MEMBER}\n")).await.succeeded();
    assert!(
        report.contains("Conversations deleted: 2. Turns blanked: 5. Artifact versions blanked: 2."),
        "{report}"
    );
    her_stream.end().await;
    scene.assert_erased().await;
    ana.get("/v2/me").await.expect(401);
    let ana = Member::new(stack.url(), MEMBER, &stack.token(&[MEMBER]).await);
    assert_eq!(ana.get("/v2/recipients/me/passkeys").await.expect(200)["data"], json!([]));

    // The events keep their numbers, and a replay from the first agrees with the history.
    his.send("Ben again").await;
    let last = his_stream.until("message/created").await;
    let (prefix, _) = last.id.rsplit_once('-').unwrap();
    let mut replay = his.resume(&format!("{prefix}-0"), "").await;
    while replay.next().await.unwrap() != last {}
    assert_eq!(replay.texts()[..2], [ERASED, "You said: Ben's own words"]);
    assert!(stack.run(&ERASE).await.contains("Conversations deleted: 0. Turns blanked: 0."));
}

#[tokio::test]
async fn an_erasure_that_is_cut_off_at_any_step_is_finished_by_the_next() {
    let mut scene = Scene::set().await;
    scene.stack.kill();
    let stack = &scene.stack;
    // The command fails when it comes to a table that is not there.
    for table in [
        "artifact_payloads",
        "tasks",
        "message_blocks",
        "quotas",
        "ask_holds",
        "loose_objects",
        "file_owners",
    ] {
        rename(stack, table, "away").await;
        run(stack, &ERASE).await.failed(3, "run the command again");
        rename(stack, "away", table).await;
    }
    stack.run(&ERASE).await;
    assert_eq!(count(stack, SECRET).await, 0);
    scene.stack.restart().await;
    scene.assert_erased().await;
}

async fn rename(stack: &Stack, from: &str, to: &str) {
    let sql = format!("ALTER TABLE {from} RENAME TO {to}");
    match &stack.postgres {
        Some(postgres) => postgres.client().await.batch_execute(&sql).await.unwrap(),
        None => stack.sqlite().execute_batch(&format!("PRAGMA secure_delete = ON; {sql}")).unwrap(),
    }
}

#[tokio::test]
async fn what_a_member_gave_to_others_work_goes_too_and_a_late_result_does_not_bring_it_back() {
    let tools = ToolServer::start();
    let table = tools.table("billing") + &format!("approvers = ['{MEMBER}', 'lead']");
    let stack = Stack::with().assistant(&table).start().await;
    let (ana, lead, his) =
        (stack.member(MEMBER).await, stack.member("lead").await, stack.chat_as("ben").await);
    let key = stack.key(MEMBER, &[]).await;
    let session = open_session(&key).await;
    key.patch(&session_path(&session, ""), json!({"headline": SECRET})).await.expect(200);
    ana.post(&session_path(&session, "/steers"), json!({"text": SECRET})).await.expect(201);
    refund(&stack, &his, "order-1").await;
    let refusal = json!({"decision": "reject", "comment": SECRET});
    answer(&ana, &pending(&ana, "order-1").await, refusal).await.expect(201);
    says(&his, DONE).await;
    tools.hold();
    refund(&stack, &his.joined_by(&ana).await, SECRET).await;
    approve(&lead, &pending(&lead, SECRET).await).await;
    tools.called("refund").await;

    let erased = run(&stack, &ERASE).await;
    assert!(erased.err.contains("still sends to them"), "{}", erased.err);
    erased.succeeded();
    let unknown = reconciling(&stack).await.remove(0);
    assert_has(&unknown, json!({"arguments": {}, "requester": "(erased)"}));
    stack.run(&["operation", "resolve", text(&unknown["id"]), "succeeded", "--note", SECRET]).await;
    tools.release();
    assert_eq!(count(&stack, SECRET).await, 0);
    assert_eq!(his.texts().await[0], "order-1");
    assert_eq!(key.get(&session_path(&session, "")).await.expect(200)["status"], "ended");
    assert_eq!(crate::harness::text_of(&his.ask("still here").await), "You said: still here");
}
