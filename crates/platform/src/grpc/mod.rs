//! gRPC between services: serving, calling, and errors.

mod observe;
mod peer;
mod replica;
mod replicas;
mod server;
mod status;

use axum::{extract::Request, middleware::Next, response::Response};
use http::HeaderValue;
pub use peer::Peer;
pub use server::Server;
pub use status::{Details, conceal, exhausted, invalid, is_transient, status, with_resource};
use tonic::Status;

/// The largest message between services.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// Authenticates a process's calls to others, and theirs to it.
#[tonic::async_trait]
pub trait Auth: Send + Sync {
    /// The `authorization` header of an outgoing call.
    fn authorization(&self) -> Result<HeaderValue, Status>;

    /// Passes an incoming call on to `next`, or refuses it.
    async fn guard(&self, request: Request, next: Next) -> Result<Response, Status>;
}
