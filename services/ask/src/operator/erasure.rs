//! Erasing a member: what is theirs alone, their part in what they share with others, and the ways to reach them.
//!
//! A recipient's id follows from the member, so whatever is left can be found again after an interruption.

use liaison_asks_api::{Answer, Appearance, EventType, MessageId, RecipientId, SessionId, Status};
use liaison_platform::{Id, Time, db::Tx, erased};
use liaison_proto::ask::{MessageRecord, Resolution, Session};

use crate::{
    Asks, access,
    error::{Result, damaged},
    media,
    outbox::record_session,
    session::SessionStatus,
    store::{self, ended_access::Subject, scanning::MessageSummary},
    tenant::Tenant,
};

const PAGE: i64 = 200;

/// What erasing a member would touch here.
#[derive(Default)]
pub struct ErasurePreview {
    /// Messages to them alone, and the asks of their operations.
    pub messages_erased: usize,
    /// Messages that are also to others, and the asks of others' operations.
    pub messages_shared: usize,
    /// Pending asks of either kind that nobody could answer any more.
    pub asks_withdrawn: usize,
    pub sessions: i64,
    pub devices: i64,
    pub passkeys: i64,
    pub grants: i64,
}

/// How much of a message is a member's.
#[derive(Clone, Copy, PartialEq)]
enum Share {
    Whole,
    /// Their place among its recipients, and their answer's words.
    Part,
}

impl Share {
    fn of(record: &MessageRecord, recipient: &str, member: &str) -> Option<Self> {
        let is_whole = match record.operation {
            Some(_) => record.requester.as_deref() == Some(member),
            None => record.to == [recipient],
        };
        if is_whole {
            Some(Self::Whole)
        } else {
            record.to.iter().any(|to| to == recipient).then_some(Self::Part)
        }
    }
}

fn tenants(org: &str) -> [Tenant; 2] {
    [Tenant::new(org, true), Tenant::new(org, false)]
}

impl Asks {
    pub async fn preview_erasure(&self, org: &str, member: &str) -> Result<ErasurePreview> {
        let mut preview = ErasurePreview::default();
        for tenant in tenants(org) {
            let recipient = self.recipient_id(&tenant, member);
            let owned =
                self.db.read(async |conn| store::recipients::count_owned(conn, recipient).await).await?;
            preview.sessions += owned.sessions;
            preview.devices += owned.devices;
            preview.passkeys += owned.passkeys;
            preview.grants += owned.grants;
            let id = recipient.to_string();
            let count = async |MessageSummary { status, record, .. }: MessageSummary| {
                let Some(share) = Share::of(&record, &id, member) else { return Ok(()) };
                match share {
                    Share::Whole => preview.messages_erased += 1,
                    Share::Part => preview.messages_shared += 1,
                }
                let is_last = share == Share::Whole || record.to.len() == 1;
                preview.asks_withdrawn += usize::from(status == Status::Pending && is_last);
                Ok(())
            };
            self.each_message(&tenant, count).await?;
        }
        Ok(preview)
    }

    /// The conversation and the id of each operation to which the member gave words of their own, in an answer.
    pub async fn operations_answered_by(&self, org: &str, member: &str) -> Result<Vec<(Id, Id)>> {
        let tenant = Tenant::new(org, true);
        let (recipient, mut found) = (self.recipient_id(&tenant, member).to_string(), Vec::new());
        let note = async |MessageSummary { session, mut record, .. }: MessageSummary| {
            let Some((conversation, operation)) = session.zip(record.operation.take()) else { return Ok(()) };
            if let Some(resolution) = answered_by(&mut record, &recipient) {
                let Answer { text, values, edited_args, comment, .. } = answer_in(resolution)?;
                if text.is_some() || values.is_some() || edited_args.is_some() || comment.is_some() {
                    found.push((
                        conversation.0,
                        operation.parse().map_err(|_| damaged("operation of an ask"))?,
                    ));
                }
            }
            Ok(())
        };
        self.each_message(&tenant, note).await?;
        Ok(found)
    }

    /// Returns how many messages it changed. Their receipts, decisions and digests stay.
    pub async fn erase_member(
        &self,
        org: &str,
        member: &str,
        mut progress: impl FnMut(u64),
    ) -> Result<usize> {
        let mut count = 0;
        for tenant in tenants(org) {
            let recipient = self.recipient_id(&tenant, member);
            // First, so that no notification goes out about what follows.
            self.db.write_in_turn(async |tx| forget_recipient(tx, recipient).await).await?;
            self.erase_sessions(&tenant, recipient).await?;
            let id = recipient.to_string();
            let erase = async |MessageSummary { id: message, record, .. }: MessageSummary| {
                if Share::of(&record, &id, member).is_some() {
                    self.db
                        .write_in_turn(async |tx| self.erase_share(tx, message, &id, member).await)
                        .await?;
                    count += 1;
                }
                progress(1);
                Ok(())
            };
            self.each_message(&tenant, erase).await?;
        }
        self.finish_deletions().await.map(|()| count)
    }

    /// Who asked for an operation is in no index, so this reads all of the tenant's messages, without their content.
    async fn each_message(
        &self,
        tenant: &Tenant,
        mut visit: impl AsyncFnMut(MessageSummary) -> Result<()>,
    ) -> Result<()> {
        let mut after = (Time::from_unix_micros(0), String::new());
        loop {
            let page = self
                .db
                .read(async |conn| store::scanning::summaries(conn, tenant, &after, PAGE).await)
                .await?;
            let Some(last) = page.last() else { return Ok(()) };
            after = (last.created_at, last.id.to_string());
            for summary in page {
                visit(summary).await?;
            }
        }
    }

    async fn erase_share(&self, tx: &mut Tx, id: MessageId, recipient: &str, member: &str) -> Result<()> {
        let Some(mut message) = store::messages::lock(tx, id).await? else { return Ok(()) };
        let Some(share) = Share::of(&message.record, recipient, member) else { return Ok(()) };
        let version = message.version;
        message.drop_recipient(tx, recipient).await?;
        take_names_out(&mut message.record, recipient, member);
        take_words_out(&mut message.record, recipient)?;
        if share == Share::Whole {
            self.erase_content(tx, &mut message).await?;
        } else if message.record.to.is_empty() {
            self.withdraw(tx, &mut message, Some("Nobody is left to answer it.")).await?;
        }
        if message.version == version {
            self.record(tx, &mut message, EventType::MessageUpdated).await?;
        }
        Ok(())
    }

    async fn erase_sessions(&self, tenant: &Tenant, recipient: RecipientId) -> Result<()> {
        let mut after = (Time::from_unix_micros(0), String::new());
        loop {
            let page = self
                .db
                .read(async |conn| store::scanning::sessions(conn, tenant, recipient, &after, PAGE).await);
            let page = page.await?;
            let Some((created_at, id)) = page.last() else { return Ok(()) };
            after = (*created_at, id.to_string());
            for (_, id) in page {
                self.db.write_in_turn(async |tx| self.erase_session(tx, id).await).await?;
            }
        }
    }

    /// Nobody is left to steer it, so it ends.
    async fn erase_session(&self, tx: &mut Tx, id: SessionId) -> Result<()> {
        let Some(mut session) = store::sessions::lock(tx, id).await? else { return Ok(()) };
        let blank = Session {
            title: erased::TEXT.into(),
            headline: None,
            progress: None,
            outcome: None,
            summary: None,
            external_id: None,
            ended_at: session.record.ended_at.or(Some(tx.now().into())),
            ..session.record.clone()
        };
        if blank == session.record {
            return Ok(());
        }
        let event = match session.status {
            SessionStatus::Ended => EventType::SessionUpdated,
            _ => EventType::SessionEnded,
        };
        (session.status, session.record) = (SessionStatus::Ended, blank);
        self.cancel_queued_steers(tx, id).await?;
        store::sessions::forget_external_id(tx, id).await?;
        Ok(record_session(tx, &mut session, event).await?)
    }
}

async fn forget_recipient(tx: &mut Tx, id: RecipientId) -> Result<()> {
    access::end_tokens(tx, Subject::Recipient(id)).await?;
    media::hold_icon(tx, &id.to_string(), None, &Appearance::default()).await?;
    Ok(store::recipients::delete(tx, id).await?)
}

fn answered_by<'a>(record: &'a mut MessageRecord, recipient: &str) -> Option<&'a mut Resolution> {
    record.resolution.as_mut().filter(|it| it.responded_by.as_ref().is_some_and(|by| by.id == recipient))
}

fn answer_in(resolution: &Resolution) -> Result<Answer> {
    if resolution.answer.is_empty() {
        return Ok(Answer::default());
    }
    Ok(serde_json::from_slice(&resolution.answer).map_err(|_| damaged("answer"))?)
}

/// What they picked stays, as part of their decision. So does an edit of an operation, since that is what runs.
fn take_words_out(record: &mut MessageRecord, recipient: &str) -> Result<()> {
    let is_operation = record.operation.is_some();
    if let Some(resolution) = answered_by(record, recipient).filter(|it| !it.answer.is_empty()) {
        let Answer { option, options, edited_args, .. } = answer_in(resolution)?;
        let kept = Answer {
            option,
            options,
            edited_args: edited_args.filter(|_| is_operation),
            ..Answer::default()
        };
        resolution.answer = store::json(&kept).into();
    }
    Ok(())
}

/// A decision keeps the recipient's id. Its receipt carries that, and it tells nothing of the member.
fn take_names_out(record: &mut MessageRecord, recipient: &str, member: &str) {
    record.requester.take_if(|requester| requester == member);
    let responder = record.resolution.as_mut().and_then(|it| it.responded_by.as_mut());
    for actor in record.sender.iter_mut().chain(responder).filter(|actor| actor.id == recipient) {
        actor.name = None;
    }
}
