//! Sending a notice or an ask.

use liaison_asks_api::{Draft, EventType, Fault, MessageId, Priority, digest};
use liaison_auth::Scope;
use liaison_platform::{cpu, db::Tx};

use super::{Attachment, Effect, Message, ask, commit};
use crate::{
    approvals::grants,
    auth::Key,
    context::Context,
    directory::{origin, recipients},
    error::{Error, Result},
    idempotency::IdempotentRequest,
    media, store,
};

/// `size` is about that of the draft, in bytes.
pub async fn send(
    cx: &Context,
    key: &Key,
    draft: Draft,
    size: usize,
    idempotency_key: Option<&str>,
) -> Result<Message> {
    check_allowed(cx, key, &draft)?;
    // A retry succeeds even if the files have been erased since, so this error is raised only for a first request.
    let attachments = media::attachments_of(cx, key, &draft).await;
    let (id, has_key) = (MessageId::fresh(), idempotency_key.is_some());
    let hashing = cpu::offload(size, move || {
        let digest =
            digest::of_draft(&draft, attachments.iter().flatten().map(|it| it.media.sha256.as_str()));
        let content = if has_key { serde_json::json!(draft).to_string() } else { String::new() };
        (draft, attachments, digest, content)
    });
    let (draft, attachments, digest, content) = hashing.await;
    let request = IdempotentRequest {
        tenant: &key.tenant,
        namespace: "message",
        key: idempotency_key,
        content: &[&content],
        ttl: None,
    };
    cx.db
        .write(async |tx| {
            if let Some(first) = request.record(tx, id.0).await? {
                return match store::messages::find(tx, MessageId(first)).await? {
                    Some(first) if key.covers_on_retry(tx, &first.origin).await? => Ok(first),
                    _ => Err(Error::NotFound("message")),
                };
            }
            let message = build(cx, tx, key, id, draft.clone(), attachments.clone()?).await?;
            create(cx, tx, Message { digest: Some(digest.clone()), ..message }).await
        })
        .await
}

/// Stores a new message, already approved if a session grant covers it.
pub async fn create(cx: &Context, tx: &mut Tx, mut message: Message) -> Result<Message> {
    let grants = grants::active_for(tx, &message).await?;
    let mut effects = vec![Effect::Emit(EventType::MessageCreated)];
    effects.extend(ask::approve_by_grant(&mut message, grants, tx.now()));
    commit(cx, tx, &mut message, effects).await?;
    Ok(message)
}

/// Refuses a draft that this key, or this server, does not allow.
pub(super) fn check_allowed(cx: &Context, key: &Key, draft: &Draft) -> Result<()> {
    let shortest = cx.config.asks.shortest_expiry();
    for (param, expiry) in draft.expiries() {
        Fault::unless(expiry >= shortest, param, format_args!("must be at least {}", shortest.as_secs()))?;
    }
    if draft.priority == Some(Priority::Urgent) { key.require(Scope::MessagesUrgent) } else { Ok(()) }
}

/// Makes the message of a draft, creating its project, agent and recipients as needed. It has no digest yet.
pub(super) async fn build(
    cx: &Context,
    tx: &mut Tx,
    key: &Key,
    id: MessageId,
    mut draft: Draft,
    attachments: Vec<Attachment>,
) -> Result<Message> {
    let sender =
        origin::resolve(tx, key, draft.project.take().as_deref(), draft.agent.take().as_deref()).await?;
    let session = match draft.session.take().and_then(|id| id.parse().ok()) {
        Some(id) => store::sessions::find(tx, id).await?.filter(|session| key.covers(&session.origin)),
        None => None,
    };
    let named = draft.to.take();
    let references = named.as_ref().map_or(vec!["me"], |named| named.iter().map(|it| &**it).collect());
    let to = recipients::resolve(cx, tx, key, &references).await?;
    draft.attachments = None;
    Ok(Message {
        session: session.map(|session| session.id),
        sender: Some(sender.party),
        api_key: Some(key.api.id.clone()),
        to,
        inherited_appearance: sender.appearance,
        traceparent: liaison_platform::context::Context::current_traceparent(),
        attachments,
        ..Message::new(id, sender.origin, draft, tx.now())
    })
}
