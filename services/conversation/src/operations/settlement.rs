//! How a request ended, and what its ask's answer means for it.

use bytes::Bytes;
use liaison_asks_api::{Answer, Decision, Status};
use liaison_proto::ask;

#[derive(Debug, Clone)]
pub enum Settlement {
    Decided {
        decision: Decision,
        response: Option<Box<Response>>,
    },
    Expired,
    Cancelled,
    /// Its ask has an outcome that this release cannot read. It allows nothing.
    Unreadable,
}

/// A person's answer to an ask.
#[derive(Debug, Clone)]
pub struct Response {
    pub answer: Answer,
    /// The same, as the ask service wrote it.
    pub json: Bytes,
    pub receipt: String,
    /// Absent if they have been erased.
    pub member: Option<String>,
}

impl Settlement {
    /// For a request that no ask settles.
    pub fn plain(allowed: bool) -> Self {
        Self::Decided { decision: if allowed { Decision::Approve } else { Decision::Reject }, response: None }
    }

    /// `None` while the ask is pending.
    pub fn of_ask(ask: &ask::Message, responder: Option<String>) -> Option<Self> {
        Some(match ask.status.parse() {
            Ok(Status::Pending) => return None,
            // Its edits are gone, so what is left is not what was approved.
            _ if ask.erased_at.is_some() => Self::Cancelled,
            Ok(Status::Answered) => Self::answered(ask, responder).unwrap_or(Self::Unreadable),
            Ok(Status::Expired) => Self::Expired,
            Ok(Status::Cancelled) => Self::Cancelled,
            _ => Self::Unreadable,
        })
    }

    fn answered(ask: &ask::Message, member: Option<String>) -> Option<Self> {
        let ask::Resolution { decision, answer: json, receipt, .. } = ask.resolution.clone()?;
        let (decision, answer): (_, Answer) = (decision.parse().ok()?, serde_json::from_slice(&json).ok()?);
        // An edit without its arguments would run the original ones.
        ((decision == Decision::Edit) == answer.edited_args.is_some()).then(|| Self::Decided {
            decision,
            response: Some(Response { answer, json, receipt, member }.into()),
        })
    }

    pub fn allows(&self) -> bool {
        matches!(self, Self::Decided { decision: Decision::Approve | Decision::Edit, .. })
    }

    pub fn response(&self) -> Option<&Response> {
        match self {
            Self::Decided { response, .. } => response.as_deref(),
            _ => None,
        }
    }

    /// As a provider is told it.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Decided { decision, .. } => decision.as_str(),
            Self::Expired => "expired",
            Self::Cancelled | Self::Unreadable => "cancelled",
        }
    }
}

impl Response {
    /// The comment, if the conversation may have it. Anybody else's than the requester's is for the record.
    pub fn shared_comment(&self, requester: &str) -> Option<&str> {
        let is_shared = self.member.as_deref() == Some(requester) || self.answer.share_comment == Some(true);
        self.answer.comment.as_deref().filter(|_| is_shared)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settlement(status: &str, decision: &str, answer: &'static str) -> Settlement {
        let resolution =
            ask::Resolution { decision: decision.into(), answer: answer.into(), ..Default::default() };
        let ask = ask::Message { status: status.into(), resolution: Some(resolution), ..Default::default() };
        Settlement::of_ask(&ask, Some("fay".into())).unwrap()
    }

    #[test]
    fn an_answer_that_cannot_be_read_whole_allows_nothing() {
        assert!(settlement("answered", "approve", "{}").allows());
        assert!(settlement("answered", "edit", r#"{"edited_args": {"cents": 1}}"#).allows());
        for (status, decision, answer) in [
            ("answered", "edit", r#"{"edited_args": {"cents": 1"#),
            ("answered", "edit", r#"{"edited_args": 5}"#),
            ("answered", "edit", "{}"),
            ("answered", "approve", ""),
            ("answered", "approve", r#"{"edited_args": {}}"#),
            ("answered", "agree", "{}"),
            ("approved", "approve", "{}"),
        ] {
            let settlement = settlement(status, decision, answer);
            assert!(
                matches!(settlement, Settlement::Unreadable),
                "{status} {decision} {answer}: {settlement:?}"
            );
        }
    }

    #[test]
    fn a_comment_is_shared_only_by_the_requester_or_on_purpose() {
        let shared = |requester, answer| {
            let settlement = settlement("answered", "reject", answer);
            settlement.response().unwrap().shared_comment(requester).map(String::from)
        };
        assert_eq!(shared("ana", r#"{"comment": "Fraud?"}"#), None);
        assert_eq!(shared("ana", r#"{"comment": "Too much", "share_comment": true}"#).unwrap(), "Too much");
        assert_eq!(shared("fay", r#"{"comment": "Not now"}"#).unwrap(), "Not now");
    }
}
