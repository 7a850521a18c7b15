//! Signing in: by a one-use link, and at an OIDC issuer.

use futures_util::future::join_all;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::harness::{Answer, Issuer, Member, Process, Stack, eventually, liaison};

pub const REDIRECT: &str = "http://localhost/?a=b&c=d e";
pub const VERIFIER: &str = "a-verifier-of-at-least-forty-three-characters";

pub async fn sign_in(stack: &Stack, body: Value) -> Answer {
    Member::anonymous(stack.url()).post("/v2/sign-in", body).await
}

pub async fn open(stack: &Stack, link: &str) -> Answer {
    sign_in(stack, json!({"code": link.split_once("/#sign-in=").unwrap().1})).await
}

fn hours_left(answer: &Value) -> i64 {
    let end: Timestamp = answer["expires_at"].as_str().unwrap().parse().unwrap();
    (end.duration_since(Timestamp::now()).as_secs() + 1800) / 3600
}

async fn client_of(issuer: &Issuer, more: &str) -> Stack {
    let auth =
        format!("[auth]\nissuer = '{}'\naudience = 'liaison'\nclient_id = 'pages'\n{more}", issuer.url);
    Stack::with().settings(&auth).variable("OIDC_SECRET", "s3:cr+t").start().await
}

pub fn with_pkce(code: &str) -> Value {
    json!({"code": code, "code_verifier": VERIFIER, "redirect_uri": REDIRECT})
}

#[tokio::test]
async fn the_link_that_start_up_prints_signs_in_the_member_of_the_terminal_chat() {
    let stack = Stack::start().await;
    eventually("the welcome", async || stack.logs().contains("Read the API")).await;
    let logs = stack.logs();
    let link = logs.split_whitespace().find(|word| word.contains("#sign-in=")).unwrap();
    assert!(link.starts_with("http://localhost:"), "{link}");
    let signed_in = open(&stack, link).await.expect(200);
    assert_eq!(hours_left(&signed_in), 30 * 24);

    let me = Member::new(stack.url(), "", signed_in["access_token"].as_str().unwrap()).get("/v2/me").await;
    let expected = json!({
        "member": "me", "org": "default", "name": null, "expires_at": signed_in["expires_at"],
        "assistants": ["default", "demo"],
    });
    assert_eq!(me.expect(200), expected);
    assert_eq!(stack.logs().matches(link.rsplit('=').next().unwrap()).count(), 1, "it is not in the log");
    stack.key("ana", &[]).await.get("/v2/me").await.problem(403, "forbidden");
    assert_eq!(Member::anonymous(stack.url()).get("/v2/sign-in").await.expect(200), json!({"oidc": null}));
    sign_in(&stack, with_pkce("code")).await.invalid("code_verifier");
}

#[tokio::test]
async fn a_server_that_others_reach_prints_no_link() {
    let issuer = Issuer::start().await;
    let auth = format!("[auth]\nissuer = '{}'\naudience = 'liaison'", issuer.url);
    for settings in ["public_url = 'https://liaison.example'", &auth] {
        let folder = tempfile::TempDir::new().unwrap();
        std::fs::write(folder.path().join("liaison.toml"), settings).unwrap();
        let mut serve = liaison(folder.path());
        serve.args("serve --config liaison.toml --listen 127.0.0.1:0 --grpc-listen 127.0.0.1:0".split(' '));
        let server = Process::start(serve, folder.path().join("log"));
        eventually("the welcome", async || server.log().contains("Read the API")).await;
        assert!(!server.log().contains("#sign-in="), "{settings}");
    }
}

#[tokio::test]
async fn a_paired_link_works_once_even_in_a_race_and_runs_out() {
    let stack = Stack::with().settings("public_url = 'https://liaison.example/'").start().await;
    let brief = stack.run(&["pair", "ana", "--expires-in", "1s"]).await;
    let run_out = Timestamp::now() + jiff::SignedDuration::from_secs(1);
    let link = stack.run(&["pair", "ana", "--org", "acme", "--name", "Ana Ng"]).await;
    let code = link.strip_prefix("https://liaison.example/#sign-in=").unwrap();

    let here = Member::anonymous(stack.url());
    let replicas = [stack.on_other_replica(&here), here];
    let tries = replicas.iter().cycle().take(12).map(|it| it.post("/v2/sign-in", json!({"code": code})));
    let (won, lost): (Vec<_>, Vec<_>) = join_all(tries).await.into_iter().partition(|it| it.status == 200);
    assert_eq!(won.len(), 1);
    assert_eq!(
        [&won[0].body["member"], &won[0].body["org"], &won[0].body["name"]],
        ["ana", "acme", "Ana Ng"]
    );
    for answer in lost {
        answer.problem(401, "unauthorized");
    }

    eventually("the link to run out", async || Timestamp::now() > run_out).await;
    open(&stack, &brief).await.problem(401, "unauthorized");
    sign_in(&stack, json!({"code": "made up"})).await.problem(401, "unauthorized");
    sign_in(&stack, json!({"code": code, "code_verifier": "v"})).await.invalid("redirect_uri");
}

#[tokio::test]
async fn pair_draws_a_code_and_warns_of_an_address_that_a_phone_cannot_reach() {
    let stack = Stack::start().await;
    for (flags, base, warns) in [
        (&[][..], "http://localhost:8080/#", true),
        (&["--public-url", "https://liaison.example/sub/"], "https://liaison.example/sub/#", false),
    ] {
        let output = stack.command().args(["pair", "ana"]).args(flags).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(String::from_utf8(output.stdout).unwrap().starts_with(base));
        assert!(said.contains("█▀▀▀▀▀█") && said.contains("good for 10m"), "{said}");
        assert_eq!(said.contains("a phone cannot reach"), warns);
    }
}

#[tokio::test]
async fn an_issuers_code_is_redeemed_with_its_verifier() {
    let issuer = Issuer::start().await;
    issuer.set_client("pages", Some("s3:cr+t"));
    let stack = client_of(&issuer, "scopes = ['chat']\nclient_secret_env = 'OIDC_SECRET'").await;
    let oidc = json!({
        "authorization_endpoint": format!("{}/authorize", issuer.url), "client_id": "pages",
        "scope": "openid profile chat", "audience": "liaison",
    });
    assert_eq!(Member::anonymous(stack.url()).get("/v2/sign-in").await.expect(200)["oidc"], oidc);

    let tokens = json!({"access_token": issuer.token(json!({"name": "Ana", "org": "acme"}))});
    let code = issuer.authorize(VERIFIER, REDIRECT, tokens.clone());
    let signed_in = sign_in(&stack, with_pkce(&code)).await.expect(200);
    assert_eq!([&signed_in["member"], &signed_in["org"], &signed_in["name"]], ["ana", "acme", "Ana"]);
    assert_eq!(hours_left(&signed_in), 12);
    Member::new(stack.url(), "", signed_in["access_token"].as_str().unwrap()).new_chat().await;

    for code in [code, issuer.authorize("another verifier", REDIRECT, tokens.clone())] {
        let refusal = sign_in(&stack, with_pkce(&code)).await.problem(401, "unauthorized");
        assert_eq!(refusal["detail"], "The issuer refused the code: invalid_grant.");
    }
    issuer.set_down(true);
    sign_in(&stack, with_pkce(&issuer.authorize(VERIFIER, REDIRECT, tokens)))
        .await
        .problem(503, "unavailable");
    assert!(!stack.logs().contains("s3:cr+t"));
}

#[tokio::test]
async fn an_id_token_stands_in_for_an_opaque_access_token_but_not_for_a_scope() {
    let issuer = Issuer::start().await;
    issuer.set_client("pages", None);
    let stack = client_of(&issuer, "scopes = ['chat']").await;
    let id_token = |audience| issuer.token(json!({"aud": audience, "scope": null}));
    let narrow = issuer.token(json!({"scope": "openid"}));
    for (tokens, status) in [
        (json!({"access_token": "opaque", "id_token": id_token("pages"), "scope": "openid chat"}), 200),
        (json!({"access_token": "opaque", "id_token": id_token("pages")}), 403),
        (json!({"access_token": narrow, "id_token": id_token("pages"), "scope": "chat"}), 403),
        (json!({"access_token": "opaque", "id_token": id_token("another"), "scope": "chat"}), 401),
        (json!({"access_token": "opaque", "scope": "chat"}), 401),
    ] {
        let answer = sign_in(&stack, with_pkce(&issuer.authorize(VERIFIER, REDIRECT, tokens.clone()))).await;
        assert_eq!(answer.status, status, "{tokens} {}", answer.body);
    }
}

#[tokio::test]
async fn nobody_signs_in_without_the_configured_org_claim() {
    let issuer = Issuer::start().await;
    issuer.set_client("pages", None);
    let stack = client_of(&issuer, "org_claim = 'tenant'").await;
    for (tenant, status) in [(json!("acme"), 200), (json!(null), 401)] {
        let token = |audience| issuer.token(json!({"aud": audience, "tenant": tenant}));
        for access_token in [token("liaison"), "opaque".into()] {
            let tokens = json!({"access_token": access_token, "id_token": token("pages")});
            sign_in(&stack, with_pkce(&issuer.authorize(VERIFIER, REDIRECT, tokens))).await.expect(status);
        }
    }
}
