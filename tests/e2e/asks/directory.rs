//! Discovery, and the org's projects, agents and recipients.

use std::ops::Range;

use futures_util::{StreamExt, future::join_all, stream};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    answer, ask, assert_has, current, database, draft,
    media::{Upload, download, on_disk},
    path, start,
};
use crate::{
    files::site::signed,
    harness::{Answer, Member, Stack, eventually},
};

const ADMIN: [&str; 2] = ["--scopes", "messages:read,messages:write,org:write"];

async fn admin(stack: &Stack, flags: &[&str]) -> Member {
    stack.key("ana", &[&ADMIN, flags].concat()).await
}

/// One field of each item of a list.
async fn listed(client: &Member, list: &str, field: &str) -> Value {
    let page = client.get(list).await.expect(200);
    page["data"].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

fn under(list: &str, id: &Value) -> String {
    format!("/v2/{list}/{}", id.as_str().unwrap())
}

async fn send(agent: &Member, fields: Value) -> Answer {
    agent.post("/v2/messages", draft(fields)).await
}

/// Sends a message for each number, several at a time, and returns how many a quota refused.
async fn refused_among(agent: &Member, numbers: Range<usize>, fields: impl Fn(usize) -> Value) -> usize {
    let sending = stream::iter(numbers).map(|n| send(agent, fields(n))).buffer_unordered(8);
    let answers: Vec<_> = sending.collect().await;
    let refused = answers.into_iter().filter(|it| it.status != 201);
    refused.map(|it| it.problem(429, "quota_exceeded")).collect::<Vec<_>>().len()
}

/// No route shows what is left of a deleted project, so this looks in the database.
async fn leftovers(stack: &Stack) -> impl AsyncFn() -> i64 {
    let db = database(stack).await;
    let sql = "SELECT (SELECT COUNT(*) FROM ask_projects) + (SELECT COUNT(*) FROM ask_agents)
               + (SELECT COUNT(*) FROM ask_messages) + (SELECT COUNT(*) FROM ask_audience)
               + (SELECT COUNT(*) FROM ask_sessions) + (SELECT COUNT(*) FROM ask_grants)
               + (SELECT COUNT(*) FROM ask_contacts) + (SELECT COUNT(*) FROM ask_media)
               + (SELECT COUNT(*) FROM files) + (SELECT COUNT(*) FROM jobs) AS remaining";
    async move || db.read(async |conn| conn.one(sql, &[]).await?.get("remaining")).await.unwrap()
}

#[tokio::test]
async fn discovery_needs_no_token() {
    let stack = Stack::start().await;
    let nobody = Member::anonymous(stack.url());
    let offer = nobody.get("/v2").await.expect(200);
    assert_eq!(offer, nobody.get("/api/v2").await.expect(200));
    assert_eq!(offer["ask_types"], json!(["confirm", "choice", "text", "form", "multi"]));
    assert_eq!(
        json!([offer["limits"]["projects"], offer["sounds"][1], offer["scopes"][0]]),
        json!([1000, "chime", "messages:read"])
    );
    assert!(
        Member::anonymous(offer["jwks_url"].as_str().unwrap()).get("").await.expect(200)["keys"][0]["kid"]
            .is_string()
    );
    nobody.get("/v2/projects").await.problem(401, "unauthorized");
}

#[tokio::test]
async fn spellings_and_aliases_name_one_project() {
    let (stack, _, agent) = start().await;
    let admin = admin(&stack, &[]).await;
    let first = ask(&agent, json!({"project": "My App", "agent": "Deploy Bot"})).await;
    let again = ask(&agent, json!({"project": "my_app", "agent": "deploy-bot"})).await;
    assert_eq!((&first["project"], &first["agent"]), (&again["project"], &again["agent"]));
    let other = ask(&agent, json!({"project": "blog", "agent": "DEPLOYBOT"})).await;
    assert_eq!(listed(&agent, "/v2/projects", "name").await, json!(["blog", "My App"]));
    assert_eq!(listed(&agent, "/v2/agents?order=asc", "id").await, json!([first["agent"], other["agent"]]));
    assert_eq!(listed(&agent, "/v2/agents?project=MY-APP", "name").await, json!(["Deploy Bot"]));
    assert_eq!(listed(&agent, "/v2/agents?project=nothing", "name").await, json!([]));
    let cursor = agent.get("/v2/projects?limit=1").await.expect(200)["next_cursor"].take();
    let rest = format!("/v2/projects?after={}", cursor.as_str().unwrap());
    assert_eq!(listed(&agent, &rest, "slug").await, json!(["myapp"]));

    let change = json!({"name": "Shop", "aliases": ["Web Shop", "web-shop", "my-app", "Café"]});
    agent.patch("/v2/projects/my-app", change.clone()).await.problem(403, "insufficient_scope");
    let shop = admin.patch("/v2/projects/my-app", change).await.expect(200);
    assert_eq!(
        json!([shop["name"], shop["slug"], shop["aliases"]]),
        json!(["Shop", "myapp", ["café", "webshop"]])
    );
    assert_eq!(ask(&agent, json!({"project": "WEB_SHOP"})).await["project"], shop["id"]);

    for taken in [json!("Blog"), other["project"].clone()] {
        let change = json!({"name": "Lost", "aliases": ["fine", taken]});
        admin.patch("/v2/projects/myapp", change).await.problem(409, "alias_taken");
    }
    admin.patch("/v2/projects/blog", json!({"aliases": ["webshop"]})).await.problem(409, "alias_taken");
    assert_eq!(
        admin.patch("/v2/projects/blog", json!({"aliases": ["a", "!"]})).await.expect(400)["param"],
        "aliases[1]"
    );
    assert_eq!(agent.get(&under("projects", &shop["id"])).await.expect(200), shop);

    admin.patch("/v2/projects/webshop", json!({"aliases": []})).await.expect(200);
    agent.get("/v2/projects/webshop").await.problem(404, "not_found");
    for flags in [&["--org", "rival"][..], &["--test"]] {
        let stranger = self::admin(&stack, flags).await;
        stranger.delete(&under("projects", &shop["id"])).await.problem(404, "not_found");
        stranger.get(&under("agents", &first["agent"])).await.problem(404, "not_found");
        stranger.get(&under("recipients", &first["to"][0])).await.problem(404, "not_found");
    }
}

#[tokio::test]
async fn quotas_stop_new_names_until_a_project_is_deleted() {
    let (stack, _, agent) = start().await;
    let fields = |n| json!({"project": format!("p{n}"), "agent": format!("a{n}")});
    assert_eq!(refused_among(&agent, 0..996, fields).await, 0);
    assert_eq!(refused_among(&agent, 996..1004, |n| json!({"project": format!("p{n}")})).await, 4);
    assert_eq!(
        refused_among(&agent, 996..1004, |n| json!({"project": "p0", "agent": format!("a{n}")})).await,
        4
    );
    // A name that another project has is not new, and the other mode counts for itself.
    ask(&agent, json!({"project": "P-1", "agent": "A 2"})).await;
    ask(&stack.key("ana", &["--test"]).await, fields(2000)).await;

    admin(&stack, &[]).await.delete("/v2/projects/p3").await.expect(204);
    ask(&agent, fields(2000)).await;
    send(&agent, json!({"project": "p2001"})).await.problem(429, "quota_exceeded");
    send(&agent, json!({"project": "p0", "agent": "a2001"})).await.problem(429, "quota_exceeded");
}

#[tokio::test]
async fn appearance_passes_through_every_level_and_silence_wins() {
    let (stack, ana, agent) = start().await;
    let admin = admin(&stack, &[]).await;
    let from_bot = || json!({"agent": "bot"});
    let first = ask(&agent, from_bot()).await;
    let bot = under("agents", &first["agent"]);
    admin.patch("/v2/org", json!({"appearance": {"accent": "slate", "sound": "chime"}})).await.expect(200);
    for (client, level, accent) in [
        (&admin, "/v2/projects/default", "blue"),
        (&admin, &bot, "green"),
        (&ana, "/v2/recipients/me", "pink"),
    ] {
        client.patch(level, json!({"appearance": {"accent": accent}})).await.expect(200);
        client.patch(level, json!({})).await.expect(200);
        assert_eq!(agent.get(level).await.expect(200)["appearance"], json!({"accent": accent}));
        let seen = current(&ana, &ask(&agent, from_bot()).await).await;
        assert_eq!(seen["appearance"], json!({"accent": accent, "sound": "chime"}));
    }
    assert_eq!(ana.get("/v2/org").await.expect(200)["appearance"]["accent"], "slate");
    assert_eq!(ask(&agent, json!({"project": "other"})).await["appearance"]["accent"], "slate");

    let loud = json!({"accent": "red", "sound": "alert"});
    let message = ask(&agent, json!({"agent": "bot", "appearance": loud, "voice": {"speak": true}})).await;
    assert_eq!(current(&ana, &message).await["appearance"], loud);
    ana.patch("/v2/recipients/me", json!({"silent": true})).await.expect(200);
    let seen = current(&ana, &message).await;
    assert_eq!(json!([seen["appearance"], seen["voice"]]), json!([{"accent": "red", "sound": "none"}, null]));
    assert_eq!(current(&agent, &message).await["appearance"], loud);

    for level in ["/v2/org", "/v2/projects/default", &bot] {
        agent.patch(level, json!({"appearance": {}})).await.problem(403, "insufficient_scope");
        ana.patch(level, json!({"appearance": {}})).await.problem(403, "forbidden");
    }
}

#[tokio::test]
async fn bound_keys_and_members_see_only_their_own() {
    let (stack, ana, agent) = start().await;
    let (shop, bot) = (admin(&stack, &["--project", "shop"]).await, admin(&stack, &["--agent", "bot"]).await);
    let blog_editor = ask(&agent, json!({"project": "blog", "agent": "editor", "to": ["ext:ben"]})).await;
    assert_eq!(listed(&shop, "/v2/projects", "slug").await, json!([]));
    let shop_bot = ask(&agent, json!({"project": "shop", "agent": "bot"})).await;
    let shop_editor = ask(&agent, json!({"project": "shop", "agent": "editor", "to": ["ext:ben"]})).await;
    let docs_bot = ask(&agent, json!({"project": "docs", "agent": "bot", "to": ["ext:ben"]})).await;
    ask(&agent, json!({"project": "docs"})).await;

    for (client, projects, agents, hidden) in [
        (&shop, json!(["shop"]), json!([shop_editor["agent"], shop_bot["agent"]]), &blog_editor),
        (&bot, json!(["docs", "shop"]), json!([docs_bot["agent"], shop_bot["agent"]]), &shop_editor),
        (&ana, json!(["docs", "shop"]), json!([shop_bot["agent"]]), &docs_bot),
    ] {
        assert_eq!(listed(client, "/v2/projects", "slug").await, projects);
        assert_eq!(listed(client, "/v2/agents", "id").await, agents);
        assert_eq!(listed(client, "/v2/agents?project=blog", "id").await, json!([]));
        client.get("/v2/projects/shop").await.expect(200);
        client.get(&under("agents", &shop_bot["agent"])).await.expect(200);
        client.get("/v2/projects/blog").await.problem(404, "not_found");
        client.get(&under("agents", &hidden["agent"])).await.problem(404, "not_found");
        client.patch("/v2/org", json!({"appearance": {}})).await.problem(403, "forbidden");
        client.patch("/v2/projects/shop", json!({"aliases": ["next"]})).await.problem(403, "forbidden");
    }
    let plain = || json!({"appearance": {}});
    bot.patch(&under("agents", &shop_bot["agent"]), plain()).await.expect(200);
    bot.patch(&under("agents", &shop_editor["agent"]), plain()).await.problem(404, "not_found");
    bot.delete("/v2/projects/shop").await.problem(403, "forbidden");
    shop.delete("/v2/projects/blog").await.problem(404, "not_found");
    shop.patch("/v2/projects/shop", json!({"name": "Shop"})).await.expect(200);
}

#[tokio::test]
async fn a_key_names_recipients_and_only_they_set_their_preferences() {
    let (stack, ana, agent) = start().await;
    let ben = agent.post("/v2/recipients", json!({"external_id": "ben/2", "name": "Ben"})).await.expect(201);
    let again = agent.post("/v2/recipients", json!({"external_id": "ben/2", "name": "Other"})).await;
    assert_eq!(again.expect(201), ben);
    assert_eq!(agent.get("/v2/recipients/ext:ben%2F2").await.expect(200), ben);
    assert_eq!(ask(&agent, json!({"to": ["ext:ben/2"]})).await["to"], json!([ben["id"]]));
    let path = under("recipients", &ben["id"]);
    assert_eq!(agent.patch(&path, json!({"name": "Benjamin"})).await.expect(200)["name"], "Benjamin");
    for change in [json!({"silent": false}), json!({"appearance": {}})] {
        agent.patch(&path, change).await.problem(403, "forbidden");
    }
    for unknown in ["ext:cy", "rcp_1", "ben"] {
        agent.get(&format!("/v2/recipients/{unknown}")).await.problem(404, "not_found");
    }

    let own = ana.patch("/v2/recipients/me", json!({"name": "Ana", "silent": true})).await.expect(200);
    assert_eq!(json!([own["external_id"], own["name"], own["silent"]]), json!(["ana", "Ana", true]));
    assert_eq!(ana.get(&under("recipients", &own["id"])).await.expect(200), own);
    assert_eq!(agent.get("/v2/recipients/me").await.expect(200), own);
    assert_eq!(listed(&stack.member("cy").await, "/v2/recipients", "external_id").await, json!(["cy"]));
    assert_eq!(listed(&agent, "/v2/recipients", "external_id").await, json!(["cy", "ana", "ben/2"]));
    ana.get(&path).await.problem(404, "not_found");
    ana.patch("/v2/recipients/ext:ben%2F2", json!({"silent": true})).await.problem(404, "not_found");
    ana.post("/v2/recipients", json!({"external_id": "dee"})).await.problem(403, "forbidden");
}

#[tokio::test]
async fn deleting_a_project_hides_it_at_once_and_then_removes_it() {
    let (stack, ana, agent) = start().await;
    let admin = admin(&stack, &[]).await;
    let session = json!({"title": "Run", "project": "shop", "agent": "bot"});
    let session = agent.post("/v2/sessions", session).await.expect(201)["id"].take();
    let steers = format!("{}/steers", under("sessions", &session));
    ana.post(&steers, json!({"text": "Slower"})).await.expect(201);
    let options = json!([
        {"id": "always", "label": "Always", "decision": "approve", "grant": "session"},
        {"id": "no", "label": "No", "decision": "reject"},
    ]);
    let granting = json!({
        "project": "shop", "agent": "bot", "session": session,
        "action": {"name": "deploy"}, "ask": {"type": "confirm", "options": options},
    });
    answer(&ana, &ask(&agent, granting).await, json!({"option": "always"})).await.expect(201);
    let in_shop = || json!({"project": "shop"});
    let (file, unused) =
        (Upload::of(&agent, b"a", in_shop()).await, Upload::of(&agent, b"b", in_shop()).await);
    let change =
        json!({"aliases": ["store"], "appearance": {"icon": Upload::avatar(&agent, "shop").await.id}});
    let shop = admin.patch("/v2/projects/shop", change).await.expect(200);
    assert_eq!(
        refused_among(&agent, 0..250, |_| json!({"project": "shop", "title": "Secret recipe"})).await,
        0
    );

    let body = draft(json!({"project": "shop", "title": "Last", "attachments": [{"media": file.id}]}));
    let create = |client: &Member| {
        Answer::to(
            client.request(Method::POST, "/v2/messages?wait=50").header("idempotency-key", "k").json(&body),
        )
    };
    let (waiter, message) = tokio::join!(create(&stack.on_other_replica(&agent)), async {
        eventually("the ask", async || listed(&agent, "/v2/messages?limit=1", "title").await[0] == "Last")
            .await;
        let message = agent.get("/v2/messages?limit=1").await.expect(200)["data"][0].take();
        agent.delete("/v2/projects/shop").await.problem(403, "insufficient_scope");
        admin.delete("/v2/projects/store").await.expect(204);
        message
    });
    waiter.problem(404, "not_found");
    for list in ["messages", "sessions", "projects", "agents", "events"] {
        for client in [&agent, &ana] {
            assert_eq!(listed(client, &format!("/v2/{list}"), "id").await, json!([]), "{list}");
        }
    }
    for gone in [path(&message, ""), under("projects", &shop["id"]), file.path, unused.path] {
        agent.get(&gone).await.problem(404, "not_found");
    }
    admin.delete("/v2/projects/shop").await.problem(404, "not_found");

    let leftovers = leftovers(&stack).await;
    eventually("the purge", async || leftovers().await == 0 && !on_disk(&stack, "Secret recipe")).await;
    assert_eq!(download(&message["attachments"][0]).await.status(), 404);
    create(&agent).await.problem(404, "not_found");
    assert_eq!(leftovers().await, 0);
    let (new, other) = (ask(&agent, in_shop()).await, ask(&agent, json!({"project": "store"})).await);
    assert!(new["project"] != shop["id"] && new["project"] != other["project"]);
}

#[tokio::test]
async fn a_deleted_projects_decisions_stay_in_the_audit_without_their_content() {
    let (stack, ana, agent) = start().await;
    let (before, secret) = (
        ask(&agent, json!({})).await,
        json!({"project": "shop", "title": "Secret recipe", "ask": {"type": "text"}}),
    );
    let decided =
        answer(&ana, &ask(&agent, secret.clone()).await, json!({"text": "Secret recipe"})).await.expect(201);
    ask(&agent, secret).await;
    let after = ask(&agent, json!({})).await;
    admin(&stack, &[]).await.delete("/v2/projects/shop").await.expect(204);

    let audit = async || stack.run(&["audit", "--content"]).await;
    eventually("the purge", async || !audit().await.contains("Secret recipe")).await;
    let lines: Vec<Value> = audit().await.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(super::texts(&lines, "/id"), super::texts([&before, &decided, &after], "/id"));
    let expected = json!({
        "project": "shop", "decision": "respond", "receipt": decided["resolution"]["receipt"],
        "decided_by": {"id": decided["to"][0], "member": "ana"},
    });
    assert_has(&lines[1], expected);
    assert!(lines[1]["erased_at"].is_string());
}

#[tokio::test]
async fn no_project_passes_for_the_assistants() {
    let (stack, ana, agent) = start().await;
    let (admin, sent) = (admin(&stack, &[]).await, ask(&agent, json!({"project": "shop"})).await);
    let upload = |name| json!({"project": name, "filename": "a", "content_type": "text/plain", "size": 1, "sha256": "0".repeat(64)});
    for name in ["Assistants", "#assistants", " ASSIST-ANTS "] {
        send(&agent, json!({"project": name})).await.invalid("project");
        agent.post("/v2/messages/preview", draft(json!({"project": name}))).await.invalid("project");
        agent.post("/v2/sessions", json!({"title": "Run", "project": name})).await.invalid("project");
        agent.post("/v2/media/uploads", upload(name)).await.invalid("project");
        admin.patch("/v2/projects/shop", json!({"name": name})).await.invalid("name");
        admin.patch("/v2/projects/shop", json!({"aliases": [name]})).await.invalid("aliases[0]");
    }

    // As 0.1.0 stored it.
    for sql in [
        "UPDATE ask_projects SET name = 'Assistants', key = 'assistants'",
        "UPDATE ask_project_keys SET key = 'assistants' WHERE key = 'shop'",
    ] {
        database(&stack).await.write(async |tx| tx.execute(sql, &[]).await).await.unwrap();
    }
    let again = ask(&agent, json!({"project": "Assistants"})).await;
    for message in [again, current(&ana, &sent).await] {
        assert_has(&message, json!({"project": sent["project"], "project_name": "API project Assistants"}));
    }
}

#[tokio::test]
async fn a_file_that_is_in_use_elsewhere_outlives_its_project() {
    let (stack, ana, agent) = start().await;
    let admin = admin(&stack, &[]).await;
    let (avatar, file) =
        (Upload::avatar(&agent, "shop").await, Upload::of(&agent, b"a", json!({"project": "shop"})).await);
    admin.patch("/v2/org", json!({"appearance": {"icon": avatar.id}})).await.expect(200);
    let elsewhere = ask(&agent, json!({"project": "blog", "attachments": [{"media": file.id}]})).await;
    ask(&agent, json!({"project": "shop", "attachments": [{"media": file.id}]})).await;
    let unused = agent.get(&Upload::avatar(&agent, "shop").await.path).await.expect(200);

    admin.delete("/v2/projects/shop").await.expect(204);
    // A download that is under way when the bytes go is cut off.
    let fetch = || signed(Method::GET, unused["url"].as_str().unwrap()).send();
    eventually("the purge", async || fetch().await.is_ok_and(|response| response.status() == 404)).await;
    assert_eq!(download(&current(&ana, &elsewhere).await["attachments"][0]).await.status(), 200);
    assert_eq!(download(&ana.get(&avatar.path).await.expect(200)).await.status(), 200);
}

#[tokio::test]
async fn sending_while_a_project_is_deleted_fails_nothing_and_leaves_nothing() {
    let (stack, _, agent) = start().await;
    let (admin, elsewhere) = (admin(&stack, &[]).await, stack.on_other_replica(&agent));
    for _ in 0..20 {
        ask(&agent, json!({"project": "shop"})).await;
        let sending = (0..6).map(|n| ask(&elsewhere, json!({"project": "shop", "agent": format!("a{n}")})));
        tokio::join!(join_all(sending), admin.delete("/v2/projects/shop")).1.expect(204);
    }
    ask(&agent, json!({"project": "shop"})).await;
    admin.delete("/v2/projects/shop").await.expect(204);
    let leftovers = leftovers(&stack).await;
    eventually("the purges", async || leftovers().await == 0).await;
}
