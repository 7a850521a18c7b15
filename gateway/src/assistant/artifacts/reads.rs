//! Reading heads, histories and versions.

use std::{sync::LazyLock, time::Duration};

use axum::{Json, http::StatusCode};
use liaison_platform::places::Places;
use liaison_proto::artifact as pb;
use prost::Message;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error};

use super::{
    authorized_client,
    shapes::{ArtifactHead, ArtifactVersionDetail, ArtifactVersionSummary},
};
use crate::{
    assistant::{
        Problem,
        context::RequestContext,
        params::{Query, Within},
    },
    budget,
    json::Rendered,
};

/// A list can have 48 MiB, which shows only once it has arrived. So an org's lists are fetched one at a time.
static LISTS: LazyLock<Places> = LazyLock::new(|| Places::new(1));
const LIST_WAIT: Duration = Duration::from_secs(10);

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Filter {
    /// Also artifacts that no member has been shown.
    #[serde(deserialize_with = "flag")]
    include_unpresented: bool,
    /// Also copies of data that is kept elsewhere, such as search results.
    #[serde(deserialize_with = "flag")]
    include_snapshots: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct ConversationArtifactsResponse {
    artifacts: Vec<ArtifactHead>,
    /// Whether older snapshots were left out. They can still be read by id. Documents are never left out.
    truncated: bool,
}

pub async fn list(
    context: RequestContext,
    Query(Filter { include_unpresented, include_snapshots }): Query<Filter>,
) -> Result<Rendered<ConversationArtifactsResponse>, Problem> {
    let conversation_id = context.param("conversation_id");
    let request = pb::ListArtifactsRequest { conversation_id, include_unpresented, include_snapshots };
    let mut client = authorized_client(&context).await?;
    let busy = |_| Problem::new(StatusCode::SERVICE_UNAVAILABLE, budget::EXHAUSTED);
    let _place = tokio::time::timeout(LIST_WAIT, LISTS.take()).await.map_err(busy)?;
    let list = client.list_artifacts(request).await?.into_inner();
    let rendering = Rendered::new(list.encoded_len(), move || {
        let artifacts =
            list.artifacts.into_iter().map(Some).map(ArtifactHead::new).collect::<Result<_, _>>()?;
        Ok(ConversationArtifactsResponse { artifacts, truncated: list.truncated })
    });
    rendering.await
}

pub async fn head(context: RequestContext) -> Result<Json<ArtifactHead>, Problem> {
    current(&context).await.map(Json)
}

/// The head of the artifact in the path.
pub async fn current(context: &RequestContext) -> Result<ArtifactHead, Problem> {
    let request = pb::GetArtifactRequest {
        conversation_id: context.param("conversation_id"),
        artifact_id: context.param("artifact_id"),
    };
    ArtifactHead::new(authorized_client(context).await?.get_artifact(request).await?.into_inner().artifact)
}

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct PageQuery {
    /// Every version, and not only the milestones.
    #[serde(deserialize_with = "flag")]
    include_all: bool,
    limit: Within<1, 200>,
    /// The `nextBeforeOrdinal` of the page before.
    #[serde(skip_serializing_if = "Option::is_none")]
    before_ordinal: Option<i64>,
}

impl Default for PageQuery {
    fn default() -> Self {
        Self { include_all: false, limit: Within(50), before_ordinal: None }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactVersionsResponse {
    artifact_id: String,
    view: View,
    /// Newest first. Empty if the conversation has no such artifact.
    versions: Vec<ArtifactVersionSummary>,
    /// Null on the last page.
    next_before_ordinal: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum View {
    Milestones,
    All,
}

pub async fn history(
    context: RequestContext,
    Query(query): Query<PageQuery>,
) -> Result<Json<ArtifactVersionsResponse>, Problem> {
    let request = pb::ListVersionsRequest {
        conversation_id: context.param("conversation_id"),
        artifact_id: context.param("artifact_id"),
        include_all: query.include_all,
        limit: query.limit.0,
        before_ordinal: query.before_ordinal,
    };
    let pb::ListVersionsResponse { entries, next_before_ordinal, artifact_id } =
        authorized_client(&context).await?.list_versions(request).await?.into_inner();
    let versions = entries
        .into_iter()
        .map(|entry| ArtifactVersionSummary::new(&artifact_id, entry))
        .collect::<Result<_, _>>()?;
    let view = if query.include_all { View::All } else { View::Milestones };
    Ok(Json(ArtifactVersionsResponse { artifact_id, view, versions, next_before_ordinal }))
}

pub async fn version(context: RequestContext) -> Result<Json<ArtifactVersionDetail>, Problem> {
    let request = pb::GetVersionRequest {
        conversation_id: context.param("conversation_id"),
        artifact_id: context.param("artifact_id"),
        version_id: context.param("version_id"),
    };
    let found = authorized_client(&context).await?.get_version(request).await?.into_inner();
    Ok(Json(ArtifactVersionDetail::new(found.artifact)?))
}

/// A boolean as clients put one in a query: Python's send `True`, and forms `on`.
fn flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    match String::deserialize(deserializer)?.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Ok(true),
        "false" | "0" | "no" | "off" => Ok(false),
        _ => Err(D::Error::custom("must be true or false")),
    }
}
