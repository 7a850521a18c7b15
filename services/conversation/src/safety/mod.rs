//! The checks on what members send. They run before anything is stored, and before any model reads it.

mod cards;
mod config;
mod moderation;
mod pattern;
mod rules;

use std::{collections::HashMap, sync::Arc};

pub use config::{ConfigError, ModerationConfig, SafetyConfig};
use liaison_blocks::Block;
use liaison_platform::cpu;
use liaison_proto::conversation::RejectionKind;
use regex::Regex;
use reqwest::header::HeaderValue;

use self::{
    config::{Action, DEFAULT_REFUSAL, RefusalConfig},
    moderation::Moderation,
    rules::{Finding, Rules},
};
use crate::{
    domain::input::Input,
    error::{Error, Result},
};

const DEFAULT_MESSAGE: &str = "The assistant cannot help with that message.";
const CARD_MESSAGE: &str =
    "The message holds a card number, so it was not sent. Take the number out and try again.";

pub struct Safety {
    rules: Arc<Rules>,
    card_refusal: Refusal,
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
            rules: Rules { card_numbers: config.card_numbers, redactions, rejections }.into(),
            card_refusal: Refusal { message: CARD_MESSAGE.into(), reply: Vec::new() },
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
        let (rules, mut text) = (self.rules.clone(), std::mem::take(input));
        let finding;
        (finding, *input) = cpu::offload(text.text_bytes(), move || (rules.redact(&mut text), text)).await;
        match (finding, &self.moderation) {
            (Some(Finding::Rejected(refusal)), _) => Ok(Some(self.rejection(&refusal))),
            (Some(_), _) => {
                Ok(Some(Rejection { kind: RejectionKind::PersonalData, refusal: &self.card_refusal }))
            }
            (None, None) => Ok(None),
            (None, Some(moderation)) => {
                may_send.await?;
                Ok(moderation.check(&input.joined_texts()).await?.map(|refusal| self.rejection(refusal)))
            }
        }
    }

    /// A tool must get the arguments that its caller wrote, so what would be redacted in a message is refused here.
    pub(crate) async fn screen_arguments(&self, json: &str) -> Result<()> {
        let (rules, json) = (self.rules.clone(), json.to_owned());
        let message = match cpu::offload(json.len(), move || rules.check_arguments(&json)).await {
            None => return Ok(()),
            Some(Finding::Rejected(refusal)) => return Err(self.rejection(&refusal).into()),
            Some(Finding::CardNumber) => "The arguments hold a card number, so they were not sent.",
            Some(Finding::Redactable) => {
                "The arguments hold something that a safety rule keeps out of conversations, so they were not sent."
            }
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
