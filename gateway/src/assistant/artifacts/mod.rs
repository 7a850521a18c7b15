//! The routes for a conversation's artifacts and their versions.

mod reads;
mod shapes;
mod writes;

use liaison_platform::grpc::{MAX_MESSAGE_BYTES, Peer};
use liaison_proto::artifact::artifact_service_client::ArtifactServiceClient;

use super::{Problem, context::RequestContext};
use crate::openapi::Api;

pub fn routes(api: &mut Api, conversation: &str, version: &str) {
    let all = format!("{conversation}/artifacts");
    let one = format!("{all}/{{artifact_id}}");
    let history = format!("{one}/versions");
    let entry = format!("{history}/{{version_id}}");
    let restore = format!("{entry}/restore");
    add_routes! { api, version;
        GET all, "listArtifacts", "List the heads of the artifacts, most recently changed first", reads::list;
        POST all, "createArtifact", "Start a document", writes::create;
        GET one, "getArtifact", "Read an artifact's head", reads::head;
        GET history, "listArtifactVersions", "Read a page of an artifact's history", reads::history;
        POST history, "editArtifact", "Save a new version of a document", writes::edit;
        GET entry, "getArtifactVersion", "Read one version, with its payload", reads::version;
        POST restore, "restoreArtifactVersion", "Make a copy of a version the new head", writes::restore;
    }
}

/// The artifact service checks no membership, so every call to it goes through here.
async fn authorized_client(context: &RequestContext) -> Result<ArtifactServiceClient<Peer>, Problem> {
    context.check_access().await?;
    let client = ArtifactServiceClient::new(context.gateway.peers.artifact.clone());
    Ok(client.max_decoding_message_size(MAX_MESSAGE_BYTES))
}
