//! The `choices` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Kind;
use crate::Version;
use crate::render::compose::{bullet_list, paragraph_with_list, text};

/// A question, with answers to pick from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ChoicesBlock")]
pub struct Choices {
    #[serde(default)]
    pub version: Version,
    pub label: String,
    #[serde(default)]
    pub selection_type: Selection,
    #[serde(default)]
    pub choices: Vec<Choice>,
}

/// How many answers may be picked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Selection {
    #[default]
    Single,
    Multi,
}

/// One answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ChoiceItem")]
pub struct Choice {
    /// `choice_0` for the first, and so on.
    pub id: String,
    pub label: String,
}

impl Choices {
    pub fn new(
        label: impl Into<String>,
        selection_type: Selection,
        items: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let choice = |(at, label)| Choice { id: format!("choice_{at}"), label };
        let choices = items.into_iter().map(Into::into).enumerate().map(choice).collect();
        Self { version: Version::V1, label: label.into(), selection_type, choices }
    }
}

impl Kind for Choices {
    fn to_markdown(&self) -> String {
        let items = self.choices.iter().map(|choice| vec![text(&choice.label)]);
        paragraph_with_list(vec![text(&self.label)], bullet_list(items))
    }
}
