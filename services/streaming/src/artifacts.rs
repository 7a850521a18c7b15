//! Gives an artifact's event its payload, which only the artifact service stores.

use std::sync::Arc;

use liaison_proto::{
    artifact::{GetVersionRequest, artifact_service_client::ArtifactServiceClient},
    conversation::{ArtifactUpdated, event::Kind},
};
use liaison_types::Id;
use tonic::Code;

use crate::{
    Streaming,
    error::{Error, Result},
    render::SharedEvent,
};

/// The artifact service's limit. An event does not tell the size of its payload.
pub const MAX_PAYLOAD_BYTES: usize = 512 << 10;

/// The event, if it is an artifact's and has no payload. Those that release 0.1.0 stored have theirs.
pub fn lacking_payload(event: &SharedEvent) -> Option<&ArtifactUpdated> {
    match &event.kind {
        Kind::ArtifactUpdated(head) if head.payload.is_empty() => Some(head),
        _ => None,
    }
}

impl Streaming {
    /// `None` if the version is gone. Then it was a draft that a later event replaces, or its conversation is deleted.
    pub(crate) async fn with_payload(
        &self,
        conversation: Id,
        event: Arc<SharedEvent>,
    ) -> Result<Option<Arc<SharedEvent>>> {
        let Some(head) = lacking_payload(&event) else { return Ok(Some(event)) };
        let read = || async {
            let request = GetVersionRequest {
                conversation_id: conversation.to_string(),
                artifact_id: head.artifact_id.clone(),
                version_id: head.version_id.clone(),
            };
            let version =
                match ArtifactServiceClient::new(self.peers.artifact.clone()).get_version(request).await {
                    Err(status) if status.code() == Code::NotFound => None,
                    answer => answer?.into_inner().artifact,
                };
            let whole = version.map(|version| ArtifactUpdated { payload: version.payload, ..head.clone() });
            Ok::<_, Error>(whole.map(|whole| SharedEvent::new(Kind::ArtifactUpdated(whole))))
        };
        let shared = event.with_payload();
        shared.get_or_try_init(read).await.cloned()
    }
}
