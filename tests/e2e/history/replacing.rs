//! What members, streams and the model see of an edit or a regeneration.

use reqwest::Method;
use serde_json::{Value, json};

use super::{exchange, id};
use crate::{
    harness::{Answer, Chat, Events, PLAIN, Stack, Step, text_of},
    safety::RULES,
};

async fn version(chat: &Chat, message: &str, version: &str) -> Answer {
    let path = format!("/messages/{message}/versions/{version}");
    Answer::to(chat.request(Method::GET, &path).header("accept-nodes", "plain_text:1")).await
}

fn texts(page: Answer) -> Vec<String> {
    page.expect(200)["messages"].as_array().unwrap().iter().map(text_of).collect()
}

/// The messages that a stream removes before the next one opens.
async fn removed(events: &mut Events) -> Vec<Value> {
    events.frames.clear();
    events.until("message/streamOpened").await;
    events.params("message/removed").map(|params| params["messageId"].clone()).collect()
}

#[tokio::test]
async fn an_exchange_keeps_its_versions_and_only_the_last_reaches_streams_and_the_model() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    stack
        .model
        .on("Lisbon", [Step::text("First"), Step::finish()])
        .on("Lisbon", [Step::text("Second\n\n"), Step::hang()]);
    let lisbon = exchange(&chat, "Lisbon").await;
    exchange(&chat, "A car").await;
    let before = Vec::from_iter(chat.history(PLAIN).await.iter().map(|message| message["id"].clone()));

    let mut live = stack.elsewhere(&chat).follow(PLAIN).await;
    for _ in 0..2 {
        let again = chat.rpc("message/regenerate", json!({"inputId": lisbon, "clientMessageId": "r"})).await;
        assert_eq!(again["result"]["messageId"], lisbon);
    }
    assert_eq!(removed(&mut live).await, before[1..]);
    let second = live.until("message/block").await.params["messageId"].take();

    // The second answer is still being written.
    let edit = json!({"replaces": lisbon, "clientMessageId": "e"});
    let edited = chat.send_with("Porto", edit.clone()).await;
    assert_eq!(chat.send_with("Porto", edit).await, edited);
    assert_eq!(removed(&mut live).await, [before[0].clone(), second.clone()]);
    assert_eq!(live.params("message/streamOpened").next().unwrap()["version"], 3);
    chat.settled().await;
    chat.ask("And?").await;

    assert_eq!(chat.texts().await, ["Porto", "You said: Porto", "And?", "You said: And?"]);
    let sent = json!(stack.model.calls("And?")[0].messages()[1..]).to_string();
    assert!(["Lisbon", "First", "Second", "A car"].iter().all(|old| !sent.contains(old)), "{sent}");
    let summary = chat.summary().await;
    assert_eq!((&summary["title"], &summary["messageCount"]), (&json!("Porto"), &json!(4)));
    let all = chat.page("order=asc&include_replaced=true", PLAIN).await.expect(200)["messages"].take();
    let marks = all.as_array().unwrap().iter().map(|it| json!([it["version"], it["replacedAt"].is_string()]));
    let expected = [
        (1, true),
        (1, true),
        (1, true),
        (1, true),
        (2, true),
        (3, false),
        (3, false),
        (1, false),
        (1, false),
    ];
    assert_eq!(Value::from_iter(marks), json!(expected));

    let porto = edited["result"]["messageId"].as_str().unwrap();
    assert_eq!(texts(version(&chat, porto, "1").await), ["Lisbon", "First"]);
    assert_eq!(texts(version(&chat, porto, "2").await), ["Lisbon", "Second"]);
    assert_eq!(texts(version(&chat, &lisbon, "3").await), ["Porto", "You said: Porto"]);
    for missing in ["0", "4", "x"] {
        version(&chat, porto, missing).await.expect(404);
    }
    version(&chat.seen_by(&stack.member("ben").await), porto, "1").await.expect(403);

    // A client that read the history before all this.
    let mut resumed = chat.resume("4", "").await;
    assert_eq!(removed(&mut resumed).await, [&before[1..], &before[..1]].concat());
    assert_eq!(resumed.frames[4].params["messageId"], porto);
    let mut fresh = chat.resume("0", &format!("pending={}", second.as_str().unwrap())).await;
    assert_eq!(removed(&mut fresh).await, [second]);
}

#[tokio::test]
async fn an_edit_and_a_regeneration_meet_the_rules_of_a_send_and_a_refusal_replaces_nothing() {
    let stack = Stack::with().assistant(&format!("limits.turns_per_window = 3\n{RULES}")).start().await;
    let owner = stack.chat_as("ana").await;
    let chat = owner.joined_by(&stack.member("ben").await).await;
    let kind = |mut answer: Value| answer["error"]["data"]["kind"].take();
    let edit = async |input: &str, text: &str| kind(chat.send_with(text, json!({"replaces": input})).await);
    let regenerate =
        async |input: &str| kind(chat.rpc("message/regenerate", json!({"inputId": input})).await);

    let first = exchange(&chat, "Pay").await;
    let second = chat.edit(&first, "Pay ACC-123456").await;
    chat.regenerate(&second).await;
    chat.settled().await;
    assert_eq!(edit(&second, "a forbidden word").await, "content_policy");
    assert_eq!([edit(&second, "More").await, regenerate(&second).await], ["turns"; 2]);

    let anas = exchange(&owner, "Hello").await;
    let reply = chat.history(PLAIN).await.remove(1);
    assert_eq!(edit(&first, "Again").await, "already_replaced");
    assert_eq!(regenerate(&second).await, "others_wrote_since");
    assert_eq!([edit(&anas, "Mine").await, regenerate(&anas).await], ["not_author"; 2]);
    assert_eq!([edit(id(&reply), "Mine").await, regenerate("nonsense").await], ["unknown_input"; 2]);
    assert_eq!(
        chat.texts().await,
        ["Pay [redacted]", "You said: Pay [redacted]", "Hello", "You said: Hello"]
    );

    // Every version follows an erasure.
    stack.run(&["member", "erase", "ben", "--yes"]).await;
    let all = owner.page("include_replaced=true", PLAIN).await.expect(200).to_string();
    assert!(all.contains("replacedAt") && !all.contains("Pay"), "{all}");
}

#[tokio::test]
async fn thousands_of_messages_are_replaced_at_once_and_a_stream_that_resumes_learns_of_each() {
    const NOTICES: usize = 4998;
    let stack = Stack::with().embedded().start().await;
    let chat = stack.chat_as("ana").await;
    let input = exchange(&chat, "Hello").await;
    let fill = format!(
        "with recursive n(seq) as (select 3 union all select seq + 1 from n where seq < {last})
         insert into messages (conversation_id, seq, id, kind, author, assistant_version, parameters_version, size, redacted, created_at, completed_at)
         select '{}', seq, printf('%032x', seq), 'MESSAGE_KIND_UPDATE', 'default', '', '', 0, false, 0, 0 from n;
         update conversations set last_seq = {last}, message_count = {last}",
        chat.id,
        last = NOTICES + 2
    );
    stack.sqlite().execute_batch(&fill).unwrap();
    let export = chat.member.get(&format!("{}/export?format=json", chat.path)).await.expect(200);
    assert_eq!(export["messages"].as_array().unwrap().len(), NOTICES + 2);

    chat.regenerate(&input).await;
    let mut resumed = chat.resume(&(NOTICES + 2).to_string(), "").await;
    assert_eq!(removed(&mut resumed).await.len(), NOTICES + 1);
    chat.settled().await;
    assert_eq!(chat.texts().await, ["Hello", "You said: Hello"]);
}
