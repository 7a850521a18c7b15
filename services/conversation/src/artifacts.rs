//! A worker's calls to the artifact service, checked against its lease.

use liaison_auth::Client;
use liaison_blocks::Block;
use liaison_platform::grpc::Peer;
use liaison_proto::{
    artifact::{
        self as pb, AgentWrite, Artifact, Provenance, artifact_service_client::ArtifactServiceClient,
    },
    worker,
};
use liaison_types::hash;
use serde::Deserialize;
use tonic::{Code, Status};

use crate::{
    Conversations,
    domain::{reply::Embed, run::Lease},
    error::{Error, Result},
    queries::access,
    store,
};

const NOT_FOUND: &str = "(The item that belongs here could not be found.)";

/// One conversation's artifacts, as the worker that holds its turn may use them.
pub struct TurnArtifacts {
    client: ArtifactServiceClient<Peer>,
    conversation_id: String,
    agent: AgentWrite,
    turn_version: i64,
}

impl TurnArtifacts {
    pub async fn new(service: &Conversations, client: &Client, lease: Lease) -> Result<Self> {
        let (header, _) = access::leased(&service.db, client, lease).await?;
        let turn = header.active_turn.ok_or(Error::LeaseLost)?;
        let turn = service
            .db
            .read(async |conn| store::turns::get(conn, turn).await)
            .await?
            .ok_or(Error::LeaseLost)?;
        let agent = AgentWrite {
            input_id: turn.input_id.to_string(),
            kind: header.kind,
            fence: lease.fence.to_string(),
            // Which write was the last is known only when the turn ends.
            turn_final: Some(false),
            idempotency_key: None,
        };
        Ok(Self {
            client: service.peers.artifacts(),
            conversation_id: header.id.to_string(),
            agent,
            turn_version: turn.version,
        })
    }

    /// The artifact service keeps keys apart by message, and the turns of one message must not share them either.
    fn write(&self, key: Option<String>) -> AgentWrite {
        let of_version = |key: String| hash::hex(hash::of_parts([self.turn_version.to_string(), key]));
        let idempotency_key = if self.turn_version == 1 { key } else { key.map(of_version) };
        AgentWrite { idempotency_key, ..self.agent.clone() }
    }

    pub async fn create(mut self, new: worker::CreateArtifactRequest) -> Result<Option<Artifact>> {
        let request = pb::CreateArtifactRequest {
            conversation_id: self.conversation_id.clone(),
            r#type: new.r#type,
            payload: new.payload,
            name_hint: new.name_hint,
            agent: Some(self.write(new.idempotency_key)),
            idempotency_key: None,
        };
        let created = self.client.create_artifact(request).await?.into_inner().artifact;
        let Some(Artifact { id, .. }) = created.as_ref().filter(|_| new.present) else { return Ok(created) };
        let request =
            pb::PresentArtifactRequest { conversation_id: self.conversation_id, artifact_id: id.clone() };
        Ok(self.client.present_artifact(request).await?.into_inner().artifact)
    }

    pub async fn append(mut self, edit: worker::AppendVersionRequest) -> Result<Option<Artifact>> {
        let request = pb::AppendVersionRequest {
            agent: Some(self.write(edit.idempotency_key)),
            conversation_id: self.conversation_id,
            artifact_id: edit.artifact,
            payload: edit.payload,
            expected_head_version_id: edit.expected_head_version_id,
            name_hint: edit.name_hint,
            autosave: false,
        };
        Ok(self.client.append_version(request).await?.into_inner().artifact)
    }

    pub async fn get(mut self, artifact_id: String) -> Result<Option<Artifact>> {
        let request = pb::GetArtifactRequest { conversation_id: self.conversation_id, artifact_id };
        Ok(self.client.get_artifact(request).await?.into_inner().artifact)
    }

    pub async fn documents(mut self) -> Result<Vec<Artifact>> {
        let request =
            pb::ListArtifactsRequest { conversation_id: self.conversation_id, ..Default::default() };
        let documents = self.client.list_artifacts(request).await?.into_inner().artifacts;
        Ok(documents.into_iter().map(|document| Artifact { payload: String::new(), ..document }).collect())
    }

    pub async fn settle(mut self) -> Result<()> {
        let request =
            pb::SettleTurnRequest { conversation_id: self.conversation_id, input_id: self.agent.input_id };
        Ok(self.client.settle_turn(request).await.map(drop)?)
    }

    /// Presents an artifact, and turns its head into blocks.
    pub async fn embed(mut self, embed: worker::Embed) -> Result<Embed> {
        let request = pb::PresentArtifactRequest {
            conversation_id: self.conversation_id,
            artifact_id: embed.artifact.clone(),
        };
        let (artifact, blocks) = match self.client.present_artifact(request).await {
            Ok(presented) => {
                let artifact = presented.into_inner().artifact;
                let artifact =
                    artifact.ok_or_else(|| Status::internal("The artifact service returned no artifact."))?;
                (artifact.id.parse().ok(), blocks_of(&artifact, embed.preferred_layout().name()))
            }
            // A model may make up a URI, and that must not cost the member the rest of the reply.
            Err(status) if status.code() == Code::NotFound => (None, vec![Block::plain_text(NOT_FOUND)]),
            Err(status) => return Err(status.into()),
        };
        let blocks = blocks.iter().map(|block| block.to_json()).collect();
        Ok(Embed { artifact, blocks, provisional: embed.provisional })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Snapshot {
    blocks: Vec<Block>,
    tool_call_id: Option<String>,
}

#[derive(Deserialize)]
struct Document {
    markdown: String,
}

/// An artifact's payload is free-form JSON. One that has no blocks and no Markdown is shown by its name.
fn blocks_of(artifact: &Artifact, layout: Option<&str>) -> Vec<Block> {
    let payload = &artifact.payload;
    let blocks = match artifact.provenance() {
        Provenance::Snapshot
            if let Ok(Snapshot { mut blocks, tool_call_id }) = serde_json::from_str(payload) =>
        {
            // A snapshot is a worker's or a tool's, and only this service says that somebody is being asked.
            blocks.retain(|block| !matches!(block, Block::Ask(_)));
            blocks
                .iter_mut()
                .for_each(|block| block.attribute(&artifact.uri, tool_call_id.as_deref(), layout));
            blocks.into_iter().map(Block::with_safe_links).collect()
        }
        Provenance::Snapshot => Vec::new(),
        // Members write documents, so a document's blocks come only from its Markdown, with the parser's checks.
        _ => serde_json::from_str(payload)
            .map_or(Vec::new(), |it: Document| liaison_blocks::parse(&it.markdown)),
    };
    let name = artifact.version.as_ref().and_then(|version| version.name_hint.as_ref());
    if blocks.is_empty() { vec![Block::literal(name.unwrap_or(&artifact.uri))] } else { blocks }
}
