//! Decides whether a response fits its question, and what it means. An ambiguous response is refused.

use std::collections::HashSet;

use liaison_types::text;

use crate::{
    Action, Answer, Choice, Decision, Fault, GrantScope, Question, QuestionType, Response, digest, form::Form,
};

#[derive(Debug, Clone)]
pub struct Verdict {
    pub decision: Decision,
    pub answer: Answer,
    /// Of the answer, for its receipt.
    pub digest: String,
    pub grant: Option<GrantScope>,
    /// For a quiz.
    pub correct: Option<bool>,
    /// Whether the agent gets what it asked for, as opposed to a refusal or a reply.
    pub goes_ahead: bool,
}

impl Question {
    pub fn judge(&self, response: &Response, action: Option<&Action>) -> Result<Verdict, Fault> {
        self.judge_with(response, action, self.schema.as_ref())
    }

    /// The verdict on `on_expire`, if there is one. Its values fitted the form when the ask was sent.
    pub fn judge_default(&self) -> Option<Result<Verdict, Fault>> {
        Some(self.judge_with(&self.on_expire.clone()?.into(), None, None))
    }

    fn judge_with(
        &self,
        response: &Response,
        action: Option<&Action>,
        form: Option<&Form>,
    ) -> Result<Verdict, Fault> {
        let has_comment = response.comment.is_some();
        Fault::unless(
            !has_comment || self.allow_comment == Some(true),
            "comment",
            "is not allowed on this ask",
        )?;
        let asks_confidence = self.quiz.as_ref().is_some_and(|quiz| quiz.ask_confidence);
        Fault::unless(response.confidence.is_none() || asks_confidence, "confidence", "was not asked for")?;
        let is_blank = response.text.as_ref().is_some_and(|text| text.trim().is_empty());
        Fault::unless(!is_blank, "text", "must not be empty")?;

        let answer = Answer::from(response.clone());
        let base = Verdict {
            decision: Decision::Respond,
            answer,
            digest: String::new(),
            grant: None,
            correct: None,
            goes_ahead: true,
        };
        let verdict = match (self.r#type, self.answered_field(response)?) {
            (QuestionType::Confirm, None | Some("option")) => self.judge_confirm(response, base)?,
            (_, None) => match response.decision {
                Some(decision @ (Decision::Reject | Decision::Ignore)) => {
                    Verdict { decision, goes_ahead: false, ..base }
                }
                _ => {
                    return Err(Fault::new(
                        self.expected_field(),
                        "is required, unless the decision is reject or ignore",
                    ));
                }
            },
            (_, Some("edited_args")) => {
                let action = action.filter(|_| self.allow_edit == Some(true));
                let action = action.ok_or_else(|| Fault::new("edited_args", "is not allowed on this ask"))?;
                response.edited_args.iter().try_for_each(|edited| action.check_edit(edited))?;
                Verdict { decision: Decision::Edit, ..base }
            }
            (_, Some("text")) => self.judge_text(response.text.as_deref().unwrap_or_default(), base)?,
            (_, Some(field)) if field != self.expected_field() => {
                return Err(Fault::new(
                    field,
                    format_args!("does not answer this ask; send {}", self.expected_field()),
                ));
            }
            (QuestionType::Form, _) => {
                form.iter().zip(&response.values).try_for_each(|(form, values)| form.check_values(values))?;
                base
            }
            _ => self.judge_options(response, base)?,
        };
        let agrees = response.decision.is_none_or(|decision| decision == verdict.decision);
        Fault::unless(agrees, "decision", format_args!("must be {} for this answer", verdict.decision))?;
        Ok(Verdict { digest: digest::of_answer(&verdict.answer), ..verdict })
    }

    /// The field of a response that answers this type of question.
    fn expected_field(&self) -> &'static str {
        match self.r#type {
            _ if self.takes_several() => "options",
            QuestionType::Text => "text",
            QuestionType::Form => "values",
            _ => "option",
        }
    }

    fn judge_confirm(&self, response: &Response, mut verdict: Verdict) -> Result<Verdict, Fault> {
        self.check_ids("option", response.option.as_slice())?;
        let choices = self.choices();
        let chosen = match (response.option.as_deref(), response.decision) {
            (Some(id), _) => choices.iter().find(|choice| *choice.id == *id),
            (None, Some(Decision::Edit)) => return Err(Fault::new("edited_args", "is required in an edit")),
            (None, Some(Decision::Respond)) => return Err(Fault::new("text", "is required in a reply")),
            (None, None) => return Err(Fault::new("decision", "is required, unless an option is given")),
            (None, Some(decision)) => {
                let offered =
                    decision != Decision::Approve || choices.iter().any(|it| it.decision == Some(decision));
                Fault::unless(offered, "decision", "cannot be approve: no option of this ask approves")?;
                implied_option(&choices, decision)
            }
        };
        verdict.decision =
            chosen.and_then(|choice| choice.decision).or(response.decision).unwrap_or(Decision::Ignore);
        verdict.goes_ahead = verdict.decision == Decision::Approve;
        verdict.grant = chosen.and_then(|choice| choice.grant);
        verdict.answer.option = chosen.and_then(|choice| choice.id.to_string().try_into().ok());
        Ok(verdict)
    }

    fn judge_text(&self, typed: &str, verdict: Verdict) -> Result<Verdict, Fault> {
        let is_answer = self.r#type == QuestionType::Text || self.allow_other == Some(true);
        Fault::unless(is_answer || self.allow_reply == Some(true), "text", "is not allowed on this ask")?;
        if let Some(max) = self.max_length {
            text::check(typed, max.0 as usize).map_err(|problem| Fault::new("text", problem))?;
        }
        Ok(Verdict {
            goes_ahead: is_answer,
            correct: self.quiz.as_ref().filter(|_| is_answer).map(|_| false),
            ..verdict
        })
    }

    fn judge_options(&self, response: &Response, verdict: Verdict) -> Result<Verdict, Fault> {
        let picked = response.options.as_deref().unwrap_or(response.option.as_slice());
        self.check_ids(self.expected_field(), picked)?;
        if self.takes_several() {
            // What is typed beside the options counts as one more.
            let ((least, most), count) =
                (self.pick_range(), picked.len() as i64 + i64::from(response.text.is_some()));
            let most = if self.max.is_none() { count.max(most) } else { most };
            Fault::unless(
                (least..=most).contains(&count),
                "options",
                format_args!("must have from {least} to {most} items"),
            )?;
        }
        let correct = self.quiz.as_ref().and_then(|quiz| quiz.correct.as_deref()).map(|correct| {
            let (picked, correct) = (HashSet::<_>::from_iter(picked), HashSet::from_iter(correct));
            response.text.is_none()
                && if self.takes_several() { picked == correct } else { picked.is_subset(&correct) }
        });
        Ok(Verdict { correct, ..verdict })
    }

    /// The one field in which the response answers, if any.
    fn answered_field(&self, response: &Response) -> Result<Option<&'static str>, Fault> {
        let is_other = self.allow_other == Some(true) && response.options.is_some();
        let fields = [
            ("edited_args", response.edited_args.is_some()),
            ("option", response.option.is_some()),
            ("options", response.options.is_some()),
            ("values", response.values.is_some()),
            ("text", response.text.is_some() && !is_other),
        ];
        let mut given = fields.into_iter().filter_map(|(name, given)| given.then_some(name));
        match (given.next(), given.next()) {
            (Some(first), Some(second)) => {
                Err(Fault::new(second, format_args!("cannot be sent with {first}")))
            }
            (first, _) => Ok(first),
        }
    }
}

/// The option that a bare decision stands for, if there is just one. It is never one that grants more.
fn implied_option(choices: &[Choice], decision: Decision) -> Option<&Choice> {
    let mut fitting =
        choices.iter().filter(|it| it.decision == Some(decision) && it.grant != Some(GrantScope::Session));
    fitting.next().filter(|_| fitting.next().is_none())
}

#[cfg(test)]
mod tests;
