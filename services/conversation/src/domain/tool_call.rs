//! What a conversation's members see of its operations.

use liaison_asks_api::MessageId;
use liaison_proto::conversation::{Person, ToolCall, ToolCallStatus, event::Kind};
use liaison_types::text;

use super::{
    conversation::Conversation,
    operation::{Operation, OperationState::*, Outcome, Visibility},
};
use crate::limits;

impl Conversation {
    /// The operations whose calls this command has changed. A deletion has none: a stream's last events hold no content.
    pub fn changed_calls(&self) -> impl Iterator<Item = &Operation> {
        let changes = &self.changes;
        let is_deleted = matches!(changes.events.last(), Some(Kind::ConversationDeleted(_)));
        self.operations.iter().filter(move |it| {
            !is_deleted && (changes.operations.contains_key(&it.id) || changes.asked.contains(&it.id))
        })
    }

    /// Their events follow a member's message and any removals, and precede the end of a reply.
    pub fn announce_calls(&mut self, calls: Vec<ToolCall>) {
        let events = &mut self.changes.events;
        let goes_first = |it: &Kind| matches!(it, Kind::MessageCreated(_) | Kind::MessageRemoved(_));
        let at = events.iter().rposition(goes_first).map_or(0, |at| at + 1);
        events.splice(at..at, calls.into_iter().map(Kind::ToolCallUpdated));
    }
}

impl Operation {
    /// With ids alone for those whom it waits for.
    pub fn tool_call(&self, replaced: bool) -> ToolCall {
        let request = self.blocking_request();
        let recipients = request.iter().flat_map(|it| &it.to);
        let is_opening = request.is_some_and(|it| it.has_ask() && !it.is_ask_open());
        // 0.1.0 stored no `last_ask`.
        let ask = self.consent.last_ask.or(request.filter(|it| it.has_ask()).map(|it| it.id));
        ToolCall {
            id: self.id.to_string(),
            input_id: self.origin.input_id.to_string(),
            seq: self.origin.seq,
            // An ask opens, and a turn is replaced, with no change to the operation.
            revision: 3 * self.version - i64::from(is_opening) + i64::from(replaced),
            tool: self.call.capability.clone(),
            title: if self.tool.title.is_empty() {
                title(&self.call.capability)
            } else {
                self.tool.title.clone()
            },
            status: self.call_status().into(),
            arguments: (!self.erased).then(|| start(&self.call.arguments, limits::SHOWN_ARGUMENT_BYTES)),
            detail: self.detail().map(|text| start(text, limits::SHOWN_DETAIL_BYTES)),
            ask_id: ask.filter(|_| !is_opening).map(|id| MessageId(id).to_string()),
            waiting_for: recipients.map(|it| Person { member: it.clone(), display_name: None }).collect(),
            replaced,
            create_time: Some(self.created_at.into()),
        }
    }

    fn call_status(&self) -> ToolCallStatus {
        match self.state {
            AwaitingConsent(_) | Waiting { .. } => ToolCallStatus::Waiting,
            Queued | Running { .. } | Resumable(_) | Retrying(_) => ToolCallStatus::Running,
            Ended { outcome: Outcome::Succeeded, .. } => ToolCallStatus::Succeeded,
            Ended { .. } | Refused(_) => ToolCallStatus::Failed,
            Withdrawn(_) if self.consent.denied => ToolCallStatus::Denied,
            Withdrawn(_) => ToolCallStatus::Withdrawn,
            Reconciling { .. } => ToolCallStatus::Unknown,
        }
    }

    /// What a tool returns when nobody was asked is for the model, and may hold more than its members should read.
    fn detail(&self) -> Option<&str> {
        let result = match &self.state {
            _ if self.erased => return None,
            Ended { outcome: Outcome::Succeeded, .. } if self.visibility == Visibility::Hidden => {
                return None;
            }
            Reconciling { .. } => return Some("It was cut off, so it is not known whether it took effect."),
            state => state.result()?,
        };
        [&result.text, &result.data].into_iter().find(|text| !text.is_empty()).map(String::as_str)
    }
}

fn start(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        text.into()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(max_bytes)])
    }
}

/// A tool's name as words, without its source.
fn title(name: &str) -> String {
    let (mut words, mut follows_lower) = (String::new(), false);
    for c in text::cut(name.rsplit(':').next().unwrap_or(name), 100).chars() {
        match c {
            '_' | '-' | '.' => words.push(' '),
            c if follows_lower && c.is_uppercase() => words.extend([' ', c]),
            c => words.push(c),
        }
        follows_lower = c.is_lowercase();
    }
    let is_acronym = |word: &str| word.len() > 1 && !word.contains(char::is_lowercase);
    let words = words.split_whitespace().map(|it| if is_acronym(it) { it.into() } else { it.to_lowercase() });
    let title = Vec::from_iter(words).join(" ");
    let mut chars = title.chars();
    chars.next().map_or_else(|| "Tool".into(), |first| first.to_uppercase().chain(chars).collect())
}

/// The title of the block that shows an ask which the requester cannot answer.
pub fn waiting_title(tool: &str, people: &[Person]) -> String {
    let names = Vec::from_iter(people.iter().map(|it| it.display_name.as_deref().unwrap_or(&it.member)));
    let whose = if names.is_empty() { "somebody else".into() } else { names.join(" or ") };
    format!("{} needs the approval of {whose}.", text::cut(tool, 100))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_the_name_as_words() {
        let names = ["search_catalogue", "billing:refund", "getOrderByID", "x", "__", ""];
        assert_eq!(names.map(title), ["Search catalogue", "Refund", "Get order by ID", "X", "Tool", "Tool"]);
    }

    #[test]
    fn a_cut_keeps_characters_whole() {
        assert_eq!([start("éé", 4), start("éé", 3)], ["éé", "é…"]);
    }
}
