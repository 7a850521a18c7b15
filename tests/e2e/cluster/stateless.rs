//! A gateway and a worker that run apart, with a shared secret each and no database.

use liaison_proto::{
    identity::{ListRevocationsRequest, identity_service_client::IdentityServiceClient},
    worker::{LeaseTurnsRequest, worker_service_client::WorkerServiceClient},
};
use liaison_types::hash;
use reqwest::Method;
use rustix::process::Signal;
use tonic::Code;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::{
    auth::open::{as_promised, read},
    grpc::{channel, with_token},
    harness::{Answer, Member, Stack, eventually, free_port, text_of},
};

/// The flags of a gateway that calls the stack's services, and its URL.
fn gateway_flags(stack: &Stack, identity: &str) -> (Vec<String>, String) {
    let listen = format!("127.0.0.1:{}", free_port());
    let mut flags = vec![format!("--listen={listen}"), format!("--peer=identity=http://{identity}")];
    let services = ["artifact", "files", "ask", "conversation", "streaming"];
    flags.extend(services.map(|service| format!("--peer={service}=http://{}", stack.grpc(service))));
    (flags, format!("http://{listen}"))
}

async fn gets(member: &Member, status: u16) {
    eventually("a status", async || member.get("/v2/me").await.status == status).await;
}

async fn becomes(stack: &Stack, node: usize, status: ServingStatus) {
    let mut health = HealthClient::new(channel(&format!("127.0.0.1:{}", stack.nodes[node].grpc_port)));
    eventually("a health status", async || {
        health.check(HealthCheckRequest::default()).await.unwrap().get_ref().status() == status
    })
    .await;
}

#[tokio::test]
async fn they_chat_and_hear_of_a_sign_out_and_need_no_restart_after_a_key_rotation() {
    let mut stack = Stack::with().without_worker().start().await;
    let (flags, url) = gateway_flags(&stack, &stack.grpc("identity"));
    stack.add("gateway", "gateway", &flags).await;
    stack.add_worker().await;
    let signed_in = async || Member::new(&url, "ana", &stack.token(&["ana"]).await);
    let (laptop, phone) = (signed_in().await, signed_in().await);
    gets(&laptop, 200).await;
    assert_eq!(text_of(&laptop.new_chat().await.ask("Hello").await), "You said: Hello");

    // Through another gateway, so that this one can learn of it only from the identity service.
    let events = read(laptop.request(Method::GET, "/v2/events").header("accept", "text/event-stream")).await;
    let elsewhere = Member::new(stack.url(), "ana", &laptop.token);
    Answer::to(elsewhere.request(Method::POST, "/v2/sign-out")).await.expect(204);
    as_promised("a stream", events).await.unwrap();
    laptop.get("/v2/me").await.expect(401);
    phone.get("/v2/me").await.expect(200);

    stack.run(&["token-key", "rotate"]).await;
    as_promised("a request", gets(&phone, 401)).await;
    assert_eq!(text_of(&signed_in().await.new_chat().await.ask("Again").await), "You said: Again");
}

#[tokio::test]
async fn a_gateway_that_cannot_reach_the_identity_service_lets_nobody_in() {
    let mut stack = Stack::with().without_worker().start().await;
    let identity = stack.add("identity", "identity", &[]).await;
    let (flags, url) = gateway_flags(&stack, &format!("127.0.0.1:{}", stack.nodes[identity].grpc_port));
    let gateway = stack.add("both", "gateway,assistant", &flags).await;
    let ana = Member::new(&url, "ana", &stack.token(&["ana"]).await);
    gets(&ana, 200).await;
    assert_eq!(text_of(&ana.new_chat().await.ask("Hello").await), "You said: Hello");
    becomes(&stack, gateway, ServingStatus::Serving).await;

    stack.nodes[identity].process.signal(Signal::STOP);
    becomes(&stack, gateway, ServingStatus::NotServing).await;
    ana.get("/v2/me").await.expect(503);
    stack.nodes[identity].process.signal(Signal::CONT);
    gets(&ana, 200).await;
}

#[tokio::test]
async fn the_workers_secret_only_takes_turns() {
    let [of_gateway, of_worker, unknown] = ["g", "w", "u"].map(|letter| letter.repeat(32));
    let stack = Stack::with().without_worker().variable("LIAISON_GATEWAY_SECRET", &of_gateway);
    let stack = stack.variable("LIAISON_WORKER_SECRET", &of_worker).start().await;
    for (secret, takes_turns, lists) in [
        (of_gateway, Ok(()), Ok(())),
        (of_worker, Ok(()), Err(Code::PermissionDenied)),
        (unknown, Err(Code::Unauthenticated), Err(Code::Unauthenticated)),
    ] {
        let token = format!("secret_{}", hash::sha256(secret.as_bytes()));
        let lease = LeaseTurnsRequest { kind: "default".into(), max_turns: 1, ..Default::default() };
        let mut workers = WorkerServiceClient::new(channel(&stack.grpc("conversation")));
        let leased = workers.lease_turns(with_token(&token, lease)).await;
        assert_eq!(leased.map(drop).map_err(|status| status.code()), takes_turns);
        let mut identity = IdentityServiceClient::new(channel(&stack.grpc("identity")));
        let listed = identity.list_revocations(with_token(&token, ListRevocationsRequest::default())).await;
        assert_eq!(listed.map(drop).map_err(|status| status.code()), lists);
    }
}
