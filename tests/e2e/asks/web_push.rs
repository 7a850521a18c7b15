//! Web Push, to a stand-in that checks what a push service checks, and decrypts as a browser does.

use aws_lc_rs::{
    aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey},
    agreement::{self, ECDH_P256, PrivateKey, UnparsedPublicKey},
    hmac,
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::{Algorithm, DecodingKey, Validation, get_current_timestamp};
use liaison_types::random;
use serde_json::{Value, json};

use super::{
    approve, ask, assert_has,
    authenticator::encode,
    receiver::{Received, Receiver, reaches, start_open},
    start, texts,
};
use crate::harness::Member;

pub const PUSH: &str = "/v2/recipients/me/push";

pub struct Browser {
    service: Receiver,
    key: PrivateKey,
    auth: [u8; 16],
}

/// HKDF, for at most one block.
fn derive(salt: &[u8], secret: &[u8], info: &[u8]) -> Vec<u8> {
    let mac = |key: &[u8], data: &[u8]| hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), data);
    mac(mac(salt, secret).as_ref(), &[info, &[1]].concat()).as_ref().into()
}

impl Browser {
    async fn new() -> Self {
        Self {
            service: Receiver::replying(201).await,
            key: PrivateKey::generate(&ECDH_P256).unwrap(),
            auth: random(),
        }
    }

    pub async fn of(person: &Member) -> Self {
        let browser = Self::new().await;
        person.post(PUSH, browser.subscription("a")).await.expect(201);
        browser
    }

    fn subscription(&self, path: &str) -> Value {
        let keys =
            json!({"p256dh": encode(self.key.compute_public_key().unwrap()), "auth": encode(self.auth)});
        json!({"endpoint": format!("{}/{path}", self.service.url), "expirationTime": null, "keys": keys})
    }

    /// Waits for the push with this index, which must be signed with the key that `person` is told of.
    pub async fn push(&self, person: &Member, index: usize) -> (Received, Value) {
        let push = self.service.at_least(index + 1).await.swap_remove(index);
        let (token, key) =
            header(&push, "authorization").strip_prefix("vapid t=").unwrap().split_once(", k=").unwrap();
        assert_eq!(person.get(PUSH).await.expect(200)["public_key"], key);
        let mut rules = Validation::new(Algorithm::ES256);
        rules.set_audience(&[&self.service.url]);
        rules.set_required_spec_claims(&["aud", "exp", "sub"]);
        let key = DecodingKey::from_ec_der(&BASE64_URL_SAFE_NO_PAD.decode(key).unwrap());
        let claims: Value = jsonwebtoken::decode(token, &key, &rules).unwrap().claims;
        assert!(claims["exp"].as_u64().unwrap() <= get_current_timestamp() + 86_400);
        assert_eq!(header(&push, "content-encoding"), "aes128gcm");
        assert!(push.bytes.len() <= 4096);
        let payload = self.decrypt(&push.bytes);
        assert_eq!(payload["tag"], header(&push, "topic"));
        (push, payload)
    }

    fn decrypt(&self, body: &[u8]) -> Value {
        let (salt, sender, mut record) = (&body[..16], &body[21..86], body[86..].to_vec());
        let info =
            [&b"WebPush: info\0"[..], self.key.compute_public_key().unwrap().as_ref(), sender].concat();
        let sender = UnparsedPublicKey::new(&ECDH_P256, sender);
        let secret =
            agreement::agree(&self.key, sender, (), |shared| Ok(derive(&self.auth, shared, &info))).unwrap();
        let key =
            UnboundKey::new(&AES_128_GCM, &derive(salt, &secret, b"Content-Encoding: aes128gcm\0")[..16]);
        let nonce =
            Nonce::try_assume_unique_for_key(&derive(salt, &secret, b"Content-Encoding: nonce\0")[..12]);
        let plain =
            LessSafeKey::new(key.unwrap()).open_in_place(nonce.unwrap(), Aad::empty(), &mut record).unwrap();
        serde_json::from_slice(plain.strip_suffix(&[2]).unwrap()).unwrap()
    }
}

fn header<'a>(push: &'a Received, name: &str) -> &'a str {
    push.headers[name].to_str().unwrap()
}

async fn ids(person: &Member) -> Vec<String> {
    let list = person.get(PUSH).await.expect(200);
    texts(list["data"].as_array().unwrap(), "/id").into_iter().map(String::from).collect()
}

#[tokio::test]
async fn an_ask_reaches_each_browser_with_its_answer_link() {
    let (stack, ana, agent) = start_open().await;
    let (phone, laptop) = (Browser::of(&ana).await, Browser::of(&stack.on_other_replica(&ana)).await);
    let fields = json!({"body": "**Now**", "project": "shop", "priority": "high", "expires_in": 600});
    let message = ask(&agent, fields).await;
    let (push, payload) = phone.push(&ana, 0).await;
    assert_has(
        &payload,
        json!({"id": message["id"], "title": "Deploy?", "body": "shop\n**Now**", "silent": false, "require_interaction": true}),
    );
    assert_eq!(header(&push, "urgency"), "high");
    assert!((500..=600).contains(&header(&push, "ttl").parse::<u32>().unwrap()));
    assert_eq!(laptop.push(&stack.on_other_replica(&ana), 0).await.1["id"], message["id"]);
    reaches(&agent, &message, &["web sent", "web_push sent", "web_push sent"]).await;

    let (page, token) = payload["url"].as_str().unwrap().split_once('#').unwrap();
    assert!(page.ends_with(&format!("/answer/{}", message["id"].as_str().unwrap())));
    let link = Member::new(stack.url(), "", token);
    link.get(PUSH).await.problem(403, "forbidden");
    link.post(PUSH, phone.subscription("b")).await.problem(403, "forbidden");
    assert_eq!(approve(&link, &message).await["resolution"]["assurance"], "link");

    // A browser must show something for every push, so none says that the ask has settled.
    let next = ask(&agent, json!({"body": "The secret", "sensitive": true})).await;
    let hidden = phone.push(&ana, 1).await.1;
    assert_has(
        &hidden,
        json!({"id": next["id"], "title": "A request is waiting", "body": "Open it to see more."}),
    );
    assert_ne!(hidden["tag"], payload["tag"]);
}

#[tokio::test]
async fn notices_collapse_within_a_project_and_long_ones_fit() {
    let (_stack, ana, agent) = start_open().await;
    let phone = Browser::of(&ana).await;
    let mut tags = Vec::new();
    for (index, project) in ["shop", "shop", "blog"].into_iter().enumerate() {
        let notice = json!({
            "title": "\u{1}".repeat(120), "body": "\u{1}".repeat(600), "source": "\u{1}".repeat(40),
            "project": project, "collapse_key": "build", "priority": "low",
        });
        let id = agent.post("/v2/messages", notice).await.expect(201)["id"].take();
        let (push, payload) = phone.push(&ana, index).await;
        assert!(payload["url"].as_str().unwrap().ends_with(&format!("/inbox/{}", id.as_str().unwrap())));
        assert!(payload["body"].as_str().unwrap().ends_with("\u{1}…"));
        assert_has(&payload, json!({"silent": true, "require_interaction": false}));
        assert_eq!(header(&push, "urgency"), "low");
        tags.push(payload["tag"].clone());
    }
    assert!(tags[0] == tags[1] && tags[1] != tags[2], "{tags:?}");
}

#[tokio::test]
async fn only_a_subscription_that_is_gone_is_removed() {
    let (_stack, ana, agent) = start_open().await;
    let mut browsers = Vec::new();
    for status in [404, 410, 403, 503] {
        browsers.push_mut(Browser::of(&ana).await).service.reply(status, &[]);
    }
    let message = ask(&agent, json!({})).await;
    let mut expected = [
        "web sent",
        "web_push failed http_404",
        "web_push failed http_410",
        "web_push queued http_403",
        "web_push queued http_503",
    ];
    reaches(&agent, &message, &expected).await;
    let left = ana.get(PUSH).await.expect(200)["data"].take();
    let mut failures = super::texts(left.as_array().unwrap(), "/last_attempt/failure");
    failures.sort_unstable();
    assert_eq!(failures, ["http_403", "http_503"]);
    approve(&ana, &message).await;
    expected[3..].fill("web_push suppressed answered");
    reaches(&agent, &message, &expected).await;
}

#[tokio::test]
async fn an_endpoint_belongs_to_the_member_who_registered_it_last() {
    let (stack, ana, agent) = start_open().await;
    let (ben, browser) = (stack.member("ben").await, Browser::of(&ana).await);
    let id = ben.post(PUSH, browser.subscription("a")).await.expect(201)["id"].as_str().unwrap().to_owned();
    assert_eq!((ids(&ana).await, ids(&ben).await), (vec![], vec![id.clone()]));
    reaches(&agent, &ask(&agent, json!({})).await, &["web sent"]).await;

    for n in 1..10 {
        ben.post(PUSH, browser.subscription(&n.to_string())).await.expect(201);
    }
    ben.post(PUSH, browser.subscription("one more")).await.problem(429, "quota_exceeded");
    ben.post(PUSH, browser.subscription("a")).await.expect(201);
    ana.delete(&format!("{PUSH}/{id}")).await.problem(404, "not_found");
    ben.delete(&format!("{PUSH}/{id}")).await.expect(204);
    assert_eq!(ids(&ben).await.len(), 9);
}

#[tokio::test]
async fn a_subscription_is_checked_before_it_is_kept() {
    let (_stack, ana, agent) = start().await;
    let good = Browser::new().await.subscription("a");
    assert_eq!(ana.post(PUSH, good.clone()).await.problem(400, "url_not_allowed")["param"], "endpoint");
    agent.post(PUSH, good.clone()).await.problem(403, "forbidden");
    for (field, value) in [("p256dh", encode([4; 65])), ("p256dh", "!".into()), ("auth", encode([0; 15]))] {
        let mut body = good.clone();
        body["keys"][field] = value.into();
        ana.post(PUSH, body).await.invalid(&format!("keys.{field}"));
    }
    assert!(ids(&ana).await.is_empty());
}
