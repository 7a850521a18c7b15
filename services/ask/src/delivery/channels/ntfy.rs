//! Notifications through an ntfy server. They are published as JSON, so no text goes in a header.

use liaison_consent::{Choice, Fault, Priority};
use liaison_platform::bounded::Filled;
use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use crate::{
    delivery::{
        Device,
        courier::{Body, Request},
        guard,
        push::{Notification, Push, Reply},
    },
    store,
};

pub type Token = Filled<255>;

/// The highest of ntfy's priorities that makes no sound.
const QUIET: u8 = 2;

pub fn check(url: &Url, token: Option<&str>) -> Result<(), Fault> {
    let topic = topic(url);
    let is_topic = (1..=64).contains(&topic.len())
        && topic.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        && url.query().or(url.fragment()).is_none();
    Fault::unless(is_topic, "url", "must end with the topic: up to 64 letters, digits, - and _")?;
    let is_token = token.is_none_or(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
    Fault::unless(is_token, "token", "must be ASCII, with no spaces or control characters")
}

/// Whether a stranger could find the topic, and so read it: it has no access token, its server is not at a private
/// address, and its name does not look random.
pub fn is_guessable(Device { url, token, .. }: &Device) -> bool {
    token.is_none() && !guard::is_private_address(url) && !looks_random(topic(url))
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

fn topic(url: &Url) -> &str {
    url.path().rsplit('/').next().unwrap_or_default()
}

pub(in crate::delivery) fn request(Push { device, tag, notification }: Push) -> Request {
    let Device { mut url, token, .. } = device;
    let headers = token.map(|token| ("authorization", format!("Bearer {token}"))).into_iter().collect();
    let (path, topic) = (url.path().to_owned(), topic(&url).to_owned());
    let Some(Notification { notice, priority, silent, link, reply }) = notification else {
        url.set_path(&format!("{path}/{tag}"));
        return Request { method: Method::DELETE, url, headers, body: None };
    };
    let priority = match priority {
        _ if silent => QUIET,
        Priority::Low => QUIET,
        Priority::Normal => 3,
        Priority::High => 4,
        Priority::Urgent => 5,
    };
    let actions = reply.iter().flat_map(|reply| notice.buttons.iter().map(|choice| button(choice, reply)));
    let body = json!({
        "topic": topic,
        "sequence_id": tag.to_string(),
        "title": literal(&notice.title),
        "message": notice.text(),
        "priority": priority,
        "click": link,
        "actions": actions.collect::<Vec<_>>(),
    });
    // JSON goes to the server's root, which can be below a proxy's prefix.
    url.set_path(&path[..path.len() - topic.len()]);
    Request { method: Method::POST, url, headers, body: Some(Body::json(store::json(&body))) }
}

fn button(choice: &Choice, reply: &Reply) -> Value {
    json!({
        "action": "http",
        // ntfy refuses a button with no label.
        "label": literal(if choice.label.trim().is_empty() { &choice.id } else { &choice.label }),
        "method": "POST",
        "url": reply.url,
        "headers": {"Authorization": format!("Bearer {}", reply.token), "Content-Type": "application/json"},
        "body": json!({"option": choice.id, "digest": reply.digest}).to_string(),
        "clear": true,
    })
}

/// ntfy decodes RFC 2047 words (`=?utf-8?q?...?=`) in the title and the actions, even those sent as JSON.
/// An invisible word joiner keeps such text as it was written.
fn literal(text: &str) -> String {
    text.replace("=?", "=\u{2060}?")
}
