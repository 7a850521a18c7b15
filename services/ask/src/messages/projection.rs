//! A message as its sender or one recipient may see it. A recipient learns nothing of the others, nor the sender's
//! own data.

use liaison_asks_api::Appearance;

use super::{Message, Resolution};
use crate::directory::Recipient;

/// Resolves the appearance through its levels, and removes what is not for this recipient. With no recipient it is
/// the sender's view. The resolution is to be read with [`visible_resolution`].
pub fn project(mut message: Message, recipient: Option<&Recipient>) -> Message {
    if let Some(Recipient { id, .. }) = recipient {
        let has_answered = visible_resolution(&message, recipient).is_some();
        message.deliveries.retain(|delivery| delivery.target.recipient() == Some(*id));
        (message.to, message.traceparent) = (vec![*id], None);
        message.content = message.content.map(|draft| draft.for_recipient(has_answered).into());
    }
    if let Some(draft) = &mut message.content {
        let levels = [
            draft.appearance.take(),
            recipient.map(|it| it.appearance.clone()),
            Some(message.inherited_appearance.clone()),
        ];
        let mut appearance = levels.into_iter().flatten().fold(Appearance::default(), Appearance::over);
        if recipient.is_some_and(|recipient| recipient.silent) {
            (appearance, draft.voice) = (appearance.silenced(), None);
        }
        draft.appearance = appearance.unless_empty();
    }
    message
}

/// A recipient sees the resolution only if the answer was theirs.
pub fn visible_resolution<'a>(message: &'a Message, recipient: Option<&Recipient>) -> Option<&'a Resolution> {
    message
        .resolution()
        .filter(|it| recipient.is_none_or(|recipient| it.responder.recipient() == Some(recipient.id)))
}
