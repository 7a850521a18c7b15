//! How a request ended, and what the answer to its ask means for it.

use liaison_asks_api::{Answer, Decision, Status};
use liaison_proto::{ask, conversation::AskUpdated, convert::Convert};

use super::{policy::Approvers, schema};

/// What leads into the comment of a person who said no.
pub const COMMENT_PREFIX: &str = " They said: ";

/// An ask, as the ask service last reported it.
pub enum ReportedAsk {
    /// With the block that shows it.
    Pending(liaison_blocks::Ask),
    Settled {
        settlement: Settlement,
        approvers: Approvers,
        update: AskUpdated,
    },
}

#[derive(Debug, Clone)]
pub enum Settlement {
    Decided {
        decision: Decision,
        /// `None` if it was decided in the thread, and not by an ask.
        response: Option<Box<PersonsAnswer>>,
    },
    Expired,
    Cancelled,
    /// Its ask has an outcome that this release cannot read. It allows nothing.
    Unreadable,
}

/// A person's answer to an ask.
#[derive(Debug, Clone)]
pub struct PersonsAnswer {
    /// Absent if they have been erased.
    pub member: Option<String>,
    pub receipt: String,
    pub edit: Option<Edit>,
    pub comment: Option<String>,
    pub shares_comment: bool,
    /// The whole answer, for a provider.
    pub json: String,
}

/// Edited arguments. The ask checks them against as much of the schema as it can carry, which may not be all.
#[derive(Debug, Clone)]
pub enum Edit {
    Valid(String),
    /// Continues "The edited arguments ...".
    Invalid(String),
}

impl Settlement {
    pub const CONFIRMED: Self = Self::Decided { decision: Decision::Approve, response: None };
    pub const DENIED: Self = Self::Decided { decision: Decision::Reject, response: None };

    /// `None` while the ask is pending. An edit is checked against `input_schema`.
    pub fn of_ask(ask: &ask::Message, responder: Option<String>, input_schema: &str) -> Option<Self> {
        Some(match Status::from_proto(ask.status) {
            Ok(Status::Pending) => return None,
            // Its edits are gone, so what is left is not what was approved.
            _ if ask.erased_at.is_some() => Self::Cancelled,
            Ok(Status::Answered) => Self::answered(ask, responder, input_schema).unwrap_or(Self::Unreadable),
            Ok(Status::Expired) => Self::Expired,
            Ok(Status::Cancelled) => Self::Cancelled,
            _ => Self::Unreadable,
        })
    }

    fn answered(ask: &ask::Message, member: Option<String>, input_schema: &str) -> Option<Self> {
        let ask::Resolution { decision, answer, receipt, .. } = ask.resolution.clone()?;
        let (decision, answer) = (Decision::from_proto(decision).ok()?, Answer::from_proto(answer?).ok()?);
        let json = serde_json::to_string(&answer).ok()?;
        // An edit without its arguments would run the original ones.
        if (decision == Decision::Edit) != answer.edited_args.is_some() {
            return None;
        }
        let edit = answer.edited_args.map(|edited| {
            let arguments = edited.text().to_owned();
            schema::check_arguments(input_schema, &arguments)
                .map_or_else(Edit::Invalid, |()| Edit::Valid(arguments))
        });
        let comment = answer.comment.as_deref().map(String::from);
        let shares_comment = answer.share_comment == Some(true);
        let response = PersonsAnswer { member, receipt, edit, comment, shares_comment, json };
        Some(Self::Decided { decision, response: Some(response.into()) })
    }

    pub fn allows(&self) -> bool {
        matches!(self, Self::Decided { decision: Decision::Approve | Decision::Edit, .. })
    }

    pub fn response(&self) -> Option<&PersonsAnswer> {
        if let Self::Decided { response, .. } = self { response.as_deref() } else { None }
    }

    /// The person who answered the ask.
    pub fn responder(&self) -> Option<&str> {
        self.response()?.member.as_deref()
    }

    /// The word that a provider gets.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Decided { decision, .. } => decision.into(),
            Self::Expired => "expired",
            Self::Cancelled | Self::Unreadable => "cancelled",
        }
    }

    /// Why consent was not given, for the model and the members.
    pub fn refusal(&self, requester: &str) -> String {
        match self {
            Self::Decided { .. } => {
                let comment = self.shared_comment(requester).map(|it| format!("{COMMENT_PREFIX}{it}"));
                format!("A person was asked and did not approve it.{}", comment.as_deref().unwrap_or(""))
            }
            Self::Expired => "Nobody approved it in time.".into(),
            Self::Cancelled => "The request for approval was withdrawn.".into(),
            Self::Unreadable => "The person's answer could not be read.".into(),
        }
    }

    /// The comment of anybody but the requester is for the audit, unless they share it.
    fn shared_comment(&self, requester: &str) -> Option<&str> {
        let response = self.response()?;
        response.comment.as_deref().filter(|_| response.shares_comment || self.responder() == Some(requester))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ANSWERED: i32 = ask::MessageStatus::Answered as i32;
    const UNKNOWN: i32 = 99;

    fn settlement(status: i32, decision: i32, answer: Option<ask::Answer>) -> Settlement {
        let resolution = Some(ask::Resolution { decision, answer, ..Default::default() });
        let ask = ask::Message { status, resolution, ..Default::default() };
        Settlement::of_ask(&ask, Some("fay".into()), r#"{"properties": {"cents": {"maximum": 500}}}"#)
            .unwrap()
    }

    fn edited(arguments: &str) -> Option<ask::Answer> {
        Some(ask::Answer { edited_args: Some(arguments.into()), ..Default::default() })
    }

    #[test]
    fn an_answer_that_cannot_be_read_whole_allows_nothing() {
        let (approve, edit, plain) =
            (Decision::Approve.to_proto(), Decision::Edit.to_proto(), Some(ask::Answer::default()));
        assert!(settlement(ANSWERED, approve, plain.clone()).allows());
        assert!(settlement(ANSWERED, edit, edited(r#"{"cents": 1}"#)).allows());
        for (status, decision, answer) in [
            (ANSWERED, edit, edited(r#"{"cents": 1"#)),
            (ANSWERED, edit, edited("5")),
            (ANSWERED, edit, plain.clone()),
            (ANSWERED, approve, None),
            (ANSWERED, approve, edited("{}")),
            (ANSWERED, UNKNOWN, plain.clone()),
            (UNKNOWN, approve, plain),
        ] {
            let settlement = settlement(status, decision, answer.clone());
            assert!(
                matches!(settlement, Settlement::Unreadable),
                "{status} {decision} {answer:?}: {settlement:?}"
            );
        }
    }

    #[test]
    fn an_edit_is_checked_against_the_whole_schema() {
        let edit = |arguments| {
            settlement(ANSWERED, Decision::Edit.to_proto(), edited(arguments))
                .response()
                .unwrap()
                .edit
                .clone()
        };
        assert!(matches!(edit(r#"{"cents": 500}"#), Some(Edit::Valid(_))));
        assert!(matches!(edit(r#"{"cents": 501}"#), Some(Edit::Invalid(_))));
    }

    #[test]
    fn a_comment_is_shared_only_by_the_requester_or_on_purpose() {
        let shared = |requester, share_comment| {
            let answer =
                ask::Answer { comment: Some("Too much".into()), share_comment, ..Default::default() };
            settlement(ANSWERED, Decision::Reject.to_proto(), Some(answer))
                .shared_comment(requester)
                .map(String::from)
        };
        assert_eq!(shared("ana", None), None);
        assert_eq!(shared("ana", Some(true)).unwrap(), "Too much");
        assert_eq!(shared("fay", None).unwrap(), "Too much");
    }
}
