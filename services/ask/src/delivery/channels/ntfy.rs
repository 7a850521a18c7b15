//! Notifications through an ntfy server. They are published as JSON, so no text goes in a header.

use liaison_asks_api::{Fault, Priority};
use liaison_platform::bounded::Filled;
use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use crate::{
    delivery::{
        Device,
        client::{Body, Request},
        guard,
        push::{Notification, Push, Reply},
    },
    notice::Button,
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

fn button(choice: &Button, reply: &Reply) -> Value {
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
            let (id, updated_at) = (liaison_platform::Id::random(), liaison_platform::Time::now());
            is_guessable(&Device {
                id,
                url: url.parse().unwrap(),
                token: token.map(String::from),
                updated_at,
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
