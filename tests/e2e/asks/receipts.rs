//! Digests, receipts and their keys. The expected hashes are of canonical JSON that is written out here.

use jsonwebtoken::{Algorithm, DecodingKey, Validation, jwk::JwkSet};
use liaison_types::hash::sha256;
use serde_json::{Value, json};

use super::{answer, approve, ask, assert_has, current, start, verbatim};
use crate::harness::Member;

async fn keys(client: &Member) -> JwkSet {
    serde_json::from_value(client.get("/.well-known/jwks.json").await.expect(200)).unwrap()
}

/// What a settled message's receipt says, once its signature is checked.
pub async fn claims(client: &Member, message: &Value) -> Value {
    let receipt = message["resolution"]["receipt"].as_str().unwrap();
    let kid = jsonwebtoken::decode_header(receipt).unwrap().kid.unwrap();
    let key = DecodingKey::from_jwk(keys(client).await.find(&kid).unwrap()).unwrap();
    let mut validation = Validation::new(Algorithm::ES256);
    validation.set_required_spec_claims(&["iss", "sub"]);
    jsonwebtoken::decode(receipt, &key, &validation).unwrap().claims
}

#[tokio::test]
async fn a_digest_is_of_the_canonical_form_of_what_is_shown() {
    let (_stack, _ana, agent) = start().await;
    let action = |args: &str| format!(r#"{{"action":{{"args":{args},"name":"n"}},"title":"t"}}"#);
    let send = async |json: &str| verbatim(&agent, "/v2/messages", json).await;
    for (sent, canonical) in [
        (r#"{"b": 1, "a": {"z": null, "y": []}}"#, r#"{"a":{"y":[],"z":null},"b":1}"#),
        (
            r#"{"n": [333333333.33333329, 1E30, 4.50, 2e-3, 0.000000000000000000000000001, 1.0, -0.0, 1e21, 1e-7]}"#,
            r#"{"n":[333333333.3333333,1e+30,4.5,0.002,1e-27,1,0,1e+21,1e-7]}"#,
        ),
        (r#"{"n": [9007199254740991, -9007199254740991]}"#, r#"{"n":[9007199254740991,-9007199254740991]}"#),
        // Keys sort by their UTF-16 code units.
        (
            r#"{"\ufb33": 1, "\ud83d\ude00": 2, "\u20ac": 3, "1": 4, "\r": 5}"#,
            "{\"\\r\":5,\"1\":4,\"€\":3,\"😀\":2,\"\u{fb33}\":1}",
        ),
        (r#"{"s": "\u000F\u000a\/\u0042\u0000\u2028"}"#, "{\"s\":\"\\u000f\\n/B\\u0000\u{2028}\"}"),
    ] {
        assert_eq!(
            send(&action(sent)).await.expect(201)["digest"],
            sha256(action(canonical).as_bytes()),
            "{sent}"
        );
    }
    for integer in ["9007199254740992", "-9007199254740992", "123456789012345678901234567890"] {
        send(&action(&format!(r#"{{"a": [{{"n": {integer}}}]}}"#))).await.invalid("action.args");
    }

    let quiz = r#"{"title": "t", "body": "", "message": "m", "fields": [], "blocks": [{"type": "quote", "text": "q"}],
        "links": [{"label": "l", "url": "https://example.com"}], "source": "s", "metadata": {"a": "b"}, "priority": "low",
        "ask": {"type": "choice", "options": [{"id": "a", "label": "A"}, {"id": "b", "label": "B"}], "quiz": {"correct": ["a"]}}}"#;
    let shown = concat!(
        r#"{"ask":{"options":[{"id":"a","label":"A"},{"id":"b","label":"B"}],"type":"choice"},"#,
        r#""blocks":[{"text":"q","type":"quote"}],"body":"","links":[{"label":"l","url":"https://example.com"}],"#,
        r#""message":"m","title":"t"}"#,
    );
    assert_eq!(send(quiz).await.expect(201)["digest"], sha256(shown.as_bytes()));
}

#[tokio::test]
async fn a_receipt_holds_no_content_and_verifies_after_a_rotation_and_a_restart() {
    let (mut stack, ana, agent) = start().await;
    let question = json!({"type": "confirm", "allow_edit": true, "allow_comment": true});
    let message = ask(&agent, json!({"action": {"name": "pay"}, "ask": question})).await;
    let edit = json!({"edited_args": {"to": "ben", "sum": 5.0}, "comment": "Less"});
    let old = answer(&ana, &message, edit).await.expect(201);
    let signed = claims(&agent, &old).await;
    let expected = json!({
        "iss": "liaison", "iat": signed["iat"].as_i64().unwrap(), "jti": signed["jti"].as_str().unwrap(),
        "sub": message["id"], "org": "default", "livemode": true, "req_digest": message["digest"], "decision": "edit",
        "responded_by": message["to"][0], "via": "app", "assurance": "app",
        "answer_digest": sha256(br#"{"edited_args":{"sum":5,"to":"ben"}}"#),
    });
    assert_eq!(signed, expected);
    let receipt = old["resolution"]["receipt"].as_str().unwrap();
    Member::new(stack.url(), "", receipt).get("/v2/messages").await.problem(401, "unauthorized");

    let kid = stack.run(&["receipt-key", "rotate"]).await;
    let new = approve(&stack.on_other_replica(&ana), &ask(&agent, json!({})).await).await;
    let header = jsonwebtoken::decode_header(new["resolution"]["receipt"].as_str().unwrap()).unwrap();
    assert_eq!(header.kid, Some(kid));

    stack.restart().await;
    let anybody = Member::anonymous(stack.url());
    assert_eq!(keys(&anybody).await.keys.len(), 2);
    assert_eq!(claims(&anybody, &current(&agent, &message).await).await, expected);
    assert_has(&claims(&anybody, &new).await, json!({"answer_digest": sha256(br#"{"option":"approve"}"#)}));
}
