//! A member's writes: create, edit and restore.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use liaison_proto::artifact as pb;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tonic::{Code, Status};

use super::{
    authorized_client, reads,
    shapes::{ArtifactHead, Payload},
};
use crate::{
    assistant::{
        Problem,
        body::{Created, OptionalBody, VerbatimBody},
        context::RequestContext,
        params::{CreationKey, Header},
        problem::WithStatus,
    },
    openapi::{Describe, Operation},
};

const DOCUMENT: &str = "document";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateArtifactRequest {
    #[serde(alias = "artifact_type")]
    #[schemars(extend("const" = DOCUMENT))]
    artifact_type: String,
    /// By convention `{"markdown": "..."}`.
    payload: Payload,
    #[serde(alias = "name_hint")]
    #[schemars(length(max = 500))]
    name_hint: Option<String>,
}

pub async fn create(
    context: RequestContext,
    key: Header<CreationKey>,
    VerbatimBody(body): VerbatimBody<CreateArtifactRequest>,
) -> Result<Created<ArtifactHead>, WithStatus<409>> {
    if body.artifact_type != DOCUMENT {
        let message = "Members can only create artifacts of the type document.";
        return Err(Problem::invalid(["body", "artifactType"], "value_error", message).into());
    }
    let request = pb::CreateArtifactRequest {
        conversation_id: context.param("conversation_id"),
        r#type: body.artifact_type,
        payload: body.payload.into(),
        name_hint: body.name_hint,
        agent: None,
        idempotency_key: key.checked()?,
    };
    let created =
        authorized_client(&context).await?.create_artifact(context.request(request)).await?.into_inner();
    Ok(Created(ArtifactHead::new(created.artifact)?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EditArtifactRequest {
    /// The whole new content.
    payload: Payload,
    /// The head that was edited. If another has taken its place, the answer is 409.
    #[serde(alias = "expected_head_version_id")]
    #[schemars(length(min = 1))]
    expected_head_version_id: String,
    /// True if the editor saved unasked. Such a version is a milestone only while it is the head.
    autosave: Option<bool>,
    /// Left out, the name is kept. Empty, it is cleared.
    #[serde(alias = "name_hint")]
    #[schemars(length(max = 500))]
    name_hint: Option<String>,
}

pub async fn edit(
    context: RequestContext,
    VerbatimBody(body): VerbatimBody<EditArtifactRequest>,
) -> Result<Created<ArtifactHead>, WriteError> {
    let request = pb::AppendVersionRequest {
        conversation_id: context.param("conversation_id"),
        artifact_id: context.param("artifact_id"),
        payload: body.payload.into(),
        expected_head_version_id: body.expected_head_version_id,
        name_hint: body.name_hint,
        autosave: body.autosave.unwrap_or_default(),
        agent: None,
    };
    let appended = authorized_client(&context).await?.append_version(context.request(request)).await;
    new_head(&context, appended.map(|response| response.into_inner().artifact)).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestoreArtifactVersionRequest {
    /// If this is given and is not the head, the answer is 409.
    expected_head_version_id: Option<String>,
    /// Your own note of what asked for the restore. The history repeats it.
    #[schemars(length(max = 255))]
    caused_by: Option<String>,
}

pub async fn restore(
    context: RequestContext,
    OptionalBody(body): OptionalBody<RestoreArtifactVersionRequest>,
) -> Result<Created<ArtifactHead>, WriteError> {
    let request = pb::RestoreVersionRequest {
        conversation_id: context.param("conversation_id"),
        artifact_id: context.param("artifact_id"),
        version_id: context.param("version_id"),
        expected_head_version_id: body.expected_head_version_id,
        caused_by: body.caused_by,
    };
    let restored = authorized_client(&context).await?.restore_version(context.request(request)).await;
    new_head(&context, restored.map(|response| response.into_inner().artifact)).await
}

async fn new_head(
    context: &RequestContext,
    written: Result<Option<pb::Artifact>, Status>,
) -> Result<Created<ArtifactHead>, WriteError> {
    match written {
        Err(conflict) if conflict.code() == Code::Aborted => {
            let head = Some(reads::current(context).await?);
            Err(WriteError::Conflict(Box::new(ArtifactConflict { detail: conflict.message().into(), head })))
        }
        written => Ok(Created(ArtifactHead::new(written?)?)),
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ArtifactConflict {
    /// What went wrong, in words.
    detail: String,
    /// The head that won. Absent if the write was refused because the conversation is full.
    head: Option<ArtifactHead>,
}

/// Why no new version was written.
pub enum WriteError {
    Conflict(Box<ArtifactConflict>),
    Other(Problem),
}

impl<E: Into<Problem>> From<E> for WriteError {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

impl IntoResponse for WriteError {
    fn into_response(self) -> Response {
        match self {
            Self::Conflict(conflict) => (StatusCode::CONFLICT, Json(conflict)).into_response(),
            Self::Other(problem) => problem.into_response(),
        }
    }
}

impl Describe for WriteError {
    fn describe(operation: &mut Operation) {
        Problem::describe(operation);
        operation.responds::<ArtifactConflict>(StatusCode::CONFLICT);
    }
}
