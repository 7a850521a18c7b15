//! The text of an export, and the name of its file.

use liaison_assistant_api::Message;
use liaison_blocks::{Block, Capabilities};
use liaison_proto::conversation::{self as pb, MessageKind, message::Author};
use liaison_types::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::assistant::{Problem, summary::ConversationSummary};

/// File systems take 255 bytes, and a character has up to four.
const NAME_CHARS: usize = 60;
const UNTITLED: &str = "Conversation";

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Format {
    #[default]
    Markdown,
    Json,
}

impl Format {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Markdown => "text/markdown; charset=utf-8",
            Self::Json => "application/json",
        }
    }

    /// The name has only the title's letters and digits. Clients that read no `filename*` get those that are ASCII.
    pub fn disposition(self, title: Option<&str>) -> String {
        let extension = match self {
            Self::Markdown => "md",
            Self::Json => "json",
        };
        let name = |keeps: fn(char) -> bool| {
            let words = title.unwrap_or("").split(|c| !keeps(c)).filter(|word| !word.is_empty());
            let name = Vec::from_iter(words).join("-");
            let name = liaison_types::text::cut(&name, NAME_CHARS).trim_end_matches('-');
            format!("{}.{extension}", if name.is_empty() { UNTITLED } else { name })
        };
        let encoded =
            String::from_iter(url::form_urlencoded::byte_serialize(name(char::is_alphanumeric).as_bytes()));
        format!(
            "attachment; filename=\"{}\"; filename*=UTF-8''{encoded}",
            name(|c| c.is_ascii_alphanumeric())
        )
    }

    pub fn head(self, conversation: pb::Conversation) -> Result<Vec<u8>, Problem> {
        let head = match self {
            Self::Markdown => format!("# {}\n", one_line(conversation.title.as_deref().unwrap_or(UNTITLED))),
            Self::Json => {
                let summary = serde_json::to_string(&ConversationSummary::new(conversation)?)?;
                format!("{{\"conversation\":{summary},\"messages\":[")
            }
        };
        Ok(head.into())
    }

    /// Fails only if a stored block is damaged.
    pub fn page(self, messages: &[pb::Message], is_first: bool) -> serde_json::Result<Vec<u8>> {
        let mut text = Vec::new();
        for (at, message) in messages.iter().enumerate() {
            match self {
                Self::Markdown => text.extend(markdown(message)?.as_bytes()),
                Self::Json => {
                    text.extend(if is_first && at == 0 { "\n" } else { ",\n" }.as_bytes());
                    serde_json::to_writer(&mut text, &Message::new(message, Capabilities::ALL)?)?;
                }
            }
        }
        Ok(text)
    }

    pub fn tail(self) -> &'static [u8] {
        match self {
            Self::Markdown => b"",
            Self::Json => b"\n]}\n",
        }
    }
}

/// A heading, and the blocks but for reasoning.
fn markdown(message: &pb::Message) -> serde_json::Result<String> {
    let author = match &message.author {
        Some(Author::Member(by)) => one_line(by.display_name.as_deref().unwrap_or(&by.member)),
        _ => "Assistant".into(),
    };
    let seconds = message.create_time.map_or(0, |time| Time::from(time).unix_seconds());
    let time = jiff::Timestamp::from_second(seconds).unwrap_or_default().strftime("%F %R UTC");
    let state = match message {
        pb::Message { replace_time: Some(_), .. } => " (replaced)",
        pb::Message { complete_time: None, .. } => " (still being written)",
        pb::Message { stopped: true, .. } => " (stopped)",
        _ => "",
    };
    let mut text = format!("\n## {author}, {time}{state}\n");
    for at in liaison_assistant_api::placed_order(message) {
        let markdown = match serde_json::from_str(&message.blocks[at])? {
            Block::Reasoning(_) => continue,
            Block::PlainText(plain) if message.kind() == MessageKind::User => verbatim(&plain.text),
            block => block.to_markdown(),
        };
        text.extend(["\n", markdown.trim_end(), "\n"]);
    }
    Ok(text)
}

/// A member's text is no Markdown. Several lines go in a code block, which alone keeps their breaks and indents.
fn verbatim(text: &str) -> String {
    if !text.trim().contains(['\n', '\r']) {
        return one_line(text);
    }
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", text.trim_end())
}

/// As Markdown that shows just this text.
fn one_line(text: &str) -> String {
    Block::literal(&Vec::from_iter(text.split_whitespace()).join(" ")).to_markdown().trim_end().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_members_text_cannot_pass_for_a_heading_or_leave_its_code_block() {
        assert!(verbatim("## Assistant").starts_with('\\'));
        assert_eq!(verbatim("a\n```\n  ## b\n"), "````text\na\n```\n  ## b\n````");
    }

    #[test]
    fn a_file_name_has_only_the_letters_and_digits_of_the_title() {
        let names = |title| Format::Markdown.disposition(title).replace("attachment; filename=", "");
        assert_eq!(
            names(Some("../a\"b\r\n\u{202e}gpj.exe")),
            "\"a-b-gpj-exe.md\"; filename*=UTF-8''a-b-gpj-exe.md"
        );
        assert_eq!(names(Some("家?")), "\"Conversation.md\"; filename*=UTF-8''%E5%AE%B6.md");
        assert_eq!(names(Some("…")), names(None));
        assert_eq!(names(Some(&"a".repeat(500))), names(Some(&"a".repeat(NAME_CHARS))));
    }
}
