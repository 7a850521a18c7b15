//! Liaison's own tokens, and those of an OIDC issuer.

pub mod open;
mod revocation;

use jsonwebtoken::{EncodingKey, Header, get_current_timestamp};
use serde_json::json;

use crate::harness::{Answer, Issuer, Member, Stack};

async fn list_with(stack: &Stack, token: &str) -> Answer {
    Member::new(stack.url(), "", token).get(Member::CONVERSATIONS).await
}

async fn trusting(issuer: &Issuer, more: &str) -> Stack {
    Stack::with()
        .settings(&format!("[auth]\nissuer = '{}'\naudience = 'liaison'\n{more}", issuer.url))
        .start()
        .await
}

#[tokio::test]
async fn only_a_members_token_from_this_server_is_let_in() {
    let (stack, other) = (Stack::start().await, Stack::start().await);
    let (ana, ben) = (stack.token(&["ana"]).await, stack.token(&["ben"]).await);
    let (signed, _) = ben.rsplit_once('.').unwrap();
    let forged = format!("{signed}.{}", ana.rsplit('.').next().unwrap());
    let (service, worker) = (stack.token(&["--service"]).await, stack.token(&["--worker", "default"]).await);
    for token in
        ["", "garbage", &forged, &format!("{signed}."), &service, &worker, &other.token(&["ana"]).await]
    {
        let refusal = list_with(&stack, token).await;
        assert_eq!(refusal.headers["www-authenticate"], "Bearer");
        assert!(refusal.expect(401)["detail"].is_string());
    }
    assert_eq!(list_with(&stack, &ana).await.status, 200);
}

#[tokio::test]
async fn an_issuers_token_is_checked_claim_by_claim() {
    let issuer = Issuer::start().await;
    let stack = trusting(&issuer, "scopes = ['chat']").await;
    let now = get_current_timestamp();
    for (changes, status) in [
        (json!({}), 200),
        (json!({"aud": ["another", "liaison"], "scope": null, "scp": ["chat"], "sub": 42}), 200),
        (json!({"aud": "another"}), 401),
        (json!({"aud": null}), 401),
        (json!({"iss": "https://elsewhere.example"}), 401),
        (json!({"exp": now - 1}), 401),
        (json!({"exp": null}), 401),
        (json!({"nbf": now + 3600}), 401),
        (json!({"sub": null}), 401),
        (json!({"sub": "a\u{0}b"}), 401),
        (json!({"scope": "openid chatter"}), 403),
    ] {
        assert_eq!(list_with(&stack, &issuer.token(changes.clone())).await.status, status, "{changes}");
    }
    let claims =
        json!({"iss": issuer.url, "aud": "liaison", "sub": "ana", "scope": "chat", "exp": now + 600});
    let header = Header { kid: Some("first".into()), ..Header::default() };
    let shared_secret =
        jsonwebtoken::encode(&header, &claims, &EncodingKey::from_secret(&[7; 32]).unwrap()).unwrap();
    assert_eq!(list_with(&stack, &shared_secret).await.status, 401);
}

#[tokio::test]
async fn the_configured_claims_say_who_a_member_is() {
    let issuer = Issuer::start().await;
    let stack = trusting(&issuer, "member_claim = 'email'\norg_claim = 'tenant'").await;
    let token = issuer.token(json!({"email": "ana@example.com", "tenant": "acme"}));
    let chat = Member::new(stack.url(), "", &token).new_chat().await;
    let own = stack.token(&["ana@example.com", "--org", "acme"]).await;
    assert_eq!(list_with(&stack, &own).await.expect(200)["conversations"][0]["id"], chat.id);

    for (tenant, status) in
        [(json!(42), 200), (json!(null), 401), (json!(""), 401), (json!(true), 401), (json!(["acme"]), 401)]
    {
        let token = issuer.token(json!({"email": "ana@example.com", "tenant": tenant}));
        assert_eq!(list_with(&stack, &token).await.status, status, "{tenant}");
    }
    let token = issuer.token(json!({"email": "ana@example.com", "org": "acme"}));
    assert_eq!(list_with(&stack, &token).await.expect(401)["detail"], "The token lacks the claim tenant.");
}

#[tokio::test]
async fn keys_follow_the_issuer_through_an_outage_and_a_rotation() {
    let mut issuer = Issuer::start().await;
    issuer.set_down(true);
    let stack = trusting(&issuer, "").await;
    assert_eq!(list_with(&stack, &issuer.token(json!({}))).await.status, 503);
    issuer.set_down(false);
    assert_eq!(list_with(&stack, &issuer.token(json!({}))).await.status, 200);
    issuer.set_down(true);
    assert_eq!(
        list_with(&stack, &issuer.token(json!({"sub": "ben"}))).await.status,
        200,
        "known keys still serve"
    );

    issuer.set_down(false);
    let with_old_key = issuer.token(json!({"sub": "cat"}));
    issuer.rotate("second");
    assert_eq!(list_with(&stack, &issuer.token(json!({}))).await.status, 200);
    assert_eq!(list_with(&stack, &with_old_key).await.status, 401);
}
