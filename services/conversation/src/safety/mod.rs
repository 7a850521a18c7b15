//! The checks on what members send. They run before anything is stored, and before any model reads it.

mod cards;
mod config;
mod moderation;
mod pattern;

use std::{borrow::Cow, collections::HashMap};

pub use config::{ConfigError, ModerationConfig, SafetyConfig};
use liaison_blocks::Block;
use liaison_proto::conversation::RejectionKind;
use regex::{NoExpand, Regex};
use reqwest::header::HeaderValue;
use serde_json::Value;

use self::{
    config::{Action, CardNumbers, DEFAULT_REFUSAL, RefusalConfig},
    moderation::Moderation,
};
use crate::{
    domain::input::Input,
    error::{Error, Result},
};

const MASK: &str = "[redacted]";
const DEFAULT_MESSAGE: &str = "The assistant cannot help with that message.";
const CARD_MESSAGE: &str =
    "The message holds a card number, so it was not sent. Take the number out and try again.";

pub struct Safety {
    card_numbers: CardNumbers,
    card_refusal: Refusal,
    redactions: Vec<Regex>,
    /// Each with the name of its refusal.
    rejections: Vec<(Regex, String)>,
    moderation: Option<Moderation>,
    refusals: HashMap<String, Refusal>,
    default_refusal: Refusal,
}

/// What a member gets in place of an answer.
pub(crate) struct Refusal {
    pub message: String,
    /// The blocks of the prepared reply. Empty if there is none.
    pub reply: Vec<String>,
}

#[derive(Clone, Copy)]
pub(crate) struct Rejection<'a> {
    pub kind: RejectionKind,
    pub refusal: &'a Refusal,
}

impl Safety {
    /// `authorization` is for the moderation endpoint.
    pub fn new(config: SafetyConfig, authorization: Option<HeaderValue>) -> Result<Self, ConfigError> {
        config.check()?;
        let mut refusals: HashMap<_, _> =
            config.refusals.into_iter().map(|(name, refusal)| (name, Refusal::from(refusal))).collect();
        let (mut redactions, mut rejections) = (Vec::new(), Vec::new());
        for rule in config.rules {
            let patterns = rule.phrases.map(Regex::from).into_iter().chain(rule.pattern.map(Regex::from));
            match rule.action {
                Action::Redact => redactions.extend(patterns),
                Action::Reject => rejections.extend(patterns.map(|regex| (regex, rule.refusal.clone()))),
            }
        }
        Ok(Self {
            card_numbers: config.card_numbers,
            card_refusal: Refusal { message: CARD_MESSAGE.into(), reply: Vec::new() },
            redactions,
            rejections,
            moderation: config.moderation.map(|config| Moderation::new(config, authorization)).transpose()?,
            default_refusal: refusals
                .remove(DEFAULT_REFUSAL)
                .unwrap_or_else(|| RefusalConfig::default().into()),
            refusals,
        })
    }

    /// Redacts `input`, and says whether it is rejected. `may_send` is awaited before the text leaves for
    /// moderation, so that a stranger cannot spend the operator's allowance there.
    pub(crate) async fn screen(
        &self,
        input: &mut Input,
        may_send: impl Future<Output = Result<()>>,
    ) -> Result<Option<Rejection<'_>>> {
        // Rules read the message as it was written, so that a redaction cannot hide a call for help.
        let written = if self.rejections.is_empty() { String::new() } else { joined(input) };
        let broken = self.rejections.iter().find(|(regex, _)| regex.is_match(&written));
        // A rejected message is redacted too: its hash is kept with its idempotency key.
        let had_card = self.card_numbers != CardNumbers::Allow && rewrite(input, cards::mask);
        for regex in &self.redactions {
            rewrite(input, |text| regex.replace_all(text, NoExpand(MASK)));
        }
        input.fit_alts();
        if let Some((_, refusal)) = broken {
            return Ok(Some(self.rejection(refusal)));
        }
        if had_card && self.card_numbers == CardNumbers::Reject {
            return Ok(Some(Rejection { kind: RejectionKind::PersonalData, refusal: &self.card_refusal }));
        }
        let Some(moderation) = &self.moderation else { return Ok(None) };
        may_send.await?;
        Ok(moderation.check(&joined(input)).await?.map(|refusal| self.rejection(refusal)))
    }

    /// A tool must get the arguments that its caller wrote, so what would be redacted in a message is refused here.
    pub(crate) fn screen_arguments(&self, json: &str) -> Result<()> {
        // Those that are no JSON are refused with the tool's schema.
        let Ok(arguments) = serde_json::from_str(json) else { return Ok(()) };
        let mut texts = Vec::new();
        strings(&arguments, &mut texts);
        let matches = |regex: &Regex| texts.iter().any(|text| regex.is_match(text));
        if let Some((_, refusal)) = self.rejections.iter().find(|(regex, _)| matches(regex)) {
            return Err(self.rejection(refusal).into());
        }
        let has_card = || texts.iter().any(|text| matches!(cards::mask(text), Cow::Owned(_)));
        let message = if self.card_numbers != CardNumbers::Allow && has_card() {
            "The arguments hold a card number, so they were not sent."
        } else if self.redactions.iter().any(matches) {
            "The arguments hold something that a safety rule keeps out of conversations, so they were not sent."
        } else {
            return Ok(());
        };
        Err(Error::Rejected { kind: RejectionKind::PersonalData, message: message.into() })
    }

    pub(crate) fn default_rejection(&self) -> Rejection<'_> {
        self.rejection(DEFAULT_REFUSAL)
    }

    fn rejection(&self, refusal: &str) -> Rejection<'_> {
        let refusal = self.refusals.get(refusal).unwrap_or(&self.default_refusal);
        Rejection { kind: RejectionKind::ContentPolicy, refusal }
    }
}

fn strings<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| strings(item, found)),
        Value::Object(fields) => fields.values().for_each(|field| strings(field, found)),
        _ => {}
    }
}

fn joined(input: &mut Input) -> String {
    input.texts().map(|text| text.as_str()).collect::<Vec<_>>().join("\n")
}

/// Returns whether anything changed.
fn rewrite(input: &mut Input, change: impl Fn(&str) -> Cow<'_, str>) -> bool {
    let mut changed = false;
    for text in input.texts() {
        if let Cow::Owned(new) = change(text) {
            (*text, changed) = (new, true);
        }
    }
    input.redacted |= changed;
    changed
}

impl From<RefusalConfig> for Refusal {
    fn from(config: RefusalConfig) -> Self {
        let resources = config.resources.into_iter().map(Block::from);
        let blocks = liaison_blocks::parse(&config.reply).into_iter().chain(resources);
        Self {
            message: config.message.unwrap_or_else(|| DEFAULT_MESSAGE.into()),
            reply: blocks.map(|block| block.to_json()).collect(),
        }
    }
}

impl From<Rejection<'_>> for Error {
    fn from(rejection: Rejection<'_>) -> Self {
        Self::Rejected { kind: rejection.kind, message: rejection.refusal.message.clone() }
    }
}
