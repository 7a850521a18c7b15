//! `ConsentService`.

use liaison_asks_api::Fault;
use liaison_proto::ask::{self as pb, consent_service_server::ConsentService};
use liaison_types::text;
use prost::Message as _;
use tonic::{Request, Response};

use super::{Api, Reply, parse};
use crate::{
    approvals::operations::{self, OperationAsk},
    error::{Error, Result},
    messages::Operation,
    tenant::Tenant,
    view,
};

#[tonic::async_trait]
impl ConsentService for Api {
    async fn open_consent(&self, request: Request<pb::OpenConsentRequest>) -> Reply<pb::OpenConsentResponse> {
        let ask = operations::open(&self.cx, &operation_ask(request.into_inner()).await?).await?;
        Ok(Response::new(pb::OpenConsentResponse {
            url: self.cx.inbox_url(ask.id),
            responder: operations::responding_member(&self.cx.db, &ask).await?,
            message: view::messages_for(&self.cx, None, vec![ask]).await.pop(),
        }))
    }

    async fn withdraw_consent(
        &self,
        request: Request<pb::WithdrawConsentRequest>,
    ) -> Reply<pb::WithdrawConsentResponse> {
        let ask =
            operations::withdraw(&self.cx, parse::id("message", &request.get_ref().message_id)?).await?;
        let Some(ask) = ask else { return Ok(Response::new(pb::WithdrawConsentResponse::default())) };
        Ok(Response::new(pb::WithdrawConsentResponse {
            responder: operations::responding_member(&self.cx.db, &ask).await?,
            message: view::messages_for(&self.cx, None, vec![ask]).await.pop(),
        }))
    }

    async fn forget_conversation(
        &self,
        request: Request<pb::ForgetConversationRequest>,
    ) -> Reply<pb::ForgetConversationResponse> {
        let pb::ForgetConversationRequest { org, conversation_id, kept_operation_ids } = request.into_inner();
        let kept =
            kept_operation_ids.iter().map(|text| parse::id("operation", text)).collect::<Result<_>>()?;
        let conversation = parse::id("conversation", &conversation_id)?;
        operations::forget_conversation(&self.cx, &Tenant::live(&org), conversation, &kept).await?;
        Ok(Response::new(pb::ForgetConversationResponse {}))
    }
}

async fn operation_ask(request: pb::OpenConsentRequest) -> Result<OperationAsk> {
    let size = request.encoded_len();
    let mut approvers = request.members;
    approvers.sort();
    approvers.dedup();
    Fault::unless((1..=20).contains(&approvers.len()), "members", "must be from 1 to 20")?;
    for name in approvers.iter().chain([&request.org, &request.assistant]) {
        text::check_name(name)
            .map_err(|problem| Error::invalid("members", format_args!("a name {problem}")))?;
    }
    let mut draft = parse::draft(request.draft).await?;
    Fault::unless(draft.ask.is_some(), "ask", "is required")?;
    (draft.to, draft.project, draft.agent, draft.session, draft.attachments) = Default::default();
    draft.appearance.iter_mut().for_each(|appearance| appearance.icon = None);
    Ok(OperationAsk {
        id: parse::id("message", &request.message_id)?,
        tenant: Tenant::live(&request.org),
        approvers,
        assistant: request.assistant,
        conversation: parse::id("conversation", &request.conversation_id)?,
        operation: Operation {
            id: parse::id("operation", &request.operation_id)?,
            requester: request.requester,
        },
        draft,
        size,
    })
}
