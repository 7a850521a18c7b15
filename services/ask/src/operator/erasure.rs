//! Erasing a member: what is theirs alone, their part in what they share with others, and the ways to reach them.
//!
//! A recipient's id is derived from the member, so an interrupted erasure can be run again.

use liaison_asks_api::{Answer, Appearance, EventType, RecipientId, Status};
use liaison_platform::db::{Db, Tx};
use liaison_types::{Id, Time};

use crate::{
    auth::revocation,
    context::Context,
    error::Result,
    media,
    messages::{Effect, Message, Operation, ask, transition},
    paging::Window,
    sessions,
    store::{self, ended_access::Subject, scanning::MessageSummary},
    tenant::Tenant,
};

const PAGE: i64 = 200;

/// What erasing a member would touch in this service.
#[derive(Default)]
pub struct ErasurePreview {
    /// Messages to them alone, and the asks of their operations.
    pub messages_erased: usize,
    /// Messages that are also to others, and the asks of others' operations.
    pub messages_shared: usize,
    /// Pending asks of either kind that nobody would be left to answer.
    pub asks_withdrawn: usize,
    pub sessions: i64,
    pub devices: i64,
    pub passkeys: i64,
    pub grants: i64,
}

/// The member being erased, in one tenant.
struct Erased<'a> {
    tenant: Tenant,
    member: &'a str,
    recipient: RecipientId,
}

/// How much of a message is the member's.
#[derive(Clone, Copy, PartialEq)]
enum Share {
    Whole,
    /// Their place among its recipients, and the text of their answer.
    Part,
}

impl<'a> Erased<'a> {
    fn in_both_modes(cx: &Context, org: &str, member: &'a str) -> [Self; 2] {
        [Tenant::live(org), Tenant::test(org)].map(|tenant| Self {
            recipient: cx.recipient_id(&tenant, member),
            tenant,
            member,
        })
    }

    fn share(&self, to: &[RecipientId], operation: Option<&Operation>) -> Option<Share> {
        let is_whole = match operation {
            Some(operation) => operation.requester.as_deref() == Some(self.member),
            None => to == [self.recipient],
        };
        if is_whole { Some(Share::Whole) } else { to.contains(&self.recipient).then_some(Share::Part) }
    }

    fn remove_from(&self, message: &mut Message, now: Time) -> Vec<Effect> {
        let Some(share) = self.share(&message.to, message.operation.as_ref()) else { return Vec::new() };
        let removal = message.remove_recipient(self.recipient);
        self.redact(message);
        let mut effects = match share {
            Share::Whole => message.erase(now),
            Share::Part if message.to.is_empty() => {
                ask::withdraw(message, Some("Nobody is left to answer it."), now)
            }
            Share::Part => Vec::new(),
        };
        if effects.is_empty() {
            effects.push(Effect::Emit(EventType::MessageUpdated));
        }
        effects.push(removal);
        effects
    }

    /// Removes the member's name and text. Their decision stays, with the recipient's id, the options that they
    /// picked, and an edit of an operation, since that is what runs.
    fn redact(&self, message: &mut Message) {
        if let Some(operation) = &mut message.operation {
            operation.requester.take_if(|requester| requester == self.member);
        }
        if let Some(sender) = message.sender.as_mut().filter(|it| it.id == self.recipient.to_string()) {
            sender.name = None;
        }
        let is_operation = message.operation.is_some();
        if let Some(resolution) =
            message.resolution_mut().filter(|it| it.responder.recipient() == Some(self.recipient))
        {
            resolution.responder.party.name = None;
            resolution.answer =
                resolution.answer.take().map(|Answer { option, options, edited_args, .. }| Answer {
                    option,
                    options,
                    edited_args: edited_args.filter(|_| is_operation),
                    ..Answer::default()
                });
        }
    }
}

pub async fn preview(cx: &Context, org: &str, member: &str) -> Result<ErasurePreview> {
    let mut preview = ErasurePreview::default();
    for erased in Erased::in_both_modes(cx, org, member) {
        let owned =
            cx.db.read(async |conn| store::recipients::count_owned(conn, erased.recipient).await).await?;
        preview.sessions += owned.sessions;
        preview.devices += owned.devices;
        preview.passkeys += owned.passkeys;
        preview.grants += owned.grants;
        let count = async |MessageSummary { status, to, operation, .. }: MessageSummary| {
            let Some(share) = erased.share(&to, operation.as_ref()) else { return Ok(()) };
            match share {
                Share::Whole => preview.messages_erased += 1,
                Share::Part => preview.messages_shared += 1,
            }
            preview.asks_withdrawn +=
                usize::from(status == Status::Pending && (share == Share::Whole || to.len() == 1));
            Ok(())
        };
        for_each_message(&cx.db, &erased.tenant, count).await?;
    }
    Ok(preview)
}

pub async fn operations_answered_by(cx: &Context, org: &str, member: &str) -> Result<Vec<(Id, Id)>> {
    let tenant = Tenant::live(org);
    let (recipient, mut found) = (cx.recipient_id(&tenant, member), Vec::new());
    let collect = async |MessageSummary { session, operation, resolution, .. }: MessageSummary| {
        if let Some((conversation, operation)) = session.zip(operation)
            && let Some(resolution) = resolution.filter(|it| it.responder.recipient() == Some(recipient))
            && let Some(Answer { text, values, edited_args, comment, .. }) = resolution.answer
            && (text.is_some() || values.is_some() || edited_args.is_some() || comment.is_some())
        {
            found.push((conversation.0, operation.id));
        }
        Ok(())
    };
    for_each_message(&cx.db, &tenant, collect).await?;
    Ok(found)
}

pub async fn erase_member(
    cx: &Context,
    org: &str,
    member: &str,
    mut progress: impl FnMut(u64),
) -> Result<usize> {
    let mut count = 0;
    for erased in Erased::in_both_modes(cx, org, member) {
        // First, so that no notification goes out about what follows.
        cx.db.write_throttled(async |tx| delete_recipient(tx, erased.recipient).await).await?;
        erase_sessions(cx, &erased).await?;
        let erase = async |MessageSummary { id, to, operation, .. }: MessageSummary| {
            if erased.share(&to, operation.as_ref()).is_some() {
                let remove = |message: &mut Message, now| erased.remove_from(message, now);
                cx.db.write_throttled(async |tx| transition(cx, tx, id, remove).await).await?;
                count += 1;
            }
            progress(1);
            Ok(())
        };
        for_each_message(&cx.db, &erased.tenant, erase).await?;
    }
    media::gc::finish_deletions(cx).await.map(|()| count)
}

async fn delete_recipient(tx: &mut Tx, id: RecipientId) -> Result<()> {
    revocation::end_tokens(tx, Subject::Recipient(id)).await?;
    media::gc::replace_icon(tx, &id.to_string(), None, &Appearance::default()).await?;
    Ok(store::recipients::delete(tx, id).await?)
}

async fn erase_sessions(cx: &Context, Erased { tenant, recipient, .. }: &Erased<'_>) -> Result<()> {
    let mut window = Window::from_oldest(PAGE);
    loop {
        let page = cx
            .db
            .read(async |conn| store::scanning::sessions(conn, tenant, *recipient, &window).await)
            .await?;
        let Some((created_at, id)) = page.last() else { return Ok(()) };
        window.advance(*created_at, id);
        for (_, id) in page {
            cx.db.write_throttled(async |tx| sessions::erase(cx, tx, id).await).await?;
        }
    }
}

/// An operation's requester is in no index, so this reads all of the tenant's messages, without their content.
async fn for_each_message(
    db: &Db,
    tenant: &Tenant,
    mut visit: impl AsyncFnMut(MessageSummary) -> Result<()>,
) -> Result<()> {
    let mut window = Window::from_oldest(PAGE);
    loop {
        let page = db.read(async |conn| store::scanning::messages(conn, tenant, &window).await).await?;
        let Some(last) = page.last() else { return Ok(()) };
        window.advance(last.created_at, last.id);
        for summary in page {
            visit(summary).await?;
        }
    }
}
