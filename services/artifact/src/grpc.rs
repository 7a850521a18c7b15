//! The gRPC edge. Requests are checked here, and turned into types that cannot be wrong.
//!
//! A request's content is validated before its ids, so that no error distinguishes a malformed id from an unknown one.

use liaison_auth::Caller;
use liaison_platform::{cpu, grpc::Server};
use liaison_proto::artifact::{
    self as pb, Origin,
    artifact_service_server::{ArtifactService, ArtifactServiceServer},
};
use liaison_types::{Id, text};
use tonic::{Request, Response, Status};

use crate::{
    Artifacts,
    artifact::{self, Type},
    commands::Change,
    error::{Error, Result},
    limits, payload,
    queries::ListOptions,
    store::versions::Window,
    writer::{Agent, Writer},
};

type Reply<T> = Result<Response<T>, Status>;

impl Artifacts {
    pub fn register(&self, server: &mut Server) {
        server.add(ArtifactServiceServer::new(self.clone()));
    }
}

#[tonic::async_trait]
impl ArtifactService for Artifacts {
    async fn create_artifact(
        &self,
        request: Request<pb::CreateArtifactRequest>,
    ) -> Reply<pb::CreateArtifactResponse> {
        let (writer, request) = writer(request.get_ref().agent.clone(), Origin::MemberEdit, request)?;
        let change = Change::Create {
            r#type: artifact_type(&request.r#type)?,
            payload: compact(request.payload).await?,
            name_hint: at_most("name_hint", request.name_hint, limits::NAME_HINT)?,
            key: request.idempotency_key.map(|key| name("idempotency_key", key)).transpose()?,
        };
        let head = self.write(conversation(&request.conversation_id)?, &writer, &change).await?;
        Ok(Response::new(pb::CreateArtifactResponse { artifact: Some(head.into()) }))
    }

    async fn append_version(
        &self,
        request: Request<pb::AppendVersionRequest>,
    ) -> Reply<pb::AppendVersionResponse> {
        let origin = if request.get_ref().autosave { Origin::Autosave } else { Origin::MemberEdit };
        let (writer, request) = writer(request.get_ref().agent.clone(), origin, request)?;
        if request.autosave && request.agent.is_some() {
            return Err(Error::invalid("autosave", "is only for members").into());
        }
        if request.expected_head_version_id.is_empty() {
            return Err(Error::invalid("expected_head_version_id", "must not be empty").into());
        }
        let change = Change::Edit {
            payload: compact(request.payload).await?,
            name_hint: at_most("name_hint", request.name_hint, limits::NAME_HINT)?,
            expected: request.expected_head_version_id,
            artifact: artifact_id(&request.artifact_id)?,
        };
        let head = self.write(conversation(&request.conversation_id)?, &writer, &change).await?;
        Ok(Response::new(pb::AppendVersionResponse { artifact: Some(head.into()) }))
    }

    async fn restore_version(
        &self,
        request: Request<pb::RestoreVersionRequest>,
    ) -> Reply<pb::RestoreVersionResponse> {
        let (Caller { member, .. }, request) = Caller::split(request)?;
        let caused_by = at_most("caused_by", request.caused_by, limits::CAUSED_BY)?;
        let writer = Writer::Member { member, origin: Origin::Restore, caused_by };
        let change = Change::Restore {
            artifact: artifact_id(&request.artifact_id)?,
            version: version_id(&request.version_id)?,
            expected: request.expected_head_version_id,
        };
        let head = self.write(conversation(&request.conversation_id)?, &writer, &change).await?;
        Ok(Response::new(pb::RestoreVersionResponse { artifact: Some(head.into()) }))
    }

    async fn present_artifact(
        &self,
        request: Request<pb::PresentArtifactRequest>,
    ) -> Reply<pb::PresentArtifactResponse> {
        let request = request.into_inner();
        let head =
            self.present(conversation(&request.conversation_id)?, artifact_id(&request.artifact_id)?).await?;
        Ok(Response::new(pb::PresentArtifactResponse { artifact: Some(head.into()) }))
    }

    async fn settle_turn(&self, request: Request<pb::SettleTurnRequest>) -> Reply<pb::SettleTurnResponse> {
        let request = request.into_inner();
        self.settle(conversation(&request.conversation_id)?, id("input_id", &request.input_id)?).await?;
        Ok(Response::new(pb::SettleTurnResponse {}))
    }

    async fn get_artifact(&self, request: Request<pb::GetArtifactRequest>) -> Reply<pb::GetArtifactResponse> {
        let request = request.into_inner();
        let head =
            self.head(conversation(&request.conversation_id)?, artifact_id(&request.artifact_id)?).await?;
        Ok(Response::new(pb::GetArtifactResponse { artifact: Some(head.into()) }))
    }

    async fn get_version(&self, request: Request<pb::GetVersionRequest>) -> Reply<pb::GetVersionResponse> {
        let request = request.into_inner();
        let (artifact, version) = (artifact_id(&request.artifact_id)?, version_id(&request.version_id)?);
        let found = self.version(conversation(&request.conversation_id)?, artifact, version).await?;
        Ok(Response::new(pb::GetVersionResponse { artifact: Some(found.into()) }))
    }

    async fn list_artifacts(
        &self,
        request: Request<pb::ListArtifactsRequest>,
    ) -> Reply<pb::ListArtifactsResponse> {
        let request = request.into_inner();
        let conversation = conversation(&request.conversation_id)?;
        let pb::ListArtifactsRequest { include_unpresented, include_snapshots, .. } = request;
        let (heads, truncated) =
            self.list(conversation, ListOptions { include_unpresented, include_snapshots }).await?;
        let artifacts = heads.into_iter().map(Into::into).collect();
        Ok(Response::new(pb::ListArtifactsResponse { artifacts, truncated }))
    }

    async fn list_versions(
        &self,
        request: Request<pb::ListVersionsRequest>,
    ) -> Reply<pb::ListVersionsResponse> {
        let request = request.into_inner();
        if !(1..=limits::VERSIONS_PER_PAGE).contains(&request.limit) {
            let problem = format!("must be between 1 and {}", limits::VERSIONS_PER_PAGE);
            return Err(Error::invalid("limit", problem).into());
        }
        let window = Window {
            before: request.before_ordinal.unwrap_or(i64::MAX),
            limit: request.limit,
            only_milestones: !request.include_all,
        };
        let conversation = conversation(&request.conversation_id)?;
        let ((entries, next_before_ordinal), artifact_id) = match artifact::parse_id(&request.artifact_id) {
            Some(id) => (self.history(conversation, id, window).await?, id.to_string()),
            None => (Default::default(), request.artifact_id),
        };
        Ok(Response::new(pb::ListVersionsResponse { entries, next_before_ordinal, artifact_id }))
    }

    async fn purge_conversation(
        &self,
        request: Request<pb::PurgeConversationRequest>,
    ) -> Reply<pb::PurgeConversationResponse> {
        self.purge(conversation(&request.get_ref().conversation_id)?).await?;
        Ok(Response::new(pb::PurgeConversationResponse {}))
    }
}

/// The agent if there is one, and otherwise the member in the metadata, whose write has `origin`.
fn writer<T>(
    agent: Option<pb::AgentWrite>,
    origin: Origin,
    request: Request<T>,
) -> Result<(Writer, T), Status> {
    let Some(agent) = agent else {
        let (Caller { member, .. }, request) = Caller::split(request)?;
        return Ok((Writer::Member { member, origin, caused_by: None }, request));
    };
    let agent = Agent {
        kind: name("agent.kind", agent.kind)?,
        input: id("agent.input_id", &agent.input_id)?,
        fence: id("agent.fence", &agent.fence)?,
        turn_final: agent.turn_final,
        idempotency_key: agent.idempotency_key.map(|key| name("agent.idempotency_key", key)).transpose()?,
    };
    Ok((Writer::Agent(agent), request.into_inner()))
}

fn artifact_type(name: &str) -> Result<Type> {
    let known = || Type::ALL.map(|known| known.name).join(", ");
    Type::named(name).ok_or_else(|| Error::invalid("type", format_args!("must be one of {}", known())))
}

fn artifact_id(reference: &str) -> Result<Id> {
    artifact::parse_id(reference).ok_or(Error::NotFound)
}

fn version_id(text: &str) -> Result<Id> {
    text.parse().map_err(|_| Error::NotFound)
}

fn conversation(text: &str) -> Result<Id> {
    id("conversation_id", text)
}

fn id(field: &'static str, text: &str) -> Result<Id> {
    text.parse().map_err(|_| Error::invalid(field, "must be 32 hex digits"))
}

fn name(field: &'static str, value: String) -> Result<String> {
    text::check_name(&value).map_err(|problem| Error::invalid(field, problem))?;
    Ok(value)
}

fn at_most(field: &'static str, value: Option<String>, limit: usize) -> Result<Option<String>> {
    text::check(value.as_deref().unwrap_or_default(), limit)
        .map_err(|problem| Error::invalid(field, problem))?;
    Ok(value)
}

async fn compact(json: String) -> Result<String> {
    cpu::offload(json.len(), move || payload::compact(&json)).await
}
