//! The questions of Claude Code's `AskUserQuestion`, as asks, and the person's answers as the tool takes them.

use std::{collections::HashSet, time::Duration};

use anyhow::{Context, Result, ensure};
use liaison_asks_api::Draft;
use liaison_types::text::cut;
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::Call;
use crate::client::{
    ask::{args::Address, excerpt::Kind, outgoing::Attachments, source::Source},
    one_line,
};

pub const TOOL: &str = "AskUserQuestion";

const TITLE_CHARS: usize = 120;
const LABEL_CHARS: usize = 40;
const DESCRIPTION_CHARS: usize = 140;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    #[serde(rename = "question")]
    pub text: String,
    options: Vec<Choice>,
    #[serde(default)]
    multi_select: bool,
}

#[derive(Deserialize)]
struct Choice {
    label: String,
    #[serde(default)]
    description: String,
    /// What the option would look like.
    preview: Option<String>,
}

pub fn parse(input: &Value) -> Result<Vec<Question>> {
    let questions = Vec::<Question>::deserialize(&input["questions"]).context("the tool's questions")?;
    ensure!(!questions.is_empty(), "the tool has no questions");
    let texts: HashSet<_> = questions.iter().map(|question| &question.text).collect();
    ensure!(
        texts.len() == questions.len(),
        "two questions have the same text, which is what names an answer"
    );
    Ok(questions)
}

impl Question {
    pub fn ask(&self, call: &Call, address: &Address, lifetime: Duration) -> Result<(Draft, Attachments)> {
        let mut is_complete = self.options.iter().all(|option| option.preview.is_none());
        let mut fit = |text: &str, room: usize| {
            let line = one_line(text);
            let fitted =
                if line.chars().count() > room { format!("{}…", cut(&line, room - 1)) } else { line };
            is_complete &= fitted == text;
            fitted
        };
        let title = fit(&self.text, TITLE_CHARS);
        let option = |(option, position): (&Choice, usize)| {
            let description = Some(fit(&option.description, DESCRIPTION_CHARS)).filter(|it| !it.is_empty());
            json!({"id": position.to_string(), "label": fit(&option.label, LABEL_CHARS), "description": description})
        };
        let options: Vec<_> = self.options.iter().zip(1..).map(option).collect();
        let ask =
            json!({"type": "choice", "options": options, "multiple": self.multi_select, "allow_other": true});
        let draft = call.draft(address, lifetime, json!({"title": title, "ask": ask}))?;

        let mut attachments = Attachments::default();
        if !is_complete {
            attachments
                .show(Source::spool(self.full_text().as_bytes(), "question.txt")?, Kind::Code("text"))?;
        }
        Ok((draft, attachments))
    }

    fn full_text(&self) -> String {
        let mut text = self.text.clone();
        for (Choice { label, description, preview }, position) in self.options.iter().zip(1..) {
            text += &format!("\n\n{position}. {label}\n{description}");
            text.extend(preview.iter().flat_map(|preview| ["\n", preview]));
        }
        text
    }

    /// The labels that were picked and the text that was typed, with commas between. `None` if there are none.
    pub fn answer(&self, resolution: &Value) -> Option<String> {
        let ids = resolution["options"].as_array().into_iter().flatten().chain([&resolution["option"]]);
        let label = |id: &str| Some(&*self.options.get(id.parse::<usize>().ok()?.checked_sub(1)?)?.label);
        let mut parts = ids.filter_map(Value::as_str).map(label).collect::<Option<Vec<_>>>()?;
        parts.extend(resolution["text"].as_str());
        (resolution["decision"] == "respond" && !parts.is_empty()).then(|| parts.join(", "))
    }
}
