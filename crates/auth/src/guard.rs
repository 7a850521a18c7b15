//! Decides whether a gRPC call is let in.

use std::{
    pin::pin,
    sync::{Arc, OnceLock},
};

use axum::{extract::Request, middleware::Next, response::Response};
use http::{HeaderMap, HeaderValue, header::AUTHORIZATION};
use liaison_platform::grpc::{self, Auth, Peer};
use liaison_types::text;
use tonic::{Code, Status};

use crate::{Admitted, Client, Credentials, KeyResolver, ResolvedKey, revocable::until_revoked};

/// The metadata in which a caller with a service token names the API key that it acts for.
const API_KEY: &str = "liaison-api-key";
const WORKER_API: &str = "/liaison.worker.";

/// One process's [`Auth`], for its server and its peers.
pub struct Guard {
    credentials: Arc<dyn Credentials>,
    keys: OnceLock<KeyResolver>,
}

impl Guard {
    pub fn new(credentials: Arc<dyn Credentials>) -> Arc<Self> {
        Arc::new(Self { credentials, keys: OnceLock::new() })
    }

    /// Accepts the metadata `liaison-api-key`. This is a second step because a local `identity` is behind the guard.
    pub fn accept_api_keys(&self, identity: Peer) {
        self.keys.get_or_init(|| KeyResolver::new(identity, self.credentials.revocations().clone()));
    }

    async fn admit(&self, headers: &HeaderMap, path: &str) -> Result<Admitted, Status> {
        let missing = || {
            grpc::status(Code::Unauthenticated, "token_required", "A service or worker token is required.")
        };
        let header = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let admitted = self.credentials.admit(header.and_then(text::bearer).ok_or_else(missing)?).await?;
        if admitted.client != Client::Service && !path.starts_with(WORKER_API) {
            let message = "A worker token only takes turns.";
            return Err(grpc::status(Code::PermissionDenied, "service_token_required", message));
        }
        Ok(admitted)
    }

    async fn resolve(&self, printed: &HeaderValue) -> Result<ResolvedKey, Status> {
        let invalid = |message: &str| grpc::invalid(API_KEY, "invalid_token", message);
        let keys = self.keys.get().ok_or_else(|| invalid("This process takes no API keys."))?;
        let token = printed.to_str().map_err(|_| invalid("An API key is ASCII text."))?;
        keys.resolve(token).await.map_err(|status| match status.code() {
            Code::InvalidArgument => invalid(status.message()),
            _ => status,
        })
    }

    /// Serves a call for the API key that its metadata names, and ends it if that key is revoked.
    async fn serve_for_key(
        &self,
        printed: HeaderValue,
        mut request: Request,
        next: Next,
    ) -> Result<Response, Status> {
        let ResolvedKey { key, credential, .. } = self.resolve(&printed).await?;
        request.extensions_mut().insert(key);
        let call = pin!(async { Ok(next.run(request).await) });
        until_revoked(self.credentials.revocations(), Some(credential), call).await
    }
}

#[tonic::async_trait]
impl Auth for Guard {
    fn authorization(&self) -> Result<HeaderValue, Status> {
        self.credentials.authorization()
    }

    async fn guard(&self, mut request: Request, next: Next) -> Result<Response, Status> {
        let Admitted { client, credential } = self.admit(request.headers(), request.uri().path()).await?;
        let printed_key = request.headers_mut().remove(API_KEY).filter(|_| client == Client::Service);
        request.extensions_mut().insert(client);
        let call = pin!(async {
            match printed_key {
                // Boxed, to keep this rare path out of the size of every call's future.
                Some(printed) => Box::pin(self.serve_for_key(printed, request, next)).await,
                None => Ok(next.run(request).await),
            }
        });
        until_revoked(self.credentials.revocations(), credential, call).await
    }
}
