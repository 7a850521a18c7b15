//! Answering an ask: establishes who responds, and lets the state machine decide.

use liaison_asks_api::{Assurance, Fault, MessageId, RecipientId, Response, Status, Via};
use liaison_auth::Scope;
use liaison_platform::db::Tx;
use liaison_types::Time;

use super::{
    Message, Responder,
    ask::{self, AssertionCheck},
    commit, read, withdraw,
};
use crate::{
    auth::{Actor, Credential, Key, revocation},
    context::Context,
    directory::Recipient,
    error::{Error, Result},
    idempotency::IdempotentRequest,
    passkeys, store,
};

/// Returns the settled ask, and who answered it. `via` counts only for a member's own token.
pub async fn answer(
    cx: &Context,
    actor: &Actor,
    id: MessageId,
    response: &Response,
    via: Via,
    idempotency_key: Option<&str>,
) -> Result<(Message, Recipient)> {
    let (ask_id, content) = (id.to_string(), serde_json::json!(response).to_string());
    let answering = cx.db.write(async |tx| {
        let mut ask = read::lock_to_change(tx, actor, id).await?;
        let (recipient, responder) = identify(cx, tx, actor, &ask, response, via).await?;
        revocation::require_enabled(tx, recipient.id).await?;
        let namespace = &format!("response/{}", recipient.id);
        let request = IdempotentRequest {
            tenant: actor.tenant(),
            namespace,
            key: idempotency_key,
            content: &[&ask_id, &content],
            ttl: None,
        };
        if request.record(tx, id.0).await?.is_none() {
            let assertion = match (&response.assertion, actor) {
                (None, _) => AssertionCheck::Absent,
                (Some(_), Actor::Key(_)) => AssertionCheck::Relayed,
                (Some(json), _) => passkeys::check_answer(cx, tx, recipient.id, &ask, json.text()).await?,
            };
            let effects = ask::answer(&mut ask, response, responder, assertion, Time::now())?;
            commit(cx, tx, &mut ask, effects).await?;
        }
        Ok((ask, recipient))
    });
    let result = answering.await;
    // The refusal rolled the transaction back, so the expiry takes one of its own.
    if let Err(Error::AlreadySettled(Status::Expired)) = result {
        withdraw::expire(cx, id).await?;
    }
    result
}

async fn identify(
    cx: &Context,
    tx: &mut Tx,
    actor: &Actor,
    ask: &Message,
    response: &Response,
    via: Via,
) -> Result<(Recipient, Responder)> {
    let (id, via, assurance, asserted_by) = match actor {
        Actor::Key(key) => {
            let id = on_behalf_of(cx, key, ask, response.on_behalf_of.as_deref())?;
            (id, Via::Api, Assurance::Delegated, Some(key.api.id.clone()))
        }
        Actor::Person(person) => {
            Fault::unless(response.on_behalf_of.is_none(), "on_behalf_of", "is only for an API key")?;
            match person.credential {
                Credential::Token(_) => (person.recipient, via, Assurance::App, None),
                Credential::Link(_) => (person.recipient, Via::Web, Assurance::Link, None),
            }
        }
    };
    let mut recipient =
        store::recipients::find(tx, actor.tenant(), id).await?.ok_or(Error::NotFound("message"))?;
    if let Ok((_, caller)) = actor.signed_in() {
        recipient.name = caller.display_name.clone().or(recipient.name);
    }
    let responder = Responder { party: recipient.party(), via, assurance, asserted_by };
    Ok((recipient, responder))
}

/// The recipient for whom a key answers. A test key's messages reach nobody, so it may answer its own.
fn on_behalf_of(cx: &Context, key: &Key, ask: &Message, named: Option<&str>) -> Result<RecipientId> {
    if key.tenant.is_live() {
        key.require(Scope::ResponsesDelegate)?;
        if ask.api_key.as_ref() == Some(&key.api.id) {
            return Err(Error::Forbidden("A key cannot answer an ask that it made."));
        }
    } else if key.require(Scope::ResponsesDelegate).is_err() {
        key.require(Scope::MessagesWrite)?;
    }
    let Some(reference) = named else {
        let first = ask.to.first().copied().filter(|_| !key.tenant.is_live());
        return first.ok_or(Error::Forbidden("A key must name a recipient in on_behalf_of."));
    };
    let id = key
        .member_named(reference)
        .map(|member| cx.recipient_id(&key.tenant, member))
        .or(reference.parse().ok());
    id.filter(|id| ask.to.contains(id))
        .ok_or(Error::Forbidden("on_behalf_of must name one of the ask's recipients."))
}
