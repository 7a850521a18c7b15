use serde_json::json;

use super::{NO_RATE_LIMIT, odd_queries, q, titles};
use crate::{
    asks::{answer, approve, ask, path, with_people},
    harness::Stack,
};

#[tokio::test]
async fn asks_are_found_by_words_decision_and_date_by_those_who_may_read_them() {
    let (stack, ana, agent) = with_people(Stack::with().assistant(NO_RATE_LIMIT).start().await).await;
    let (ben, confirm) = (stack.member("ben").await, json!({"type": "confirm", "allow_comment": true}));
    let action = json!({"name": "refund", "args": {"note": "a\nStraße", "order": 4711}});
    let refund =
        ask(&agent, json!({"title": "Refund", "action": action, "metadata": {"a": "private"}})).await;
    let both = json!({"title": "Shared", "body": "A refund", "to": ["me", "ext:ben"], "ask": confirm});
    let shared = ask(&agent, both).await;
    ask(&agent, json!({"title": "Payroll", "body": "A refund", "sensitive": true, "project": "pay"})).await;
    approve(&ana, &refund).await;
    answer(&ben, &shared, json!({"decision": "reject", "comment": "Too dear"})).await.expect(201);
    // Enough to hide those from the first step through the list.
    for n in 0..40 {
        ask(&agent, json!({"title": format!("Deploy {n}")})).await;
    }

    let (bound, test) = (stack.key("ana", &["--project", "pay"]).await, stack.key("ana", &["--test"]).await);
    let at = shared["created_at"].as_str().unwrap();
    for (client, query, expected) in [
        (&ana, "q=REFU&limit=1", &["Shared", "Refund"][..]),
        (&agent, "q=refund&order=asc&limit=1", &["Refund", "Shared"]),
        (&ben, "q=refund", &["Shared"]),
        (&bound, "q=refund", &[]),
        (&bound, "q=payroll", &["Payroll"]),
        (&test, "q=refund", &[]),
        (&ana, "q=strasse+4711", &["Refund"]),
        (&ana, "q=private", &[]),
        (&ana, "q=deploy+39&status=pending&kind=ask", &["Deploy 39"]),
        (&ana, "q=refund&status=pending", &[]),
        // Only Ben may know what Ben answered.
        (&ben, "q=refund+dear&decision=reject", &["Shared"]),
        (&agent, "q=dear", &["Shared"]),
        (&agent, "decision=reject&kind=ask", &["Shared"]),
        (&ana, "q=dear", &[]),
        (&ana, "decision=reject", &[]),
        (&ana, "decision=approve&status=answered", &["Refund"]),
        (&ana, "decision=approve&status=pending", &[]),
        (&ana, &format!("created_before={at}"), &["Refund"]),
        (&ana, &format!("created_before={at}&order=asc&q=refund"), &["Refund"]),
        (&ana, &format!("created_after={at}&q=refund"), &["Shared"]),
        (&ana, "created_after=2020-01-01&created_before=2020-01-02", &[]),
    ] {
        assert_eq!(titles(client, query).await, expected, "{query}");
    }
    let deploys = Vec::from_iter((0..40).map(|n| format!("Deploy {n}")));
    assert_eq!(titles(&agent, "q=deploy&order=asc&limit=7").await, deploys);
    for words in odd_queries() {
        assert!(titles(&ana, &q(&words)).await.is_empty(), "{words}");
    }
    ana.get("/v2/messages?created_after=yesterday").await.invalid("created_after");
    ana.get("/v2/messages?decision=maybe").await.invalid("decision");

    agent.delete(&path(&refund, "")).await.expect(204);
    assert_eq!(titles(&ana, "q=refund").await, ["Shared"]);
    assert_eq!(titles(&ana, "decision=approve").await, ["(erased)"]);
    stack.run(&["member", "erase", "ben", "--yes"]).await;
    assert!(titles(&agent, "q=dear").await.is_empty());
    assert_eq!(titles(&agent, "q=refund&decision=reject").await, ["Shared"]);
}
