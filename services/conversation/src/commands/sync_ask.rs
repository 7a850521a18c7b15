//! Keeps a request and its ask in agreement.
//!
//! One idempotent command does all of it: it opens the ask of a pending request, applies the answer if there is one,
//! and withdraws the ask of any other. It runs whenever either side changes, and a job repeats it after a failure.
//!
//! In one process the worker, this service and the ask service share a stack. So the large futures here are boxed.

use std::collections::VecDeque;

use futures_util::future::BoxFuture;

use liaison_asks_api::{Decision, Draft, MessageId, SessionId};
use liaison_platform::{context::Context, cpu, db::Conn, trace};
use liaison_proto::{
    ask::{self, OpenConsentRequest, WithdrawConsentRequest},
    conversation::{AskUpdated, Person},
    convert::Convert,
};
use liaison_threads_api::RequestStatus;
use liaison_types::Id;
use tonic::{Code, Status};

use crate::{
    Conversations,
    domain::{
        conversation::AskSync,
        draft::name_requester,
        operation,
        policy::Approvers,
        request::Request,
        settlement::{ReportedAsk, Settlement},
        tool_call::waiting_title,
    },
    error::{Error, Result},
    queries,
    store::{
        self,
        jobs::{PURGE_QUEUE, PURGES},
        records::OperationRow,
    },
};

/// A request and its operation, as they were before the lock.
struct Subject {
    request: Request,
    operation: OperationRow,
    traceparent: Option<String>,
}

/// Does at once what jobs would do a moment later, so that the caller sees the outcome.
pub async fn try_sync_asks(service: &Conversations, requests: Vec<Id>) {
    let mut requests = VecDeque::from(requests);
    while let Some(request) = requests.pop_front() {
        match sync(service, request).await {
            Ok(more) => requests.extend(more),
            Err(error) => return tracing::debug!(%error, "an ask is left to its job"),
        }
    }
}

pub async fn sync_ask(service: &Conversations, request: Id) -> Result<()> {
    try_sync_asks(service, sync(service, request).await?).await;
    Ok(())
}

/// Returns the requests whose asks are out of date as a result, such as an approval that follows a confirmation.
fn sync(service: &Conversations, id: Id) -> BoxFuture<'_, Result<Vec<Id>>> {
    Box::pin(async move {
        let subject = service.db.read(async |conn| load(conn, id).await).await?;
        // It belongs to the trace of the request's turn, whatever set it off.
        let context =
            Context::current().continuing(subject.as_ref().and_then(|it| it.traceparent.as_deref()));
        let synced = context.scope(async {
            subject.iter().for_each(|subject| Context::set_tenant(&subject.operation.fields.org));
            match &subject {
                Some(subject) if subject.request.announced => Ok(Vec::new()),
                Some(subject) if subject.request.status == RequestStatus::Pending => {
                    open(service, subject).await
                }
                subject => withdraw(service, id, subject.as_ref()).await,
            }
        });
        match synced.await {
            Err(Error::AlreadyApplied) => Ok(Vec::new()),
            synced => synced,
        }
    })
}

/// `None` if the conversation was deleted.
async fn load(conn: &mut Conn, id: Id) -> Result<Option<Subject>> {
    let Some(request) = store::requests::find(conn, id).await? else { return Ok(None) };
    if store::conversations::find(conn, request.conversation).await?.is_none() {
        return Ok(None);
    }
    let Some(operation) = store::operations::outline(conn, request.operation).await? else { return Ok(None) };
    let traceparent = store::turns::traceparent(conn, operation.turn).await?;
    Ok(Some(Subject { request, operation, traceparent }))
}

/// Opening an ask that exists only reads it.
async fn open(service: &Conversations, subject: &Subject) -> Result<Vec<Id>> {
    let Subject { request, operation, .. } = subject;
    let draft = request.draft.clone();
    let mut draft: Option<ask::Draft> =
        match cpu::run(move || Draft::parse(draft.as_bytes()).map(|draft| draft.to_proto())).await {
            Ok(draft) => draft,
            Err(fault) => return cancel_refused(service, request.id, &fault.to_string()).await,
        };
    let (org, requester) = (&operation.fields.org, &operation.fields.requester);
    if let Some(draft) = draft.as_mut().filter(|_| !request.is_ask_open() && !request.to.contains(requester))
        && let Some(known) =
            service.db.read(async |conn| store::members::find(conn, org, requester).await).await?
    {
        name_requester(draft, &known);
    }
    let opening = OpenConsentRequest {
        message_id: request.ask_id(),
        org: operation.fields.org.clone(),
        members: request.to.clone(),
        assistant: operation.record.kind.clone(),
        conversation_id: request.conversation.to_string(),
        operation_id: request.operation.to_string(),
        requester: Some(operation.fields.requester.clone()),
        draft,
    };
    let opened = match service.peers.consents().open_consent(opening).await {
        Err(refusal) if matches!(refusal.code(), Code::InvalidArgument | Code::ResourceExhausted) => {
            return cancel_refused(service, request.id, refusal.message()).await;
        }
        opened => opened?.into_inner(),
    };
    let ask = opened.message.ok_or_else(|| Status::internal("The ask service returned no ask."))?;
    let state = match settled_state(service, &ask, opened.responder, Some(subject)).await? {
        Some(settled) => settled,
        None if request.is_ask_open() => return Ok(Vec::new()),
        None => ReportedAsk::Pending(block(service, subject, &ask, opened.url).await?),
    };
    match apply(service, request.id, &ask, &state).await? {
        (AskSync::Agreed, more) => Ok(more),
        (AskSync::MustWithdraw, _) => withdraw(service, request.id, Some(subject)).await,
    }
}

fn withdraw<'a>(
    service: &'a Conversations,
    id: Id,
    subject: Option<&'a Subject>,
) -> BoxFuture<'a, Result<Vec<Id>>> {
    Box::pin(async move {
        let message_id = MessageId(id).to_string();
        let withdrawn = service
            .peers
            .consents()
            .withdraw_consent(WithdrawConsentRequest { message_id })
            .await?
            .into_inner();
        if let Some(ask) = &withdrawn.message
            && let Some(state) = settled_state(service, ask, withdrawn.responder, subject).await?
        {
            return Ok(apply(service, id, ask, &state).await?.1);
        }
        Ok(Vec::new())
    })
}

/// A requester who cannot answer the ask is told who can.
async fn block(
    service: &Conversations,
    Subject { request, operation, .. }: &Subject,
    ask: &ask::Message,
    url: String,
) -> Result<liaison_blocks::Ask> {
    let OperationRow { fields, record, .. } = operation;
    let for_somebody_else = !request.to.contains(record.proxy.as_ref().unwrap_or(&fields.requester))
        && !request.to.contains(&fields.requester);
    let title = if for_somebody_else {
        let named = service.db.read(async |conn| {
            let mut people =
                Vec::from_iter(request.to.iter().map(|it| Person { member: it.clone(), display_name: None }));
            store::members::name(conn, &fields.org, &mut people).await.map(|()| people)
        });
        waiting_title(&fields.capability, &named.await?)
    } else {
        let title = ask.content.as_ref().map(|content| content.title.clone());
        title.ok_or_else(|| Status::internal("The ask service returned an ask with no title."))?
    };
    Ok(liaison_blocks::Ask { ask_id: ask.id.clone(), title, url, for_somebody_else, ..Default::default() })
}

/// `None` while the ask is pending. This checks an edit and looks up the approvers, which the lock need not wait for.
async fn settled_state(
    service: &Conversations,
    ask: &ask::Message,
    responder: Option<String>,
    subject: Option<&Subject>,
) -> Result<Option<ReportedAsk>> {
    let operation = subject.map(|subject| &subject.operation);
    if matches!(liaison_asks_api::Status::from_proto(ask.status), Ok(liaison_asks_api::Status::Pending)) {
        return Ok(None);
    }
    let (settled, input_schema) =
        (ask.clone(), operation.map_or(String::new(), |row| row.record.input_schema.clone()));
    let settlement = cpu::run(move || Settlement::of_ask(&settled, responder, &input_schema)).await;
    let Some(settlement) = settlement else { return Ok(None) };
    if let Settlement::Unreadable = settlement {
        tracing::error!(
            ask = ask.id,
            "the outcome of an operation's ask cannot be read, so it allows nothing"
        );
    }
    let approvers = match operation {
        Some(row) if settlement.allows() && row.status == operation::Status::AwaitingConfirmation => {
            service
                .db
                .read(async |conn| queries::capabilities::approvers(conn, &service.config, row).await)
                .await?
        }
        _ => Approvers::Nobody,
    };
    // A word that this release does not know is left out.
    let decision = ask
        .resolution
        .as_ref()
        .and_then(|it| Decision::from_proto(it.decision).ok())
        .map(|it| it.to_string());
    let status = liaison_asks_api::Status::from_proto(ask.status).map_or(String::new(), |it| it.to_string());
    let update = AskUpdated { ask_id: ask.id.clone(), status, decision };
    Ok(Some(ReportedAsk::Settled { settlement, approvers, update }))
}

fn apply<'a>(
    service: &'a Conversations,
    id: Id,
    ask: &'a ask::Message,
    state: &'a ReportedAsk,
) -> BoxFuture<'a, Result<(AskSync, Vec<Id>)>> {
    Box::pin(async move {
        let applied = service.db.write(async |tx| {
            let Some((mut conversation, request)) = store::lock_request(tx, id).await? else {
                // The conversation is gone, and its purge may have come before the ask.
                if let Some(Ok(SessionId(conversation))) = ask.session.as_deref().map(str::parse) {
                    PURGES.enqueue(tx, PURGE_QUEUE, conversation, 0).await?;
                }
                let is_pending = matches!(state, ReportedAsk::Pending(_));
                return Ok((if is_pending { AskSync::MustWithdraw } else { AskSync::Agreed }, Vec::new()));
            };
            let sync = conversation.apply_ask(&request, state)?;
            Ok::<_, Error>((sync, store::commit(tx, conversation).await?))
        });
        let applied = applied.await?;
        if let (ReportedAsk::Settled { update, .. }, Some(created_at)) = (state, ask.created_at) {
            // How long a person was waited for, and what came of it.
            let outcome = update.decision.as_ref().unwrap_or(&update.status);
            trace::record_wait(
                "ask",
                created_at.into(),
                &[("liaison.ask.id", &ask.id), ("liaison.ask.outcome", outcome)],
            );
        }
        Ok(applied)
    })
}

fn cancel_refused<'a>(service: &'a Conversations, id: Id, cause: &'a str) -> BoxFuture<'a, Result<Vec<Id>>> {
    Box::pin(async move {
        tracing::warn!(request = %id, cause, "an operation's ask was refused");
        let cancelled = service.db.write(async |tx| {
            let Some((mut conversation, request)) = store::lock_request(tx, id).await? else {
                return Ok(Vec::new());
            };
            conversation.cancel_refused_ask(&request)?;
            Ok(store::commit(tx, conversation).await?)
        });
        cancelled.await
    })
}
