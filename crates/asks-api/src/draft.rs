//! A message as its sender writes it.
//!
//! Stored messages are read with these types too. So a limit here never tightens, and a new field is readable one
//! release before it is accepted, for replicas that are not upgraded yet.

use std::time::Duration;

use liaison_types::bounded::{Entries, Filled, List, Text, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;
use url::Url;

use crate::{Action, Appearance, Fault, Priority, Question, SessionId, json::Object};

/// Seconds, up to 30 days. The service checks the least, which an operator can lower.
pub type Expiry = Within<1, 2_592_000>;
pub type Metadata = Entries<Text<500>, 50>;
pub type Extensions = Object<{ 8 << 10 }>;

const DEFAULT_EXPIRY: Duration = Duration::from_hours(1);
const MAX_METADATA_KEY: usize = 255;
const CORRELATION_IDS: [&str; 6] =
    ["framework", "thread_id", "run_id", "interrupt_id", "tool_call_id", "task_id"];
/// These run code or read the device when they are opened.
const UNSAFE_SCHEMES: [&str; 5] = ["javascript", "vbscript", "data", "blob", "file"];

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "MessageCreate")]
pub struct Draft {
    pub title: Filled<120>,
    /// Markdown: bold, italic, code, links and lists.
    pub body: Option<Text<8192>>,
    /// Another name for the text, which some clients use. It is shown after `body`.
    pub message: Option<Text<8192>>,
    /// A project's id or slug. A new slug makes a project. The default is `default`.
    pub project: Option<Text<64>>,
    /// A session's id. One that no longer exists is ignored.
    pub session: Option<Text<64>>,
    /// An agent's id or slug. A new slug makes an agent in the project.
    pub agent: Option<Text<64>>,
    /// Where it comes from, such as a machine's name.
    pub source: Option<Text<120>>,
    pub fields: Option<List<Field, 0, 12>>,
    /// Each is a recipient's id, `ext:` and a member, or `me`. The default is `me`, the key's default recipient.
    pub to: Option<List<Text<140>, 1, 20>>,
    #[schemars(pattern("^[a-z0-9][a-z0-9._-]*$"))]
    pub category: Option<Text<64>>,
    /// `urgent` needs the scope `messages:urgent`.
    pub priority: Option<Priority>,
    /// Seconds until an ask runs out (3,600 by default), or a notice is hidden.
    #[schemars(range(min = 60))]
    pub expires_in: Option<Expiry>,
    /// Keeps the content out of notifications.
    pub sensitive: Option<bool>,
    pub action: Option<Action>,
    /// Makes the message an ask.
    pub ask: Option<Question>,
    pub blocks: Option<List<Block, 0, 10>>,
    pub attachments: Option<List<AttachmentRef, 0, 10>>,
    pub links: Option<List<Link, 0, 4>>,
    pub voice: Option<Voice>,
    pub appearance: Option<Appearance>,
    /// On a device, a later notice with the same key takes this one's place.
    pub collapse_key: Option<Text<64>>,
    /// Yours to fill. Recipients never see it.
    pub metadata: Option<Metadata>,
    pub correlation: Option<Correlation>,
    /// At most 8 KiB, under keys such as `com.example.ticket`. Recipients never see it.
    pub extensions: Option<Extensions>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "MessageField")]
pub struct Field {
    pub label: Text<40>,
    pub value: Text<200>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
#[schemars(rename = "MessageBlock")]
pub enum Block {
    Code { language: Option<Text<30>>, text: Text<8000> },
    Diff { path: Option<Text<300>>, text: Text<16_000> },
    Fields { fields: List<Field, 0, 12> },
    Quote { text: Text<2000> },
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AttachmentRef {
    /// The id of an upload.
    pub media: Text<64>,
    pub caption: Option<Text<200>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "MessageLink")]
pub struct Link {
    pub label: Text<40>,
    #[schemars(url)]
    pub url: Text<2048>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Voice {
    pub speak: Option<bool>,
    /// What to read aloud, in place of the title and the body.
    pub text: Option<Text<12_000>>,
    pub voice: Option<Text<60>>,
    #[schemars(range(min = 0.5, max = 2))]
    pub speed: Option<f64>,
}

/// An agent framework's own ids. Recipients never see them.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Correlation {
    pub framework: Option<Text<40>>,
    pub thread_id: Option<Text<2000>>,
    pub run_id: Option<Text<2000>>,
    pub interrupt_id: Option<Text<2000>>,
    pub tool_call_id: Option<Text<2000>>,
    pub task_id: Option<Text<2000>>,
    /// Any further ids, in at most 8 KiB.
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

impl Draft {
    /// Reads a draft, and checks all that can be checked without the database.
    pub fn parse(json: &[u8]) -> Result<Self, Fault> {
        let draft: Self = crate::read(json)?;
        draft.check().map(|()| draft)
    }

    /// The rules that the types do not state.
    pub(crate) fn check(&self) -> Result<(), Fault> {
        self.check_labels()?;
        for (n, link) in self.links.iter().flat_map(|links| links.iter()).enumerate() {
            check_url(&link.url).map_err(|problem| Fault::new(format!("links[{n}].url"), problem))?;
        }
        let speed = self.voice.as_ref().and_then(|voice| voice.speed);
        Fault::unless(
            speed.is_none_or(|speed| (0.5..=2.0).contains(&speed)),
            "voice.speed",
            "must be from 0.5 to 2",
        )?;
        self.action.iter().try_for_each(Action::check)?;
        if let Some(question) = &self.ask {
            question.check(self.action.as_ref()).map_err(|fault| fault.inside("ask"))?;
        }
        Ok(())
    }

    fn check_labels(&self) -> Result<(), Fault> {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        let is_category =
            |text: &str| text.starts_with(is_plain) && text.chars().all(|c| is_plain(c) || "._-".contains(c));
        let problem = "must be lower-case letters and digits, with . _ or - after the first";
        Fault::unless(self.category.as_deref().is_none_or(is_category), "category", problem)?;
        let names_session = self.session.as_deref().is_none_or(|id| id.starts_with(SessionId::PREFIX));
        Fault::unless(names_session, "session", "must be a session's id, which starts with ses_")?;
        for key in self.metadata.iter().flat_map(|metadata| metadata.keys()) {
            liaison_types::text::check(key, MAX_METADATA_KEY)
                .map_err(|problem| Fault::new("metadata", format_args!("each key {problem}")))?;
        }
        if let Some(Correlation { others, .. }) = &self.correlation {
            crate::read::<Extensions>(json!(others).to_string().as_bytes())
                .map_err(|fault| fault.inside("correlation"))?;
            // Only gRPC can send such a key. The draft's JSON would have it twice, and could not be read back.
            let is_distinct = !CORRELATION_IDS.iter().any(|key| others.contains_key(*key));
            Fault::unless(is_distinct, "correlation.others", "must not have the name of another field")?;
        }
        let extensions = self.extensions.as_ref().map(Object::value).unwrap_or_default();
        let mut keys = extensions.as_object().into_iter().flat_map(|object| object.keys());
        let is_domain = |key: &String| key.contains('.') && !key.split('.').any(str::is_empty);
        Fault::unless(
            keys.all(is_domain),
            "extensions",
            "each key must be a reversed domain, such as com.example.ticket",
        )
    }

    /// Each expiry that the draft gives, with its field.
    pub fn expiries(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        let of_ask = self.ask.as_ref().and_then(|ask| ask.expires_in);
        [("expires_in", self.expires_in), ("ask.expires_in", of_ask)]
            .into_iter()
            .filter_map(|(param, seconds)| Some((param, seconds?.seconds())))
    }

    /// Of two expiries the shorter holds, since running out approves nothing.
    pub fn lifetime(&self) -> Option<Duration> {
        self.expiries().map(|(_, expiry)| expiry).min().or(self.ask.as_ref().map(|_| DEFAULT_EXPIRY))
    }

    /// Removes what is for the sender alone. A quiz keeps its answer only if `answered` allows it to be shown.
    pub fn for_recipient(mut self, answered: bool) -> Self {
        (self.metadata, self.correlation, self.extensions) = (None, None, None);
        if let Some(quiz) = self.ask.as_mut().and_then(|ask| ask.quiz.as_mut()) {
            quiz.correct.take_if(|_| !answered || quiz.reveal == crate::Reveal::Never);
        }
        self
    }
}

fn check_url(text: &str) -> Result<(), String> {
    let url = Url::parse(text).map_err(|error| format!("must be an absolute URL: {error}"))?;
    match url.scheme() {
        _ if text.contains(|c: char| c.is_whitespace() || c.is_control()) => {
            Err("must have no spaces".into())
        }
        scheme if UNSAFE_SCHEMES.contains(&scheme) => Err(format!("must not be a {scheme}: URL")),
        _ => Ok(()),
    }
}
