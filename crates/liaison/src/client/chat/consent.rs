//! The asks of one turn. They are shown on standard error, so that standard output stays the reply.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, value::RawValue};

use super::api::Conversation;
use crate::client::{one_line, printable_json};

const CONFIRM_HELP: &str =
    "Type /approve, /deny or /edit JSON. Any other line is a message, and leaves this open.";
const QUESTION_HELP: &str =
    "Type /answer and your answer. Any other line is a message, and leaves this open.";

/// Those that the stream has not yet reported as settled.
pub struct Asks<'a> {
    conversation: &'a Conversation,
    open: Vec<Ask>,
}

struct Ask {
    block: liaison_blocks::Ask,
    /// As the Asks API gave it. Null if it is somebody else's.
    message: Value,
    state: State,
}

#[derive(PartialEq)]
enum State {
    ToAnswer,
    Answered,
    Left,
}

/// The digest binds it to what was shown.
#[derive(Default, Serialize)]
struct Answer<'a> {
    digest: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    edited_args: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    option: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    options: Option<Vec<&'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<&'a RawValue>,
}

impl<'a> Asks<'a> {
    pub fn new(conversation: &'a Conversation) -> Self {
        Self { conversation, open: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn needs_answer(&self) -> bool {
        self.next().is_some()
    }

    /// Whether the turn waits for something that this chat will not give it.
    pub fn is_blocked(&self) -> bool {
        !self.needs_answer() && self.open.iter().any(|ask| ask.state == State::Left)
    }

    pub async fn add(&mut self, block: liaison_blocks::Ask, can_answer: bool) -> Result<()> {
        // A try that failed takes its message away, and the next shows the same ask.
        if self.open.iter().any(|ask| ask.block.ask_id == block.ask_id) {
            return Ok(());
        }
        let message = self.conversation.ask(&block.ask_id).await?.unwrap_or_default();
        let mut ask = Ask { block, message, state: State::ToAnswer };
        if ask.message.is_null() {
            let reason =
                if ask.block.for_somebody_else { &ask.block.title } else { "Somebody else has to answer." };
            eprintln!("(waiting: {})", one_line(reason));
            ask.state = State::Left;
        } else if ask.message["status"] != "pending" {
            ask.state = State::Answered;
        } else if !can_answer {
            ask.describe();
            ask.leave();
        } else if !self.needs_answer() {
            ask.prompt();
        }
        self.open.push(ask);
        Ok(())
    }

    pub fn remove(&mut self, ask_id: &str) {
        let was_prompted = self.next().is_some_and(|ask| ask.block.ask_id == ask_id);
        self.open.retain(|ask| ask.block.ask_id != ask_id);
        if was_prompted {
            eprintln!("(that was settled elsewhere)");
            self.next().inspect(|ask| ask.prompt());
        }
    }

    /// Only a command answers. Any other line is handed back, and the asks stay open.
    pub async fn take_answer(&mut self, line: Option<String>) -> Result<Option<String>> {
        let mut unanswered = self.open.iter_mut().filter(|ask| ask.state == State::ToAnswer);
        let Some(command) = line.as_deref().map(str::trim).filter(|line| line.starts_with('/')) else {
            unanswered.for_each(Ask::leave);
            return Ok(line);
        };
        let Some(ask) = unanswered.next() else { return Ok(line) };
        let error_message = match ask.read(command) {
            Some(answer) => self.conversation.answer(&ask.block.ask_id, &answer).await?,
            None => Some(ask.help().into()),
        };
        match error_message {
            Some(error_message) => eprintln!("{error_message}"),
            None => {
                ask.state = State::Answered;
                unanswered.next().inspect(|ask| ask.prompt());
            }
        }
        Ok(None)
    }

    fn next(&self) -> Option<&Ask> {
        self.open.iter().find(|ask| ask.state == State::ToAnswer)
    }
}

impl Ask {
    fn kind(&self) -> &str {
        self.message["ask"]["type"].as_str().unwrap_or_default()
    }

    fn help(&self) -> &'static str {
        if self.kind() == "confirm" { CONFIRM_HELP } else { QUESTION_HELP }
    }

    fn describe(&self) {
        let (message, text) = (&self.message, |value: &Value| one_line(value.as_str().unwrap_or_default()));
        eprintln!("\n{}", text(&message["title"]));
        if message["body"].is_string() {
            eprintln!("  {}", text(&message["body"]));
        }
        if let action @ Value::Object(_) = &message["action"] {
            eprintln!("  {} {}", text(&action["name"]), printable_json(&action["args"].to_string()));
        }
        match self.kind() {
            "choice" | "multi" => {
                for option in message["ask"]["options"].as_array().into_iter().flatten() {
                    eprintln!("  {}: {}", text(&option["id"]), text(&option["label"]));
                }
            }
            "form" => eprintln!("  JSON that fits {}", printable_json(&message["ask"]["schema"].to_string())),
            _ => {}
        }
    }

    fn prompt(&self) {
        self.describe();
        eprintln!("{}", self.help());
    }

    fn leave(&mut self) {
        self.state = State::Left;
        eprintln!("(waiting for your answer to {})", one_line(&self.block.ask_id));
    }

    fn read<'l>(&'l self, line: &'l str) -> Option<Answer<'l>> {
        let (command, rest) =
            line.split_once(' ').map_or((line, ""), |(command, rest)| (command, rest.trim()));
        let (json, bare) = (
            || serde_json::from_str(rest).ok(),
            Answer { digest: self.message["digest"].as_str(), ..Default::default() },
        );
        Some(match (command, self.kind()) {
            ("/approve", "confirm") if rest.is_empty() => Answer { decision: Some("approve"), ..bare },
            ("/deny", "confirm") => Answer { decision: Some("reject"), ..bare },
            ("/edit", "confirm") => Answer { decision: Some("edit"), edited_args: Some(json()?), ..bare },
            ("/answer", "choice") => Answer { option: Some(rest), ..bare },
            ("/answer", "multi") => Answer { options: Some(rest.split_whitespace().collect()), ..bare },
            ("/answer", "text") => Answer { text: Some(rest), ..bare },
            ("/answer", "form") => Answer { values: Some(json()?), ..bare },
            _ => return None,
        })
    }
}
