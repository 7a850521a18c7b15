//! From SQLite and a folder to PostgreSQL and S3.

use serde_json::json;

use super::{DATA, THREADS, recipes, reconfigure, refund_thread, refusal, run, text, upload};
use crate::{
    asks::{all, approve, ask, current, media, receipts::claims},
    files::site::{fetch, png},
    harness::{Minio, PLAIN, Postgres, Stack, ToolServer},
    operations::{DONE, pending, refund, says},
    search,
};

#[tokio::test]
#[ignore = "needs PostgreSQL and minio"]
async fn an_installation_goes_on_where_it_was_on_postgres_and_s3() {
    let (tools, postgres, minio) = (ToolServer::start(), Postgres::start().await, Minio::start().await);
    let builder = Stack::with()
        .embedded()
        .assistant(&tools.table("billing"))
        .variable("AWS_ENDPOINT", &minio.url)
        .variable("AWS_ALLOW_HTTP", "true")
        .variable("AWS_ACCESS_KEY_ID", Minio::USER)
        .variable("AWS_SECRET_ACCESS_KEY", Minio::PASSWORD);
    let mut stack = builder.start().await;
    let (ana, agent) = (stack.member("ana").await, stack.key("ana", &[]).await);
    let chat = ana.new_chat().await;
    let mut events = chat.follow(PLAIN).await;
    chat.send("one").await;
    let event_id = events.until_complete().await.id;
    chat.ask("two").await;
    let document = json!({"artifactType": "document", "payload": {"markdown": "Notes"}});
    let document = ana.post(&format!("{}/artifacts", chat.path), document).await.expect(201);
    let file = upload(&ana, &png(11 << 20)).await;
    let attachment = media::Upload::of(&agent, b"a log", json!({})).await;
    let approved =
        approve(&ana, &ask(&agent, json!({"attachments": [{"media": attachment.id}]})).await).await;
    let feed_id = all(&agent, "/v2/events?").await[0]["id"].take();
    // Their events are more than one INSERT holds.
    futures_util::future::join_all((0..5).map(async |_| {
        for _ in 0..52 {
            ask(&agent, json!({})).await;
        }
    }))
    .await;
    let thread = refund_thread(&agent, "order-2").await;
    let parked = ana.new_chat().await;
    refund(&stack, &parked, "order-1").await;
    let consent = pending(&ana, "order-1").await;
    parked.settled().await;

    let bucket = format!("s3://{}/chat", Minio::BUCKET);
    let args = ["move", "--to-database-url", &postgres.url, "--to-storage-url", &bucket];
    run(&stack, &args).await.failed(2, "a server or another command is using");
    stack.kill();
    run(&stack, &["move", "--to-database-url", "sqlite://x"]).await.failed(2, "--to-database-url");
    let taken = stack.folder().join("taken");
    std::fs::create_dir_all(taken.join("liaison-objects")).unwrap();
    std::fs::write(taken.join("liaison-objects").join(format!("{}.1", "a".repeat(32))), "theirs").unwrap();
    let taken = format!("file://{}", taken.display());
    run(&stack, &[&args[..4], &[taken.as_str()]].concat()).await.failed(2, "the target storage is not empty");

    // A move that fails at its last table leaves the target empty, and can be run again.
    stack.run(&["migrate", "--database-url", &postgres.url]).await;
    let target = postgres.client().await;
    target.batch_execute("ALTER TABLE turns ADD CONSTRAINT never CHECK (FALSE)").await.unwrap();
    run(&stack, &args).await.failed(3, "cannot copy the table turns");
    target.batch_execute("ALTER TABLE turns DROP CONSTRAINT never").await.unwrap();
    let [recipe] = recipes::under("Moving to PostgreSQL and S3")[..] else {
        panic!("the page has one block")
    };
    let recipe = recipe.replace("s3://my-bucket/chat", &bucket);
    let report = recipes::shell(&stack, &recipe, &[("NEW_DATABASE_URL", &postgres.url)]).await;
    assert!(report.contains("Files copied: 2,"), "{report}");
    let sql = "SELECT tablename::TEXT FROM pg_tables WHERE schemaname = 'public' AND tablename NOT LIKE '%migrations'";
    for table in target.query(sql, &[]).await.unwrap().iter().map(|row| row.get::<_, String>(0)) {
        let rows: i64 = target.query_one(&format!("SELECT COUNT(*) FROM {table}"), &[]).await.unwrap().get(0);
        assert!(
            report.lines().any(|line| line.split_whitespace().eq([&table, &rows.to_string()])),
            "{table}"
        );
    }
    run(&stack, &args).await.failed(2, "the target database is not empty");

    std::fs::remove_dir_all(stack.folder().join(DATA)).unwrap();
    reconfigure(&stack, |config| {
        format!("database_url = '{}'\nstorage_url = '{bucket}'\n{config}", postgres.url)
    });
    stack.restart().await;
    assert_eq!(
        chat.resume(&event_id, "").await.until("message/block").await.params["block"]["text"],
        "You said: two"
    );
    assert_eq!(search::conversation_ids(&ana, "one two").await, [chat.id.as_str()]);
    assert_eq!(search::titles(&ana, "q=deploy&decision=approve").await, ["Deploy?"]);
    let head = ana.get(&format!("{}/artifacts/{}", chat.path, text(&document["id"]))).await.expect(200);
    assert_eq!(head, document);
    let url = file.get_url().await;
    let download = fetch(&url).await;
    assert!(url.starts_with(&minio.url) && download.headers()["content-type"] == "image/png");
    assert!(download.bytes().await.unwrap() == png(11 << 20));
    let approved = current(&agent, &approved).await;
    assert_eq!(media::download(&approved["attachments"][0]).await.text().await.unwrap(), "a log");
    assert_eq!(claims(&agent, &approved).await["decision"], "approve");
    let later = agent.get(&format!("/v2/events?order=asc&after={}", text(&feed_id))).await.expect(200);
    assert_eq!(later["data"][0]["type"], "message.created");
    agent
        .get(&format!("{THREADS}/{}?cursor={}", text(&thread["thread"]), text(&thread["cursor"])))
        .await
        .expect(200);
    approve(&ana, &consent).await;
    says(&parked, DONE).await;
    assert_eq!(tools.calls("refund").len(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_source_and_the_target_of_a_move_are_never_both_served() {
    let (mut stack, postgres) = (Stack::with().embedded().start().await, Postgres::start().await);
    let (ana, agent) = (stack.member("ana").await, stack.key("ana", &[]).await);
    let asked = ask(&agent, json!({})).await;
    stack.kill();
    let args = ["move", "--to-database-url", &postgres.url];
    recipes::shell(&stack, "cp -a liaison-data copy", &[]).await;
    run(&stack, &[&args[..], &["--data-dir", "copy"]].concat()).await.failed(2, "is a copy");

    // The commit itself fails, by which time the source is marked.
    stack.run(&["migrate", "--database-url", &postgres.url]).await;
    let target = postgres.client().await;
    let late = "ALTER TABLE api_keys ADD CONSTRAINT late FOREIGN KEY (id) REFERENCES files DEFERRABLE INITIALLY DEFERRED";
    target.batch_execute(late).await.unwrap();
    run(&stack, &args).await.failed(3, "the target may not have committed");
    target.batch_execute("ALTER TABLE api_keys DROP CONSTRAINT late").await.unwrap();
    run(&stack, &args).await.failed(2, "was moved to PostgreSQL");
    stack.run(&["epoch", "keep"]).await;
    stack.run(&args).await;

    assert!(refusal(&stack, &[]).await.contains("was moved to PostgreSQL"));
    run(&stack, &["key", "revoke", &agent.token]).await.failed(2, "was moved to PostgreSQL");
    assert!(stack.run(&["audit"]).await.contains(text(&asked["id"])));
    let setting = format!("database_url = '{}'\n", postgres.url);
    reconfigure(&stack, |config| format!("{setting}{config}"));
    stack.restart().await;
    approve(&ana, &asked).await;

    // The way back gives up what has been answered since.
    stack.kill();
    reconfigure(&stack, |config| config.replace(&setting, ""));
    stack.run(&["epoch", "raise"]).await;
    stack.restart().await;
    assert_eq!(current(&agent, &asked).await["status"], "cancelled");
}
