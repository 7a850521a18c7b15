//! The routes for conversations themselves.

use axum::{Json, response::NoContent};
use liaison_proto::conversation as pb;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Problem,
    body::{Body, Created},
    context::RequestContext,
    params::{CreationKey, Header, InStaffGroup, Query, Within},
    problem::WithStatus,
    referrer::{ClientContext, Referrer},
    summary::ConversationSummary,
};
use crate::{input::present, peer::required};

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct Paging {
    page: Within<1>,
    per_page: Within<1, 100>,
}

impl Default for Paging {
    fn default() -> Self {
        Self { page: Within(1), per_page: Within(50) }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// Words that a conversation's title and messages must all have, in any letter case. The last also matches as a prefix.
    q: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConversationListResponse {
    conversations: Vec<ConversationSummary>,
    /// How many there are on all pages. A search stops counting at 101, or at one past the page if that is more.
    total: i64,
    page: i64,
    per_page: i64,
}

pub async fn list(
    context: RequestContext,
    Query(paging): Query<Paging>,
    Query(search): Query<Search>,
) -> Result<Json<ConversationListResponse>, Problem> {
    let (page, per_page) = (paging.page.0, paging.per_page.0);
    let offset = (page - 1).saturating_mul(per_page);
    let (kind, query) = (context.kind.clone(), search.q.unwrap_or_default());
    let request = pb::ListConversationsRequest { kind, offset, limit: per_page, query };
    let listed = context.conversations().list_conversations(context.request(request)).await?.into_inner();
    let conversations =
        listed.conversations.into_iter().map(ConversationSummary::new).collect::<Result<_, _>>()?;
    Ok(Json(ConversationListResponse { conversations, total: listed.total, page, per_page }))
}

#[derive(Deserialize, JsonSchema)]
pub struct CreateConversationBody {
    /// Left out, the first message gives the title.
    title: Option<String>,
    referrer: Option<Referrer>,
    context: Option<ClientContext>,
    /// The ids of members to invite.
    #[serde(default)]
    invitees: Vec<String>,
}

pub async fn create(
    context: RequestContext,
    staff: Header<InStaffGroup>,
    key: Header<CreationKey>,
    Body(body): Body<CreateConversationBody>,
) -> Result<Created<ConversationSummary>, WithStatus<409>> {
    let request = pb::CreateConversationRequest {
        kind: context.kind.clone(),
        title: body.title,
        referrer: body.referrer.as_ref().map(serde_json::to_string).transpose()?.unwrap_or_default(),
        context: ClientContext::to_json(body.context),
        invitees: body.invitees,
        idempotency_key: key.checked()?,
        in_staff_group: staff.value().is_some_and(|value| value.eq_ignore_ascii_case("true") || value == "1"),
    };
    let created = context.conversations().create_conversation(context.request(request)).await?.into_inner();
    Ok(Created(ConversationSummary::new(required(created.conversation)?)?))
}

pub async fn get(context: RequestContext) -> Result<Json<ConversationSummary>, Problem> {
    let request = pb::GetConversationRequest { conversation: context.conversation() };
    let found = context.conversations().get_conversation(context.request(request)).await?.into_inner();
    ConversationSummary::new(required(found.conversation)?).map(Json)
}

#[derive(Deserialize, JsonSchema)]
pub struct UpdateConversationBody {
    /// Null clears the title. Left out, it stays as it is.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    title: Option<Option<String>>,
}

pub async fn rename(
    context: RequestContext,
    Body(body): Body<UpdateConversationBody>,
) -> Result<Json<ConversationSummary>, Problem> {
    let Some(title) = body.title else { return get(context).await };
    let request = pb::RenameConversationRequest { conversation: context.conversation(), title };
    let renamed = context.conversations().rename_conversation(context.request(request)).await?.into_inner();
    ConversationSummary::new(required(renamed.conversation)?).map(Json)
}

pub async fn delete(context: RequestContext) -> Result<NoContent, Problem> {
    let request = pb::DeleteConversationRequest { conversation: context.conversation() };
    context.conversations().delete_conversation(context.request(request)).await?;
    Ok(NoContent)
}
