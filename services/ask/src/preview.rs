//! What sending a draft would do, found by doing it and undoing it.

use liaison_asks_api::{Appearance, Decision, Draft, GrantScope, MessageId, QuestionType};
use liaison_proto::ask::PreviewMessageResponse;
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::{
    Asks,
    actor::Key,
    error::{Error, Result},
    grants::GrantKey,
    message::Message,
    notice::{self, Notice},
};

impl Asks {
    pub(crate) async fn preview(&self, key: &Key, draft: Draft) -> Result<PreviewMessageResponse> {
        let attachments = self.attachments_of(key, &draft).await?;
        let (message, granted, unreachable) = self
            .db
            .rehearse(async |tx| {
                let (message, recipients) =
                    self.address(tx, key, MessageId::fresh(), draft.clone(), attachments).await?;
                let granted = self.standing_grant(tx, &message).await?.is_some();
                Ok::<_, Error>((message, granted, self.delivery_warnings(tx, key, &recipients).await?))
            })
            .await?;
        let mut warnings = [about_content(&draft), about_question(&message, &draft), unreachable].concat();
        if draft.session.is_some() && message.session.is_none() {
            warnings.push("There is no such session, so the message would be sent without one.".into());
        }
        if granted {
            warnings.push("A session grant would approve this at once, and nobody would be asked.".into());
        }
        let notice = Notice::new(&message, &draft);
        let voice =
            draft.voice.as_ref().filter(|voice| voice.speak != Some(false) && draft.sensitive != Some(true));
        let spoken = || {
            [Some(&notice.title), notice.body.as_ref()]
                .into_iter()
                .flatten()
                .cloned()
                .collect::<Vec<_>>()
                .join("\n")
        };
        Ok(PreviewMessageResponse {
            voice_text: voice.map(|voice| voice.text.clone().map_or_else(spoken, String::from)),
            title: notice.title,
            subtitle: notice.subtitle,
            body: notice.body,
            buttons: notice.buttons.into_iter().map(|button| button.label).collect(),
            resolved_to: message.record.to,
            warnings,
        })
    }
}

fn those_that_apply<const N: usize>(warnings: [(bool, &str); N]) -> Vec<String> {
    warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.into()).collect()
}

fn about_content(draft: &Draft) -> Vec<String> {
    let mut markup = draft
        .body
        .iter()
        .chain(&draft.message)
        .flat_map(|text| Parser::new_ext(text, Options::ENABLE_TABLES));
    let is_beyond = |event| {
        matches!(
            event,
            Event::Html(_)
                | Event::InlineHtml(_)
                | Event::Start(Tag::Heading { .. } | Tag::Image { .. } | Tag::Table(_))
        )
    };
    let Appearance { accent, sound, .. } = draft.appearance.clone().unwrap_or_default();
    let expiries: Vec<_> = draft.expiries().map(|(_, expiry)| expiry).collect();
    those_that_apply([
        (markup.any(is_beyond), "Headings, tables, images and HTML in the text are shown as plain text."),
        (
            notice::plain_text(draft).chars().count() > notice::BODY_CHARS,
            "The text is cut short in a notification.",
        ),
        (
            accent.is_some_and(|name| !Appearance::ACCENTS.contains(&&*name)),
            "The accent is not known, so neutral is used.",
        ),
        (
            sound.is_some_and(|name| !Appearance::SOUNDS.contains(&&*name)),
            "The sound is not known, so the default is used.",
        ),
        (draft.collapse_key.is_some() && draft.ask.is_some(), "collapse_key has no effect on an ask."),
        (draft.sensitive == Some(true) && draft.voice.is_some(), "A sensitive message is not read aloud."),
        (
            matches!(expiries[..], [a, b] if a != b),
            "expires_in and ask.expires_in differ, and the shorter holds.",
        ),
    ])
}

fn about_question(message: &Message, draft: &Draft) -> Vec<String> {
    let Some(question) = &draft.ask else { return Vec::new() };
    let (choices, confirms) = (question.choices(), question.r#type == QuestionType::Confirm);
    let offers_grant = choices.iter().any(|choice| choice.grant == Some(GrantScope::Session));
    let decides = choices.iter().any(|choice| choice.decision.is_some_and(|it| it != Decision::Respond));
    let mut warnings = those_that_apply([
        (
            offers_grant && GrantKey::of(message).is_none(),
            "A session grant needs a session and an action, on an ask that is not irreversible. This one would hold only once.",
        ),
        (confirms && choices.iter().all(|it| it.decision != Some(Decision::Approve)), "No option approves."),
        (
            !confirms && decides,
            "Only a confirm's options carry a decision. Picking one of these is always respond.",
        ),
    ]);
    let review = notice::needs_review(message, draft);
    warnings.extend(review.map(|reason| format!("The notification has no buttons, because {reason}.")));
    warnings
}
