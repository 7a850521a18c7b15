//! What a device shows for a message, whichever channel carries it.

use liaison_asks_api::{
    Appearance, Choice, Decision, Draft, GrantScope, Kind, Priority, QuestionType, RecipientId, Status,
};
use liaison_types::{Id, Time};

use super::status::DeliveryState;
use crate::{auth::links, context::Context, messages::Message};

pub const BODY_CHARS: usize = 500;
pub const BUTTONS: usize = 3;

pub struct Notification {
    pub text: NotificationText,
    pub priority: Priority,
    pub silent: bool,
    /// The page that a tap opens.
    pub link: String,
    /// For an ask.
    pub reply: Option<ReplyAction>,
}

/// How a button answers: it posts its option and the digest to `url`, with `token` as the bearer.
pub struct ReplyAction {
    pub url: String,
    pub token: String,
    pub digest: Option<String>,
}

impl Notification {
    /// `message` is as its recipient sees it, and `draft` is its content.
    pub fn new(cx: &Context, message: &Message, draft: &Draft, recipient: RecipientId, device: Id) -> Self {
        let (link, reply) = if message.kind() == Kind::Ask {
            let link = links::issue(cx, message, recipient, device);
            let url = format!("{}/v2/messages/{}/responses", cx.config.base_url, message.id);
            (link.url, Some(ReplyAction { url, token: link.token, digest: message.digest.clone() }))
        } else {
            (cx.inbox_url(message.id), None)
        };
        let sound = draft.appearance.as_ref().and_then(|appearance| appearance.sound.as_deref());
        Self {
            text: NotificationText::new(message, draft),
            priority: draft.priority.unwrap_or(Priority::Normal),
            silent: sound == Some(Appearance::SILENCE),
            link,
            reply,
        }
    }
}

/// What there is to notify of, or why the notification is suppressed.
pub fn content(message: &Message) -> Result<&Draft, DeliveryState> {
    match (message.status(), &message.content) {
        (Status::Sent | Status::Pending, None) => Err(DeliveryState::suppressed("erased")),
        (Status::Sent | Status::Pending, _) if message.expires_at.is_some_and(|end| end <= Time::now()) => {
            Err(DeliveryState::suppressed(Status::Expired))
        }
        (Status::Sent | Status::Pending, Some(draft)) => Ok(draft),
        (settled, _) => Err(DeliveryState::suppressed(settled)),
    }
}

pub struct NotificationText {
    pub title: String,
    /// Who it is from.
    pub subtitle: Option<String>,
    pub body: Option<String>,
    pub buttons: Vec<Button>,
}

/// An option that one tap chooses.
pub struct Button {
    pub option: String,
    pub label: String,
}

impl Button {
    /// The sender chooses the label. If it hides or contradicts whether the option approves, it gets a prefix.
    fn new(choice: &Choice, question: QuestionType) -> Self {
        // ntfy refuses a button with no label.
        let words = if choice.label.trim().is_empty() { &*choice.id } else { &*choice.label };
        let first = words.split(|c: char| !c.is_alphanumeric()).next().map(str::to_lowercase);
        let says_yes = matches!(first.as_deref(), Some("approve" | "allow" | "yes"));
        let label = match (question, choice.decision == Some(Decision::Approve), says_yes) {
            (QuestionType::Confirm, true, false) => format!("Approve: {words}"),
            (QuestionType::Confirm, false, true) => format!("Reject: {words}"),
            _ => words.into(),
        };
        Self { option: choice.id.to_string(), label }
    }
}

impl NotificationText {
    pub fn new(message: &Message, draft: &Draft) -> Self {
        if draft.sensitive == Some(true) {
            return Self::redacted(draft);
        }
        let sender = message.sender.as_ref().and_then(|sender| sender.name.as_deref());
        let from = [Some(message.origin.project_name.as_str()), sender, draft.source.as_deref()];
        let mut body = plain_text(draft);
        if let Some((end, _)) = body.char_indices().nth(BODY_CHARS) {
            body.replace_range(end.., "…");
        }
        Self {
            title: draft.title.to_string(),
            subtitle: Some(from.into_iter().flatten().collect::<Vec<_>>().join(" · ")),
            body: Some(body).filter(|body| !body.is_empty()),
            buttons: match &draft.ask {
                Some(ask) if needs_review(message, draft).is_none() => {
                    ask.choices().iter().map(|choice| Button::new(choice, ask.r#type)).collect()
                }
                _ => Vec::new(),
            },
        }
    }

    /// It says only that something is waiting.
    pub fn redacted(draft: &Draft) -> Self {
        let title = if draft.ask.is_some() { "A request is waiting" } else { "A message is waiting" };
        Self { title: title.into(), subtitle: None, body: None, buttons: Vec::new() }
    }

    /// It is never empty, since ntfy would put a word of its own there.
    pub fn below_title(&self) -> String {
        let lines: Vec<_> = self.subtitle.iter().chain(&self.body).map(String::as_str).collect();
        if lines.is_empty() { "Open it to see more.".into() } else { lines.join("\n") }
    }
}

/// Why an ask has to be opened to be answered. Nobody approves with one tap what the notification does not show.
pub fn needs_review(message: &Message, draft: &Draft) -> Option<&'static str> {
    let question = draft.ask.as_ref()?;
    let choices = question.choices();
    let has_more = draft.action.is_some()
        || draft.blocks.as_ref().is_some_and(|blocks| !blocks.is_empty())
        || draft.fields.as_ref().is_some_and(|fields| !fields.is_empty())
        || !message.attachments.is_empty()
        || plain_text(draft).chars().count() > BODY_CHARS;
    let reasons = [
        (draft.sensitive == Some(true), "it is sensitive"),
        (question.is_irreversible(), "it is irreversible"),
        (matches!(question.r#type, QuestionType::Text | QuestionType::Form), "its answer is typed"),
        (question.takes_several(), "several options can be picked"),
        (choices.len() > BUTTONS, "it has more than three options"),
        (choices.iter().any(|choice| choice.grant == Some(GrantScope::Session)), "it offers a session grant"),
        (has_more, "it has more to show than a notification holds"),
    ];
    reasons.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
}

/// The message's texts as they were written. Markdown stays, since it cannot be told from a command's own
/// characters, as in `rm *tmp*` or `__init__.py`.
pub fn plain_text(draft: &Draft) -> String {
    let texts = draft.body.iter().chain(&draft.message).map(|text| text.trim());
    texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}
