//! A person's answer to an ask.

use liaison_asks_api::{Fault, Kind, MessageId, RecipientId, Response, Status};
use liaison_platform::{db::Tx, grpc::Scope};

use crate::{
    Asks, access,
    actor::{Actor, Credential, Key},
    error::{Error, Result},
    grants,
    message::Message,
    receipts::Responder,
    recipient::Recipient,
    store,
    tenant::IdempotentRequest,
};

/// How a member's own token brought an answer.
#[derive(Clone, Copy)]
pub enum Surface {
    App,
    Mcp,
}

impl Asks {
    /// Returns the settled ask, and who answered it.
    pub(crate) async fn answer(
        &self,
        actor: &Actor,
        id: MessageId,
        response: &Response,
        surface: Surface,
        idempotency_key: Option<&str>,
    ) -> Result<(Message, Recipient)> {
        let request = [id.to_string(), serde_json::json!(response).to_string()];
        let outcome = self
            .db
            .write(async |tx| {
                // The row lock gives racing answers, withdrawals and the expiry exactly one winner.
                let mut ask = self.lock(tx, actor, id).await?;
                if let Actor::Key(_) = actor {
                    ask = ask.unless_of_operation()?;
                }
                let (recipient, witness) = self.witness(tx, actor, &ask, response, surface).await?;
                access::require_enabled(tx, recipient.id).await?;
                let caller = &format!("response/{}", recipient.id);
                let once = IdempotentRequest {
                    tenant: actor.tenant(),
                    caller,
                    key: idempotency_key,
                    request: &[&request[0], &request[1]],
                };
                if once.earlier(tx, id.0).await?.is_none() {
                    self.accept(tx, actor, &mut ask, recipient.id, response, witness).await?;
                }
                Ok((ask, recipient))
            })
            .await;
        if let Err(Error::AlreadySettled(Status::Expired)) = outcome {
            self.expire(id).await?;
        }
        outcome
    }

    async fn accept(
        &self,
        tx: &mut Tx,
        actor: &Actor,
        ask: &mut Message,
        recipient: RecipientId,
        response: &Response,
        mut witness: Responder,
    ) -> Result<()> {
        let (question, action) = match (ask.kind, ask.status, ask.content.as_deref()) {
            _ if ask.is_overdue() => return Err(Error::AlreadySettled(Status::Expired)),
            (Kind::Ask, Status::Pending, Some(draft)) if let Some(question) = &draft.ask => {
                (question, &draft.action)
            }
            (Kind::Ask, status, _) => return Err(Error::AlreadySettled(status)),
            (kind, ..) => {
                return Err(Error::WrongState(format!("Only an ask takes an answer, and this is a {kind}.")));
            }
        };
        if response.digest.as_deref().is_some_and(|seen| Some(seen) != ask.record.digest.as_deref()) {
            return Err(Error::DigestMismatch);
        }
        let verdict = question.judge(response, action.as_ref())?;
        match (&response.assertion, actor) {
            (Some(assertion), Actor::Person(person)) => {
                self.verify_answer(tx, person.recipient, ask, assertion.text()).await?;
                witness.assurance = "biometric".into();
            }
            // An assertion does not cover the answer, so a key that relayed one could answer as it liked.
            (Some(_), Actor::Key(_)) => {
                return Err(Error::AssuranceRequired("An API key cannot pass on a passkey's assertion."));
            }
            (None, _) if question.is_irreversible() && verdict.goes_ahead => {
                return Err(Error::AssuranceRequired(
                    "This ask is irreversible, so going ahead takes a passkey, and the answer has no assertion.",
                ));
            }
            (None, _) => {}
        }
        let grant = verdict.grant.map(|scope| grants::reach(ask, scope, tx.now()));
        if grant.as_ref().is_some_and(|grant| grant.expires_at.is_some()) {
            access::require_not_just_ended(tx, recipient, None).await?;
        }
        self.resolve(tx, ask, &verdict, witness, grant).await?;
        Ok(grants::remember(tx, ask).await?)
    }

    async fn witness(
        &self,
        tx: &mut Tx,
        actor: &Actor,
        ask: &Message,
        response: &Response,
        surface: Surface,
    ) -> Result<(Recipient, Responder)> {
        let (id, via, assurance) = match actor {
            Actor::Key(key) => {
                (self.delegator(key, ask, response.on_behalf_of.as_deref())?, "api", "delegated")
            }
            Actor::Person(person) => {
                Fault::unless(response.on_behalf_of.is_none(), "on_behalf_of", "is only for an API key")?;
                match (&person.credential, surface) {
                    (Credential::SignedIn(_), Surface::App) => (person.recipient, "app", "app"),
                    (Credential::SignedIn(_), Surface::Mcp) => (person.recipient, "mcp", "app"),
                    (Credential::Link(_), _) => (person.recipient, "web", "link"),
                }
            }
        };
        let mut recipient =
            store::recipients::find(tx, actor.tenant(), id).await?.ok_or(Error::NotFound("message"))?;
        if let Ok((_, caller)) = actor.signed_in() {
            recipient.name = caller.display_name.clone().or(recipient.name);
        }
        let asserted_by = if let Actor::Key(key) = actor { Some(key.api.id.clone()) } else { None };
        let witness = Responder { asserted_by, ..Responder::new(recipient.actor(), via, assurance) };
        Ok((recipient, witness))
    }

    /// The recipient for whom a key answers. A test key stands in for the people whom its messages never reach.
    fn delegator(&self, key: &Key, ask: &Message, named: Option<&str>) -> Result<RecipientId> {
        if key.tenant.is_live() {
            key.require(Scope::ResponsesDelegate)?;
            if ask.record.key.as_ref() == Some(&key.api.id) {
                return Err(Error::Forbidden("A key cannot answer an ask that it made."));
            }
        } else if !Scope::ResponsesDelegate.is_held_by(&key.api) {
            key.require(Scope::MessagesWrite)?;
        }
        let first = ask.record.to.first().map(String::as_str).filter(|_| !key.tenant.is_live());
        let reference =
            named.or(first).ok_or(Error::Forbidden("A key must name a recipient in on_behalf_of."))?;
        let id = key
            .member_in(reference)
            .map(|member| self.recipient_id(&key.tenant, member))
            .or(reference.parse().ok());
        id.filter(|id| ask.is_to(*id))
            .ok_or(Error::Forbidden("on_behalf_of must name one of the ask's recipients."))
    }
}
