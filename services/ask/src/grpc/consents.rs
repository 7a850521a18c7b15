//! `ConsentService`.

use liaison_asks_api::{Draft, Fault};
use liaison_platform::text;
use liaison_proto::ask::{self as pb, consent_service_server::ConsentService};
use tonic::{Request, Response};

use super::{Reply, id};
use crate::{
    Asks,
    consents::Consent,
    error::{Error, Result},
    tenant::Tenant,
};

#[tonic::async_trait]
impl ConsentService for Asks {
    async fn open_consent(&self, request: Request<pb::OpenConsentRequest>) -> Reply<pb::OpenConsentResponse> {
        let ask = self.open_consent_ask(&consent(request.into_inner())?).await?;
        let url = format!("{}/inbox/{}", self.config.pages_url, ask.id);
        Ok(Response::new(pb::OpenConsentResponse {
            responder: self.responder(&ask).await?,
            message: self.present_to(None, vec![ask]).await?.pop(),
            url,
        }))
    }

    async fn withdraw_consent(
        &self,
        request: Request<pb::WithdrawConsentRequest>,
    ) -> Reply<pb::WithdrawConsentResponse> {
        let ask = self.withdraw_consent_ask(id("message", &request.get_ref().message_id)?).await?;
        let Some(ask) = ask else { return Ok(Response::new(pb::WithdrawConsentResponse::default())) };
        Ok(Response::new(pb::WithdrawConsentResponse {
            responder: self.responder(&ask).await?,
            message: self.present_to(None, vec![ask]).await?.pop(),
        }))
    }

    async fn forget_conversation(
        &self,
        request: Request<pb::ForgetConversationRequest>,
    ) -> Reply<pb::ForgetConversationResponse> {
        let pb::ForgetConversationRequest { org, conversation_id, kept_operation_ids } = request.into_inner();
        let kept = kept_operation_ids.iter().map(|text| id("operation", text)).collect::<Result<_>>()?;
        self.forget_asks_of(&Tenant::new(&org, true), id("conversation", &conversation_id)?, &kept).await?;
        Ok(Response::new(pb::ForgetConversationResponse {}))
    }
}

fn consent(request: pb::OpenConsentRequest) -> Result<Consent> {
    let pb::OpenConsentRequest {
        message_id,
        org,
        mut members,
        assistant,
        conversation_id,
        operation_id,
        draft,
        requester,
    } = request;
    members.sort();
    members.dedup();
    Fault::unless((1..=20).contains(&members.len()), "members", "must be from 1 to 20")?;
    for name in members.iter().chain([&org, &assistant]) {
        text::check_name(name)
            .map_err(|problem| Error::invalid("members", format_args!("a name {problem}")))?;
    }
    let mut draft = Draft::parse(&draft)?;
    Fault::unless(draft.ask.is_some(), "ask", "is required")?;
    (draft.to, draft.project, draft.agent, draft.session, draft.attachments) = Default::default();
    draft.appearance.iter_mut().for_each(|appearance| appearance.icon = None);
    Ok(Consent {
        requester,
        id: id("message", &message_id)?,
        tenant: Tenant::new(&org, true),
        members,
        assistant,
        conversation: id("conversation", &conversation_id)?,
        operation: id("operation", &operation_id)?,
        draft,
    })
}
