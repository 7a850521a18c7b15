//! The asks of assistants' operations, which the conversation service opens and withdraws. No API key can change one.

use std::collections::HashSet;

use liaison_asks_api::{Draft, MessageId, SessionId, digest};
use liaison_platform::{
    cpu,
    db::{self, Db, Tx},
    log,
};
use liaison_proto::streams;
use liaison_types::Id;

use crate::{
    context::Context,
    directory::{origin, recipients},
    error::{Error, Result},
    messages::{Message, Operation, ask, send, transition},
    paging::Window,
    store::{self, listing::Query},
    tenant::Tenant,
};

const PAGE: i64 = 100;

pub struct OperationAsk {
    pub id: MessageId,
    pub tenant: Tenant,
    /// The members who may answer.
    pub approvers: Vec<String>,
    pub assistant: String,
    /// It stands for the ask's session.
    pub conversation: Id,
    pub operation: Operation,
    pub draft: Draft,
    /// About that of the draft, in bytes.
    pub size: usize,
}

/// Creates the streams of settled asks. They are made together, so only a first start writes.
pub async fn create_streams(db: &Db) -> db::Result<()> {
    let last = streams::all_settled_consents().last().unwrap_or_default();
    if db.read(async |conn| log::head(conn, &last).await).await?.is_some() {
        return Ok(());
    }
    let names = Vec::from_iter(streams::all_settled_consents());
    db.write(async |tx| {
        for name in &names {
            log::create(tx, name).await?;
        }
        Ok(())
    })
    .await
}

/// Creates the ask unless it exists. An existing one loses the recipients who are not approvers any more.
pub async fn open(cx: &Context, new: &OperationAsk) -> Result<Message> {
    let share = cx.memory.for_operations(&new.tenant);
    let Some(existing) = store::loading::load(&cx.db, &share, new.id).await? else {
        let draft = new.draft.clone();
        let digest = cpu::offload(new.size, move || digest::of_draft(&draft, [])).await;
        return match cx.db.write(async |tx| create(cx, tx, new, &digest).await).await {
            // Of racing calls for one ask, all but the first break its primary key.
            Err(Error::Store(cause)) => {
                store::loading::load(&cx.db, &share, new.id).await?.ok_or(cause.into())
            }
            created => created,
        };
    };
    let approvers: Vec<_> = new.approvers.iter().map(|member| cx.recipient_id(&new.tenant, member)).collect();
    // Most calls change nothing, and need no transaction.
    if ask::restrict_recipients(&mut existing.clone(), &approvers).is_empty() {
        return Ok(existing);
    }
    let restricting = cx.db.write(async |tx| {
        transition(cx, tx, new.id, |ask, _| ask::restrict_recipients(ask, &approvers)).await
    });
    restricting.await?.ok_or(Error::NotFound("message"))
}

async fn create(cx: &Context, tx: &mut Tx, new: &OperationAsk, digest: &str) -> Result<Message> {
    let sender = origin::resolve_assistant(tx, &new.tenant, &new.assistant).await?;
    let to = recipients::find_or_create_all(cx, tx, &new.tenant, &new.approvers).await?;
    let ask = Message {
        session: Some(SessionId(new.conversation)),
        sender: Some(sender.party),
        to,
        operation: Some(new.operation.clone()),
        inherited_appearance: sender.appearance,
        digest: Some(digest.into()),
        ..Message::new(new.id, sender.origin, new.draft.clone(), tx.now())
    };
    send::create(cx, tx, ask).await
}

/// `None` if no operation has such an ask.
pub async fn withdraw(cx: &Context, id: MessageId) -> Result<Option<Message>> {
    let decide = |ask: &mut Message, now| match ask.operation {
        Some(_) => ask::withdraw(ask, Some("The assistant no longer needs this."), now),
        None => Vec::new(),
    };
    let ask = cx.db.write(async |tx| transition(cx, tx, id, decide).await).await?;
    Ok(ask.filter(|ask| ask.operation.is_some()))
}

/// The member who answered, or who gave the grant that did, unless they were erased.
pub async fn responding_member(db: &Db, ask: &Message) -> Result<Option<String>> {
    let Some(id) = ask.resolution().and_then(|it| it.responder.recipient()) else { return Ok(None) };
    let recipient = db.read(async |conn| store::recipients::find(conn, &ask.origin.tenant, id).await).await?;
    Ok(recipient.map(|recipient| recipient.member))
}

/// Revokes a deleted conversation's grants, and erases its asks except those of the `kept` operations.
pub async fn forget_conversation(
    cx: &Context,
    tenant: &Tenant,
    conversation: Id,
    kept: &HashSet<Id>,
) -> Result<()> {
    let session = SessionId(conversation);
    let query = Query { session: Some(session), ..Query::all() };
    let (mut window, mut has_erased) = (Window::from_oldest(PAGE), false);
    loop {
        let page =
            store::listing::page(&cx.db, &cx.memory.for_operations(tenant), tenant, &query, &window).await?;
        for ask in page.messages {
            if ask.content.is_some() && ask.operation.is_some_and(|operation| !kept.contains(&operation.id)) {
                cx.db.write(async |tx| transition(cx, tx, ask.id, Message::erase).await).await?;
                has_erased = true;
            }
        }
        let Some((created_at, id)) = page.next else { break };
        window.advance(created_at, id);
    }
    cx.db.write(async |tx| store::grants::delete_in(tx, session).await).await?;
    if has_erased { Ok(cx.db.scrub().await?) } else { Ok(()) }
}
