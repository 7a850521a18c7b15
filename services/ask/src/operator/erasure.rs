//! Erasing a member: the messages to them and on their behalf, their sessions, and the ways to reach them.
//!
//! A recipient's id follows from the member, so whatever is left can be found again after an interruption.

use liaison_consent::{Answer, Appearance, EventType, MessageId, RecipientId, SessionId};
use liaison_platform::{Id, Time, db::Tx, erased};
use liaison_proto::ask::{MessageRecord, Session};

use crate::{
    Asks, access,
    changes::record_session,
    error::{Error, Result},
    media,
    session::SessionStatus,
    space::Space,
    store::{self, ended_access::Subject, scanning::Outline},
};

const PAGE: i64 = 200;

impl Asks {
    /// The conversation and the id of each operation to which the member gave words of their own, in an answer.
    pub async fn operations_answered_by(&self, org: &str, member: &str) -> Result<Vec<(Id, Id)>> {
        let space = Space::new(org, true);
        let (recipient, mut found) = (self.recipient_id(&space, member).to_string(), Vec::new());
        let note = async |Outline { session, record, .. }: Outline| {
            let theirs =
                record.resolution.filter(|it| it.responded_by.as_ref().is_some_and(|by| by.id == recipient));
            let answer =
                theirs.and_then(|it| serde_json::from_slice::<Answer>(&it.answer).ok()).unwrap_or_default();
            if answer.text.is_some()
                || answer.values.is_some()
                || answer.edited_args.is_some()
                || answer.comment.is_some()
            {
                found.extend(
                    session.map(|it| it.0).zip(record.operation.and_then(|id| id.parse::<Id>().ok())),
                );
            }
            Ok(())
        };
        self.each_message(&space, note).await?;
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
        for space in [Space::new(org, true), Space::new(org, false)] {
            let recipient = self.recipient_id(&space, member);
            // First, so that no notification goes out about what follows.
            self.db.write_in_turn(async |tx| forget_recipient(tx, recipient).await).await?;
            self.erase_sessions(&space, recipient).await?;
            let id = recipient.to_string();
            let erase = async |Outline { id: message, record, .. }: Outline| {
                let is_theirs = record.to.contains(&id) || record.requester.as_deref() == Some(member);
                let mut nameless = record.clone();
                take_names_out(&mut nameless, &id, member);
                if is_theirs && (record.erased_at.is_none() || nameless != record) {
                    self.erase_one(message, &id, member).await?;
                    count += 1;
                }
                progress(1);
                Ok(())
            };
            self.each_message(&space, erase).await?;
        }
        self.finish_deletions().await.map(|()| count)
    }

    /// Who asked for an operation is in no index, so this reads all of the space's messages, without their content.
    async fn each_message(
        &self,
        space: &Space,
        mut visit: impl AsyncFnMut(Outline) -> Result<()>,
    ) -> Result<()> {
        let mut after = (Time::from_unix_micros(0), String::new());
        loop {
            let page =
                self.db.read(async |conn| store::scanning::outlines(conn, space, &after, PAGE).await).await?;
            let Some(last) = page.last() else { return Ok(()) };
            after = (last.created_at, last.id.to_string());
            for outline in page {
                visit(outline).await?;
            }
        }
    }

    async fn erase_one(&self, id: MessageId, recipient: &str, member: &str) -> Result<()> {
        self.db
            .write_in_turn(async |tx| {
                let Some(mut message) = store::messages::lock(tx, id).await? else { return Ok(()) };
                self.erase_content(tx, &mut message).await?;
                take_names_out(&mut message.record, recipient, member);
                Ok::<_, Error>(store::messages::save(tx, &message).await?)
            })
            .await
    }

    async fn erase_sessions(&self, space: &Space, recipient: RecipientId) -> Result<()> {
        let mut after = (Time::from_unix_micros(0), String::new());
        loop {
            let page = self
                .db
                .read(async |conn| store::scanning::sessions(conn, space, recipient, &after, PAGE).await);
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

/// The recipient's id stays. Receipts carry it, and it tells nothing of the member.
fn take_names_out(record: &mut MessageRecord, recipient: &str, member: &str) {
    record.requester.take_if(|requester| requester == member);
    let responder = record.resolution.as_mut().and_then(|it| it.responded_by.as_mut());
    for actor in record.sender.iter_mut().chain(responder).filter(|actor| actor.id == recipient) {
        actor.name = None;
    }
}
