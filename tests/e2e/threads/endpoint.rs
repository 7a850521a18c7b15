//! What guards `/mcp`: Host, Origin, the token, and the size of a request.

use reqwest::Method;
use serde_json::json;

use super::mcp::Mcp;
use crate::harness::{Answer, Issuer, Member, Stack};

const METADATA: &str = "/.well-known/oauth-protected-resource";

async fn ping(caller: &Member, header: &str, value: &str) -> Answer {
    Answer::to(Mcp::of(caller).request("ping", json!({})).header(header, value)).await
}

#[tokio::test]
async fn only_loopback_and_configured_hosts_and_origins_are_served() {
    let settings = "public_url = 'https://liaison.example.com'\ncors_origins = ['https://app.example.com']";
    let stack = Stack::with().settings(settings).start().await;
    let ana = stack.member("ana").await;
    for host in
        ["localhost:1", "[::1]:8080", "Liaison.example.com", "liaison.example.com:8443", "app.example.com"]
    {
        ping(&ana, "host", host).await.expect(200);
    }
    for host in ["other.example.com", "localhost.example.com", "127.0.0.1.example.com"] {
        assert!(ping(&ana, "host", host).await.refusal(403, "host_not_allowed").contains("public_url"));
    }
    for origin in ["http://localhost:6274", "https://liaison.example.com", "https://app.example.com"] {
        ping(&ana, "origin", origin).await.expect(200);
    }
    for origin in
        ["null", "https://other.example.com", "http://app.example.com", "https://app.example.com:444"]
    {
        assert!(
            ping(&ana, "origin", origin).await.refusal(403, "origin_not_allowed").contains("cors_origins")
        );
    }
}

#[tokio::test]
async fn allowing_every_origin_does_not_allow_every_host() {
    let stack = Stack::with().settings("cors_origins = ['*']").start().await;
    let ana = stack.member("ana").await;
    ping(&ana, "origin", "https://other.example.com").await.expect(200);
    ping(&ana, "host", "other.example.com").await.refusal(403, "host_not_allowed");
}

#[tokio::test]
async fn with_no_issuer_a_token_is_required_and_nothing_is_advertised() {
    let stack = Stack::start().await;
    let (anybody, ana) = (Member::anonymous(stack.url()), stack.member("ana").await);
    for method in [Method::POST, Method::GET, Method::DELETE] {
        let answer = Answer::to(anybody.request(method, "/mcp")).await;
        assert_eq!(answer.headers["www-authenticate"], r#"Bearer realm="liaison""#);
        answer.refusal(401, "unauthorized");
    }
    let link = Member::new(stack.url(), "", &format!("{}made-up", liaison_auth::Principal::LINK_PREFIX));
    ping(&link, "x-request-id", "1").await.refusal(401, "unauthorized");
    anybody.get(METADATA).await.expect(404);
    ana.get("/mcp").await.expect(405);
    let large = Mcp::of(&ana).request("ping", json!({})).body(vec![b' '; (8 << 20) + 1]);
    Answer::to(large).await.refusal(413, "payload_too_large");
}

#[tokio::test]
async fn with_an_issuer_the_challenge_leads_to_it() {
    let issuer = Issuer::start().await;
    let auth = format!("[auth]\nissuer = '{}'\naudience = 'liaison'\nscopes = ['chat']", issuer.url);
    let stack = Stack::with().settings(&auth).start().await;
    let with_token =
        async |token: &str| ping(&Member::new(stack.url(), "ana", token), "x-request-id", "1").await;
    let pointer = format!(r#"resource_metadata="{}{METADATA}/mcp", scope="chat""#, stack.url());
    for (token, status, error) in [
        ("", 401, ""),
        ("nonsense", 401, r#"error="invalid_token", "#),
        (&issuer.token(json!({"scope": "mail"})), 403, r#"error="insufficient_scope", "#),
    ] {
        let answer = with_token(token).await;
        assert_eq!(
            answer.headers["www-authenticate"],
            format!(r#"Bearer realm="liaison", {error}{pointer}"#)
        );
        answer.expect(status);
    }
    with_token(&issuer.token(json!({"scope": "chat"}))).await.expect(200);
    for resource in ["", "/mcp"] {
        let metadata = Member::anonymous(stack.url()).get(&format!("{METADATA}{resource}")).await.expect(200);
        assert_eq!(metadata["resource"], format!("{}{resource}", stack.url()));
        assert_eq!(
            (&metadata["authorization_servers"], &metadata["scopes_supported"]),
            (&json!([issuer.url]), &json!(["chat"]))
        );
    }
}
