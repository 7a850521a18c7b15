use serde_json::json;

use super::{NO_RATE_LIMIT, conversation_ids as ids, conversations, odd_queries};
use crate::{
    asks::texts,
    harness::{Member, PLAIN, Stack, Step, eventually},
};

const NONE: [&str; 0] = [];

#[tokio::test]
async fn a_search_finds_what_the_member_may_read_as_it_now_is() {
    let stack = Stack::start().await;
    let (ana, ben) = (stack.member("ana").await, stack.member("ben").await);
    let (chat, other) = (ana.new_chat().await, ana.new_chat().await);
    let reply = "Call a **plum**ber in İstanbul.\n\n| Οδός |\n|---|\n| 我的锅炉漏水了 หม้อน้ำของฉัน किताब |";
    stack.model.on("The Boiler is leaking.", [Step::text(reply), Step::finish()]);
    chat.ask("Hello").await;
    chat.ask("The Boiler is leaking.").await;
    other.ask("The roof is leaking.").await;
    let (mine, history) = ([chat.id.as_str()], chat.history(PLAIN).await);

    let expected = json!({"messageId": history[2]["id"], "seq": 3, "excerpt": "The Boiler is leaking."});
    assert_eq!(conversations(&ana, "BOIL").await[0]["match"], expected);
    let excerpt = conversations(&ana, "boiler plumber").await[0]["match"]["excerpt"].take();
    assert_eq!(excerpt, "Call a plumber in İstanbul. Οδός 我的锅炉漏水了 หม้อน้ำของฉัน किताब");
    for words in ["istanbul", "ΟΔΟΣ", "锅炉", "ของ", "किताब", "\"hello\" (boiler)"] {
        assert_eq!(ids(&ana, words).await, mine, "{words}");
    }
    assert_eq!(ids(&ana, "leaking").await, [other.id.as_str(), &chat.id]);
    assert_eq!(ids(&ana, " ").await.len(), 2);
    for words in odd_queries().iter().map(String::as_str).chain(["boil leaking", "boiler roof"]) {
        assert_eq!(ids(&ana, words).await, NONE, "{words}");
    }

    let namesake = Member::new(stack.url(), "ana", &stack.token(&["ana", "--org", "other"]).await);
    assert_eq!((ids(&ben, "boiler").await.len(), ids(&namesake, "boiler").await.len()), (0, 0));
    assert_eq!(ana.get("/api/v1/assistant/demo/conversations?q=boiler").await.expect(200)["total"], 0);

    ana.patch(&chat.path, json!({"title": "Winter"})).await.expect(200);
    chat.set_role("ben", "invited").await.expect(200);
    assert_eq!(conversations(&ben, "winter").await[0]["match"], json!(null));
    assert_eq!(ids(&ben, "winter boiler").await, NONE, "an invitation shows the title alone");
    chat.seen_by(&ben).set_role("ben", "member").await.expect(200);
    assert_eq!(ids(&ben, "winter boiler").await, mine);
    chat.seen_by(&ben).ask("And the radiator.").await;
    ben.patch(&chat.path, json!({"title": "Spring"})).await.expect(200);
    for member in [&ana, &ben] {
        assert_eq!(ids(member, "spring radiator").await, mine);
        assert_eq!(ids(member, "winter").await, NONE);
    }
    chat.seen_by(&ben).remove("ben").await.expect(204);
    assert_eq!(ids(&ben, "radiator").await, NONE);

    chat.send_with("The stove is leaking.", json!({"replaces": history[2]["id"]})).await;
    assert_eq!(ids(&ana, "hello the stove is leaking").await, mine);
    for words in ["boiler", "plumber", "radiator"] {
        assert_eq!(ids(&ana, words).await, NONE, "{words} was replaced");
    }

    ana.delete(&chat.path).await.expect(204);
    assert_eq!(ids(&ana, "leaking").await, [other.id.as_str()]);
}

#[tokio::test]
async fn pages_keep_the_order_of_the_list_and_long_or_crowded_conversations_are_caught_up() {
    let stack = Stack::with().assistant(NO_RATE_LIMIT).start().await;
    let (ana, ben) = (stack.member("ana").await, stack.member("ben").await);
    // The old ones have a word that is too common for the index at first, and that the top of the list lacks.
    for n in 0..270 {
        let title = format!("{} note {n}", if n < 135 { "old" } else { "new" });
        ana.post(Member::CONVERSATIONS, json!({"title": title})).await.expect(201);
    }
    for (query, total, first) in [
        ("q=note", 101, "new note 269"),
        ("q=note&page=3", 151, "new note 169"),
        ("q=note&page=6", 270, "old note 19"),
        ("q=old", 101, "old note 134"),
        ("q=old+note&page=3", 135, "old note 34"),
        ("q=new+13", 5, "new note 139"),
    ] {
        let page = ana.get(&format!("{}?{query}", Member::CONVERSATIONS)).await.expect(200);
        let titles = texts(page["conversations"].as_array().unwrap(), "/title");
        assert_eq!((&page["total"], titles[0]), (&json!(total), first), "{query}");
    }

    let chat = ana.new_chat().await;
    for n in 0..17 {
        chat.ask(&format!("word{n}")).await;
    }
    chat.joined_by(&ben).await;
    eventually("the joiner's backlog", async || ids(&ben, "word0 word16").await == [chat.id.as_str()]).await;
    for n in 0..8 {
        chat.set_role(&format!("guest-{n}"), "member").await.expect(200);
    }
    chat.ask("crowded").await;
    eventually("the crowd's backlog", async || ids(&ben, "crowded").await == [chat.id.as_str()]).await;
}
