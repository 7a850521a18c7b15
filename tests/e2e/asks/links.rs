//! Answer links, as they arrive on a recipient's device.

use serde_json::{Value, json};

use super::{
    answer, approve, ask, current, path,
    receiver::{ALLOW_PRIVATE, MY_TOPIC, Receiver, add_webhook, put_topic, reaches, start_open},
    with_people,
};
use crate::harness::{Member, Stack, eventually};

pub async fn phone_of(person: &Member) -> Receiver {
    let phone = Receiver::replying(200).await;
    put_topic(person, json!({"url": format!("{}/phone", phone.url)})).await.expect(200);
    phone
}

/// The first link that a phone got, and a client that holds only its token.
pub async fn first_link(stack: &Stack, phone: &Receiver) -> (String, Member) {
    let url = phone.at_least(1).await[0].json["click"].as_str().unwrap().to_owned();
    let holder = Member::new(stack.url(), "", url.split_once('#').unwrap().1);
    (url, holder)
}

#[tokio::test]
async fn a_link_opens_one_message_as_one_recipient() {
    let (stack, ana, agent) = start_open().await;
    let (other, ben) = (ask(&agent, json!({})).await, stack.member("ben").await);
    let (anas, bens) = (phone_of(&ana).await, phone_of(&ben).await);
    let message = ask(&agent, json!({"to": ["ext:ana", "ext:ben"], "metadata": {"run": "7"}})).await;
    let ((_, as_ana), (url, as_ben)) = (first_link(&stack, &anas).await, first_link(&stack, &bens).await);

    let seen = current(&as_ana, &message).await;
    assert_eq!((&seen["to"], &seen["metadata"]), (&json!([message["to"][0]]), &json!({})));
    as_ana.get(&path(&other, "")).await.problem(404, "not_found");
    answer(&as_ana, &other, json!({"decision": "approve"})).await.problem(404, "not_found");
    for list in ["/v2/messages", "/v2/events", "/v2/sessions", "/v2/webhooks", MY_TOPIC] {
        as_ana.get(list).await.problem(403, "forbidden");
    }
    put_topic(&as_ana, json!({"url": format!("{}/phone", bens.url)})).await.problem(403, "forbidden");
    as_ana.post(&path(&message, "/cancel"), json!({})).await.problem(403, "forbidden");
    as_ana.delete(&path(&message, "")).await.problem(403, "forbidden");

    Member::anonymous(stack.url()).get(&url[url.find("/answer/").unwrap()..]).await;
    as_ben.get(&path(&message, "/responses?decision=approve")).await.expect(405);
    assert_eq!(current(&agent, &message).await["status"], "pending", "a GET answers nothing");

    let resolution = approve(&stack.on_other_replica(&as_ben), &message).await["resolution"].take();
    assert_eq!(
        (&resolution["assurance"], &resolution["responded_by"]["id"]),
        (&json!("link"), &message["to"][1])
    );
}

#[tokio::test]
async fn an_altered_or_expired_link_is_refused() {
    let settings = format!("{ALLOW_PRIVATE}\n[asks]\nshortest_expiry_seconds = 1");
    let (stack, ana, agent) = with_people(Stack::with().settings(&settings).start().await).await;
    let (other, phone) = (ask(&agent, json!({"to": ["ext:ana", "ext:ben"]})).await, phone_of(&ana).await);
    let message = ask(&agent, json!({"expires_in": 8})).await;
    let (_, holder) = first_link(&stack, &phone).await;

    let swap = |old: &Value, new: &Value| holder.token.replace(old.as_str().unwrap(), new.as_str().unwrap());
    let [signature, _expiry, claim] = holder.token.rsplitn(3, '.').collect::<Vec<_>>()[..] else {
        panic!("no seal")
    };
    for altered in [
        swap(&message["id"], &other["id"]),
        swap(&other["to"][0], &other["to"][1]),
        format!("{claim}.9999999999.{signature}"),
        holder.token.replace(signature, ""),
    ] {
        let forger = Member::new(stack.url(), "", &altered);
        answer(&forger, &other, json!({"decision": "approve"})).await.problem(401, "unauthorized");
    }

    eventually("the ask to expire", async || current(&agent, &message).await["status"] == "expired").await;
    holder.get(&path(&message, "")).await.problem(401, "unauthorized");
    answer(&holder, &message, json!({"decision": "approve"})).await.problem(401, "unauthorized");
}

#[tokio::test]
async fn a_link_appears_nowhere_but_on_the_device() {
    let ((stack, ana, agent), receiver) = (start_open().await, Receiver::replying(200).await);
    let phone = phone_of(&ana).await;
    add_webhook(&agent, &receiver.url).await;
    let message = ask(&agent, json!({})).await;
    let (_, holder) = first_link(&stack, &phone).await;
    let answered = approve(&holder, &message).await;
    let delivered = reaches(&agent, &message, &["ntfy sent", "web sent", "webhook delivered"]).await;

    let mut everything = format!("{message}{answered}{delivered}{}", stack.logs());
    everything
        .extend(receiver.at_least(2).await.into_iter().map(|it| format!("{:?}{}", it.headers, it.text)));
    for client in [&agent, &ana] {
        for list in ["/v2/events", "/v2/messages"] {
            everything += &client.get(list).await.expect(200).to_string();
        }
    }
    let signature = holder.token.rsplit('.').next().unwrap();
    assert!(!everything.contains(signature) && !everything.contains("/answer/"));
}
