//! Listing messages: filters, pages and the cut-over.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::{all, approve, ask, cancel, draft, open_session, start, start_for_a_burst, texts};
use crate::harness::Answer;

#[tokio::test]
async fn every_filter_pages_in_both_directions_for_a_key_and_for_a_person() {
    let (stack, ana, agent) = start().await;
    let session = open_session(&agent).await["id"].take();
    let a = ask(&agent, json!({"title": "a", "project": "My App", "agent": "Code Bot"})).await;
    let b = ask(&agent, json!({"title": "b", "project": "my_app", "session": session})).await;
    ask(&agent, json!({"title": "c", "agent": "code-bot", "ask": null})).await;
    ask(&agent, json!({"title": "d", "agent": a["agent"], "session": session})).await;
    ask(&agent, json!({"title": "e", "project": a["project"], "session": session, "to": ["ext:ben"]})).await;
    approve(&ana, &a).await;
    cancel(&agent, &b).await;

    let [project, bot, session] = [&a["project"], &a["agent"], &session].map(|id| id.as_str().unwrap());
    for (query, oldest_first) in [
        ("", "abcde"),
        ("project=my-app", "abde"),
        (&format!("project={project}"), "abde"),
        (&format!("project={}", project.replace('_', "").to_uppercase()), "abde"),
        ("project=default", "c"),
        ("project=unknown", ""),
        ("agent=CODE_BOT", "acd"),
        (&format!("agent={bot}"), "ad"),
        (&format!("agent={bot}&project=default"), ""),
        ("agent=codebot&project=default", "c"),
        ("agent=script", "be"),
        ("agent=script&project=myapp&status=pending", "e"),
        (&format!("session={session}"), "bde"),
        (&format!("session={session}&status=cancelled"), "b"),
        ("session=unknown", ""),
        ("kind=notify", "c"),
        ("kind=steer", ""),
        ("status=pending", "de"),
        ("settled=true", "abc"),
        ("settled=true&kind=ask&project=myapp", "ab"),
        ("settled=true&status=pending", ""),
        ("settled=true&q=b", "b"),
        ("settled=true&q=d", ""),
        ("status=answered&kind=ask", "a"),
    ] {
        for (client, expected) in [(&agent, oldest_first.to_owned()), (&ana, oldest_first.replace('e', ""))] {
            let client = stack.on_other_replica(client);
            let titles = async |rest| {
                texts(&all(&client, &format!("/v2/messages?{query}&{rest}")).await, "/title").concat()
            };
            assert_eq!(titles("limit=2&order=asc").await, expected, "{query}");
            assert_eq!(titles("limit=1").await, expected.chars().rev().collect::<String>(), "{query}");
        }
    }
    for query in
        ["limit=0", "limit=101", "order=up", "kind=memo", "status=open", "after=nonsense", "after=1-%00"]
    {
        agent.get(&format!("/v2/messages?{query}")).await.invalid(query.split_once('=').unwrap().0);
    }
}

#[tokio::test]
async fn first_uses_that_race_make_one_project_and_one_agent() {
    let (stack, _ana, agent) = start_for_a_burst("").await;
    let agents = [stack.on_other_replica(&agent), agent];
    let fields = json!({"project": "new", "agent": "new", "to": ["ext:ben", "ext:cy"]});
    let messages = join_all(agents.iter().cycle().take(26).map(|agent| ask(agent, fields.clone()))).await;
    for field in ["project", "agent", "to"] {
        assert!(messages.iter().all(|message| message[field] == messages[0][field]), "{field}");
    }
    assert_eq!(agents[0].get("/v2/messages").await.expect(200)["data"].as_array().unwrap().len(), 25);
    assert_eq!(all(&agents[0], "/v2/messages?").await.len(), 26);
}

#[tokio::test]
async fn a_session_that_is_gone_is_ignored() {
    let (_stack, _ana, agent) = start().await;
    let sent = agent.post("/v2/messages", draft(json!({"session": "ses_gone"}))).await.expect(201);
    assert_eq!(sent["session"], Value::Null);
}

#[tokio::test]
async fn the_cutover_hides_older_messages_only_from_clients_that_opt_in() {
    let (mut stack, ana, agent) = start().await;
    ask(&agent, json!({"title": "old"})).await;
    let new = ask(&agent, json!({"title": "new"})).await;
    let file = stack.folder().join("liaison.toml");
    let settings = std::fs::read_to_string(&file).unwrap();
    std::fs::write(file, format!("hitl_cutover = {}\n{settings}", new["created_at"])).unwrap();
    stack.restart().await;

    for (query, capabilities, titles) in [
        ("", "", &["new", "old"][..]),
        ("cutover=0", "hitl_cutover_v2", &["new", "old"]),
        ("cutover=1", "", &["new"]),
        ("cutover=true", "", &["new"]),
        ("", "other, hitl_cutover_v1", &["new"]),
    ] {
        for client in [&agent, &ana] {
            let request = client.request(Method::GET, &format!("/v2/messages?{query}"));
            let page = Answer::to(request.header("kabu-client-capabilities", capabilities)).await.expect(200);
            assert_eq!(texts(page["data"].as_array().unwrap(), "/title"), titles, "{query} {capabilities}");
        }
    }
}
