//! Answering an ask: establishes who responds, and lets the state machine decide.

use liaison_asks_api::{Assurance, Fault, MessageId, RecipientId, Response, Status, Verdict, Via};
use liaison_auth::Scope;
use liaison_platform::cpu;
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
    passkeys,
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
    let judged =
        if response.meets_a_schema() { Some(judge_apart(cx, actor, id, response, via).await?) } else { None };
    let content = match idempotency_key {
        Some(_) => {
            let (size, response) =
                (response.values.as_ref().map_or(0, |it| it.text().len()), response.clone());
            cpu::offload(size, move || serde_json::json!(response).to_string()).await
        }
        None => String::new(),
    };
    let ask_id = id.to_string();
    let answering = cx.db.write(async |tx| {
        let mut ask = read::lock_to_change(tx, actor, id).await?;
        let claim = identify(cx, actor, &ask, response, via)?;
        let mut recipient = revocation::enabled_recipient(tx, actor.tenant(), claim.recipient).await?;
        if let Ok((_, caller)) = actor.signed_in() {
            recipient.name = caller.display_name.clone().or(recipient.name);
        }
        let Claim { via, assurance, asserted_by, .. } = claim;
        let responder = Responder { party: recipient.party(), via, assurance, asserted_by };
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
            let now = Time::now();
            let judged = judged.clone().unwrap_or_else(|| ask::judge(&ask, response, now));
            let effects = ask::answer(&mut ask, judged, responder, assertion, now)?;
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

/// Judges before the lock, on another thread. The inner error waits for the transaction, which may find that this is a
/// retry.
async fn judge_apart(
    cx: &Context,
    actor: &Actor,
    id: MessageId,
    response: &Response,
    via: Via,
) -> Result<Result<Verdict>> {
    let ask = read::changeable(actor, read::load(cx, actor, id).await?)?;
    identify(cx, actor, &ask, response, via)?;
    let response = response.clone();
    Ok(cpu::run(move || ask::judge(&ask, &response, Time::now())).await)
}

/// Whose answer an actor gives, and how that is known.
struct Claim {
    recipient: RecipientId,
    via: Via,
    assurance: Assurance,
    asserted_by: Option<String>,
}

fn identify(cx: &Context, actor: &Actor, ask: &Message, response: &Response, via: Via) -> Result<Claim> {
    let (recipient, via, assurance, asserted_by) = match actor {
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
    Ok(Claim { recipient, via, assurance, asserted_by })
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
