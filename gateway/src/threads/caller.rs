//! The authenticated caller of the threads API, and its client for the thread service.

use std::{ops::Deref, time::Duration};

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
};
use liaison_auth::Principal;
use liaison_platform::grpc::{MAX_MESSAGE_BYTES, Peer};
use liaison_proto::conversation::thread_service_client::ThreadServiceClient;

use super::ThreadProblem;
use crate::{
    Shared,
    asks::{Client, Problem},
    openapi::{Describe, Operation},
};

/// A member or an API key. Making one counts against the same rate limit as the Asks API.
pub struct Caller(Client);

impl Caller {
    /// The thread service, for a call that it may hold open for `wait` seconds.
    pub fn threads(&self, wait: u32) -> ThreadServiceClient<Peer> {
        let peer = self.gateway.peers.conversation.clone().long_polling(Duration::from_secs(wait.into()));
        ThreadServiceClient::new(peer).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// The kind of assistant that a `targetAgent` names.
    pub fn kind_of(&self, agent: &str) -> Result<String, ThreadProblem> {
        let message = "targetAgent: there is no such assistant. A search lists them all.";
        let kind = self.gateway.config.kinds.get(agent).cloned();
        kind.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "no_such_agent", message).into())
    }
}

impl Deref for Caller {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.0
    }
}

impl FromRequestParts<Shared> for Caller {
    type Rejection = ThreadProblem;

    async fn from_request_parts(parts: &mut Parts, gateway: &Shared) -> Result<Self, ThreadProblem> {
        let client = Client::from_request_parts(parts, gateway).await?;
        if matches!(client.principal, Principal::Link(_)) {
            let message = "A member's token or an API key is required. An answer link opens only its ask.";
            return Err(ThreadProblem::of_status(StatusCode::UNAUTHORIZED, message));
        }
        Ok(Self(client))
    }
}

impl Describe for Caller {
    fn describe(_: &mut Operation) {}
}
