//! Extracts the calling member, and the assistant and conversation that the path names.

use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, RawPathParams},
    http::{StatusCode, request::Parts},
};
use liaison_platform::grpc::{MAX_MESSAGE_BYTES, Peer};
use liaison_proto::conversation::{
    CheckAccessRequest, ConversationRef, conversation_service_client::ConversationServiceClient,
};
use serde_json::json;

use super::{AssistantSettings, Problem};
use crate::{
    Shared,
    auth::Member,
    input::{self, path_param},
    json,
    openapi::{Describe, Operation},
    rate_limit::{Admission, Subject},
    scope::RequestScope,
};

/// The assistant in the path, for a route that needs no token.
pub struct Assistant {
    pub settings: Arc<AssistantSettings>,
    kind: String,
    path: RawPathParams,
}

/// An authenticated request to the Assistant API. Extracting one counts against the member's rate limit.
pub struct RequestContext {
    pub gateway: Shared,
    pub member: Arc<Member>,
    /// The assistant's own kind, with any alias resolved.
    pub kind: String,
    pub settings: Arc<AssistantSettings>,
    path: RawPathParams,
    scope: Arc<RequestScope>,
}

impl RequestContext {
    /// A gRPC request on the member's behalf.
    pub fn request<T>(&self, message: T) -> tonic::Request<T> {
        self.member.caller.request(message)
    }

    pub fn conversations(&self) -> ConversationServiceClient<Peer> {
        ConversationServiceClient::new(self.gateway.peers.conversation.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// Returns when the member's token has expired or been revoked.
    pub fn token_invalidated(&self) -> impl Future<Output = ()> + Send + use<> {
        self.gateway.auth.invalidated(self.member.credential.clone())
    }

    pub fn conversation(&self) -> Option<ConversationRef> {
        Some(ConversationRef {
            kind: self.kind.clone(),
            id: path_param(&self.path, "conversation_id").into(),
        })
    }

    /// Takes room in the memory budget for turning `bytes` of text into a response.
    pub fn reserve(&self, bytes: usize) -> Result<(), Problem> {
        let held = json::weight(bytes, 0).map_or(Ok(()), |weight| self.scope.hold(weight));
        held.map_err(|(status, detail)| Problem::new(status, detail))
    }

    pub fn param(&self, name: &str) -> String {
        path_param(&self.path, name).into()
    }

    /// Succeeds if the member may read the conversation in the path.
    pub async fn check_access(&self) -> Result<(), Problem> {
        let check = CheckAccessRequest { conversation: self.conversation() };
        self.conversations().check_access(self.request(check)).await?;
        Ok(())
    }
}

impl FromRequestParts<Shared> for Assistant {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, gateway: &Shared) -> Result<Self, Problem> {
        let path = RawPathParams::from_request_parts(parts, gateway).await;
        let path = path.map_err(|_| Problem::invalid(["path"], "value_error", "The path is not UTF-8."))?;
        let kind = gateway.config.kinds.get(path_param(&path, "assistant_kind"));
        let (kind, settings) = kind
            .and_then(|kind| gateway.config.assistants.get_key_value(kind))
            .ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "There is no assistant of that kind."))?;
        Ok(Self { settings: settings.clone(), kind: kind.clone(), path })
    }
}

impl FromRequestParts<Shared> for RequestContext {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, gateway: &Shared) -> Result<Self, Problem> {
        let Assistant { settings, kind, path } = Assistant::from_request_parts(parts, gateway).await?;
        let token = input::bearer(&parts.headers)
            .ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "A bearer token is required."))?;
        let member = gateway.auth.member(token).await?;
        let scope = RequestScope::of(&parts.extensions).clone();
        scope.record_caller(&member.credential, &member.caller.org);
        if let Some(limit) = settings.requests_per_minute {
            let subject = Subject::of(["member", &member.caller.org, &member.caller.member, &kind]);
            if let Admission::Rejected { retry_after_seconds } =
                gateway.rate_limiter.admit(subject, limit).await?
            {
                return Err(Problem::RateLimited { limit, retry_after_seconds });
            }
        }
        Ok(Self { gateway: gateway.clone(), member, kind, settings, path, scope })
    }
}

impl Describe for Assistant {
    fn describe(operation: &mut Operation) {
        Problem::describe_as(operation, &[StatusCode::NOT_FOUND, StatusCode::UNPROCESSABLE_ENTITY]);
    }
}

impl Describe for RequestContext {
    fn describe(operation: &mut Operation) {
        use StatusCode as Is;
        Assistant::describe(operation);
        Problem::describe_as(
            operation,
            &[Is::UNAUTHORIZED, Is::FORBIDDEN, Is::TOO_MANY_REQUESTS, Is::SERVICE_UNAVAILABLE],
        );
        operation.response(Is::TOO_MANY_REQUESTS)["headers"] = json!({"Retry-After": {
            "description": "Past the limit on requests a minute: the seconds until there are more.",
            "schema": {"type": "integer", "minimum": 1},
        }});
    }
}
