//! The program that makes a gRPC call, and the check of its token.

use std::sync::Arc;

use http::HeaderValue;
use tonic::{Request, Status};

use crate::{Credential, Revocations};

/// The program at the other end, as its token proves.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Client {
    /// Another part of Liaison, or the operator. It may call anything, for any member.
    Service,
    /// Liaison's own worker, run apart. It may take the turns of every assistant.
    Assistant,
    /// An agent. It may take the turns of one kind of assistant.
    Worker { kind: String },
}

impl Client {
    /// Takes a request apart into the client that the guard let in, and its message.
    pub fn split<T>(mut request: Request<T>) -> Result<(Self, T), Status> {
        let client =
            request.extensions_mut().remove().ok_or_else(|| Status::internal("The call was not guarded."))?;
        Ok((client, request.into_inner()))
    }
}

/// A caller whose token is good.
pub struct Admitted {
    pub client: Client,
    /// What ends its call. `None` for another process of Liaison, whose streams outlast its tokens.
    pub credential: Option<Arc<Credential>>,
}

/// Makes and checks the tokens of gRPC calls.
#[tonic::async_trait]
pub trait Credentials: Send + Sync {
    /// The `authorization` header with which this process calls others.
    fn authorization(&self) -> Result<HeaderValue, Status>;

    async fn admit(&self, token: &str) -> Result<Admitted, Status>;

    fn revocations(&self) -> &Revocations;
}
