//! The flags of `ask` and `notify`, and the message that they describe.

use std::{collections::HashSet, path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{
    ArgGroup,
    builder::{PossibleValuesParser, TypedValueParser},
};
use liaison_asks_api::{Arguments, Draft, Fault, Priority, QuestionType, RecipientId};
use serde_json::{Map, Value, json};
use strum::VariantArray;
use url::Url;

use crate::{client::Server, parse};

const EXIT_CODES: &str = "\
The API key is read from LIAISON_API_KEY. Standard output has only the answer.

Exit codes:
   0  approved, or the question was answered
  10  rejected, or otherwise not approved
  11  approved with other arguments, which are printed
  20  expired
  21  cancelled or interrupted
   2  wrong arguments
   3  the server or the network failed";

/// The flag behind each field of a message. The first that fits counts.
const FLAGS: [(&str, &str); 18] = [
    ("title", "TITLE"),
    ("body", "--body"),
    ("to", "--to"),
    ("project", "--project"),
    ("agent", "--agent"),
    ("session", "--session"),
    ("fields", "--field"),
    ("links", "--link"),
    ("metadata", "--metadata"),
    ("attachments", "--attach"),
    ("expires_in", "--expires-in"),
    ("collapse_key", "--collapse-key"),
    ("action", "--action"),
    ("ask.options", "--choice"),
    ("ask.allow_edit", "--allow-edit"),
    ("ask.allow_comment", "--allow-comment"),
    ("priority", "--priority"),
    ("Idempotency-Key", "--idempotency-key"),
];

#[derive(clap::Args)]
pub struct Address {
    /// A member, or a recipient's id. Repeat it for several [default: the key's recipient]
    #[arg(long, value_name = "WHO", value_parser = parse::name)]
    to: Vec<String>,
    /// The project's slug or id
    #[arg(long)]
    project: Option<String>,
    /// The agent's slug or id
    #[arg(long)]
    agent: Option<String>,
}

#[derive(clap::Args)]
pub struct MessageArgs {
    /// One line, of at most 120 characters
    title: String,
    /// The details, in Markdown
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    #[command(flatten)]
    address: Address,
    /// The id of the session that this belongs to
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// `urgent` needs a key with the scope messages:urgent [default: normal]
    #[arg(long, value_parser = priority())]
    priority: Option<Priority>,
    /// Keep the content out of notifications
    #[arg(long)]
    sensitive: bool,
    /// A labelled value to show. Repeatable
    #[arg(long, value_name = "LABEL=VALUE", value_parser = pair)]
    field: Vec<(String, String)>,
    /// A link to show. Repeatable
    #[arg(long, value_name = "[LABEL=]URL", value_parser = link)]
    link: Vec<(String, String)>,
    /// A value for your own use, which recipients never see. Repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    metadata: Vec<(String, String)>,
    /// A file to attach, or - for standard input. Repeatable
    #[arg(long, value_name = "FILE")]
    pub attach: Vec<PathBuf>,
    /// A diff to show, or - for standard input. A long one shows its start, and is attached whole
    #[arg(long, value_name = "FILE")]
    pub diff: Option<PathBuf>,
    /// A log to show, or - for standard input. A long one shows its end, and is attached whole
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// When an ask runs out (1h by default), or a notice is hidden: seconds, or a number with s, m, h or d
    #[arg(long, value_name = "TIME", value_parser = parse::duration)]
    expires_in: Option<Duration>,
    /// A rerun with the same key and arguments finds the same message, and sends no other
    #[arg(long, value_name = "KEY", value_parser = parse::name)]
    pub idempotency_key: Option<String>,
    /// Print the whole message as JSON, and nothing else
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub server: Server,
}

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES, group = ArgGroup::new("question").args(["choice", "text"]))]
pub struct AskArgs {
    #[command(flatten)]
    pub message: MessageArgs,
    /// An option to pick, whose id is printed. Give from 2 to 12
    #[arg(long, value_name = "[ID=]LABEL", help_heading = "Question")]
    choice: Vec<String>,
    /// Let the person pick several of the options
    #[arg(long, requires = "choice", conflicts_with = "text", help_heading = "Question")]
    multi: bool,
    /// Ask for a typed answer
    #[arg(long, help_heading = "Question")]
    text: bool,
    /// The name of what you are about to do
    #[arg(long, value_name = "NAME", help_heading = "Question")]
    action: Option<String>,
    /// The action's arguments, as a JSON object. The person sees them, and the receipt covers them
    #[arg(long, value_name = "JSON", requires = "action", value_parser = arguments, help_heading = "Question")]
    args: Option<Arguments>,
    /// Let the person approve other arguments
    #[arg(long, requires = "action", conflicts_with = "question", help_heading = "Question")]
    allow_edit: bool,
    /// Let the person add a comment
    #[arg(long, conflicts_with = "text", help_heading = "Question")]
    allow_comment: bool,
    /// Let the person write back in place of answering, which approves nothing
    #[arg(long, conflicts_with = "text", help_heading = "Question")]
    allow_reply: bool,
    /// Going ahead takes the person's passkey
    #[arg(long, help_heading = "Question")]
    irreversible: bool,
    /// Write the signed receipt here. The file is left empty if nobody decides
    #[arg(long, value_name = "FILE")]
    pub receipt: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(after_help = "The API key is read from LIAISON_API_KEY.")]
pub struct NotifyArgs {
    #[command(flatten)]
    pub message: MessageArgs,
    /// On a device, this notice takes the place of an earlier one with the same key
    #[arg(long, value_name = "KEY")]
    collapse_key: Option<String>,
}

impl Address {
    /// Checks the message as the server will, before anything is read or uploaded.
    pub fn draft(&self, mut draft: Value) -> Result<Draft> {
        draft["to"] = filled(self.to.iter().map(|who| recipient(who).into()).collect());
        draft["project"] = json!(self.project);
        draft["agent"] = json!(self.agent);
        Draft::parse(draft.to_string().as_bytes())
            .map_err(|Fault { param, problem, .. }| anyhow!(in_flags(&param, &format!("{param}: {problem}"))))
    }
}

impl MessageArgs {
    fn draft(&self, mut draft: Value) -> Result<Draft> {
        let list = |pairs: &[(String, String)], second: &str| {
            filled(pairs.iter().map(|(label, value)| json!({"label": label, second: value})).collect())
        };
        let mut metadata = Map::new();
        for (key, value) in &self.metadata {
            ensure!(metadata.insert(key.clone(), json!(value)).is_none(), "--metadata has {key:?} twice");
        }
        draft["title"] = json!(self.title);
        draft["body"] = json!(self.body);
        draft["session"] = json!(self.session);
        draft["priority"] = json!(self.priority);
        draft["sensitive"] = json!(self.sensitive.then_some(true));
        draft["fields"] = list(&self.field, "value");
        draft["links"] = list(&self.link, "url");
        draft["metadata"] = json!((!metadata.is_empty()).then_some(metadata));
        draft["expires_in"] = json!(self.expires_in.map(|time| time.as_secs()));
        self.address.draft(draft)
    }
}

impl AskArgs {
    pub fn kind(&self) -> QuestionType {
        match self {
            Self { text: true, .. } => QuestionType::Text,
            Self { multi: true, .. } => QuestionType::Multi,
            _ if self.choice.is_empty() => QuestionType::Confirm,
            _ => QuestionType::Choice,
        }
    }

    pub fn draft(&self) -> Result<Draft> {
        let ask = json!({
            "type": self.kind(),
            "options": filled(options(&self.choice)),
            "allow_edit": self.allow_edit.then_some(true),
            "allow_comment": self.allow_comment.then_some(true),
            "allow_reply": self.allow_reply.then_some(true),
            "irreversible": self.irreversible.then_some(true),
        });
        let action = self.action.as_ref().map(|name| json!({"name": name}));
        let mut draft = self.message.draft(json!({"ask": ask, "action": action}))?;
        // Set apart, because a `Value` would not keep the order of their keys or the digits of their numbers.
        draft.action.iter_mut().for_each(|action| action.args = self.args.clone());
        Ok(draft)
    }
}

impl NotifyArgs {
    pub fn draft(&self) -> Result<Draft> {
        self.message.draft(json!({"collapse_key": self.collapse_key}))
    }
}

/// Rewrites a complaint about the field `param` as one about the flag that set it.
pub fn in_flags(param: &str, complaint: &str) -> String {
    let problem = complaint.strip_prefix(param).map_or(complaint, |rest| rest.trim_start_matches([':', ' ']));
    match FLAGS.iter().find(|(field, _)| param.starts_with(field)) {
        Some((field, flag)) if *field == param => format!("{flag}: {problem}"),
        Some((_, flag)) => format!("{flag} ({param}): {problem}"),
        None => complaint.into(),
    }
}

fn filled(items: Vec<Value>) -> Value {
    if items.is_empty() { Value::Null } else { items.into() }
}

fn recipient(who: &str) -> String {
    let is_reference = who == "me" || who.starts_with("ext:") || who.starts_with(RecipientId::PREFIX);
    if is_reference { who.into() } else { format!("ext:{who}") }
}

/// An option with no id gets its label, or the label's words with hyphens between, or else its position.
fn options(choices: &[String]) -> Vec<Value> {
    let is_id =
        |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let named: Vec<_> = choices
        .iter()
        .map(|choice| match choice.split_once('=') {
            Some((id, label)) if is_id(id) => (Some(id), label),
            _ => (is_id(choice).then_some(choice.as_str()), choice.as_str()),
        })
        .collect();
    let mut taken: HashSet<String> = named.iter().filter_map(|(id, _)| id.map(String::from)).collect();
    let mut derive = |label: &str, position: usize| {
        let words = label.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let slug = words.collect::<Vec<_>>().join("-").to_lowercase();
        if is_id(&slug) && taken.insert(slug.clone()) { slug } else { position.to_string() }
    };
    let option = |((id, label), position): ((Option<&str>, &str), usize)| {
        let id = id.map_or_else(|| derive(label, position), String::from);
        json!({"id": id, "label": label})
    };
    named.into_iter().zip(1..).map(option).collect()
}

fn pair(text: &str) -> Result<(String, String)> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.into(), value.into())).context("write a name, then =, then the value")
}

/// A URL may have an `=` of its own, so the whole is tried as one first. Its label is then its host.
fn link(text: &str) -> Result<(String, String)> {
    match (Url::parse(text).ok().filter(Url::has_host), text.split_once('=')) {
        (Some(url), _) => {
            let host = url.host_str().filter(|host| host.len() <= 40);
            Ok((host.unwrap_or("Link").into(), text.into()))
        }
        (None, Some(_)) => pair(text),
        (None, None) => Err(anyhow!("write a URL such as https://example.com, or LABEL=URL")),
    }
}

fn arguments(text: &str) -> serde_json::Result<Arguments> {
    serde_json::from_str(text)
}

fn priority() -> impl TypedValueParser<Value = Priority> {
    PossibleValuesParser::new(Priority::VARIANTS.iter().map(<&str>::from))
        .try_map(|word| word.parse::<Priority>())
}
