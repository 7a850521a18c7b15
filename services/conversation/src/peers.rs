//! The services that this one calls.

use liaison_platform::grpc::{MAX_MESSAGE_BYTES, Peer};
use liaison_proto::{
    artifact::artifact_service_client::ArtifactServiceClient,
    ask::{
        consent_service_client::ConsentServiceClient, media_service_client::MediaServiceClient,
        message_service_client::MessageServiceClient,
    },
    files::files_service_client::FilesServiceClient,
};

#[derive(Clone)]
pub struct Peers {
    pub artifact: Peer,
    pub ask: Peer,
    pub files: Peer,
}

impl Peers {
    pub(crate) fn artifacts(&self) -> ArtifactServiceClient<Peer> {
        ArtifactServiceClient::new(self.artifact.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub(crate) fn files(&self) -> FilesServiceClient<Peer> {
        FilesServiceClient::new(self.files.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub(crate) fn consents(&self) -> ConsentServiceClient<Peer> {
        ConsentServiceClient::new(self.ask.clone())
    }

    pub(crate) fn asks(&self) -> MessageServiceClient<Peer> {
        MessageServiceClient::new(self.ask.clone())
    }

    pub(crate) fn media(&self) -> MediaServiceClient<Peer> {
        MediaServiceClient::new(self.ask.clone())
    }
}
