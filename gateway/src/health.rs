//! Liveness and readiness.

use std::time::Duration;

use axum::{
    Json,
    extract::State,
    http::{Method, StatusCode},
};
use liaison_platform::grpc::Peer;
use schemars::JsonSchema;
use serde::Serialize;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::{Shared, assistant::Problem, openapi::Api};

const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
enum Health {
    Ok,
}

pub fn routes(api: &mut Api) {
    api.group("Health", "For load balancers and orchestrators.");
    api.add(Method::GET, "/health", "getHealth", "Tell whether the process is alive", async || {
        Json(Health::Ok)
    });
    api.add(Method::GET, "/ready", "getReadiness", "Tell whether requests can be served", ready);
}

/// Redis is not checked: without it events are delayed, but none is lost.
async fn ready(State(gateway): State<Shared>) -> Result<Json<Health>, Problem> {
    let unready = |detail| Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, detail));
    if gateway.draining.is_cancelled() {
        return unready("The server is shutting down.".into());
    }
    let peers = &gateway.peers;
    let services = [
        ("artifact", &peers.artifact),
        ("ask", &peers.ask),
        ("conversation", &peers.conversation),
        ("files", &peers.files),
        ("identity", &peers.identity),
        ("streaming", &peers.streaming),
    ];
    let serving = futures_util::future::join_all(services.iter().map(|(_, peer)| is_serving(peer))).await;
    match services.iter().zip(serving).find(|(_, serving)| !serving) {
        Some(((name, _), _)) => unready(format!("The {name} service, or its database, is not ready.")),
        None => Ok(Json(Health::Ok)),
    }
}

async fn is_serving(peer: &Peer) -> bool {
    let mut health = HealthClient::new(peer.clone());
    let answer = tokio::time::timeout(PROBE_TIMEOUT, health.check(HealthCheckRequest::default())).await;
    matches!(answer, Ok(Ok(answer)) if answer.get_ref().status() == ServingStatus::Serving)
}
