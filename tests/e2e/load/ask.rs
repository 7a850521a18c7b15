//! What asks cost, and the worst that their limits allow.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::{
    asks::{all, answer, approve, ask, current, once, path, settled, start, verbatim, with_people},
    harness::{Postgres, ROOM_FOR_A_BURST, Stack, ToolServer, eventually},
    operations::{pending, refund, told},
};

const MAX_STATEMENTS: f64 = 24.0;

/// The most memory that an embedded server has held, in MiB.
fn peak(stack: &Stack) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", stack.nodes[0].process.id())).unwrap();
    status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<u64>().unwrap() >> 10
}

fn editable(schema: Value) -> Value {
    let action = json!({"name": "run", "args_schema": schema});
    json!({"action": action, "ask": {"type": "confirm", "allow_edit": true}})
}

#[tokio::test]
async fn an_edit_that_is_too_costly_to_check_is_refused_and_the_ask_takes_another() {
    let (_stack, ana, agent) = start().await;
    let costly = vec![json!({"not": {"pattern": "x[xy]{3000}z"}}); 20];
    let message = ask(&agent, editable(json!({"additionalProperties": {"allOf": costly}}))).await;
    let refused = answer(&ana, &message, json!({"edited_args": {"a": "y".repeat(15_000)}})).await;
    assert!(refused.body["detail"].as_str().unwrap().contains("too much work"), "{}", refused.body);
    refused.invalid("edited_args");
    assert_eq!(current(&agent, &message).await["status"], "pending");

    // A retry finds the ask settled before the lock, and still gets its first answer.
    let (responses, edit) = (path(&message, "/responses"), json!({"edited_args": {"a": "y"}}));
    let first = once(&ana, &responses, "edit", &edit).await.expect(201);
    assert_eq!(once(&ana, &responses, "edit", &edit).await.expect(201)["resolution"], first["resolution"]);
    answer(&ana, &message, edit).await.problem(409, "already_settled");
}

#[tokio::test]
async fn no_field_becomes_a_tree_before_its_size_is_checked() {
    let (stack, ana, agent) = with_people(Stack::with().embedded().start().await).await;
    let form =
        |field: &str| format!(r#""ask":{{"type":"form","schema":{{"type":"object","properties":{field}}}}}"#);
    let tree = format!("[{}0]", r#"{"a":0},"#.repeat(380_000));
    let fields: Vec<_> = (0..110_000).map(|n| format!(r#""{n}":{{"type":"array"}}"#)).collect();
    let message = ask(&agent, json!({})).await;
    let before = peak(&stack);
    for field in [
        form(&format!(r#"{{"a":{{"type":"string","default":{tree}}}}}"#)),
        form(&format!(r#"{{"a":{{"type":"string","default":{{"a":{tree}}}}}}}"#)),
        form(&format!("{{{}}}", fields.join(","))),
        format!(r#""correlation":{{"a":{tree}}}"#),
        format!(r#""blocks":[{{"text":{tree},"type":"quote"}}]"#),
        format!(r#""extensions":{{"a.b":{tree}}}"#),
        format!(r#""action":{{"name":"a","args":{{"a":{tree}}}}}"#),
        format!(r#""to":[{}"a"]"#, r#""a","#.repeat(750_000)),
    ] {
        verbatim(&agent, "/v2/messages", &format!(r#"{{"title":"t",{field}}}"#))
            .await
            .problem(400, "invalid_request");
        assert!(peak(&stack) < before + 48, "{} MiB more for {field:.80}", peak(&stack) - before);
    }
    verbatim(&ana, &path(&message, "/responses"), &format!(r#"{{"values":{{"a":{tree}}}}}"#))
        .await
        .problem(400, "invalid_request");
    assert!(peak(&stack) < before + 48, "{} MiB more for values", peak(&stack) - before);
}

#[tokio::test]
async fn a_page_of_large_messages_ends_early_and_the_next_goes_on() {
    let (_stack, ana, agent) = with_people(Stack::with().settings(ROOM_FOR_A_BURST).start().await).await;
    let blocks = vec![json!({"type": "diff", "text": "😀".repeat(16_000)}); 10];
    let mut sent = Vec::new();
    for n in 0..32 {
        let fields = if n % 2 == 0 { json!({"blocks": blocks}) } else { json!({}) };
        sent.insert(0, ask(&agent, fields).await["id"].take());
    }
    for (client, list, id) in
        [(&agent, "messages", "/id"), (&ana, "messages", "/id"), (&agent, "events", "/data/id")]
    {
        let list = format!("/v2/{list}?limit=100");
        assert_eq!(client.get(&list).await.expect(200)["has_more"], true, "{list}");
        let items = all(client, &list).await;
        assert_eq!(
            Vec::from_iter(items.iter().map(|item| item.pointer(id).unwrap().clone())),
            sent,
            "{list}"
        );
    }
}

#[tokio::test]
async fn a_stream_and_a_long_poll_go_on_with_messages_that_are_too_large_to_keep() {
    let (_stack, _, agent) = with_people(Stack::start().await).await;
    let large = json!({"blocks": vec![json!({"type": "diff", "text": "😀".repeat(16_000)}); 4]});
    let mut feed = crate::asks::events::Feed::open(&agent, None).await;
    let mut sent = Vec::new();
    for fields in [large.clone(), json!({}), large, json!({})] {
        sent.push(ask(&agent, fields).await);
    }
    for message in &sent {
        assert_eq!(feed.next().await.unwrap()["data"]["id"], message["id"]);
    }
    let polled =
        agent.get(&format!("/v2/messages/{}?wait=1", sent[0]["id"].as_str().unwrap())).await.expect(200);
    assert_eq!((&polled["status"], &polled["blocks"]), (&json!("pending"), &sent[0]["blocks"]));
}

#[tokio::test]
async fn readers_of_a_large_ask_wait_for_room_before_they_load_it() {
    let stack = Stack::with().embedded().assistant("limits.requests_per_minute = 0").start().await;
    let (stack, _, agent) = with_people(stack).await;
    let message =
        ask(&agent, json!({"blocks": vec![json!({"type": "diff", "text": "😀".repeat(16_000)}); 10]})).await;
    let (poll, before) = (path(&message, "?wait=50"), peak(&stack));
    let statements = async || stack.metrics().await.sum("liaison_db_statements_total", "");
    let (polls, enough) = ((0..300).map(|_| agent.get(&poll)), statements().await + 600.0);
    tokio::select! {
        answers = join_all(polls) => panic!("the polls ended: {}", answers[0].body),
        () = eventually("every poll to load the ask", async || statements().await >= enough) => {}
    }
    assert!(peak(&stack) < before + 100, "{} MiB more", peak(&stack) - before);
}

/// Sweeps can only add to the counts, so the cheapest of several rounds shows what one needs.
#[tokio::test]
async fn an_ask_and_its_answer_take_two_commits_and_few_statements() {
    let (stack, ana, agent) = with_people(Stack::with().embedded().start().await).await;
    let counts = async || {
        let metrics = stack.metrics().await;
        ["liaison_commits_total", "liaison_db_statements_total"].map(|name| metrics.sum(name, ""))
    };
    // The least of each count, for reading the metrics alone and for each of the three requests.
    let mut least = [[f64::MAX; 2]; 4];
    for _ in 0..20 {
        let mut seen = vec![counts().await, counts().await];
        let message = ask(&agent, json!({})).await;
        seen.push(counts().await);
        approve(&ana, &message).await;
        seen.push(counts().await);
        assert_eq!(settled(&agent, &message).await["status"], "answered");
        seen.push(counts().await);
        for (least, pair) in least.iter_mut().zip(seen.windows(2)) {
            *least = [0, 1].map(|count| least[count].min(pair[1][count] - pair[0][count]));
        }
    }
    let [commits, statements] =
        [0, 1].map(|count| least[1..].iter().map(|step| step[count] - least[0][count]).sum::<f64>());
    println!("{commits} commits, {statements} statements");
    assert_eq!(commits, 2.0);
    assert!((1.0..=MAX_STATEMENTS).contains(&statements), "{least:?}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_approval_needs_neither_its_orgs_row_nor_the_heads_of_other_approvals() {
    let (tools, postgres) = (ToolServer::start(), Postgres::start().await);
    let settings = format!("database_url = '{}'", postgres.url);
    let stack = Stack::with().embedded().settings(&settings).assistant(&tools.table("billing")).start().await;
    let chat = stack.chat_as("ana").await;
    // The first creates the assistants' project, which does take the org's lock.
    refund(&stack, &chat, "first").await;
    approve(&chat.member, &pending(&chat.member, "first").await).await;
    told(&stack, "first").await;

    let holder = postgres.client().await;
    holder.batch_execute("BEGIN; SELECT 1 FROM ask_spaces FOR UPDATE").await.unwrap();
    refund(&stack, &chat, "second").await;
    let message = pending(&chat.member, "second").await;
    let own = liaison_proto::streams::settled_consents(message["id"].as_str().unwrap()[4..].parse().unwrap());
    let others =
        "SELECT 1 FROM stream_heads WHERE stream LIKE 'asks/operations%' AND stream <> $1 FOR UPDATE";
    assert_eq!(holder.query(others, &[&own]).await.unwrap().len(), 15);
    approve(&chat.member, &message).await;
    told(&stack, "second").await;
    assert_eq!(tools.calls("refund").len(), 2);
}
