//! Notifications through an ntfy server. They are published as JSON, so no text goes in a header.

use liaison_asks_api::{EventType, Fault, Priority, RecipientId};
use liaison_types::Id;
use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use super::Rendered;
use crate::{
    context::Context,
    delivery::{
        Delivery,
        client::{Body, Request},
        guard,
        notification::{self, Button, Notification, NotificationText, ReplyAction},
        topics::Topic,
    },
    error::Result,
    messages::{Message, projection},
    store,
};

/// The highest of ntfy's priorities that makes no sound.
const QUIET: u8 = 2;

pub fn check(url: &Url, token: Option<&str>) -> Result<(), Fault> {
    let topic = topic_name(url);
    let is_topic = (1..=64).contains(&topic.len())
        && topic.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        && url.query().or(url.fragment()).is_none();
    Fault::unless(is_topic, "url", "must end with the topic: up to 64 letters, digits, - and _")?;
    let is_token = token.is_none_or(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
    Fault::unless(is_token, "token", "must be ASCII, with no spaces or control characters")
}

/// Whether a stranger could find the topic, and so read it: it has no access token, its server is not at a private
/// address, and its name does not look random.
pub fn is_guessable(Topic { url, token, .. }: &Topic) -> bool {
    token.is_none() && !guard::is_private_address(url) && !looks_random(topic_name(url))
}

/// A random name often changes between digits and letters, or from lower to upper case. A person's seldom does.
fn looks_random(name: &str) -> bool {
    let characters: Vec<_> = name.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let changes = characters.array_windows().filter(|[one, next]| {
        one.is_ascii_digit() != next.is_ascii_digit()
            || (one.is_ascii_lowercase() && next.is_ascii_uppercase())
    });
    characters.len() >= 16 && changes.count() >= 5
}

fn topic_name(url: &Url) -> &str {
    url.path().rsplit('/').next().unwrap_or("")
}

pub(super) async fn render(
    cx: &Context,
    delivery: &Delivery,
    owner: RecipientId,
    message: Message,
) -> Result<Rendered> {
    let found = cx.db.read(async |conn| -> Result<_> {
        let recipient = store::recipients::find(conn, &message.origin.tenant, owner).await?;
        Ok(recipient.zip(store::topics::find(conn, owner).await?))
    });
    let Some((recipient, topic)) = found.await?.filter(|_| message.to.contains(&owner)) else {
        return Ok(Rendered::suppressed("removed"));
    };
    if delivery.event != EventType::MessageCreated {
        return Ok(Rendered::Request(dismiss(topic, delivery.slot)));
    }
    let message = projection::project(message, Some(&recipient));
    let draft = match notification::content(&message) {
        Ok(draft) => draft,
        Err(state) => return Ok(Rendered::Skipped(state)),
    };
    let mut notification = Notification::new(cx, &message, draft, owner, topic.id);
    // An answer link opens the whole ask. The ntfy server can read it, and so can whoever finds the topic.
    if draft.sensitive == Some(true) || is_guessable(&topic) {
        let (text, link) = (NotificationText::redacted(draft), cx.inbox_url(message.id));
        notification = Notification { text, link, reply: None, ..notification };
    }
    Ok(Rendered::Request(publish(topic, delivery.slot, notification)))
}

fn headers(token: Option<String>) -> Vec<(&'static str, String)> {
    token.map(|token| ("authorization", format!("Bearer {token}"))).into_iter().collect()
}

/// Removes the notification with this tag.
fn dismiss(Topic { mut url, token, .. }: Topic, tag: Id) -> Request {
    url.set_path(&format!("{}/{tag}", url.path()));
    Request { method: Method::DELETE, url, headers: headers(token), body: None }
}

/// It replaces any earlier notification with this tag.
fn publish(Topic { mut url, token, .. }: Topic, tag: Id, notification: Notification) -> Request {
    let Notification { text, priority, silent, link, reply } = notification;
    let (path, topic) = (url.path().to_owned(), topic_name(&url).to_owned());
    let priority = match priority {
        _ if silent => QUIET,
        Priority::Low => QUIET,
        Priority::Normal => 3,
        Priority::High => 4,
        Priority::Urgent => 5,
    };
    let actions = reply.iter().flat_map(|reply| text.buttons.iter().map(|choice| button(choice, reply)));
    let body = json!({
        "topic": topic,
        "sequence_id": tag.to_string(),
        "title": literal(&text.title),
        "message": text.below_title(),
        "priority": priority,
        "click": link,
        "actions": actions.collect::<Vec<_>>(),
    });
    // JSON goes to the server's root, which can be below a proxy's prefix.
    url.set_path(&path[..path.len() - topic.len()]);
    Request { method: Method::POST, url, headers: headers(token), body: Some(Body::json(store::json(&body))) }
}

fn button(choice: &Button, reply: &ReplyAction) -> Value {
    json!({
        "action": "http",
        "label": literal(&choice.label),
        "method": "POST",
        "url": reply.url,
        "headers": {"Authorization": format!("Bearer {}", reply.token), "Content-Type": "application/json"},
        "body": json!({"option": choice.option, "digest": reply.digest}).to_string(),
        "clear": true,
    })
}

/// ntfy decodes RFC 2047 words (`=?utf-8?q?...?=`) in the title and the actions, even those sent as JSON.
/// An invisible word joiner keeps such text as it was written.
fn literal(text: &str) -> String {
    text.replace("=?", "=\u{2060}?")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_topic_needs_a_token_or_a_random_name() {
        let guessable = |url: &str, token: Option<&str>| {
            let (id, updated_at) = (Id::random(), liaison_types::Time::now());
            is_guessable(&Topic {
                id,
                url: url.parse().unwrap(),
                token: token.map(String::from),
                updated_at,
                last_attempt: None,
            })
        };
        for name in
            ["ana", "a1b2c3d4", "liaison-notifications-for-ana", "AnaPhoneAlerts2026", "1234567890123456"]
        {
            let url = format!("https://ntfy.example.com/{name}");
            assert!(guessable(&url, None) && !guessable(&url, Some("tk_1")), "{name}");
        }
        for name in [
            "9f86d081884c7d659a2feaa0c55ad015",
            "3b241101-e2bb-4255-8caf-4136c566a962",
            "ana-x7GpQ2mKvR4tZb9L",
        ] {
            assert!(!guessable(&format!("https://ntfy.example.com/{name}"), None), "{name}");
        }
        assert!(!guessable("http://192.168.1.5/ana", None));
    }
}
