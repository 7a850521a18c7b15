//! Webhooks, the queue behind them, and the address guard.

use std::collections::HashSet;

use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    approve, ask, assert_has, current, path,
    receiver::{ALLOW_PRIVATE, Received, Receiver, add_webhook, channels, put_topic, reaches, start_open},
    start, start_for_a_burst, with_people,
};
use crate::harness::{Answer, Member, Stack};

const WEBHOOKS: &str = "/v2/webhooks";

fn header<'a>(request: &'a Received, name: &str) -> &'a str {
    request.headers[name].to_str().unwrap()
}

fn is_signed_by(request: &Received, webhook: &Value) -> bool {
    let secret = BASE64_STANDARD.decode(webhook["secret"].as_str().unwrap().strip_prefix("whsec_").unwrap());
    let signed =
        [header(request, "webhook-id"), header(request, "webhook-timestamp"), &request.text].join(".");
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &secret.unwrap()), signed.as_bytes());
    header(request, "webhook-signature") == format!("v1,{}", BASE64_STANDARD.encode(tag))
}

fn address(webhook: &Value) -> String {
    format!("{WEBHOOKS}/{}", webhook["id"].as_str().unwrap())
}

async fn listed(key: &Member, query: &str) -> Vec<Value> {
    let page = key.get(&format!("{WEBHOOKS}{query}")).await.expect(200);
    page["data"].as_array().unwrap().iter().map(|webhook| webhook["id"].clone()).collect()
}

#[tokio::test]
async fn a_webhook_gets_the_signed_events_that_it_asked_for() {
    let ((stack, ana, agent), receiver) = (start_open().await, Receiver::replying(204).await);
    let wish = json!({"url": format!("{}/secret-path", receiver.url), "events": ["message.answered"]});
    let webhook = agent.post(WEBHOOKS, wish).await.expect(201);
    let message = ask(&agent, json!({"metadata": {"run": "7"}})).await;
    assert_eq!(channels(&message), ["web sent"]);
    let answered = approve(&ana, &message).await;
    assert_eq!(channels(&answered), ["web sent"], "a recipient learns of no webhook");

    let delivered = reaches(&agent, &message, &["web sent", "webhook delivered"]).await;
    assert_eq!((&delivered["version"], &delivered["updated_at"]), (&json!(2), &answered["updated_at"]));
    assert_eq!(delivered["delivery"]["status"], "sent");
    let [request] = &receiver.all()[..] else { panic!("not one request") };
    assert!(is_signed_by(request, &webhook));
    let event = &request.json;
    assert_eq!((&event["type"], &event["timestamp"]), (&json!("message.answered"), &event["created_at"]));
    assert_eq!(
        (&event["data"]["resolution"], &event["data"]["metadata"]["run"]),
        (&delivered["resolution"], &json!("7"))
    );
    assert!(!stack.logs().contains(webhook["secret"].as_str().unwrap()));
}

#[tokio::test]
async fn a_retry_survives_a_crash_keeps_its_id_and_omits_what_was_erased() {
    let ((mut stack, _, agent), receiver) = (start_open().await, Receiver::replying(503).await);
    let wish = json!({"url": format!("{}/secret-path", receiver.url), "events": ["message.created"]});
    let webhook = agent.post(WEBHOOKS, wish).await.expect(201);
    let message = ask(&agent, json!({"body": "the launch code"})).await;
    reaches(&agent, &message, &["web sent", "webhook queued http_503"]).await;
    agent.delete(&path(&message, "")).await.expect(204);
    stack.kill();
    receiver.reply(200, &[]);
    stack.restart().await;

    reaches(&agent, &message, &["web sent", "webhook delivered"]).await;
    let [first, .., last] = &receiver.all()[..] else { panic!("no retry") };
    assert_eq!(header(first, "webhook-id"), header(last, "webhook-id"));
    assert!(is_signed_by(last, &webhook));
    assert!(first.text.contains("the launch code") && !last.text.contains("the launch code"));
    for secret in ["secret-path", "the launch code", "words of the receiver"] {
        assert!(!stack.logs().contains(secret), "{secret}");
    }
}

#[tokio::test]
async fn refusals_and_redirects_are_tried_again_and_retry_after_puts_that_off() {
    let (_stack, _, agent) = start_open().await;
    let [missing, moved, elsewhere, busy] = &join_all([404, 200, 200, 200].map(Receiver::replying)).await[..]
    else {
        unreachable!()
    };
    moved.reply(307, &[("location", &elsewhere.url)]);
    busy.reply(429, &[("retry-after", "3600")]);
    for receiver in [missing, busy] {
        add_webhook(&agent, &receiver.url).await;
    }
    let redirecting = add_webhook(&agent, &moved.url).await;
    let message = ask(&agent, json!({})).await;

    missing.at_least(1).await;
    missing.reply(200, &[]);
    moved.at_least(2).await;
    agent.delete(&address(&redirecting)).await.expect(204);
    let expected = ["web sent", "webhook delivered", "webhook queued http_429", "webhook suppressed removed"];
    reaches(&agent, &message, &expected).await;
    assert_eq!([elsewhere, busy].map(|receiver| receiver.all().len()), [0, 1]);
}

#[tokio::test]
async fn a_webhook_that_is_gone_is_disabled_and_says_why() {
    let ((_stack, _, agent), receiver) = (start_open().await, Receiver::replying(410).await);
    let enable = format!("{}/enable", address(&add_webhook(&agent, &receiver.url).await));
    let first =
        reaches(&agent, &ask(&agent, json!({})).await, &["web sent", "webhook failed http_410"]).await;
    let disabled = agent.get(WEBHOOKS).await.expect(200)["data"][0].take();
    let why = json!({"reason": "http_410", "message": first["id"], "event": "message.created", "will_retry": false});
    assert_has(&disabled["last_failure"], why);
    assert_eq!(disabled["disabled_at"], disabled["last_failure"]["at"]);
    assert_eq!(channels(&ask(&agent, json!({})).await), ["web sent", "webhook suppressed disabled"]);

    receiver.reply(200, &[]);
    assert_eq!(agent.post(&enable, json!({})).await.expect(200).get("disabled_at"), None);
    reaches(&agent, &ask(&agent, json!({})).await, &["web sent", "webhook delivered"]).await;
    assert_eq!(receiver.all().len(), 2);
}

#[tokio::test]
async fn a_stalled_receiver_holds_up_nobody_and_nothing_is_sent_twice() {
    const COUNT: usize = 60;
    let (stack, _, agent) = start_open().await;
    let (stalled, quick) = (Receiver::replying(200).await, Receiver::replying(200).await);
    stalled.hold();
    add_webhook(&agent, &stalled.url).await;
    add_webhook(&agent, &quick.url).await;
    let replicas = [agent.clone(), stack.on_other_replica(&agent)];
    let mut messages = Vec::new();
    while messages.len() < COUNT {
        messages.extend(join_all(replicas.iter().map(|replica| ask(replica, json!({})))).await);
    }
    quick.at_least(COUNT).await;
    assert!(stalled.all().len() < COUNT);

    stalled.reply(200, &[]);
    for message in &messages {
        reaches(&agent, message, &["web sent", "webhook delivered", "webhook delivered"]).await;
    }
    let ids: HashSet<_> =
        quick.all().iter().map(|request| header(request, "webhook-id").to_owned()).collect();
    assert_eq!((quick.all().len(), ids.len()), (COUNT, COUNT));
}

#[tokio::test]
async fn a_receiver_that_never_answers_times_out_and_an_endless_answer_is_cut_short() {
    let ((_stack, _, agent), silent) = (start_open().await, Receiver::replying(200).await);
    silent.hold();
    let chunks = || futures_util::stream::repeat_with(|| Ok::<_, std::io::Error>(vec![0; 4096]));
    let endless = axum::Router::new().fallback(async move || axum::body::Body::from_stream(chunks()));
    add_webhook(&agent, &silent.url).await;
    add_webhook(&agent, &crate::harness::serve(endless).await).await;
    let message = ask(&agent, json!({})).await;
    reaches(&agent, &message, &["web sent", "webhook delivered", "webhook queued timeout"]).await;
}

#[tokio::test]
async fn a_webhook_hears_only_what_its_key_sees() {
    let ((stack, _, agent), receiver) = (start_open().await, Receiver::replying(200).await);
    let bound = stack.key("ana", &["--project", "my-shop", "--agent", "Buyer"]).await;
    let (tester, stranger) =
        (stack.key("ana", &["--test"]).await, stack.key("ana", &["--org", "other"]).await);
    let narrow = add_webhook(&bound, &format!("{}/bound", receiver.url)).await;
    add_webhook(&tester, &format!("{}/test", receiver.url)).await;
    add_webhook(&stranger, &format!("{}/stranger", receiver.url)).await;

    for origin in [json!({"project": "my-shop"}), json!({"agent": "buyer"})] {
        assert_eq!(channels(&ask(&agent, origin).await), ["web sent"]);
    }
    let seen = ask(&agent, json!({"project": "My_Shop", "agent": "buyer"})).await;
    reaches(&agent, &seen, &["web sent", "webhook delivered"]).await;
    let trial = ask(&tester, json!({})).await;
    let trial = reaches(&tester, &trial, &["web suppressed test_mode", "webhook delivered"]).await;
    assert_eq!(
        (&trial["delivery"]["status"], &trial["delivery"]["reason"]),
        (&json!("suppressed"), &json!("test_mode"))
    );
    let heard: Vec<_> =
        receiver.all().into_iter().map(|it| (it.path, it.json["data"]["id"].clone())).collect();
    assert_eq!(heard, [("/bound".into(), seen["id"].clone()), ("/test".into(), trial["id"].clone())]);

    let wide = add_webhook(&agent, &receiver.url).await;
    assert_eq!(listed(&agent, "").await, [wide["id"].clone(), narrow["id"].clone()]);
    assert_eq!(listed(&bound, "").await, [narrow["id"].clone()]);
    for key in [&bound, &tester, &stranger] {
        key.delete(&address(&wide)).await.problem(404, "not_found");
    }
}

#[tokio::test]
async fn webhooks_are_managed_with_a_scope_and_within_a_limit() {
    let ((stack, ana, agent), receiver) =
        (start_for_a_burst(ALLOW_PRIVATE).await, Receiver::replying(200).await);
    let wish = json!({"url": receiver.url});
    ana.post(WEBHOOKS, wish.clone()).await.problem(403, "forbidden");
    for scopes in ["webhooks:write", "messages:read"] {
        let key = stack.key("ana", &["--scopes", scopes]).await;
        key.post(WEBHOOKS, wish.clone()).await.problem(403, "insufficient_scope");
    }
    let sessions = json!({"url": receiver.url, "events": ["session.ended"]});
    assert_eq!(agent.post(WEBHOOKS, sessions).await.problem(400, "invalid_request")["param"], "events[0]");

    let create =
        || Answer::to(agent.request(Method::POST, WEBHOOKS).header("idempotency-key", "k").json(&wish));
    let first = create().await.expect(201);
    assert_eq!(create().await.expect(201), first);
    for _ in 0..17 {
        add_webhook(&agent, &receiver.url).await;
    }
    let racing = join_all((0..5).map(|_| agent.post(WEBHOOKS, wish.clone()))).await;
    assert_eq!(racing.iter().filter(|answer| answer.status == 201).count(), 2);
    agent.post(WEBHOOKS, wish.clone()).await.problem(429, "quota_exceeded");

    let page = agent.get(&format!("{WEBHOOKS}?limit=19")).await.expect(200);
    assert!(!page.to_string().contains("secret"));
    assert_eq!(
        listed(&agent, &format!("?after={}", page["next_cursor"].as_str().unwrap())).await,
        [first["id"].clone()]
    );

    // A message has no more entries than there can be webhooks at once.
    let message = ask(&agent, json!({})).await;
    agent.delete(&address(&first)).await.expect(204);
    agent.delete(&address(&first)).await.problem(404, "not_found");
    add_webhook(&agent, &receiver.url).await;
    approve(&ana, &message).await;
    assert_eq!(channels(&current(&agent, &message).await).len(), 1 + 20);
}

#[tokio::test]
async fn private_and_malformed_urls_are_refused() {
    let ((_stack, ana, agent), receiver) = (start().await, Receiver::replying(200).await);
    let at = |start: &str| format!("{}/topic", receiver.url.replace("http://127.0.0.1", start));
    let starts = [
        "http://127.0.0.1",
        "http://localhost",
        "http://2130706433",
        "http://[::ffff:127.0.0.1]",
        "ftp://127.0.0.1",
    ];
    let refused = starts.map(|start| (at(start), "url_not_allowed"));
    for (url, code) in refused.into_iter().chain([("/topic".into(), "invalid_request")]) {
        assert_eq!(agent.post(WEBHOOKS, json!({"url": url})).await.problem(400, code)["param"], "url");
        assert_eq!(put_topic(&ana, json!({"url": url})).await.problem(400, code)["param"], "url");
    }
    let with_password = agent.post(WEBHOOKS, json!({"url": at("http://me:pw@127.0.0.1")})).await;
    assert!(with_password.problem(400, "url_not_allowed")["detail"].as_str().unwrap().contains("password"));
    assert!(receiver.all().is_empty());
}

#[tokio::test]
async fn each_delivery_checks_its_address_again_and_uses_no_proxy() {
    let (receiver, proxy) = (Receiver::replying(200).await, Receiver::replying(200).await);
    let stack =
        Stack::with().settings(ALLOW_PRIVATE).variable("HTTP_PROXY", &proxy.url).variable("NO_PROXY", "");
    let (mut stack, _, agent) = with_people(stack.start().await).await;
    add_webhook(&agent, &receiver.url).await;
    add_webhook(&agent, &receiver.url.replace("127.0.0.1", "localhost")).await;
    reaches(&agent, &ask(&agent, json!({})).await, &["web sent", "webhook delivered", "webhook delivered"])
        .await;

    let config = stack.folder().join("liaison.toml");
    std::fs::write(&config, std::fs::read_to_string(&config).unwrap().replace(ALLOW_PRIVATE, "")).unwrap();
    stack.restart().await;
    let refused = "webhook failed url_not_allowed";
    reaches(&agent, &ask(&agent, json!({})).await, &["web sent", refused, refused]).await;
    assert_eq!((receiver.all().len(), proxy.all().len()), (2, 0));
}
