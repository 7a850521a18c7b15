//! Sign-out, revoking a token, disabling and erasing a member, and rotating the token key.

use std::{process::Stdio, time::Duration};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::get_current_timestamp;
use liaison_platform::{
    bus::Bus,
    db::{Db, Location},
    keys::{Es256, Purpose},
};
use liaison_proto::{
    ask::{FollowEventsRequest, event_service_client::EventServiceClient},
    worker::{LeaseTurnsRequest, worker_service_client::WorkerServiceClient},
};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tonic::Code;

use super::{
    open::{Open, as_promised, read},
    trusting,
};
use crate::{
    asks::receiver::{ALLOW_PRIVATE, MY_TOPIC, Receiver, put_topic},
    grpc::{channel, with_token},
    harness::{Answer, Issuer, Member, Stack, eventually, text_of},
    sign_in::{self, with_pkce},
};

/// Waits until both replicas answer the caller's requests with `status`.
async fn gets(stack: &Stack, caller: &Member, status: u16) {
    for caller in [caller.clone(), stack.on_other_replica(caller)] {
        let answers = eventually("a status", async || caller.get("/v2/messages").await.status == status);
        if status == 401 { as_promised("a request", answers).await } else { answers.await }
    }
}

async fn sign_out(caller: &Member) -> Answer {
    Answer::to(caller.request(Method::POST, "/v2/sign-out")).await
}

fn holding(stack: &Stack, token: &str) -> Member {
    Member::new(stack.url(), "ana", token)
}

fn fresh_from(issuer: &Issuer, stack: &Stack) -> Member {
    holding(stack, &issuer.token(json!({"iat": get_current_timestamp()})))
}

async fn database(stack: &Stack) -> Db {
    let location = match &stack.postgres {
        Some(postgres) => Location::postgres(&postgres.url),
        None => Location::Sqlite(stack.folder().join("liaison-data/liaison.db")),
    };
    Db::open(&location, &[], Bus::local()).await.unwrap()
}

/// A token with the claims that release 0.1.0 wrote, which has no `jti`.
async fn signed(stack: &Stack, typ: &str, mut claims: Value) -> String {
    let (db, now) = (database(stack).await, get_current_timestamp());
    let usual = json!({"iss": "liaison", "aud": "liaison", "iat": now, "exp": now + 600});
    for (claim, value) in usual.as_object().unwrap() {
        claims.as_object_mut().unwrap().entry(claim).or_insert(value.clone());
    }
    let token = Es256::load(&db, Purpose("access")).await.unwrap().sign(typ, &claims).unwrap();
    db.close().await;
    token
}

/// The same token with its other valid signature: (r, n - s) for (r, s).
fn with_twin_signature(token: &str) -> String {
    const ORDER: [u128; 2] = [0xffffffff00000000ffffffffffffffff, 0xbce6faada7179e84f3b9cac2fc632551];
    let (signed, signature) = token.rsplit_once('.').unwrap();
    let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap();
    let half = |at: usize| u128::from_be_bytes(signature[at..at + 16].try_into().unwrap());
    let (low, borrow) = ORDER[1].overflowing_sub(half(48));
    let high = ORDER[0] - half(32) - u128::from(borrow);
    let twin = [&signature[..32], &high.to_be_bytes(), &low.to_be_bytes()].concat();
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(twin))
}

/// Runs `liaison token revoke -`, and returns its exit code and all that it said.
async fn revoke_from_input(stack: &Stack, input: &str) -> (i32, String) {
    let mut command = tokio::process::Command::from(stack.command());
    command
        .args(["token", "revoke", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
    let output = child.wait_with_output().await.unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[tokio::test]
async fn signing_out_ends_that_token_alone_with_its_streams_and_devices() {
    let mut stack = Stack::with().settings(ALLOW_PRIVATE).start().await;
    let (laptop, phone) = tokio::join!(stack.member("ana"), stack.member("ana"));
    let (agent, ntfy) = (stack.key("ana", &[]).await, Receiver::replying(200).await);
    put_topic(&laptop, json!({"url": format!("{}/laptop", ntfy.url)})).await.expect(200);
    let twin = holding(&stack, &with_twin_signature(&laptop.token));
    gets(&stack, &twin, 200).await;
    let (of_laptop, of_phone) =
        (Open::by(&stack, &laptop, &agent).await, Open::by(&stack, &phone, &agent).await);
    phone.get(MY_TOPIC).await.expect(200);

    of_laptop.assert_open();
    sign_out(&laptop).await.expect(204);
    for caller in [&laptop, &twin] {
        caller.get("/v2/me").await.problem(401, "unauthorized");
        caller.get(Member::CONVERSATIONS).await.expect(401);
    }
    of_laptop.ends().await;
    gets(&stack, &twin, 401).await;
    sign_out(&laptop).await.problem(401, "unauthorized");
    phone.get(MY_TOPIC).await.expect(404);
    of_phone.assert_open();
    sign_out(&phone).await.expect(204);
    of_phone.ends().await;

    stack.restart().await;
    laptop.get("/v2/me").await.expect(401);
    gets(&stack, &stack.member("ana").await, 200).await;
}

#[tokio::test]
async fn any_members_token_signs_out_even_past_its_rate_limit_but_no_key_or_link_does() {
    let issuer = Issuer::start().await;
    let stack = trusting(&issuer, "[asks]\nrequests_per_minute = 1").await;
    let (leaving, staying) = (fresh_from(&issuer, &stack), holding(&stack, &issuer.token(json!({}))));
    leaving.get("/v2/me").await.expect(200);
    leaving.get("/v2/me").await.expect(429);
    Answer::to(leaving.request(Method::POST, "/api/v2/sign-out")).await.expect(204);
    gets(&stack, &leaving, 401).await;
    staying.get(Member::CONVERSATIONS).await.expect(200);

    sign_out(&stack.key("ana", &[]).await).await.problem(403, "forbidden");
    sign_out(&holding(&stack, "lnk_any")).await.problem(403, "forbidden");
    sign_out(&Member::anonymous(stack.url())).await.problem(401, "unauthorized");
}

#[tokio::test]
async fn revoking_a_token_or_a_key_ends_what_it_holds_open() {
    let stack = Stack::start().await;
    let (ana, agent) = (stack.member("ana").await, stack.key("ana", &[]).await);
    let (of_ana, of_agent) = (Open::by(&stack, &ana, &agent).await, Open::by(&stack, &agent, &agent).await);
    let revoked = revoke_from_input(&stack, &format!("{}\n", with_twin_signature(&ana.token))).await;
    assert_eq!(revoked, (0, "Revoked a token of ana of the org default.\n".into()));
    of_ana.ends().await;
    gets(&stack, &ana, 401).await;

    of_agent.assert_open();
    stack.run(&["key", "revoke", &agent.token]).await;
    of_agent.ends().await;

    let expired = signed(&stack, "at+jwt", json!({"sub": "ana", "org": "default", "exp": 1})).await;
    let forged = format!("{}.{}", ana.token.rsplit_once('.').unwrap().0, expired.rsplit('.').next().unwrap());
    for (input, code, says) in [
        (expired.as_str(), 0, "Revoked"),
        (&forged, 2, "wrong signature"),
        (&Issuer::start().await.token(json!({})), 2, "liaison member disable"),
        (&agent.token, 2, "liaison key revoke"),
        ("nonsense", 2, "not a JWT"),
        ("", 2, "exactly one token"),
    ] {
        let (exit, said) = revoke_from_input(&stack, input).await;
        assert!(exit == code && said.contains(says), "{exit}: {said}");
    }
}

#[tokio::test]
async fn revoking_a_service_or_worker_token_ends_its_calls_and_streams() {
    let stack = Stack::with().without_worker().start().await;
    let (service, worker) = (stack.token(&["--service"]).await, stack.token(&["--worker", "default"]).await);
    let lease = |token: &str, seconds| {
        let wait = Duration::from_secs(seconds).try_into().ok();
        let request = LeaseTurnsRequest { kind: "default".into(), max_turns: 1, wait, ..Default::default() };
        let request = with_token(token, request);
        let mut client = WorkerServiceClient::new(channel(&stack.grpc("conversation")));
        tokio::spawn(async move { client.lease_turns(request).await.map(drop).map_err(|it| it.code()) })
    };
    let waiting = lease(&worker, 30);
    let mut events = EventServiceClient::new(channel(&stack.grpc("ask")));
    let following = events.follow_events(with_token(&service, FollowEventsRequest::default())).await;
    let mut stream = following.unwrap().into_inner();
    stream.message().await.unwrap().unwrap();

    stack.run(&["token", "revoke", &service]).await;
    assert_eq!(as_promised("a stream", stream.message()).await.unwrap_err().code(), Code::Unauthenticated);
    assert!(!waiting.is_finished());
    stack.run(&["token", "revoke", &worker]).await;
    assert_eq!(as_promised("a wait", waiting).await.unwrap(), Err(Code::Unauthenticated));
    for token in [service, worker] {
        assert_eq!(lease(&token, 0).await.unwrap(), Err(Code::Unauthenticated));
    }
    assert_eq!(lease(&stack.token(&["--worker", "default"]).await, 0).await.unwrap(), Ok(()));
}

#[tokio::test]
async fn a_disabled_member_gets_in_nowhere_and_enabling_revives_no_earlier_token() {
    let issuer = Issuer::start().await;
    issuer.set_client("pages", None);
    let stack = trusting(&issuer, "client_id = 'pages'").await;
    let at_the_issuer = async || {
        let tokens = json!({"access_token": fresh_from(&issuer, &stack).token});
        let code = issuer.authorize(sign_in::VERIFIER, sign_in::REDIRECT, tokens);
        sign_in::sign_in(&stack, with_pkce(&code)).await
    };
    let (own, link) = (stack.member("ana").await, stack.run(&["pair", "ana"]).await);
    let namesake = holding(&stack, &stack.token(&["ana", "--org", "acme"]).await);
    let chat = own.new_chat().await;
    let open = Open::by(&stack, &fresh_from(&issuer, &stack), &stack.key("ana", &[]).await).await;
    let earlier = [own, holding(&stack, &issuer.token(json!({}))), fresh_from(&issuer, &stack)];

    assert_eq!(stack.run(&["member", "disable", "ana"]).await, "Disabled ana of the org default.");
    open.ends().await;
    for caller in earlier.iter().chain(&[stack.member("ana").await, fresh_from(&issuer, &stack)]) {
        gets(&stack, caller, 401).await;
    }
    at_the_issuer().await.problem(401, "unauthorized");
    sign_in::open(&stack, &stack.run(&["pair", "ana"]).await).await.problem(401, "unauthorized");
    gets(&stack, &namesake, 200).await;

    stack.run(&["member", "enable", "ana"]).await;
    let again = fresh_from(&issuer, &stack);
    gets(&stack, &again, 200).await;
    chat.seen_by(&again).summary().await;
    at_the_issuer().await.expect(200);
    sign_in::open(&stack, &link).await.problem(401, "unauthorized");
    for caller in &earlier {
        gets(&stack, caller, 401).await;
    }
    assert!(stack.run(&["member", "enable", "ana"]).await.contains("is not disabled"));
}

#[tokio::test]
async fn erasure_ends_earlier_tokens_and_a_new_one_starts_a_blank_member() {
    let issuer = Issuer::start().await;
    let stack = trusting(&issuer, "").await;
    let own = stack.member("ana").await;
    own.new_chat().await;
    let events = read(own.request(Method::GET, "/v2/events").header("accept", "text/event-stream")).await;
    let earlier = [own, fresh_from(&issuer, &stack)];
    stack.run(&["member", "erase", "ana", "--yes"]).await;
    let later = [fresh_from(&issuer, &stack), stack.member("ana").await];

    as_promised("a stream", events).await.unwrap();
    for (earlier, later) in earlier.iter().zip(later) {
        gets(&stack, earlier, 401).await;
        assert_eq!(later.get(Member::CONVERSATIONS).await.expect(200)["conversations"], json!([]));
    }
    let undated = holding(&stack, &issuer.token(json!({}))).get("/v2/me").await.expect(401);
    assert!(undated["detail"].as_str().unwrap().contains("iat"), "{undated}");
}

#[tokio::test]
async fn a_token_of_the_first_release_works_until_any_of_these_ends_it() {
    let stack = Stack::start().await;
    let mut callers = Vec::new();
    for member in ["ana", "ben", "cat", "dan", "eve"] {
        let token = signed(&stack, "at+jwt", json!({"sub": member, "org": "default"})).await;
        callers.push(holding(&stack, &token));
    }
    let commands: [&[&str]; 5] = [
        &[],
        &["token", "revoke", &callers[1].token],
        &["member", "disable", "cat"],
        &["member", "erase", "dan", "--yes"],
        &["token-key", "rotate"],
    ];
    for (caller, command) in callers.iter().zip(commands) {
        gets(&stack, caller, 200).await;
        if command.is_empty() {
            sign_out(caller).await.expect(204);
        } else {
            stack.run(command).await;
        }
        gets(&stack, caller, 401).await;
    }
}

#[tokio::test]
async fn a_rotation_ends_own_tokens_and_links_and_leaves_keys_and_the_issuers_tokens() {
    let issuer = Issuer::start().await;
    let stack = trusting(&issuer, "").await;
    let (own, agent) = (stack.member("ana").await, stack.key("ana", &[]).await);
    let (link, service) = (stack.run(&["pair", "ana"]).await, stack.token(&["--service"]).await);
    let mut events = EventServiceClient::new(channel(&stack.grpc("ask")));
    let mut follow =
        async || events.follow_events(with_token(&service, FollowEventsRequest::default())).await;
    let mut stream = follow().await.unwrap().into_inner();
    stream.message().await.unwrap().unwrap();
    let of_own = Open::by(&stack, &own, &agent).await;
    let of_issuer = Open::by(&stack, &fresh_from(&issuer, &stack), &agent).await;

    stack.run(&["token-key", "rotate"]).await;
    of_own.ends().await;
    gets(&stack, &own, 401).await;
    as_promised("a stream", async { while stream.message().await.is_ok_and(|batch| batch.is_some()) {} })
        .await;
    assert_eq!(follow().await.unwrap_err().code(), Code::Unauthenticated);
    sign_in::open(&stack, &link).await.problem(401, "unauthorized");

    of_issuer.assert_open();
    agent.get("/v2/messages").await.expect(200);
    stack.on_other_replica(&stack.member("ana").await).get("/v2/me").await.expect(200);
    sign_in::open(&stack, &stack.run(&["pair", "ana"]).await).await.expect(200);
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis"]
async fn separate_services_hear_of_a_sign_out_and_go_on_calling_each_other_through_a_rotation() {
    let stack = Stack::with().cluster().start().await;
    let (ana, agent) = (stack.member("ana").await, stack.key("ana", &[]).await);
    let open = Open::by(&stack, &ana, &agent).await;
    sign_out(&ana).await.expect(204);
    ana.get("/v2/me").await.expect(401);
    open.ends().await;
    gets(&stack, &ana, 401).await;

    let of_process = signed(&stack, "liaison-service+jwt", json!({"sub": "process"})).await;
    let mut events = EventServiceClient::new(channel(&stack.grpc("ask")));
    let no_call_fails = eventually("the old key to be refused between processes", async || {
        for agent in [agent.clone(), stack.on_other_replica(&agent)] {
            agent.get("/v2/messages").await.expect(200);
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
        let following = events.follow_events(with_token(&of_process, FollowEventsRequest::default())).await;
        following.is_err_and(|status| status.code() == Code::Unavailable)
    });
    tokio::join!(no_call_fails, stack.run(&["token-key", "rotate"]));
    let chat = stack.chat_as("ana").await;
    for chat in [stack.elsewhere(&chat), chat] {
        assert_eq!(text_of(&chat.ask("still there").await), "You said: still there");
    }
}

#[tokio::test]
async fn a_process_that_cannot_read_the_revocations_lets_nobody_in() {
    let stack = Stack::start().await;
    let (ana, db) = (stack.member("ana").await, database(&stack).await);
    gets(&stack, &ana, 200).await;
    for (sql, status) in
        [("ALTER TABLE revocations RENAME TO away", 503), ("ALTER TABLE away RENAME TO revocations", 200)]
    {
        db.write(async |tx| tx.execute(sql, &[]).await).await.unwrap();
        gets(&stack, &ana, status).await;
    }
}
