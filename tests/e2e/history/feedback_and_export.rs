//! Feedback on messages, and a conversation as a file.

use reqwest::Method;
use serde_json::{Value, json};

use super::{exchange, id};
use crate::harness::{Chat, PLAIN, Stack, Step};

#[tokio::test]
async fn feedback_is_each_members_own_and_goes_with_the_member_or_the_conversation() {
    let stack = Stack::with().embedded().start().await;
    let ana = stack.chat_as("ana").await;
    let ben = ana.joined_by(&stack.member("ben").await).await;
    let reply = ana.ask("Hello").await;
    let path = |message: &str| format!("{}/messages/{message}/feedback", ana.path);
    let rate = async |chat: &Chat, body: Value| chat.member.put(&path(id(&reply)), body).await;
    let shown = async |chat: &Chat| chat.history(PLAIN).await[1]["feedback"].take();
    let stored = || {
        stack
            .sqlite()
            .query_row("select count(*) from message_feedback", [], |row| row.get::<_, i64>(0))
            .unwrap()
    };

    let down = json!({"rating": "down", "comment": "Too short."});
    rate(&ben, json!({"rating": "up"})).await.expect(200);
    assert_eq!(rate(&ben, down.clone()).await.expect(200), down);
    assert_eq!([shown(&ben).await, shown(&ana).await], [down.clone(), Value::Null]);
    rate(&ana, json!({"rating": "up", "comment": " "})).await.expect(200);
    assert_eq!(shown(&ana).await, json!({"rating": "up", "comment": null}));
    for _ in 0..2 {
        ana.member.delete(&path(id(&reply))).await.expect(204);
    }
    assert_eq!([shown(&ben).await, shown(&ana).await], [down.clone(), Value::Null]);

    for comment in ["x".repeat(4001), "\0".into()] {
        rate(&ana, json!({"rating": "up", "comment": comment})).await.expect(422);
    }
    rate(&ana, json!({"rating": "sideways"})).await.expect(422);
    ana.member.put(&path(reply["inputId"].as_str().unwrap()), down.clone()).await.expect(409);
    ana.member.put(&path(&ana.id), down.clone()).await.expect(404);
    ben.remove("ben").await.expect(204);
    rate(&ben, down.clone()).await.expect(403);

    // Nothing else in the conversation is his by now.
    rate(&ana, down).await.expect(200);
    stack.run(&["member", "erase", "ben", "--yes"]).await;
    assert_eq!(stored(), 1);
    ana.member.delete(&ana.path).await.expect(204);
    assert_eq!(stored(), 0);
}

#[tokio::test]
async fn an_export_has_the_current_messages_and_is_only_for_members() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let export = |query: &str| format!("{}/export?{query}", chat.path);
    assert_eq!(chat.member.get(&export("format=json")).await.expect(200)["messages"], json!([]));
    stack.model.on("Plan *it*", [Step::text("A **bold** plan."), Step::finish()]);
    chat.edit(&exchange(&chat, "Plna").await, "Plan *it*").await;
    chat.settled().await;

    let response = chat.member.request(Method::GET, &export("format=markdown")).send().await.unwrap();
    assert_eq!(response.headers()["content-type"], "text/markdown; charset=utf-8");
    assert_eq!(
        response.headers()["content-disposition"],
        "attachment; filename=\"Plan-it.md\"; filename*=UTF-8''Plan-it.md"
    );
    let markdown = response.text().await.unwrap();
    let lines = Vec::from_iter(markdown.split("\n\n").map(|line| line.split(", 2").next().unwrap()));
    assert_eq!(lines, [r"# Plan \*it\*", "## ana", r"Plan \*it\*", "## Assistant", "A **bold** plan.\n"]);

    let json = chat.member.get(&export("format=json&include_replaced=true")).await.expect(200);
    assert_eq!(json["conversation"], chat.summary().await);
    let types =
        json["messages"].as_array().unwrap().iter().map(|message| message["blocks"][0]["type"].clone());
    assert_eq!(Value::from_iter(types), json!(["plain_text", "rich_text", "plain_text", "rich_text"]));

    chat.member.get(&export("format=pdf")).await.expect(422);
    chat.set_role("ben", "invited").await.expect(200);
    stack.member("ben").await.get(&export("format=json")).await.expect(403);
}
