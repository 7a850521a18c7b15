//! Keeping requests in step with the asks that stand for them.
//!
//! One idempotent step does all of it: it opens the ask of a pending request, applies the answer if there is
//! one, and withdraws the ask of any other. It is queued whenever either side changes, and retried until it is done.

use std::{collections::BTreeSet, convert::Infallible, time::Duration};

use liaison_asks_api::{MessageId, SessionId};
use liaison_blocks::Block;
use liaison_platform::{
    Id,
    context::Context,
    db::{self, Conn, Tx},
    grpc::Peer,
    jobs::Family,
    log::{Follower, SETTLED_CONSENTS},
    trace,
};
use liaison_proto::{
    ask::{
        self, Change, OpenConsentRequest, WithdrawConsentRequest, WithdrawConsentResponse,
        consent_service_client::ConsentServiceClient,
    },
    conversation::{AskUpdated, event::Kind},
};
use liaison_threads_api::RequestStatus;
use prost::Message as _;
use tonic::{Code, Status};

use super::{Request, Settlement};
use crate::{Conversations, error::Result, locked::Locked, purging, store};

/// A job's subject is a request.
pub const CONSENTS: Family = Family("consent");
const QUEUE: &str = "asks";
/// Also how long a step that a crash cut off waits for its next try.
const LEASE: Duration = Duration::from_secs(3);
pub(super) const PAUSE: Duration = Duration::from_millis(500);

impl Locked<'_> {
    pub(super) async fn queue_sync(&mut self, request: Id) -> Result<()> {
        self.consents_to_sync.push(request);
        Ok(CONSENTS.enqueue(self.tx, QUEUE, request, 0).await?)
    }
}

impl Conversations {
    /// All of these may run on every replica at once.
    pub async fn tend_requests(self) -> Infallible {
        tokio::select! {
            never = CONSENTS.drive(&self.db, QUEUE, LEASE, |request| self.sync(request)) => never,
            never = self.follow_settled() => never,
            never = self.expire_requests() => never,
            never = self.review_approvers() => never,
        }
    }

    /// Does now what the queue would do a moment later, so that the caller sees the outcome.
    pub(crate) async fn sync_now(&self, requests: Vec<Id>) {
        for request in requests {
            if let Err(error) = self.sync(request).await {
                return tracing::debug!(%error, "an ask is left for the queue");
            }
        }
    }

    /// It belongs to the trace of the request's turn, whatever set it off.
    pub(crate) async fn sync(&self, id: Id) -> Result<()> {
        let traceparent = match trace::is_on() {
            true => self.db.read(async |conn| store::turns::traceparent_of_request(conn, id).await).await?,
            false => None,
        };
        Context::current().continuing(traceparent.as_deref()).scope(self.bring_in_step(id)).await
    }

    async fn bring_in_step(&self, id: Id) -> Result<()> {
        let message_id = MessageId(id).to_string();
        if let Some(open) = self.db.read(async |conn| opening_of(conn, id).await).await? {
            let opened = match self.consents().open_consent(open).await {
                Err(refusal) if matches!(refusal.code(), Code::InvalidArgument | Code::ResourceExhausted) => {
                    tracing::warn!(request = %id, cause = refusal.message(), "an operation's ask was refused");
                    return self.give_up(id).await;
                }
                opened => opened?.into_inner(),
            };
            let ask = opened.message.ok_or_else(|| Status::internal("The ask service returned no ask."))?;
            if self.apply(id, &ask, opened.responder, &opened.url).await? {
                return Ok(());
            }
        }
        // This also follows an opening that a withdrawal overtook.
        let withdrawn = self.consents().withdraw_consent(WithdrawConsentRequest { message_id }).await?;
        if let WithdrawConsentResponse { message: Some(ask), responder } = withdrawn.into_inner() {
            self.apply(id, &ask, responder, "").await?;
        }
        Ok(())
    }

    /// An ask that never opens never expires either, so its turn would wait for ever.
    async fn give_up(&self, id: Id) -> Result<()> {
        self.db
            .write(async |tx| {
                if let Some((mut locked, mut request)) = Locked::with_request(tx, id).await?
                    && request.status == RequestStatus::Pending
                {
                    locked.tell_error("ask_refused", false, Some(request.operation)).await?;
                    locked.settle(&mut request, Settlement::Cancelled).await?;
                    locked.save().await?;
                }
                Ok(())
            })
            .await
    }

    /// Returns whether the request and its ask now agree.
    async fn apply(&self, id: Id, ask: &ask::Message, responder: Option<String>, url: &str) -> Result<bool> {
        let settlement = Settlement::of_ask(ask, responder);
        if let Some(Settlement::Unreadable) = settlement {
            tracing::error!(request = %id, "the outcome of an operation's ask cannot be read, so it allows nothing");
        }
        self.db
            .write(async |tx| {
                let Some((mut locked, mut request)) = Locked::with_request(tx, id).await? else {
                    // Its conversation is gone, and the purge of that may have come before the ask.
                    if let Some(Ok(SessionId(conversation))) = ask.session.as_deref().map(str::parse) {
                        purging::queue_purge(tx, conversation).await?;
                    }
                    return Ok(settlement.is_some());
                };
                match settlement.clone() {
                    _ if request.record.announced => return Ok(true),
                    None if request.status != RequestStatus::Pending => return Ok(false),
                    None if !request.record.block.is_empty() => return Ok(true),
                    None => {
                        let title =
                            serde_json::from_slice::<serde_json::Value>(&ask.content).unwrap_or_default();
                        let (title, url) = (title["title"].as_str().unwrap_or_default().into(), url.into());
                        let block =
                            liaison_blocks::Ask { ask_id: ask.id.clone(), title, url, ..Default::default() };
                        request.record.block = Block::from(block).to_json().into();
                        store::requests::save(locked.tx, &request).await?;
                        locked.show_new_request(&mut request).await?;
                    }
                    Some(settlement) => {
                        let decision = ask.resolution.as_ref().map(|resolution| resolution.decision.clone());
                        locked.emit(Kind::AskUpdated(AskUpdated {
                            ask_id: ask.id.clone(),
                            status: ask.status.clone(),
                            decision,
                        }));
                        request.record.announced = true;
                        trace_wait(ask);
                        match request.status {
                            RequestStatus::Pending => {
                                let policy = self.config.policies.get(&locked.state.kind);
                                locked.decide(policy, &mut request, settlement).await?
                            }
                            _ => store::requests::save(locked.tx, &request).await?,
                        }
                    }
                }
                locked.save().await.map(|_| true)
            })
            .await
    }

    async fn follow_settled(&self) -> Infallible {
        loop {
            let Err(error) = self.queue_settled().await;
            tracing::debug!(%error, "could not follow settled asks");
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// Queues the step for each ask that the log says has settled, from the stored cursor on.
    async fn queue_settled(&self) -> db::Result<Infallible> {
        let cursor =
            self.db.read(async |conn| store::cursors::position(conn, SETTLED_CONSENTS).await).await?;
        let mut follower = Follower::new(&self.db, SETTLED_CONSENTS.into(), cursor);
        loop {
            let entries = follower.next().await?;
            let last = entries.last().map_or(0, |entry| entry.number);
            let queued = self.db.write(async |tx| {
                let read = store::cursors::advance(tx, SETTLED_CONSENTS, last).await?;
                // Oldest first, which is the order in which a conversation locks the jobs of a step.
                let mut requests = BTreeSet::new();
                for entry in entries.iter().skip(entries.partition_point(|entry| entry.number <= read)) {
                    match *entry.view(|payload| Change::decode(payload).ok()?.subject.parse().ok()) {
                        Some(MessageId(request)) => drop(requests.insert(request)),
                        None => tracing::error!(
                            entry = entry.number,
                            "an entry in the log of settled asks is damaged"
                        ),
                    }
                }
                for request in requests {
                    CONSENTS.enqueue(tx, QUEUE, request, 0).await?;
                }
                Ok::<_, db::Error>(())
            });
            queued.await?;
        }
    }

    pub(crate) fn consents(&self) -> ConsentServiceClient<Peer> {
        ConsentServiceClient::new(self.peers.ask.clone())
    }
}

/// Records how long a person was waited for, and what came of it.
fn trace_wait(ask: &ask::Message) {
    let mut span = Context::current().span_since(ask.created_at.unwrap_or_default().into(), "ask");
    span.set_text("liaison.ask.id", &ask.id);
    span.set_text("liaison.ask.outcome", ask.resolution.as_ref().map_or(&ask.status, |it| &it.decision));
}

/// `None` unless the request is pending.
async fn opening_of(conn: &mut Conn, id: Id) -> Result<Option<OpenConsentRequest>> {
    let pending =
        store::requests::find(conn, id).await?.filter(|request| request.status == RequestStatus::Pending);
    let Some(request) = pending else { return Ok(None) };
    let conversation = store::conversations::find(conn, request.conversation).await?;
    let requester = store::operations::find(conn, request.operation).await?.map(|it| it.public.requester);
    Ok(conversation.map(|conversation| OpenConsentRequest {
        requester,
        message_id: request.ask_id(),
        org: conversation.org,
        members: request.record.to,
        assistant: conversation.kind,
        conversation_id: conversation.id.to_string(),
        operation_id: request.operation.to_string(),
        draft: request.record.draft,
    }))
}

impl<'tx> Locked<'tx> {
    /// Locks a request's conversation, and then reads the request.
    pub async fn with_request(tx: &'tx mut Tx, id: Id) -> Result<Option<(Self, Request)>> {
        let Some(seen) = store::requests::find(tx, id).await? else { return Ok(None) };
        let Some(locked) = Self::find(tx, seen.conversation).await? else { return Ok(None) };
        Ok(store::requests::find(locked.tx, id).await?.map(|request| (locked, request)))
    }
}
