//! A person's response as it is sent, and what is kept of it.

use liaison_types::bounded::{List, Text, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Arguments, Decision, json::Object};

pub type OptionIds = List<Text<64>, 0, 12>;
/// Room for ten of the longest texts.
pub type Values = Object<{ 256 << 10 }, true>;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ResponseCreate")]
pub struct Response {
    /// It can be left out where the other fields leave no doubt.
    pub decision: Option<Decision>,
    pub option: Option<Text<64>>,
    pub options: Option<OptionIds>,
    pub text: Option<Text<4000>>,
    pub values: Option<Values>,
    pub comment: Option<Text<2000>>,
    /// On the ask of somebody else's operation: the comment also goes to their conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share_comment: Option<bool>,
    pub edited_args: Option<Arguments>,
    /// For a quiz that asks for it.
    pub confidence: Option<Within<1, 5>>,
    /// The digest of the message as the person saw it. If it is not the message's, nothing is answered.
    pub digest: Option<Text<64>>,
    /// An `Assertion` by one of your passkeys. Its challenge is the SHA-256 of `{message id}.{digest}`.
    pub assertion: Option<Object<{ 16 << 10 }>>,
    /// For a key that answers for a recipient: their id, or `ext:` and the member.
    pub on_behalf_of: Option<Text<140>>,
}

impl Response {
    /// Whether judging it checks a value against a schema, at a cost that its size does not bound.
    pub fn meets_a_schema(&self) -> bool {
        self.edited_args.is_some() || self.values.is_some()
    }
}

/// The part of a resolution that is content, and goes when the message is erased.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    pub option: Option<Text<64>>,
    pub options: Option<OptionIds>,
    pub text: Option<Text<4000>>,
    pub values: Option<Values>,
    pub edited_args: Option<Arguments>,
    pub comment: Option<Text<2000>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share_comment: Option<bool>,
    pub confidence: Option<Within<1, 5>>,
}

impl From<Response> for Answer {
    fn from(response: Response) -> Self {
        let Response {
            option, options, text, values, edited_args, comment, share_comment, confidence, ..
        } = response;
        Self { option, options, text, values, edited_args, comment, share_comment, confidence }
    }
}
