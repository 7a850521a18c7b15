//! The HTTP gateway: public contracts translated onto gRPC. It holds no SQL and no state that matters.

mod asks;
mod assistant;
mod auth;
mod blobs;
mod budget;
mod health;
mod input;
mod json;
mod layers;
mod mcp;
mod metrics;
mod openapi;
mod peer;
mod rate_limit;
mod scope;
mod sign_in;
mod sign_out;
mod sse;
mod threads;
mod web;

use std::{collections::HashMap, num::NonZeroU32, sync::Arc};

use axum::{Router, http::HeaderValue};
use liaison_auth::Revocations;
use liaison_platform::{
    grpc::{MAX_MESSAGE_BYTES, Peer},
    metrics::NO_LABELS,
    net::Port,
};
use liaison_proto::{
    files::files_service_client::FilesServiceClient,
    streaming::streaming_service_client::StreamingServiceClient,
};
use tokio::{net::TcpListener, sync::OnceCell};
use tokio_util::sync::CancellationToken;

pub use crate::{
    assistant::{AssistantSettings, Starter},
    mcp::Issuer,
};
use crate::{auth::Authenticator, metrics::OPEN_STREAMS, openapi::Api, rate_limit::RateLimiter};

pub struct Config {
    /// The kind of assistant that each name in a route stands for: its own, or an alias.
    pub kinds: HashMap<String, String>,
    /// By kind.
    pub assistants: HashMap<String, Arc<AssistantSettings>>,
    /// The origins whose pages may call the API; `*` is all of them.
    pub cors_origins: Vec<HeaderValue>,
    pub public_url: Option<String>,
    /// The memory for large requests and responses.
    pub body_memory_mib: u32,
    /// Where MCP clients are sent for a token.
    pub issuer: Option<Issuer>,
    /// On the Asks API and threads together, for each key and each member.
    pub ask_requests_per_minute: NonZeroU32,
}

/// The services behind the gateway.
pub struct Peers {
    pub artifact: Peer,
    pub ask: Peer,
    pub conversation: Peer,
    pub files: Peer,
    pub identity: Peer,
    pub streaming: Peer,
}

pub struct Gateway {
    config: Config,
    peers: Peers,
    auth: Authenticator,
    rate_limiter: RateLimiter,
    /// The origin of the bucket that serves files. It is looked up when a page first needs it.
    storage_origin: OnceCell<Option<String>>,
    /// Once cancelled, readiness fails while requests are still served.
    draining: CancellationToken,
    /// Once cancelled, streams end and the listener closes.
    stopping: CancellationToken,
}

type Shared = Arc<Gateway>;

impl Gateway {
    pub fn new(
        config: Config,
        peers: Peers,
        revocations: Revocations,
        draining: CancellationToken,
        stopping: CancellationToken,
    ) -> Self {
        let auth = Authenticator::new(peers.identity.clone(), revocations);
        let rate_limiter = RateLimiter::new(peers.identity.clone());
        Self { auth, rate_limiter, storage_origin: OnceCell::new(), config, peers, draining, stopping }
    }

    /// Serves until `stopping`, then lets the requests under way finish.
    pub async fn serve(self, listener: TcpListener) {
        OPEN_STREAMS.get_or_create(NO_LABELS).set(0);
        let stopping = self.stopping.clone();
        Port::new(self.router(), stopping).serve(listener).await;
    }

    fn router(self) -> Router {
        let mut api = Api::default();
        assistant::routes(&mut api, assistant::VERSION);
        asks::routes(&mut api);
        threads::routes(&mut api);
        sign_in::routes(&mut api);
        asks::passkey_routes(&mut api);
        mcp::routes(&mut api);
        blobs::routes(&mut api);
        health::routes(&mut api);
        web::routes(&mut api);
        assistant::ALIASES.iter().for_each(|version| assistant::routes(&mut api, version));
        let router = api.finish(self.config.public_url.as_deref());
        layers::wrap(router, &self.config, self.auth.revocations.clone()).with_state(Arc::new(self))
    }

    fn files(&self) -> FilesServiceClient<Peer> {
        FilesServiceClient::new(self.peers.files.clone())
    }

    fn sessions(&self) -> StreamingServiceClient<Peer> {
        StreamingServiceClient::new(self.peers.streaming.clone())
    }

    fn streams(&self) -> StreamingServiceClient<Peer> {
        StreamingServiceClient::new(self.peers.streaming.clone().streaming())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }
}
