//! A caller's confirmations. Each settles only a request of its own type, and a person's is an answer to its ask.
//!
//! A program's yes is never a person's, whoever's token it holds.

use liaison_platform::{Id, Time, db::Conn};
use liaison_proto::ask::{RespondRequest, message_service_client::MessageServiceClient};
use liaison_threads_api::{RequestStatus, RequestType};
use serde_json::json;
use tonic::Code;

use super::Party;
use crate::{
    Conversations, Policy,
    error::{Error, Result},
    locked::Locked,
    operations::{Request, Settlement},
    store,
};

const NOT_YOURS: &str = "That request is for somebody else to answer.";

const NEEDS_A_PERSON: &str = "Only the person can allow that request. It is waiting in their inbox.";

#[derive(Clone, Copy)]
pub struct Confirmation {
    pub kind: RequestType,
    pub request: Id,
    /// False only for a denied approval.
    pub allow: bool,
}

async fn find(conn: &mut Conn, thread: Id, kind: RequestType, id: Id) -> Result<Request> {
    let request = store::requests::find(conn, id)
        .await?
        .filter(|it| it.conversation == thread)
        .ok_or(Error::NoSuchRequest)?;
    if request.kind != kind {
        return Err(Error::WrongState(format!(
            "That request is of the type {}, and this settles one of the type {kind}.",
            request.kind
        )));
    }
    Ok(request)
}

fn settled(status: impl std::fmt::Display) -> Error {
    Error::WrongState(format!("That request is already {status}."))
}

impl Conversations {
    /// If an ask stands for the request, answers it as the caller. The ask service decides whether they may.
    pub(super) async fn answer_ask(
        &self,
        party: &Party,
        policy: &Policy,
        thread: Id,
        Confirmation { kind, request: id, allow }: Confirmation,
        key: &str,
    ) -> Result<()> {
        let request = self.db.read(async |conn| find(conn, thread, kind, id).await).await?;
        if !request.has_ask() {
            return Ok(());
        }
        if !request.record.to.contains(&party.caller.member) {
            return Err(Error::NotAllowed(NOT_YOURS));
        }
        if allow && party.is_program(policy) {
            return match (kind, request.status) {
                // The person may have answered already, and that answer comes first.
                (RequestType::Action, _) => self.sync(id).await,
                (_, RequestStatus::Pending) => Err(Error::NotAllowed(NEEDS_A_PERSON)),
                (_, status) => Err(settled(status)),
            };
        }
        if request.record.block.is_empty() {
            self.sync(id).await?;
        }
        let answer = RespondRequest {
            message_id: request.ask_id(),
            response: json!({"decision": if allow { "approve" } else { "reject" }}).to_string().into(),
            // With it, a send that was cut off after this call can be repeated.
            idempotency_key: Some(format!("{thread}/{key}")),
            via_mcp: party.via_mcp,
        };
        let answered =
            MessageServiceClient::new(self.peers.ask.clone()).respond(party.principal.request(answer)).await;
        self.sync(id).await?;
        match answered {
            Err(status) if matches!(status.code(), Code::FailedPrecondition | Code::NotFound) => {
                Err(settled(self.db.read(async |conn| find(conn, thread, kind, id).await).await?.status))
            }
            Err(status) if status.code() == Code::AlreadyExists => Err(Error::IdempotencyConflict),
            answered => Ok(answered.map(drop)?),
        }
    }
}

impl Locked<'_> {
    /// Returns the event that settled the request. If it has an ask, a person's answer to that has been accepted.
    pub(super) async fn confirm_request(
        &mut self,
        party: &Party,
        policy: &Policy,
        Confirmation { kind, request: id, allow }: Confirmation,
    ) -> Result<Id> {
        let mut request = find(self.tx, self.state.id, kind, id).await?;
        if !request.has_ask() || (kind == RequestType::Action && party.is_program(policy)) {
            let operation =
                store::operations::find(self.tx, request.operation).await?.ok_or(Error::NoSuchRequest)?;
            match request.status {
                _ if operation.public.requester != party.caller.member => {
                    return Err(Error::NotAllowed(NOT_YOURS));
                }
                RequestStatus::Pending
                    if request.public.expire_time.is_some_and(|at| Time::from(at) <= Time::now()) =>
                {
                    return Err(settled(RequestStatus::Expired));
                }
                RequestStatus::Pending => {
                    self.decide(Some(policy), &mut request, Settlement::plain(allow)).await?
                }
                status => return Err(settled(status)),
            }
        }
        request.record.settled_by.and_then(|event| event.parse().ok()).ok_or_else(|| settled(request.status))
    }
}
