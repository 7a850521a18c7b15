//! The checks that need nothing but the text: card numbers, and the operator's phrases and patterns.

use std::borrow::Cow;

use regex::{NoExpand, Regex};
use serde_json::Value;

use super::{cards, config::CardNumbers};
use crate::domain::input::Input;

pub const MASK: &str = "[redacted]";

pub struct Rules {
    pub card_numbers: CardNumbers,
    pub redactions: Vec<Regex>,
    /// Each with the name of its refusal.
    pub rejections: Vec<(Regex, String)>,
}

/// Why something may not be sent.
pub enum Finding {
    /// With the name of the rule's refusal.
    Rejected(String),
    CardNumber,
    /// In a message it would have been redacted.
    Redactable,
}

impl Rules {
    /// Also redacts a message that is rejected: its hash is kept with its idempotency key.
    pub fn redact(&self, input: &mut Input) -> Option<Finding> {
        // Rules read the message as it was written, so that a redaction cannot hide a call for help.
        let written = if self.rejections.is_empty() { String::new() } else { input.joined_texts() };
        let rejected = self.rejected(|regex| regex.is_match(&written));
        let had_card = self.card_numbers != CardNumbers::Allow && rewrite(input, cards::mask);
        for regex in &self.redactions {
            rewrite(input, |text| regex.replace_all(text, NoExpand(MASK)));
        }
        input.fit_alts();
        rejected.or((had_card && self.card_numbers == CardNumbers::Reject).then_some(Finding::CardNumber))
    }

    /// Arguments that are no JSON pass here, and are refused with the tool's schema.
    pub fn check_arguments(&self, json: &str) -> Option<Finding> {
        let (arguments, mut texts) = (serde_json::from_str(json).ok()?, Vec::new());
        strings(&arguments, &mut texts);
        let matches = |regex: &Regex| texts.iter().any(|text| regex.is_match(text));
        let has_card = || texts.iter().any(|text| matches!(cards::mask(text), Cow::Owned(_)));
        self.rejected(matches)
            .or_else(|| {
                (self.card_numbers != CardNumbers::Allow && has_card()).then_some(Finding::CardNumber)
            })
            .or_else(|| self.redactions.iter().any(matches).then_some(Finding::Redactable))
    }

    fn rejected(&self, matches: impl Fn(&Regex) -> bool) -> Option<Finding> {
        self.rejections
            .iter()
            .find(|(regex, _)| matches(regex))
            .map(|(_, name)| Finding::Rejected(name.clone()))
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

/// Returns whether anything changed.
fn rewrite(input: &mut Input, change: impl Fn(&str) -> Cow<'_, str>) -> bool {
    let mut changed = false;
    for text in input.texts() {
        // A rule may match the mask that it left in a stored message.
        if let Cow::Owned(new) = change(text)
            && new != *text
        {
            (*text, changed) = (new, true);
        }
    }
    input.redacted |= changed;
    changed
}
