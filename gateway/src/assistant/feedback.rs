//! The routes for a member's feedback on a message.

use axum::{Json, response::NoContent};
use liaison_assistant_api::Feedback;
use liaison_proto::conversation::{self as pb, SetFeedbackRequest};

use super::{Body, Problem, RequestContext, problem::WithStatus};

pub async fn set(
    context: RequestContext,
    Body(feedback): Body<Feedback>,
) -> Result<Json<Feedback>, WithStatus<409>> {
    let stored = store(&context, Some(feedback.into())).await?;
    Ok(Json(stored.and_then(Feedback::new).ok_or_else(Problem::internal)?))
}

pub async fn clear(context: RequestContext) -> Result<NoContent, Problem> {
    store(&context, None).await.map(|_| NoContent)
}

async fn store(
    context: &RequestContext,
    feedback: Option<pb::Feedback>,
) -> Result<Option<pb::Feedback>, Problem> {
    let request = SetFeedbackRequest {
        conversation: context.conversation(),
        message_id: context.param("message_id"),
        feedback,
    };
    Ok(context.conversations().set_feedback(context.request(request)).await?.into_inner().feedback)
}
