//! Traces, as a collector gets them, and metrics, as Prometheus does.

use std::sync::Arc;

use axum::{Router, body::Bytes, routing::post};
use liaison_types::hash::hex;
use opentelemetry_proto::tonic::{collector::trace::v1::ExportTraceServiceRequest, trace::v1::Span};
use parking_lot::Mutex;
use prost::Message;
use reqwest::Method;
use serde_json::json;

use crate::{
    asks::{self, approve},
    harness::{Answer, PLAIN, Stack, ToolServer, eventually, serve},
    operations::{DONE, pending, says, script},
};

const TRACE: &str = "5ca1ab1e5ca1ab1e5ca1ab1e5ca1ab1e";
const CALLER: &str = "0ddba11c0ddba11c";

/// The names of a span and its ancestors, from the outermost. `None` until all of them have come.
fn lineage(spans: &[Span], span: &Span) -> Option<String> {
    let name = span.name.rsplit('/').next().unwrap();
    if hex(&span.parent_span_id) == CALLER {
        return Some(name.into());
    }
    let parent = spans.iter().find(|parent| parent.span_id == span.parent_span_id)?;
    Some(format!("{} > {name}", lineage(spans, parent)?))
}

#[tokio::test]
async fn one_trace_runs_from_the_request_through_the_turn_the_model_the_ask_and_the_tool() {
    let received = Arc::<Mutex<Vec<Span>>>::default();
    let keep = received.clone();
    let receive = async move |body: Bytes| {
        let resources = ExportTraceServiceRequest::decode(body).unwrap().resource_spans;
        keep.lock().extend(resources.into_iter().flat_map(|it| it.scope_spans).flat_map(|it| it.spans));
    };
    let (collector, tools) =
        (serve(Router::new().route("/v1/traces", post(receive))).await, ToolServer::start());
    let stack =
        Stack::with().settings(&format!("otlp_url = '{collector}'")).assistant(&tools.table("billing"));
    let stack = stack.variable("OTEL_BSP_SCHEDULE_DELAY", "100").start().await;
    let chat = stack.chat_as("ana").await;

    script(&stack, "order-secret", "refund", json!({"order": "order-secret", "cents": 500}));
    let send =
        chat.send_request("order-secret", json!({})).header("traceparent", format!("00-{TRACE}-{CALLER}-01"));
    Answer::to(send).await.expect(200);
    approve(&chat.member, &pending(&chat.member, "order-secret").await).await;
    says(&chat, DONE).await;

    for wanted in [
        "turn > chat scripted",
        "turn > RecordStep",
        "OpenConsent",
        "ask",
        "turn > execute_tool refund > FinishOperation",
    ] {
        eventually(wanted, async || {
            let mut spans = received.lock().clone();
            spans.retain(|span| hex(&span.trace_id) == TRACE);
            let mut lines = spans.iter().filter_map(|span| lineage(&spans, span));
            lines.any(|line| line.starts_with("rpc > SendMessage > ") && line.ends_with(wanted))
        })
        .await;
    }
    let calls = stack.model.calls("order-secret");
    assert!(
        calls.len() == 2
            && calls.iter().all(|call| call.headers["traceparent"].to_str().unwrap().contains(TRACE))
    );
    assert!(tools.called("refund").await.meta["traceparent"].as_str().unwrap().contains(TRACE));
    assert!(!format!("{:?}", received.lock()).contains("order-secret"));

    let sent = received.lock().iter().find(|span| span.name.ends_with("/SendMessage")).cloned().unwrap();
    let mut keys: Vec<_> = sent.attributes.iter().map(|attribute| &attribute.key).collect();
    keys.sort();
    assert_eq!(keys, ["rpc.method", "rpc.response.status_code", "rpc.system.name"]);
    assert!(received.lock().iter().all(|span| span.events.is_empty()), "log lines are not exported");
    let logs = stack.logs();
    let requests: Vec<_> = logs.lines().filter(|line| line.contains(r#""message":"http""#)).collect();
    assert!(!requests.is_empty() && requests.iter().all(|line| line.contains("request_id")), "{logs}");
    assert!(!logs.contains("otel."), "{logs}");
}

#[tokio::test]
async fn metrics_follow_what_the_server_does() {
    let (mut stack, person, agent) = asks::with_people(Stack::with().without_worker().start().await).await;
    let chat = person.new_chat().await;
    let mut events = chat.follow(PLAIN).await;
    chat.send("Hello").await;
    let ask = asks::ask(&agent, json!({})).await;
    Answer::to(person.request(Method::from_bytes(b"MADEUP").unwrap(), "/made-up")).await.expect(404);

    let busy = stack.metrics().await;
    assert_eq!(busy.sum("liaison_open_streams", ""), 1.0);
    assert_eq!(busy.max("liaison_queue_depth", r#"family="turn""#), Some(1.0));
    assert!(busy.max("liaison_queue_wait_seconds", r#"family="turn""#) > Some(0.0));
    assert_eq!(busy.max("liaison_pending_asks", ""), Some(1.0));
    assert_eq!(busy.sum("liaison_http_requests_total", r#"method="other",route="other",status="404""#), 1.0);
    assert_eq!(busy.sum("liaison_grpc_requests_total", r#"/SendMessage",code="Ok""#), 1.0);
    assert!(busy.sum("liaison_http_request_duration_seconds_count", "/rpc") >= 3.0);

    stack.add_worker().await;
    events.until_complete().await;
    approve(&person, &ask).await;
    chat.send("Again").await;
    events.until_complete().await;
    drop(events);
    eventually("the stream's end and the count of tokens", async || {
        let now = stack.metrics().await;
        now.sum("liaison_open_streams", "") == 0.0 && now.sum("liaison_model_tokens_total", "output") == 6.0
    })
    .await;
    let idle = stack.metrics().await;
    assert_eq!(idle.max("liaison_queue_depth", r#"family="turn""#), Some(0.0));
    assert_eq!(idle.max("liaison_pending_asks", ""), Some(0.0));
    assert_eq!(idle.sum("liaison_first_block_seconds_count", r#"assistant="default""#), 2.0);
    assert_eq!(idle.sum("liaison_model_tokens_total", r#"direction="input""#), 14.0);
    assert!(idle.sum("liaison_delivery_lag_seconds_count", "") > 0.0);
}
