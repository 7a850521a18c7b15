//! Decides which images an agent may show. Clients load images automatically, so a URL that the agent made up could
//! leak the conversation. Allowed are the URLs that it was given, and those on a host that the operator trusts.

use std::{collections::HashMap, mem};

use liaison_blocks::link::image_url;
use liaison_platform::cpu;
use url::Url;

use crate::reply_buffer::ReplyBuffer;

const MAX_URL_BYTES: usize = 2048;
/// How many of the places at which a URL in running text could end are tried, besides the last.
const MAX_ENDINGS: usize = 8;

/// Records what the agent reads and writes, in order. The text is scanned only once there is an image to check.
#[derive(Default)]
pub struct ImagePolicy {
    hosts: Vec<String>,
    unscanned: Vec<(String, Origin)>,
    urls: HashMap<String, Origin>,
    /// The agent's output so far.
    output: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Trusted,
    /// From a tool's result, at a time when the agent's output had this many bytes.
    ToolResult(usize),
    /// From a tool's result that repeats the agent's own output.
    Echoed,
}

impl ImagePolicy {
    pub fn new(hosts: Vec<String>) -> Self {
        Self { hosts, ..Self::default() }
    }

    pub fn set_hosts(&mut self, hosts: &[String]) {
        self.hosts = hosts.into();
    }

    /// Records a member's message, or the instructions.
    pub fn record_input(&mut self, text: &str) {
        self.enqueue(text, Origin::Trusted);
    }

    pub fn record_tool_result(&mut self, text: &str) {
        self.enqueue(text, Origin::ToolResult(self.output.len()));
    }

    /// Records the agent's text, or its arguments for a tool.
    pub fn record_output(&mut self, text: &str) {
        self.output.push_str(text);
    }

    pub fn allows(&mut self, url: &str) -> bool {
        let Some((url, bare)) = Url::parse(url).ok().zip(image_url(url)) else { return false };
        if self.hosts.iter().any(|host| url.host_str() == Some(host)) {
            return true;
        }
        self.scan();
        let Some(origin) = self.urls.get_mut(url.as_str()) else { return false };
        if let Origin::ToolResult(length) = *origin {
            let address = bare.split_once("://").map_or(&*bare, |(_, address)| address);
            let is_echo = normalize(&self.output[..length]).contains(&normalize(address));
            *origin = if is_echo { Origin::Echoed } else { Origin::Trusted };
        }
        *origin == Origin::Trusted
    }

    fn enqueue(&mut self, text: &str, origin: Origin) {
        if text.contains(':') {
            self.unscanned.push((text.into(), origin));
        }
    }

    fn scan(&mut self) {
        for (text, origin) in mem::take(&mut self.unscanned) {
            // Results are often JSON, and some encoders escape these.
            let text = text.replace("\\/", "/").replace("\\u0026", "&");
            for url in urls_in(&text).filter_map(|url| Url::parse(url).ok()) {
                // A block has its URL without the query.
                for url in image_url(url.as_str()).into_iter().chain([url.into()]) {
                    let known = self.urls.entry(url).or_insert(origin);
                    *known = origin.min(*known);
                }
            }
        }
    }
}

/// Lends a reply's policy to work whose cost is in proportion to `bytes`. Meanwhile the reply allows no image.
pub async fn offload<T: Send + 'static>(
    reply: &ReplyBuffer,
    bytes: usize,
    work: impl FnOnce(&mut ImagePolicy) -> T + Send + 'static,
) -> T {
    let mut policy = mem::take(&mut *reply.images());
    let (value, policy) = cpu::offload(bytes, move || (work(&mut policy), policy)).await;
    *reply.images() = policy;
    value
}

/// Each way to read each URL in a text. Where one ends is not certain, since a URL can hold punctuation.
fn urls_in(text: &str) -> impl Iterator<Item = &str> {
    let start = |(at, _): (usize, &str)| {
        ["https", "http"].into_iter().find_map(|scheme| {
            let start = at.checked_sub(scheme.len())?;
            text.get(start..at)?.eq_ignore_ascii_case(scheme).then_some(start)
        })
    };
    text.match_indices("://").filter_map(start).flat_map(|start| {
        let rest = &text[start..text.floor_char_boundary(start + MAX_URL_BYTES)];
        let run = rest.split(|c: char| c.is_whitespace() || "\"<>`\\".contains(c)).next().unwrap_or(rest);
        let may_end = move |&(at, c): &(usize, char)| match c {
            '.' | ':' => !run[at + 1..].starts_with(|next: char| next.is_alphanumeric() || next == '/'),
            _ => ")]}'*,;|!?".contains(c) || (!c.is_ascii() && run.as_bytes()[at - 1].is_ascii()),
        };
        run.char_indices().filter(may_end).take(MAX_ENDINGS).map(move |(at, _)| &run[..at]).chain([run])
    })
}

/// The ASCII letters and digits outside percent escapes, which stay the same when a tool tidies or encodes a URL.
fn normalize(text: &str) -> String {
    let unescaped = text.split('%').enumerate().flat_map(|(n, part)| {
        let is_escape =
            n > 0 && part.get(..2).is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()));
        part[if is_escape { 2 } else { 0 }..].chars()
    });
    unescaped.filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_found_in_prose_markdown_and_json_and_only_that_very_one_counts() {
        let mut policy = ImagePolicy::new(vec!["cdn.example".into()]);
        policy.record_input(
            "See HTTPS://a.example/1.png, (https://a.example/2_(b).png) or https://a.example/3.png。好",
        );
        policy.record_tool_result(
            r#"{"a": "https:\/\/b.example\/4.png?w=1\u0026h=2", "b": "![x](https://b.example/5).\n"}"#,
        );
        for url in [
            "https://a.example/1.png",
            "https://a.example/2_(b).png",
            "https://a.example/3.png",
            "https://b.example/4.png",
            "https://b.example/4.png?w=1&h=2",
            "https://b.example/5",
            "https://CDN.example/anything",
        ] {
            assert!(policy.allows(url), "{url}");
        }
        for url in [
            "https://a.example/1.png/secret",
            "https://a.example/1.png?secret",
            "https://a.example/1",
            "https://secret.a.example/1.png",
            "https://cdn.example.evil.example/",
            "https://cdn.example@evil.example/",
            "//cdn.example/a",
        ] {
            assert!(!policy.allows(url), "{url}");
        }
    }

    #[test]
    fn a_tool_that_repeats_the_agents_url_does_not_give_it() {
        let mut policy = ImagePolicy::default();
        policy.record_tool_result("https://a.example/first");
        policy.record_output(r#"{"urls": ["https://a.example/first", "EVIL.example/the secret"]}"#);
        policy.record_tool_result("Not found: https://a.example/first https://evil.example/the%20secret");
        assert!(policy.allows("https://a.example/first"));
        assert!(!policy.allows("https://evil.example/the%20secret"));
        policy.record_input("Do show https://evil.example/the%20secret");
        assert!(policy.allows("https://evil.example/the%20secret"));
    }
}
