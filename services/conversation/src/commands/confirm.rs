//! What a caller's confirmation needs before the lock. A person's is first given to the request's ask.

use liaison_platform::db::Conn;
use liaison_proto::ask::{Decision, RespondRequest, Response};
use liaison_types::Id;

use tonic::Code;

use super::sync_ask::sync_ask;
use crate::{
    Conversations, Policy,
    domain::{
        operation::Status,
        policy::Approvers,
        request::{Confirmation, ConfirmationRoute, Request},
    },
    error::{Error, Result},
    party::Party,
    queries, store,
};

pub(super) async fn find_request(conn: &mut Conn, thread: Id, id: Id) -> Result<Request> {
    store::requests::find(conn, id).await?.filter(|it| it.conversation == thread).ok_or(Error::NoSuchRequest)
}

/// Returns who must still approve the operation, if the confirmation settles the request in the thread.
pub(super) async fn prepare(
    service: &Conversations,
    party: &Party,
    policy: &Policy,
    thread: Id,
    confirmation: Confirmation,
    key: &str,
) -> Result<Approvers> {
    let request =
        service.db.read(async |conn| find_request(conn, thread, confirmation.request).await).await?;
    if request.route(confirmation, party.confirmer(policy))? == ConfirmationRoute::AnswerAsk {
        return answer_ask(service, party, &request, confirmation, key).await.map(|()| Approvers::Nobody);
    }
    if request.has_ask() {
        // The person may have answered already, and that answer comes first.
        sync_ask(service, request.id).await?;
    }
    let approvers =
        service.db.read(async |conn| match store::operations::outline(conn, request.operation).await? {
            Some(row) if row.status == Status::AwaitingConfirmation => {
                queries::capabilities::approvers(conn, &service.config, &row).await
            }
            _ => Ok(Approvers::Nobody),
        });
    approvers.await
}

/// The ask service decides whether the caller may answer.
async fn answer_ask(
    service: &Conversations,
    party: &Party,
    request: &Request,
    confirmation: Confirmation,
    key: &str,
) -> Result<()> {
    let (thread, id) = (request.conversation, request.id);
    if !request.is_ask_open() {
        sync_ask(service, id).await?;
    }
    let decision = if confirmation.allow { Decision::Approve } else { Decision::Reject };
    let answer = RespondRequest {
        message_id: request.ask_id(),
        response: Some(Response { decision: decision.into(), ..Response::default() }),
        // With it, a send that was cut off after this call can be repeated.
        idempotency_key: Some(format!("{thread}/{key}")),
        via_mcp: party.via_mcp,
    };
    let answered = service.peers.asks().respond(party.principal.request(answer)).await;
    sync_ask(service, id).await?;
    match answered {
        Err(status) if matches!(status.code(), Code::FailedPrecondition | Code::NotFound) => {
            let request = service.db.read(async |conn| find_request(conn, thread, id).await).await?;
            Err(Error::already_settled(request.status))
        }
        Err(status) if status.code() == Code::AlreadyExists => Err(Error::IdempotencyConflict),
        answered => Ok(answered.map(drop)?),
    }
}
