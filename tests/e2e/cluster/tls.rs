//! Mutual TLS between services, and TLS to the stores.

use reqwest::{Certificate, Identity};
use tempfile::TempDir;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::{
    grpc::channel,
    harness::{
        Authority, Member, Metrics, Postgres, Process, Redis, Stack, eventually, free_port, liaison,
        refusal_to_serve, text_of,
    },
};

/// Whether `/metrics` is served to a client that trusts `server`, and shows the certificate of `client`.
async fn is_let_in(address: &str, server: &Authority, client: Option<&Authority>) -> bool {
    let read = |authority: &Authority, name| std::fs::read(authority.file(name)).unwrap();
    let trusted = Certificate::from_pem(&read(server, "ca.pem")).unwrap();
    let mut http = reqwest::Client::builder().no_proxy().tls_certs_only([trusted]);
    if let Some(client) = client {
        http = http.identity(
            Identity::from_pem(&[read(client, "cert.pem"), read(client, "key.pem")].concat()).unwrap(),
        );
    }
    http.build().unwrap().get(format!("https://{address}/metrics")).send().await.is_ok()
}

#[tokio::test]
async fn services_talk_over_mutual_tls_and_let_in_no_other_certificate() {
    let (ours, theirs) = (Authority::new(), Authority::new());
    let mut stack = Stack::with().settings(&ours.settings()).without_worker().start().await;
    let (address, probes) = (stack.grpc("conversation"), free_port());
    let args =
        [format!("--peer=conversation=https://{address}"), format!("--probe-listen=127.0.0.1:{probes}")];
    stack.add("assistant", "assistant", &args).await;
    assert_eq!(text_of(&stack.chat_as("ana").await.ask("Hello").await), "You said: Hello");

    assert!(is_let_in(&address, &ours, Some(&ours)).await);
    assert!(!is_let_in(&address, &ours, None).await);
    assert!(!is_let_in(&address, &ours, Some(&theirs)).await);
    assert!(HealthClient::new(channel(&address)).check(HealthCheckRequest::default()).await.is_err());

    assert_eq!(Metrics::of([probes]).await.max("liaison_database_up", ""), None, "a worker has no database");
    let mut health = HealthClient::new(channel(&format!("127.0.0.1:{probes}")));
    for service in ["", "liveness"] {
        let answer = health.check(HealthCheckRequest { service: service.into() }).await.unwrap();
        assert_eq!(answer.get_ref().status(), ServingStatus::Serving);
    }

    for name in Authority::FILES {
        std::fs::copy(theirs.file(name), ours.file(name)).unwrap();
    }
    assert!(is_let_in(&address, &theirs, Some(&theirs)).await, "renewed files need no restart");
}

#[tokio::test]
async fn a_half_made_tls_set_up_stops_start_up_and_is_named() {
    let (ours, theirs) = (Authority::new(), Authority::new());
    let path = |authority: &Authority, name| authority.file(name).display().to_string();
    let with = |old: &str, new: &str| ours.settings().replace(old, new);
    for (settings, cause) in [
        (with("grpc_tls_ca", "#"), "give all three or none"),
        (with("cert.pem", "lost.pem"), "lost.pem"),
        (with("ca.pem", "key.pem"), "key.pem"),
        (with(&path(&ours, "key.pem"), &path(&theirs, "key.pem")), "not usable"),
        (ours.settings() + "peer = ['ask=http://127.0.0.1:1']", "must start with https://"),
        ("peer = ['ask=https://127.0.0.1:1']".into(), "needs grpc_tls_cert"),
    ] {
        let said = refusal_to_serve(&settings, &[]).await;
        assert!(said.contains(cause), "{cause}: {said}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Redis"]
async fn the_stores_are_reached_over_tls_and_a_strange_certificate_is_refused() {
    let (folder, ours, theirs) = (TempDir::new().unwrap(), Authority::new(), Authority::new());
    let postgres = Postgres::start_with(Some(&ours)).await;
    let redis = Redis::start_with(folder.path(), Some(&ours)).await;
    let trusting = |authority: &Authority| {
        let (mut command, ca) = (liaison(folder.path()), authority.file("ca.pem"));
        command.env(
            "LIAISON_DATABASE_URL",
            format!("{}?sslmode=verify-full&sslrootcert={}", postgres.url, ca.display()),
        );
        command
            .env("LIAISON_REDIS_URL", format!("rediss://127.0.0.1:{}", redis.port))
            .env("SSL_CERT_FILE", ca);
        command
    };
    let refused = trusting(&theirs).args(["token", "create", "ana"]).output().unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("certificate"), "{refused:?}");
    let token = trusting(&ours).args(["token", "create", "ana"]).output().unwrap().stdout;

    let (mut command, http, grpc) = (trusting(&ours), free_port(), free_port());
    command.args([
        "serve",
        "--listen",
        &format!("127.0.0.1:{http}"),
        "--grpc-listen",
        &format!("127.0.0.1:{grpc}"),
    ]);
    let mut server = Process::start(command, folder.path().join("liaison.log"));
    server.listens_on(grpc).await;
    eventually("Redis", async || Metrics::of([grpc]).await.max("liaison_redis_up", "") == Some(1.0)).await;
    let ana = Member::new(&format!("http://127.0.0.1:{http}"), "ana", str::from_utf8(&token).unwrap().trim());
    assert!(text_of(&ana.new_chat().await.ask("Hello").await).contains("demo"));
}
