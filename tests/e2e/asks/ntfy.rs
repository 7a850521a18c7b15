//! Notifications through ntfy: the real one, and a stand-in where a test needs it to fail or to stall.

use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    answer, approve, ask, current, path,
    receiver::{MY_TOPIC, Receiver, channels, put_topic, reaches, start_open},
};
use crate::harness::{Answer, Member, Process, becomes_ready, eventually, free_port};

/// A server with no upstream, that serves only the holder of its token.
struct Ntfy {
    client: Member,
    url: String,
    _process: Process,
    _folder: TempDir,
}

impl Ntfy {
    async fn for_topic_of(person: &Member) -> Self {
        const TOKEN: &str = "tk_0123456789abcdefghijklmnopqrs";
        // The user needs a password's hash. No password has this one.
        let user = format!("ana:$2a$10${}:admin", ".".repeat(53));
        let (folder, port) = (TempDir::new().unwrap(), free_port());
        std::fs::write(folder.path().join("server.yml"), "").unwrap();
        let mut command = Command::new("ntfy");
        command.current_dir(folder.path()).args(["serve", "--config", "server.yml"]);
        command.args([
            "--listen-http",
            &format!("127.0.0.1:{port}"),
            "--visitor-request-limit-burst",
            "100000",
        ]);
        command.args(["--auth-file", "auth.db", "--auth-default-access", "deny-all"]);
        command.args(["--auth-users", &user, "--auth-tokens", &format!("ana:{TOKEN}")]);
        let mut process = Process::start(command, folder.path().join("ntfy.log"));
        process.listens_on(port).await;
        let url = format!("http://127.0.0.1:{port}");
        becomes_ready(&format!("{url}/v1/health")).await;
        put_topic(person, json!({"url": format!("{url}/phone"), "token": TOKEN})).await.expect(200);
        Self { client: Member::new(&url, "", TOKEN), url, _process: process, _folder: folder }
    }

    /// Waits for the topic's event with this index.
    async fn event(&self, index: usize) -> Value {
        let mut event = None;
        eventually("a notification", async || {
            let response = self.client.request(Method::GET, "/phone/json?poll=1").send().await.unwrap();
            event = response
                .text()
                .await
                .unwrap()
                .lines()
                .nth(index)
                .map(|line| serde_json::from_str(line).unwrap());
            event.is_some()
        })
        .await;
        event.unwrap()
    }
}

/// Does what the app does.
async fn press(button: &Value) -> Answer {
    let text = |field: &str| button[field].as_str().unwrap().to_owned();
    let mut request = Member::anonymous(&text("url")).request(text("method").parse().unwrap(), "");
    for (name, value) in button["headers"].as_object().unwrap() {
        request = request.header(name, value.as_str().unwrap());
    }
    Answer::to(request.body(text("body"))).await
}

async fn notify(agent: &Member, notice: Value) -> Value {
    agent.post("/v2/messages", notice).await.expect(201)
}

async fn stand_in(person: &Member, status: u16) -> Receiver {
    let server = Receiver::replying(status).await;
    put_topic(person, json!({"url": format!("{}/ntfy/phone", server.url)})).await.expect(200);
    server
}

#[tokio::test]
#[ignore = "needs ntfy"]
async fn a_button_answers_and_the_notification_is_cleared() {
    let (stack, ana, agent) = start_open().await;
    let ntfy = Ntfy::for_topic_of(&ana).await;
    let message = ask(&agent, json!({"body": "**Now**", "project": "shop", "priority": "high"})).await;
    let shown = ntfy.event(0).await;
    assert_eq!(
        [&shown["title"], &shown["message"], &shown["priority"]],
        [&json!("Deploy?"), &json!("shop\n**Now**"), &json!(4)]
    );
    assert!(
        shown["click"].as_str().unwrap().contains(&format!("/answer/{}#", message["id"].as_str().unwrap()))
    );
    let sent = reaches(&agent, &message, &["ntfy sent", "web sent"]).await;
    assert_eq!((&sent["delivery"]["status"], &sent["version"]), (&json!("sent"), &json!(1)));

    let resolution = press(&shown["actions"][1]).await.expect(201)["resolution"].take();
    assert_eq!([&resolution["decision"], &resolution["assurance"]], ["reject", "link"]);
    press(&shown["actions"][0]).await.problem(409, "already_settled");
    let cleared = ntfy.event(1).await;
    assert_eq!(
        (&cleared["event"], &cleared["sequence_id"]),
        (&json!("message_delete"), &shown["sequence_id"])
    );
    assert!(!stack.logs().contains(&ntfy.client.token));

    put_topic(&ana, json!({"url": format!("{}/phone", ntfy.url), "token": null})).await.expect(200);
    let refused = reaches(&agent, &ask(&agent, json!({})).await, &["ntfy queued http_403", "web sent"]).await;
    assert_eq!([&refused["delivery"]["status"], &refused["delivery"]["reason"]], ["queued", "http_403"]);
}

#[tokio::test]
#[ignore = "needs ntfy"]
async fn text_stays_text_and_sensitive_content_stays_home() {
    let (_stack, ana, agent) = start_open().await;
    let ntfy = Ntfy::for_topic_of(&ana).await;
    let (title, label) = ("Ké\r\nX-Priority: 5 =?utf-8?q?=41?= {{.a}}", "=?utf-8?q?=22?=, \"x\"; view");
    let options = json!([{"id": "a", "label": label}, {"id": "b", "label": ""}]);
    ask(
        &agent,
        json!({"title": title, "body": "😀".repeat(500), "ask": {"type": "choice", "options": options}}),
    )
    .await;
    let shown = ntfy.event(0).await;
    let visible = |text: &Value| text.as_str().unwrap().replace('\u{2060}', "");
    let texts = [&shown["title"], &shown["actions"][0]["label"], &shown["actions"][1]["label"]];
    assert_eq!(texts.map(visible), [title, label, "b"]);
    assert_eq!(
        (visible(&shown["message"]), &shown["priority"]),
        (format!("default\n{}", "😀".repeat(500)), &json!(3))
    );

    let hushed = json!({"title": "Hush", "body": "Hush", "project": "hush", "sensitive": true, "appearance": {"sound": "none"}});
    ask(&agent, hushed).await;
    let shown = ntfy.event(1).await;
    assert!(!shown.to_string().to_lowercase().contains("hush"), "{shown}");
    assert_eq!((&shown["actions"], &shown["priority"]), (&Value::Null, &json!(2)));
    assert!(shown["click"].as_str().unwrap().contains("/inbox/msg_"), "an answer link would open the ask");
}

#[tokio::test]
#[ignore = "needs ntfy"]
async fn a_collapse_key_replaces_within_its_project() {
    let (_stack, ana, agent) = start_open().await;
    let (ntfy, mut shown) = (Ntfy::for_topic_of(&ana).await, Vec::new());
    for (n, (project, key)) in
        [("a", "büild 1"), ("a", "büild 1"), ("b", "büild 1"), ("a", "other")].iter().enumerate()
    {
        notify(&agent, json!({"title": "Progress", "project": project, "collapse_key": key})).await;
        shown.push(ntfy.event(n).await);
    }
    assert!(shown[0]["click"].as_str().unwrap().contains("/inbox/msg_"));
    let replaces: Vec<_> = shown.iter().map(|it| it["sequence_id"] == shown[0]["sequence_id"]).collect();
    assert_eq!(replaces, [true, true, false, false]);
}

#[tokio::test]
async fn an_older_notice_never_overtakes_a_newer_one() {
    let (_stack, ana, agent) = start_open().await;
    let server = stand_in(&ana, 200).await;
    server.hold();
    let progress = |title| notify(&agent, json!({"title": title, "collapse_key": "build"}));
    let first = progress("10%").await;
    server.at_least(1).await;
    let (second, third) = (progress("50%").await, progress("90%").await);
    server.reply(200, &[]);

    reaches(&agent, &third, &["ntfy sent", "web sent"]).await;
    assert_eq!(channels(&current(&agent, &first).await), ["ntfy sent", "web sent"]);
    assert_eq!(channels(&current(&agent, &second).await), ["ntfy suppressed replaced", "web sent"]);
    let sent: Vec<_> = server.all().into_iter().map(|it| json!([it.path, it.json["title"]])).collect();
    assert_eq!(sent, [json!(["/ntfy/", "10%"]), json!(["/ntfy/", "90%"])]);
}

#[tokio::test]
async fn what_settles_or_is_erased_before_it_is_sent_is_suppressed() {
    let (_stack, ana, agent) = start_open().await;
    let server = stand_in(&ana, 200).await;
    server.reply(429, &[("retry-after", "3600")]);
    let (question, notice) = (ask(&agent, json!({})).await, notify(&agent, json!({"title": "Done"})).await);
    for message in [&question, &notice] {
        let waiting = reaches(&agent, message, &["ntfy queued http_429", "web sent"]).await;
        assert_eq!(waiting["delivery"]["status"], "queued");
    }
    server.reply(200, &[]);
    approve(&ana, &question).await;
    agent.delete(&path(&notice, "")).await.expect(204);

    assert!(server.at_least(4).await[2..].iter().all(|request| request.method == Method::DELETE));
    assert_eq!(channels(&current(&agent, &question).await), ["ntfy suppressed answered", "web sent"]);
    assert_eq!(channels(&current(&agent, &notice).await), ["ntfy suppressed erased", "web sent"]);
}

#[tokio::test]
async fn an_ask_that_settles_on_its_way_is_cleared_after_it_arrives() {
    let (_stack, ana, agent) = start_open().await;
    let server = stand_in(&ana, 200).await;
    server.hold();
    let message = ask(&agent, json!({})).await;
    let tag = server.at_least(1).await[0].json["sequence_id"].as_str().unwrap().to_owned();
    approve(&ana, &message).await;
    server.reply(200, &[]);
    assert_eq!(server.at_least(2).await[1].path, format!("/ntfy/phone/{tag}"));
    assert_eq!(channels(&current(&agent, &message).await), ["ntfy sent", "web sent"]);
}

#[tokio::test]
async fn steers_granted_asks_and_test_keys_ring_no_device() {
    let (stack, ana, agent) = start_open().await;
    let session = agent.post("/v2/sessions", json!({"title": "Nightly"})).await.expect(201)["id"].take();
    let options = json!([
        {"id": "always", "label": "Always", "decision": "approve", "grant": "session"},
        {"id": "no", "label": "No", "decision": "reject"},
    ]);
    let request =
        json!({"session": session, "action": {"name": "ls"}, "ask": {"type": "confirm", "options": options}});
    answer(&ana, &ask(&agent, request.clone()).await, json!({"option": "always"})).await.expect(201);
    let server = stand_in(&ana, 200).await;

    assert_eq!(channels(&ask(&agent, request).await), ["ntfy suppressed answered", "web sent"]);
    let steers = format!("/v2/sessions/{}/steers", session.as_str().unwrap());
    assert_eq!(channels(&ana.post(&steers, json!({"text": "faster"})).await.expect(201)), ["web sent"]);
    let tester = stack.key("ana", &["--test"]).await;
    assert_eq!(channels(&ask(&tester, json!({})).await), ["web suppressed test_mode"]);
    reaches(&agent, &ask(&agent, json!({})).await, &["ntfy sent", "web sent"]).await;
    assert_eq!(server.all().len(), 1);
}

#[tokio::test]
async fn a_topic_that_strangers_could_find_gets_no_content_and_no_answer_link() {
    let ((_stack, ana, agent), server) = (start_open().await, Receiver::replying(200).await);
    let named = server.url.replace("127.0.0.1", "localhost");
    for (n, (topic, guessable)) in [
        (json!({"url": format!("{named}/ana-phone")}), true),
        (json!({"url": format!("{named}/ana-phone"), "token": "tk_1"}), false),
        (json!({"url": format!("{named}/9f86d081884c7d659a2feaa0c55ad015")}), false),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(put_topic(&ana, topic).await.expect(200)["guessable"] == true, guessable);
        ask(&agent, json!({})).await;
        let sent = server.at_least(n + 1).await.remove(n).text;
        assert_eq!([sent.contains("Deploy?"), sent.contains("lnk_")], [!guessable; 2], "{sent}");
    }
}

#[tokio::test]
async fn a_topic_says_whether_it_works_and_keeps_its_token_while_its_url_stays() {
    let ((_stack, ana, agent), server) = (start_open().await, Receiver::replying(200).await);
    let url = format!("{}/phone", server.url);
    let save = async |topic| put_topic(&ana, topic).await.expect(200);
    assert!(save(json!({"url": url, "token": "tk_wrong"})).await["last_attempt"].is_null());
    server.reply(403, &[("retry-after", "3600")]);
    reaches(&agent, &ask(&agent, json!({})).await, &["ntfy queued http_403", "web sent"]).await;
    assert_eq!(ana.get(MY_TOPIC).await.expect(200)["last_attempt"]["failure"], "http_403");
    assert_eq!(save(json!({"url": url})).await["last_attempt"]["failure"], "http_403");

    assert!(save(json!({"url": url, "token": "tk_right"})).await["last_attempt"].is_null());
    assert_eq!(save(json!({"url": url})).await["has_token"], true);
    server.reply(200, &[]);
    reaches(&agent, &ask(&agent, json!({})).await, &["ntfy sent", "web sent"]).await;
    assert_eq!(server.all()[1].headers["authorization"], "Bearer tk_right");
    let attempt = ana.get(MY_TOPIC).await.expect(200)["last_attempt"].take();
    assert!(attempt["at"].is_string() && attempt["failure"].is_null(), "{attempt}");

    assert_eq!(save(json!({"url": url, "token": null})).await["has_token"], false);
    save(json!({"url": url, "token": "tk_right"})).await;
    assert_eq!(save(json!({"url": format!("{url}-2")})).await["has_token"], false);
}

#[tokio::test]
async fn only_the_member_manages_their_topic() {
    let ((stack, ana, agent), server) = (start_open().await, Receiver::replying(200).await);
    let (ben, url) = (stack.member("ben").await, format!("{}/phone", server.url));
    let warnings = async || {
        agent.post("/v2/messages/preview", json!({"title": "Hi"})).await.expect(200)["warnings"].to_string()
    };
    assert!(warnings().await.contains("has no device"));
    let topic = put_topic(&ana, json!({"url": url, "token": "tk_secret"})).await.expect(200);
    assert_eq!((&topic["url"], &topic["has_token"]), (&json!(url), &json!(true)));
    assert!(!topic.to_string().contains("tk_secret"));
    assert_eq!((ana.get(MY_TOPIC).await.expect(200), warnings().await), (topic, "[]".into()));

    ben.get(MY_TOPIC).await.problem(404, "not_found");
    agent.get(MY_TOPIC).await.problem(403, "forbidden");
    agent.delete(MY_TOPIC).await.problem(403, "forbidden");
    put_topic(&agent, json!({"url": url})).await.problem(403, "forbidden");
    for (bad, param) in [
        (json!({"url": server.url}), "url"),
        (json!({"url": format!("{url}?x=1")}), "url"),
        (json!({"url": url, "token": "a\r\nb"}), "token"),
    ] {
        assert_eq!(put_topic(&ana, bad).await.problem(400, "invalid_request")["param"], param);
    }

    let message = ask(&agent, json!({"to": ["ext:ana", "ext:ben"]})).await;
    reaches(&agent, &message, &["ntfy sent", "web sent", "web sent"]).await;
    assert_eq!(channels(&current(&ana, &message).await), ["ntfy sent", "web sent"]);
    assert_eq!(channels(&current(&ben, &message).await), ["web sent"]);
    ana.delete(MY_TOPIC).await.expect(204);
    assert_eq!(channels(&ask(&agent, json!({})).await), ["web sent"]);
}
