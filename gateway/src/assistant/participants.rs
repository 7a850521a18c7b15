//! The routes for a conversation's participants.

use axum::{Json, response::NoContent};
use liaison_proto::conversation as pb;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    body::Body,
    context::RequestContext,
    problem::WithStatus,
    summary::{ConversationSummary, ParticipantRole},
};
use crate::peer::required;

#[derive(Deserialize, JsonSchema)]
pub struct UpsertParticipantBody {
    role: ParticipantRole,
}

pub async fn set(
    context: RequestContext,
    Body(body): Body<UpsertParticipantBody>,
) -> Result<Json<ConversationSummary>, WithStatus<409>> {
    let role = pb::Role::from(body.role).into();
    let request = pb::SetParticipantRequest {
        conversation: context.conversation(),
        member: context.param("target_member_id"),
        role,
    };
    let changed = context.conversations().set_participant(context.request(request)).await?.into_inner();
    Ok(Json(ConversationSummary::new(required(changed.conversation)?)?))
}

pub async fn remove(context: RequestContext) -> Result<NoContent, WithStatus<409>> {
    let request = pb::RemoveParticipantRequest {
        conversation: context.conversation(),
        member: context.param("target_member_id"),
    };
    context.conversations().remove_participant(context.request(request)).await?;
    Ok(NoContent)
}
