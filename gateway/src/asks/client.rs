//! Authenticates and rate-limits a caller of the Asks API, and calls the ask service for them.

use std::{sync::Arc, time::Duration};

use axum::{
    extract::{FromRequestParts, RawPathParams},
    http::{StatusCode, request::Parts},
};
use liaison_asks_api::{Fault, view};
use liaison_auth::{Credential, Principal};
use liaison_platform::grpc::{MAX_MESSAGE_BYTES, Peer};
use liaison_proto::ask::{
    self as pb, message_service_client::MessageServiceClient, session_service_client::SessionServiceClient,
};

use super::{
    Problem,
    input::{Header, Org},
};
use crate::{
    Shared,
    blobs::BaseUrl,
    input::{self, NamedHeader},
    openapi::{Describe, Operation},
    peer::required,
    rate_limit::{Admission, Subject},
    scope::RequestScope,
};

/// The longest that the service holds a call open.
const LONGEST_WAIT: Duration = Duration::from_secs(50);
/// Far more than a link's token takes, and far less than the gRPC header that passes it on can hold.
const MAX_LINK_BYTES: usize = 1024;

/// What every route with a token starts from. Making one counts against the caller's rate limit.
pub struct Client {
    pub gateway: Shared,
    pub principal: Principal,
    pub token: String,
    /// An answer link has none: the ask service checks it.
    pub credential: Option<Arc<Credential>>,
    pub base: BaseUrl,
    pub scope: Arc<RequestScope>,
    path: RawPathParams,
}

impl Client {
    /// A gRPC request on the caller's behalf.
    pub fn request<T>(&self, message: T) -> tonic::Request<T> {
        self.principal.request(message)
    }

    pub fn param(&self, name: &str) -> String {
        input::path_param(&self.path, name).into()
    }

    /// The ask service, for a call that it may hold open for `wait` seconds.
    pub fn peer(&self, wait: u32) -> Peer {
        self.gateway.peers.ask.clone().long_polling(Duration::from_secs(wait.into()).min(LONGEST_WAIT))
    }

    pub fn messages(&self, wait: u32) -> MessageServiceClient<Peer> {
        MessageServiceClient::new(self.peer(wait)).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub fn sessions(&self, wait: u32) -> SessionServiceClient<Peer> {
        SessionServiceClient::new(self.peer(wait)).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub fn render(&self, message: impl Into<Option<pb::Message>>) -> Result<view::Message, Problem> {
        Ok(view::Message::new(required(message.into())?, &|url| self.base.resolve(url))?)
    }
}

impl FromRequestParts<Shared> for Client {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, gateway: &Shared) -> Result<Self, Problem> {
        let missing = || Problem::of_status(StatusCode::UNAUTHORIZED, "A bearer token is required.");
        let token = input::bearer(&parts.headers).ok_or_else(missing)?.to_owned();
        let (principal, credential) = gateway.auth.principal(&token).await?;
        let (org, subject) = match &principal {
            Principal::Member(caller) => {
                (Some(&caller.org), Some(Subject::of(["asks", &caller.org, &caller.member])))
            }
            Principal::Key(key) => (Some(&key.org), Some(Subject::of(["key", &key.id]))),
            Principal::Link(token) if token.len() > MAX_LINK_BYTES => {
                let detail = "The answer link was not issued by this server.";
                return Err(Problem::of_status(StatusCode::UNAUTHORIZED, detail));
            }
            // It is not checked yet, and counting made-up ones would cost a write each.
            Principal::Link(_) => (None, None),
        };
        if let Some((credential, org)) = credential.as_ref().zip(org) {
            RequestScope::of(&parts.extensions).record_caller(credential, org);
        }
        let limit = gateway.config.ask_requests_per_minute;
        if let Some(subject) = subject
            && let Admission::Rejected { retry_after_seconds } =
                gateway.rate_limiter.admit(subject, limit).await?
        {
            let detail = format!("Too many requests: the limit is {limit} a minute.");
            return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", detail)
                .retry_after(retry_after_seconds));
        }
        let selected = Header::<Org>::from_request_parts(parts, gateway).await?.value();
        if selected.as_ref().zip(org).is_some_and(|(selected, own)| selected != own) {
            return Err(Problem::of_status(StatusCode::NOT_FOUND, "There is no such org."));
        }
        let path = RawPathParams::from_request_parts(parts, gateway).await;
        let path = path.map_err(|_| Fault::new("path", "must be UTF-8"))?;
        let base = BaseUrl::of(parts, gateway)
            .map_err(|detail| Problem::of_status(StatusCode::BAD_REQUEST, detail))?;
        let scope = RequestScope::of(&parts.extensions).clone();
        Ok(Self { gateway: gateway.clone(), principal, token, credential, base, scope, path })
    }
}

impl Describe for Client {
    fn describe(operation: &mut Operation) {
        Org::describe(operation);
    }
}
