//! Ten thousand long polls at once.

use std::{future::poll_fn, time::Duration};

use axum::http::Request;
use futures_util::future::join_all;
use serde_json::{Value, json};
use tonic::{client::GrpcService, transport::Channel};

use super::{ask, draft, once, path, with_people};
use crate::harness::{Member, Stack, eventually, in_time};

const ASKS: usize = 100;
/// They share one HTTP/2 connection.
const WAITERS_PER_ASK: usize = 100;
const BACKOFF: Duration = Duration::from_secs(5);

/// A gRPC channel serves here as a plain HTTP/2 client.
async fn get(mut channel: Channel, client: Member, path: String) -> Value {
    let request = Request::get(path).header("authorization", format!("Bearer {}", client.token));
    poll_fn(|context| channel.poll_ready(context)).await.unwrap();
    let response = channel.call(request.body(Default::default()).unwrap()).await.unwrap();
    let body = axum::body::to_bytes(axum::body::Body::new(response.into_body()), usize::MAX).await.unwrap();
    serde_json::from_slice(&body).unwrap()
}

/// Posts again while the polls, as they are renewed, leave no room.
async fn create(client: &Member, path: &str, key: &str, body: &Value) -> Value {
    in_time("room among the polls", async {
        loop {
            let answer = once(client, path, key, body).await;
            if answer.status != 503 {
                return answer.expect(201);
            }
        }
    })
    .await
}

/// In MiB, of the first replica's process.
fn memory(stack: &Stack, service: &str) -> Option<u64> {
    let process = &stack.nodes.iter().find(|node| node.service == service)?.process;
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).ok()?;
    Some(status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<u64>().ok()? >> 10)
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis"]
async fn ten_thousand_long_polls_hold_no_database_connection() {
    let (stack, ana, agent) = with_people(Stack::with().cluster().start().await).await;
    let (ana, mut messages) = (stack.on_other_replica(&ana), Vec::new());
    for _ in 0..ASKS {
        messages.push(ask(&agent, json!({})).await);
    }
    let report = |when| {
        println!("{when}: gateway {:?} MiB, ask {:?} MiB", memory(&stack, "gateway"), memory(&stack, "ask"))
    };
    report("idle");

    let mut waiters = Vec::new();
    for message in &messages {
        let channel = Channel::from_shared(stack.url().to_owned()).unwrap().connect().await.unwrap();
        let wait = || {
            let (channel, agent, path) = (channel.clone(), agent.clone(), path(message, "?wait=50"));
            // As any client does, it asks again when the wait has run out, or a busy machine has turned it away.
            tokio::spawn(async move {
                loop {
                    match get(channel.clone(), agent.clone(), path.clone()).await {
                        message if message["status"] == "pending" => {}
                        message if message["code"] == "unavailable" => tokio::time::sleep(BACKOFF).await,
                        message => return message,
                    }
                }
            })
        };
        waiters.push(Vec::from_iter(std::iter::repeat_with(wait).take(WAITERS_PER_ASK)));
        // This queues behind them, so they arrive no faster than they are taken in.
        tokio::spawn(get(channel, agent.clone(), path(message, ""))).await.unwrap();
    }

    let database = stack.postgres.as_ref().unwrap().client().await;
    let busy = "SELECT COUNT(*) FROM pg_stat_activity
                WHERE backend_type = 'client backend' AND state <> 'idle' AND pid <> pg_backend_pid()";
    eventually("every connection to be idle", async || {
        database.query_one(busy, &[]).await.unwrap().get::<_, i64>(0) == 0
    })
    .await;
    let approve = async |message: &Value| {
        let key = message["id"].as_str().unwrap();
        create(&ana, &path(message, "/responses"), key, &json!({"decision": "approve"})).await
    };
    // The pool has ten connections, so none of this would be served if waiters kept theirs.
    approve(&create(&agent, "/v2/messages", "one more", &draft(json!({}))).await).await;
    assert!(waiters.iter().flatten().all(|waiter| !waiter.is_finished()));
    report("waiting");

    for (message, waiters) in messages.iter().zip(waiters) {
        let receipt = approve(message).await["resolution"]["receipt"].take();
        for woken in in_time("the waiters", join_all(waiters)).await {
            assert_eq!(woken.unwrap()["resolution"]["receipt"], receipt);
        }
    }
}
