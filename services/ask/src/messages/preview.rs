//! What sending a draft would do, found by doing it in a transaction that is rolled back.

use liaison_asks_api::{
    Appearance, Decision, Draft, GrantScope, MessageId, QuestionType, RecipientId, Status,
};
use liaison_platform::db::Conn;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{Message, ask, send};
use crate::{
    approvals::grants,
    auth::Key,
    context::Context,
    delivery::notification::{self, NotificationText},
    error::{Error, Result},
    media, store,
};

pub struct Preview {
    pub text: NotificationText,
    pub voice_text: Option<String>,
    pub to: Vec<RecipientId>,
    pub warnings: Vec<String>,
}

pub async fn preview(cx: &Context, key: &Key, draft: Draft) -> Result<Preview> {
    send::check_allowed(cx, key, &draft)?;
    let attachments = media::attachments_of(cx, key, &draft).await?;
    let dry_run = cx.db.dry_run(async |tx| {
        let mut message = send::build(cx, tx, key, MessageId::fresh(), draft.clone(), attachments).await?;
        let (grants, delivery_warnings) =
            (grants::active_for(tx, &message).await?, about_delivery(tx, &message).await?);
        ask::approve_by_grant(&mut message, grants, tx.now());
        Ok::<_, Error>((message, delivery_warnings))
    });
    let (message, delivery_warnings) = dry_run.await?;
    let mut warnings = [about_content(&draft), about_question(&message, &draft), delivery_warnings].concat();
    warnings.extend(those_that_apply([
        (
            draft.session.is_some() && message.session.is_none(),
            "There is no such session, so the message would be sent without one.",
        ),
        (
            message.status() == Status::Answered,
            "A session grant would approve this at once, and nobody would be asked.",
        ),
    ]));
    let text = NotificationText::new(&message, &draft);
    Ok(Preview { voice_text: voice_text(&draft, &text), text, to: message.to, warnings })
}

fn voice_text(draft: &Draft, NotificationText { title, body, .. }: &NotificationText) -> Option<String> {
    let voice =
        draft.voice.as_ref().filter(|voice| voice.speak != Some(false) && draft.sensitive != Some(true))?;
    Some(match (&voice.text, body) {
        (Some(own), _) => own.to_string(),
        (None, Some(body)) => format!("{title}\n{body}"),
        (None, None) => title.clone(),
    })
}

async fn about_delivery(conn: &mut Conn, message: &Message) -> Result<Vec<String>> {
    if !message.origin.tenant.is_live() {
        return Ok(vec!["A test key's message reaches no inbox and no device.".into()]);
    }
    let (devices, mut warnings) = (store::devices::of(conn, &message.to).await?, Vec::new());
    for recipient in &message.to {
        if devices.iter().all(|device| device.recipient() != Some(*recipient)) {
            warnings.push(format!("{recipient} has no device, and would see this only in their inbox."));
        }
    }
    Ok(warnings)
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
    let is_unsupported = |event| {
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
        (
            markup.any(is_unsupported),
            "Headings, tables, images and HTML in the text are shown as plain text.",
        ),
        (
            notification::plain_text(draft).chars().count() > notification::BODY_CHARS,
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
            offers_grant && ask::grant_key(message).is_none(),
            "A session grant needs a session and an action, on an ask that is not irreversible. This one would hold only once.",
        ),
        (confirms && choices.iter().all(|it| it.decision != Some(Decision::Approve)), "No option approves."),
        (
            !confirms && decides,
            "Only a confirm's options carry a decision. Picking one of these is always respond.",
        ),
    ]);
    let review = notification::needs_review(message, draft);
    warnings.extend(review.map(|reason| format!("The notification has no buttons, because {reason}.")));
    warnings
}
