//! Each operation admits the tokens that its `security` names, and no other.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Document, Operation, filled, items, text};
use crate::{
    asks::{
        ask,
        links::{first_link, phone_of},
        receiver::start_open,
    },
    harness::{Answer, Member},
};

struct Holder {
    client: Member,
    scheme: &'static str,
    scopes: Vec<String>,
}

impl Holder {
    fn meets(&self, security: &Value) -> bool {
        let has_all =
            |scopes: &Value| items(scopes).all(|scope| self.scopes.iter().any(|held| scope == held));
        *security == json!([]) || items(security).any(|kind| kind.get(self.scheme).is_some_and(has_all))
    }

    /// Sends an example's body. No id in the path names anything, but for that of the ask to answer.
    async fn call(&self, operation: &Operation<'_>, ask: &Value) -> Answer {
        let mut path = operation.path.replace("{assistant_kind}", "demo");
        let mut body = operation.example_bodies().next().map(filled);
        match (operation.id, &mut body) {
            ("respond", Some(body)) => {
                path = path.replace("{message_id}", text(&ask["id"]));
                if self.scheme == "apiKey" {
                    body["on_behalf_of"] = "me".into();
                }
            }
            // A wrong code is a 401 too.
            ("signIn", Some(body)) => *body = json!({}),
            _ => {}
        }
        let path = path.replace("{passkey_id}", "AAAA").replace(['{', '}'], "");
        let request = self.client.request(operation.method.clone(), &path);
        Answer::to(body.iter().fold(request, |request, body| request.json(body))).await
    }
}

/// Any other refusal is about the request, or about what it names.
fn refuses_the_token(Answer { status, body, .. }: &Answer) -> bool {
    *status == 401 || (*status == 403 && ["forbidden", "insufficient_scope"].contains(&text(&body["code"])))
}

#[tokio::test]
async fn every_operation_admits_exactly_the_tokens_that_it_names() {
    let (stack, ana, agent) = start_open().await;
    let (document, phone) = (Document::of(&stack).await, phone_of(&ana).await);
    let ask = ask(&agent, json!({})).await;
    let holder = |scheme, client| Holder { client, scheme, scopes: Vec::new() };
    let mut holders = vec![
        holder("none", Member::anonymous(stack.url())),
        holder("answerLink", first_link(&stack, &phone).await.1),
        holder("memberToken", stack.member("ben").await),
    ];
    // A key for each set of scopes that is asked for, and one with all that there are.
    let names = |scopes: &Value| items(scopes).map(|scope| text(scope).to_owned()).collect::<Vec<_>>();
    let kinds = document.operations().flat_map(|operation| items(&operation.json["security"]));
    let mut scope_sets: BTreeSet<_> = kinds.filter_map(|kind| kind.get("apiKey")).map(names).collect();
    scope_sets.insert(names(&agent.get("/v2").await.expect(200)["scopes"]));
    for scopes in scope_sets {
        let client = stack.key("ana", &["--scopes", &scopes.join(",")]).await;
        holders.push(Holder { client, scheme: "apiKey", scopes });
    }

    let mut operations: Vec<_> = document.operations().collect();
    operations.sort_by_key(|operation| operation.id == "signOut");
    let mut faults = Vec::new();
    for operation @ Operation { id, json, .. } in &operations {
        let tried = if json["x-aliasOf"].is_null() { &holders[..] } else { &holders[..1] };
        for holder @ Holder { scheme, scopes, .. } in tried {
            let answer = holder.call(operation, &ask).await;
            let (status, responses) = (answer.status, &json["responses"]);
            let described =
                responses.get(status.to_string()).or(responses.get(format!("{}XX", status / 100)));
            // This refusal has the code of a wrong token, but is for the passkey's signature.
            let lacks_a_passkey = *id == "deletePasskey" && text(&answer.body["detail"]).contains("passkey");
            let is_admitted = !refuses_the_token(&answer) || lacks_a_passkey;
            if is_admitted != holder.meets(&json["security"]) || described.is_none() {
                faults.push(format!("{id} with {scheme} {scopes:?}: {status} {}", answer.body));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
