//! The question in an ask, and what makes one answerable.

use std::collections::HashSet;

use liaison_types::bounded::{Filled, List, Text, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    Action, Decision, Fault, GrantScope, OptionStyle, QuestionType, Response, Reveal,
    answer::{OptionIds, Values},
    draft::Expiry,
    form::Form,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Ask")]
pub struct Question {
    pub r#type: QuestionType,
    /// For `choice` and `multi`. A `confirm` may have up to four, in place of `approve` and `deny`.
    pub options: Option<List<Choice, 2, 12>>,
    /// For `choice`: several may be picked.
    pub multiple: Option<bool>,
    /// The fewest that may be picked, where several may. The default is 1.
    pub min: Option<Within<0>>,
    /// The most that may be picked, where several may.
    pub max: Option<Within<1, 12>>,
    /// For `choice`: the person may type something else.
    pub allow_other: Option<bool>,
    pub quiz: Option<Quiz>,
    /// For `text`.
    pub placeholder: Option<Text<80>>,
    /// For `text`.
    pub suggestions: Option<List<Text<80>, 0, 6>>,
    /// For `text`.
    pub max_length: Option<Within<1, 4000>>,
    /// For `form`.
    pub schema: Option<Form>,
    /// For `confirm`: the person may approve other arguments. The message needs an `action`.
    pub allow_edit: Option<bool>,
    /// For `confirm`, `choice` and `multi`.
    pub allow_comment: Option<bool>,
    /// The person may write back in place of answering, which approves nothing.
    pub allow_reply: Option<bool>,
    #[schemars(range(min = 60))]
    pub expires_in: Option<Expiry>,
    /// Going ahead takes the person's passkey.
    pub irreversible: Option<bool>,
    pub on_expire: Option<OnExpire>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "AskOption")]
pub struct Choice {
    #[schemars(pattern("^[A-Za-z0-9_.-]+$"))]
    pub id: Filled<64>,
    pub label: Text<40>,
    pub description: Option<Text<140>>,
    pub style: Option<OptionStyle>,
    /// On a `confirm`, `approve` or `reject`. Picking any other type's option is always `respond`.
    pub decision: Option<Decision>,
    /// On an option that approves: `session` also approves the same action later in the session.
    pub grant: Option<GrantScope>,
}

/// Makes a `choice` a quiz.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Quiz {
    /// The ids of the right options. It must be sent, and is null for a recipient until it is revealed.
    pub correct: Option<List<Text<64>, 1, 12>>,
    #[serde(default)]
    pub reveal: Reveal,
    #[serde(default)]
    pub ask_confidence: bool,
}

/// The answer that the system gives if nobody else does. It can approve nothing.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OnExpire {
    /// `reject`, `respond` or `ignore`.
    pub decision: Decision,
    pub option: Option<Text<64>>,
    pub options: Option<OptionIds>,
    pub text: Option<Text<4000>>,
    pub values: Option<Values>,
}

impl From<OnExpire> for Response {
    fn from(OnExpire { decision, option, options, text, values }: OnExpire) -> Self {
        Self { decision: Some(decision), option, options, text, values, ..Self::default() }
    }
}

impl Question {
    pub fn is_irreversible(&self) -> bool {
        self.irreversible == Some(true)
    }

    pub fn takes_several(&self) -> bool {
        self.r#type == QuestionType::Multi || self.multiple == Some(true)
    }

    /// Its options, or the two that a `confirm` has when it names none.
    pub fn choices(&self) -> Vec<Choice> {
        let plain = |id: &str, label: &str, decision| {
            let (id, label) = (id.to_owned().try_into().ok()?, label.to_owned().try_into().ok()?);
            Some(Choice { id, label, description: None, style: None, decision: Some(decision), grant: None })
        };
        match (&self.options, self.r#type) {
            (Some(options), _) => options.to_vec(),
            (None, QuestionType::Confirm) => {
                [plain("approve", "Approve", Decision::Approve), plain("deny", "Deny", Decision::Reject)]
                    .into_iter()
                    .flatten()
                    .collect()
            }
            (None, _) => Vec::new(),
        }
    }

    /// The fewest and the most options in an answer.
    pub(crate) fn pick_range(&self) -> (i64, i64) {
        let all = self.options.as_ref().map_or(0, |options| options.len() as i64);
        (self.min.map_or(1, |min| min.0), self.max.map_or(all, |max| max.0.min(all)))
    }

    pub(crate) fn check(&self, action: Option<&Action>) -> Result<(), Fault> {
        self.check_fields()?;
        self.check_options()?;
        self.schema.iter().try_for_each(|form| form.check().map_err(|fault| fault.inside("schema")))?;
        let has_action = self.allow_edit != Some(true) || action.is_some();
        Fault::unless(has_action, "allow_edit", "needs the message to have an action")?;
        if let Some(quiz) = &self.quiz {
            let correct = quiz.correct.as_deref().ok_or_else(|| Fault::new("quiz.correct", "is required"))?;
            self.check_ids("quiz.correct", correct)?;
        }
        let Some(default) = &self.on_expire else { return Ok(()) };
        Fault::unless(!self.is_irreversible(), "on_expire", "is not allowed on an irreversible ask")?;
        let approves = matches!(default.decision, Decision::Approve | Decision::Edit);
        Fault::unless(!approves, "on_expire.decision", "must be reject, respond or ignore")?;
        self.judge(&default.clone().into(), action).map(drop).map_err(|fault| fault.inside("on_expire"))
    }

    fn check_fields(&self) -> Result<(), Fault> {
        use QuestionType::{Choice, Confirm, Form, Multi, Text};
        // Each field, whether it is there, the types that allow it, and the types that need it.
        let fields: [(_, _, &[_], &[_]); _] = [
            ("options", self.options.is_some(), &[Confirm, Choice, Multi], &[Choice, Multi]),
            ("multiple", self.multiple.is_some(), &[Choice], &[]),
            ("min", self.min.is_some(), &[Choice, Multi], &[]),
            ("max", self.max.is_some(), &[Choice, Multi], &[]),
            ("allow_other", self.allow_other.is_some(), &[Choice], &[]),
            ("quiz", self.quiz.is_some(), &[Choice], &[]),
            ("placeholder", self.placeholder.is_some(), &[Text], &[]),
            ("suggestions", self.suggestions.is_some(), &[Text], &[]),
            ("max_length", self.max_length.is_some(), &[Text], &[]),
            ("schema", self.schema.is_some(), &[Form], &[Form]),
            ("allow_edit", self.allow_edit.is_some(), &[Confirm], &[]),
            ("allow_comment", self.allow_comment.is_some(), &[Confirm, Choice, Multi], &[]),
        ];
        let kind = self.r#type;
        fields.into_iter().try_for_each(|(name, given, allowed, needed)| {
            Fault::unless(
                !given || allowed.contains(&kind),
                name,
                format_args!("is not a field of a {kind} ask"),
            )?;
            Fault::unless(given || !needed.contains(&kind), name, format_args!("is required in a {kind} ask"))
        })
    }

    fn check_options(&self) -> Result<(), Fault> {
        let Some(options) = &self.options else { return Ok(()) };
        let confirm = self.r#type == QuestionType::Confirm;
        Fault::unless(
            !confirm || options.len() <= 4,
            "options",
            "must have at most 4 items in a confirm ask",
        )?;
        let mut seen = HashSet::new();
        for (n, Choice { id, decision, grant, .. }) in options.iter().enumerate() {
            let at = |field| format!("options[{n}].{field}");
            let is_plain = id.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
            Fault::unless(is_plain, &at("id"), "must be letters, digits, _ . or -")?;
            Fault::unless(seen.insert(id), &at("id"), "is the id of an earlier option")?;
            let decides = matches!(decision, Some(Decision::Approve | Decision::Reject));
            Fault::unless(decides || !confirm, &at("decision"), "must be approve or reject")?;
            Fault::unless(*decision != Some(Decision::Edit), &at("decision"), "must not be edit")?;
            let approves = confirm && *decision == Some(Decision::Approve);
            Fault::unless(
                grant.is_none() || approves,
                &at("grant"),
                "is only for a confirm's option that approves",
            )?;
        }
        let (least, most) = self.pick_range();
        let most = if self.takes_several() { most } else { 1 };
        Fault::unless(
            least <= most,
            "min",
            format_args!("must be at most {most}, the most that can be picked"),
        )
    }

    /// Refuses ids that are repeated, or that are not those of options.
    pub(crate) fn check_ids(&self, param: &str, ids: &[Text<64>]) -> Result<(), Fault> {
        let (choices, mut seen) = (self.choices(), HashSet::new());
        let known: Vec<&str> = choices.iter().map(|choice| &*choice.id).collect();
        ids.iter().try_for_each(|id| {
            Fault::unless(known.contains(&&**id), param, format_args!("must be among {}", known.join(", ")))?;
            Fault::unless(seen.insert(id), param, format_args!("has {id} twice"))
        })
    }
}
