//! Conversations, participants and history over REST.

use futures_util::future::join;
use serde_json::{Value, json};

use crate::{
    asks::once,
    harness::{Member, PLAIN, Stack, text_of},
};

fn field(list: &Value, name: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[name].clone()).collect()
}

#[tokio::test]
async fn every_version_and_alias_serves_the_same_conversation() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let at = async |version, kind| {
        chat.member.get(&format!("/api/{version}/assistant/{kind}/conversations/{}", chat.id)).await
    };
    for (version, kind) in [("v1", "trademe"), ("v1beta1", "default"), ("v1alpha1", "trademe")] {
        assert_eq!(at(version, kind).await.expect(200), chat.summary().await);
    }
    assert_eq!(at("v1", "demo").await.status, 403);
    assert_eq!(at("v1", "nobody").await.status, 404);
    assert_eq!(at("v2", "default").await.status, 404);
}

#[tokio::test]
async fn a_new_conversation_keeps_its_referrer_and_invitees_in_either_spelling() {
    let stack = Stack::start().await;
    let ana = Member::new(stack.url(), "ana", &stack.token(&["ana", "--name", "Ana Māhuta 100%"]).await);
    let value = json!({"arr_value": [{"num_value": 9_007_199_254_740_993_u64}]});
    let tva =
        json!({"view_name": "Search", "uri": "/s", "parameters": [{"key": "price_max", "value": value}]});
    let body =
        json!({"referrer": {"source_type": "search_results", "tva": tva}, "invitees": ["ben", "ben", "ana"]});
    let created = ana.post(Member::CONVERSATIONS, body).await.expect(201);

    assert_eq!(created["referrer"]["sourceType"], "search_results");
    let parameter = &created["referrer"]["tva"]["parameters"][0];
    assert_eq!(parameter["key"], "price_max");
    assert_eq!(parameter["value"]["arrValue"][0]["numValue"], 9_007_199_254_740_993_u64);
    assert_eq!(field(&created["participants"], "role"), json!(["owner", "invited", null]));
    assert_eq!(created["participants"][0]["displayName"], "Ana Māhuta 100%");
    assert_eq!(created["isShared"], true);
    assert_eq!(ana.get(Member::CONVERSATIONS).await.expect(200)["conversations"], json!([created]));
}

#[tokio::test]
async fn the_list_is_paged_with_the_latest_activity_first() {
    let stack = Stack::start().await;
    let ana = stack.member("ana").await;
    let (first, second, third) = (ana.new_chat().await, ana.new_chat().await, ana.new_chat().await);
    stack.chat_as("ben").await;
    first.ask("hello").await;

    let page = async |query| ana.get(&format!("{}?{query}", Member::CONVERSATIONS)).await.expect(200);
    assert_eq!(field(&page("per_page=2").await["conversations"], "id"), json!([first.id, third.id]));
    let last = page("per_page=2&page=2").await;
    assert_eq!(field(&last["conversations"], "id"), json!([second.id]));
    assert_eq!([&last["total"], &last["page"], &last["perPage"]], [3, 2, 2]);
    assert_eq!(page("page=9223372036854775807").await["conversations"], json!([]));
}

#[tokio::test]
async fn the_first_message_names_a_conversation_that_has_no_title() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    chat.ask("  A house\r\nby the sea").await;
    chat.ask("Or a flat").await;
    assert_eq!(chat.summary().await["title"], "A house by the sea");

    let named = chat.member.new_chat().await;
    named.member.patch(&named.path, json!({"title": "Kāinga"})).await.expect(200);
    named.ask("hello").await;
    assert_eq!(named.member.patch(&named.path, json!({})).await.expect(200)["title"], "Kāinga");
    assert_eq!(
        named.member.patch(&named.path, json!({"title": null})).await.expect(200)["title"],
        Value::Null
    );
}

#[tokio::test]
async fn history_is_paged_by_seq_in_both_directions() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    for text in ["a", "b", "c"] {
        chat.ask(text).await;
    }
    for (query, seqs, has_more) in [
        ("", json!([6, 5, 4, 3, 2, 1]), false),
        ("limit=2", json!([6, 5]), true),
        ("limit=2&before_seq=3", json!([2, 1]), false),
        ("order=asc&after_seq=2&limit=3", json!([3, 4, 5]), true),
        ("order=asc&after_seq=1&before_seq=4", json!([2, 3]), false),
        ("before_seq=0", json!([]), false),
    ] {
        let page = chat.page(query, PLAIN).await.expect(200);
        assert_eq!(
            (field(&page["messages"], "seq"), page["hasMore"].as_bool()),
            (seqs, Some(has_more)),
            "{query}"
        );
    }
    assert_eq!(chat.summary().await["messageCount"], 6);
}

#[tokio::test]
async fn a_conversation_that_is_not_yours_looks_like_one_that_does_not_exist() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let namesake = Member::new(stack.url(), "ana", &stack.token(&["ana", "--org", "other"]).await);
    let missing = chat.member.get(&format!("{}/{}", Member::CONVERSATIONS, "0".repeat(32))).await.expect(403);
    assert_eq!(
        chat.member.get(&format!("{}/not-an-id%00", Member::CONVERSATIONS)).await.expect(403),
        missing
    );
    for stranger in [stack.member("ben").await, namesake] {
        let theirs = chat.seen_by(&stranger);
        assert_eq!(stranger.get(&chat.path).await.expect(403), missing);
        assert_eq!(stranger.delete(&chat.path).await.expect(403), missing);
        assert_eq!(theirs.page("", PLAIN).await.expect(403), missing);
        assert_eq!(theirs.set_role(&stranger.name, "member").await.expect(403), missing);
        for method in ["initialize", "message/send", "no/such"] {
            let call = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"acceptNodes": [], "blocks": []}});
            assert_eq!(stranger.post(&format!("{}/rpc", chat.path), call).await.expect(403), missing);
        }
        assert_eq!(stranger.get(Member::CONVERSATIONS).await.expect(200)["total"], 0);
    }
}

#[tokio::test]
async fn each_role_may_do_only_its_part() {
    let stack = Stack::start().await;
    let owner = stack.chat_as("ana").await;
    let guest = owner.seen_by(&stack.member("ben").await);
    owner.set_role("ben", "invited").await.expect(200);

    assert_eq!(guest.summary().await["isShared"], true);
    assert_eq!(guest.page("", PLAIN).await.status, 403);
    assert_eq!(guest.member.patch(&guest.path, json!({"title": "Mine"})).await.status, 403);
    assert_eq!(guest.set_role("ben", "owner").await.status, 403);

    guest.set_role("ben", "member").await.expect(200);
    assert_eq!(text_of(&guest.ask("hello").await), "You said: hello");
    guest.member.patch(&guest.path, json!({"title": "Ours"})).await.expect(200);
    assert_eq!(guest.set_role("cat", "invited").await.status, 403);
    assert_eq!(guest.remove("ana").await.status, 403);
    assert_eq!(guest.member.delete(&guest.path).await.status, 403);

    assert_eq!(owner.set_role("ana", "member").await.status, 403);
    assert_eq!(owner.remove("cat").await.status, 404);
    assert_eq!(owner.remove("ana").await.status, 409);
    owner.set_role("ben", "owner").await.expect(200);
    owner.remove("ana").await.expect(204);
    guest.member.delete(&guest.path).await.expect(204);
    assert_eq!(guest.member.get(&guest.path).await.status, 403);
}

#[tokio::test]
async fn an_invitation_finds_a_member_by_name_and_throws_nobody_out() {
    let stack = Stack::start().await;
    let chat = stack.chat_as("ana").await;
    let signs_in = async |id, name, org| {
        let member = Member::new(stack.url(), id, &stack.token(&[id, "--name", name, "--org", org]).await);
        member.get(Member::CONVERSATIONS).await.expect(200);
        member
    };
    let zoe = signs_in("u1", "Zoë Ünal", "default").await;
    signs_in("u2", "Zoë Ünal", "other").await;
    signs_in("u3", "cy@shop.example", "default").await;
    let invite = async |who| {
        let people = chat.set_role(who, "invited").await.expect(200)["participants"].take();
        let last = people.as_array().unwrap().iter().rfind(|it| it["participantType"] == "member").unwrap();
        json!([last["memberId"], last["displayName"], last["role"], last["known"]])
    };

    assert_eq!(invite("ZOË ünal").await, json!(["u1", "Zoë Ünal", "invited", true]));
    let hers = chat.seen_by(&zoe);
    hers.set_role("u1", "member").await.expect(200);
    for who in ["u1", "Zoë Ünal", "ana"] {
        assert_eq!(invite(who).await, json!(["u1", "Zoë Ünal", "member", true]));
    }
    assert_eq!(invite("cy@shop.example").await, json!(["cy@shop.example", null, "invited", false]));

    signs_in("u4", "zoë ünal", "default").await;
    for (who, cause) in [("Zoë Ünal", "Several members"), ("Zoe Unal", "Nobody with that name")] {
        let refusal = chat.set_role(who, "invited").await.expect(422);
        assert!(refusal["detail"][0]["msg"].as_str().unwrap().starts_with(cause), "{refusal}");
        hers.set_role(who, "invited").await.expect(403);
    }
}

#[tokio::test]
async fn a_repeated_request_makes_one_conversation_and_one_document() {
    let stack = Stack::start().await;
    let (ana, ben) = (stack.member("ana").await, stack.member("ben").await);
    let elsewhere = stack.on_other_replica(&ana);
    let made_once = async |path: &str, body: Value, other: Value| {
        let (first, second) = join(once(&ana, path, "k", &body), once(&elsewhere, path, "k", &body)).await;
        let first = first.expect(201);
        assert_eq!(first, second.expect(201));
        once(&ana, path, "k", &other).await.expect(409);
        once(&ana, path, &"k".repeat(256), &body).await.expect(422);
        assert_ne!(once(&ben, path, "k", &body).await.expect(201)["id"], first["id"]);
        format!("{path}/{}", first["id"].as_str().unwrap())
    };

    let chat = made_once(Member::CONVERSATIONS, json!({"title": "Plans"}), json!({"title": "Other"})).await;
    assert_eq!(ana.get(Member::CONVERSATIONS).await.expect(200)["total"], 1);
    ana.patch(&format!("{chat}/participants/ben"), json!({"role": "member"})).await.expect(200);
    let document = |text| json!({"artifactType": "document", "payload": {"markdown": text}});
    made_once(&format!("{chat}/artifacts"), document("One"), document("Two")).await;
}

#[tokio::test]
async fn two_owners_who_leave_at_once_leave_one_behind() {
    let stack = Stack::start().await;
    let (ana, ben) = (stack.member("ana").await, stack.member("ben").await);
    for _ in 0..10 {
        let chat = ana.new_chat().await;
        chat.set_role("ben", "owner").await.expect(200);
        let (first, second) =
            join(chat.remove("ana"), stack.elsewhere(&chat.seen_by(&ben)).remove("ben")).await;
        assert_eq!((first.status.min(second.status), first.status.max(second.status)), (204, 409));
    }
}
