//! Session grants.

use serde_json::{Value, json};

use super::{
    all, answer, approve, ask, assert_has, open_session, path, receipts::claims, session_path, start, texts,
};

pub const GRANTS: &str = "/v2/recipients/me/grants";

pub fn offering(session: &Value, changes: Value) -> Value {
    let mut fields = json!({
        "session": session["id"], "agent": "coder", "action": {"name": "run", "args": {"command": "ls"}},
        "ask": {"type": "confirm", "options": [
            {"id": "once", "label": "Once", "decision": "approve", "grant": "once"},
            {"id": "always", "label": "This session", "decision": "approve", "grant": "session"},
            {"id": "no", "label": "No", "decision": "reject"},
        ]},
    });
    fields.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    fields
}

#[tokio::test]
async fn a_grant_approves_the_same_action_and_nothing_else() {
    let (stack, ana, agent) = start().await;
    let (session, other) = (open_session(&agent).await, open_session(&agent).await);
    let send = async |changes| ask(&stack.on_other_replica(&agent), offering(&session, changes)).await;
    assert_eq!(approve(&ana, &send(json!({})).await).await["resolution"]["grant"]["scope"], "once");
    let first = send(json!({})).await;
    let given = answer(&ana, &first, json!({"option": "always"})).await.expect(201)["resolution"].take();
    assert_has(
        &given["grant"],
        json!({"scope": "session", "session": session["id"], "agent": first["agent"]}),
    );

    let again = send(json!({"title": "Once more?", "agent": "Coder"})).await;
    assert_eq!(again["status"], "answered");
    let expected = json!({"decision": "approve", "via": "grant", "grant": given["grant"], "responded_by": given["responded_by"]});
    assert_has(&again["resolution"], expected);
    assert_has(&claims(&agent, &again).await, json!({"sub": again["id"], "req_digest": again["digest"]}));

    for changes in [
        json!({"ask": {"type": "confirm", "irreversible": true}}),
        json!({"ask": {"type": "text"}}),
        json!({"agent": "tester"}),
        json!({"agent": null}),
        json!({"project": "other"}),
        json!({"session": other["id"]}),
        json!({"session": null}),
        json!({"action": {"name": "run", "args": {"command": "rm"}}}),
        json!({"action": {"name": "sudo", "args": {"command": "ls"}}}),
        json!({"action": null}),
        json!({"to": ["ext:ben"]}),
    ] {
        assert_eq!(send(changes.clone()).await["status"], "pending", "{changes}");
    }
    agent.post(&session_path(&session, "/end"), json!({})).await.expect(200);
    assert_eq!(send(json!({})).await["status"], "pending");

    let unbound = send(json!({"session": null})).await;
    let settled = answer(&ana, &unbound, json!({"option": "always"})).await.expect(201);
    assert_has(&settled["resolution"]["grant"], json!({"scope": "once", "expires_at": null}));
}

#[tokio::test]
async fn a_key_gains_nothing_from_a_grant_that_it_gave() {
    let (stack, _ana, agent) = start().await;
    let delegate = stack.key("ana", &["--scopes", "messages:write,responses:delegate"]).await;
    let fields = offering(&open_session(&agent).await, json!({}));
    let first = ask(&agent, fields.clone()).await;
    answer(&delegate, &first, json!({"option": "always", "on_behalf_of": "ext:ana"})).await.expect(201);
    assert_eq!(ask(&agent, fields.clone()).await["resolution"]["assurance"], "delegated");
    assert_eq!(ask(&delegate, fields.clone()).await["status"], "pending");

    let resolution = ask(&agent, fields.clone()).await["resolution"].take();
    stack.run(&["key", "revoke", resolution["asserted_by"].as_str().unwrap()]).await;
    assert_eq!(ask(&agent, fields).await["status"], "pending", "the grant ends with the key");
}

#[tokio::test]
async fn a_member_lists_and_ends_their_own_grants() {
    let (stack, ana, agent) = start().await;
    let (ben, session) = (stack.member("ben").await, open_session(&agent).await);
    let action = |command: &str| json!({"name": "run", "args": {"command": command}});
    let send = async |command| ask(&agent, offering(&session, json!({"action": action(command)}))).await;
    let mut given = Vec::new();
    for command in ["ls", "pwd", "date"] {
        given.push(answer(&ana, &send(command).await, json!({"option": "always"})).await.expect(201));
    }
    let grants = all(&ana, &format!("{GRANTS}?limit=2&order=asc")).await;
    assert_eq!(texts(&grants, "/message"), texts(&given, "/id"));
    let expected = json!({
        "object": "grant", "action": action("ls"), "agent": "coder", "session": session["id"],
        "created_at": given[0]["settled_at"], "expires_at": given[0]["resolution"]["grant"]["expires_at"],
    });
    assert_has(&grants[0], expected);

    let first = format!("{GRANTS}/{}", grants[0]["id"].as_str().unwrap());
    assert!(all(&ben, &format!("{GRANTS}?")).await.is_empty());
    ben.delete(&first).await.problem(404, "not_found");
    agent.get(GRANTS).await.problem(403, "forbidden");
    agent.delete(&first).await.problem(403, "forbidden");
    stack.on_other_replica(&ana).delete(&first).await.expect(204);
    // Nobody could see what this one approves any more.
    agent.delete(&path(&given[1], "")).await.expect(204);
    assert_eq!(
        texts(&[send("ls").await, send("pwd").await, send("date").await], "/status"),
        ["pending", "pending", "answered"]
    );
    assert_eq!(all(&ana, &format!("{GRANTS}?limit=1")).await, grants[2..]);
    agent.post(&session_path(&session, "/end"), json!({})).await.expect(200);
    assert!(all(&ana, &format!("{GRANTS}?")).await.is_empty());
}
