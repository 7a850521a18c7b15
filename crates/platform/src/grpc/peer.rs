//! The calling side: one type that reaches a service in this process or across the network.

use std::{
    sync::Arc,
    task::{Context as TaskContext, Poll},
    time::Duration,
};

use futures_util::future::BoxFuture;
use http::{HeaderValue, Request, Response, Uri, header::AUTHORIZATION};
use tonic::{Code, Status, body::Body};
use tower::{Service, ServiceExt};

use super::{
    Auth,
    replicas::Replicas,
    status::{deadline_exceeded, status},
};
use crate::{context::Context, net::Tls};

const DEADLINE: Duration = Duration::from_secs(10);

/// The transport for a generated client. It adds the token, the deadline and the request's context.
#[derive(Clone)]
pub struct Peer {
    route: Route,
    auth: Arc<dyn Auth>,
    deadline: Duration,
    streaming: bool,
}

#[derive(Clone)]
enum Route {
    Local(axum::Router),
    Remote(Arc<Replicas>),
}

impl Peer {
    /// Calls are spread over every address of every URL. It connects on first use, and again after a failure.
    pub fn remote(urls: Vec<Uri>, tls: Option<Tls>, auth: Arc<dyn Auth>) -> Self {
        Self::new(Route::Remote(Arc::new(Replicas::new(urls, tls))), auth)
    }

    /// Calls go through the same routes and guard as those from the network, without the socket.
    pub(super) fn local(routes: axum::Router, auth: Arc<dyn Auth>) -> Self {
        Self::new(Route::Local(routes), auth)
    }

    fn new(route: Route, auth: Arc<dyn Auth>) -> Self {
        Self { route, auth, deadline: DEADLINE, streaming: false }
    }

    /// For calls that the server holds open for up to `wait`.
    pub fn long_polling(self, wait: Duration) -> Self {
        Self { deadline: DEADLINE + wait, ..self }
    }

    /// For calls whose response never ends: only its start has a deadline.
    pub fn streaming(self) -> Self {
        Self { streaming: true, ..self }
    }

    async fn send(self, mut request: Request<Body>) -> Result<Response<Body>, Status> {
        // Extensions would not cross a network, so they do not cross here.
        request.extensions_mut().clear();
        let headers = request.headers_mut();
        headers.insert(AUTHORIZATION, self.auth.authorization()?);
        if !self.streaming {
            let timeout = HeaderValue::try_from(format!("{}S", self.deadline.as_secs()));
            headers.insert("grpc-timeout", timeout.expect("digits are a valid header"));
        }
        Context::inject_current(headers);

        let response = async {
            match self.route {
                Route::Local(routes) => {
                    let Ok(response) = routes.oneshot(request).await;
                    Ok(response.map(Body::new))
                }
                Route::Remote(replicas) => Box::pin(replicas.send(request)).await.ok_or_else(|| {
                    status(Code::Unavailable, "peer_unavailable", "A service is out of reach.")
                }),
            }
        };
        tokio::time::timeout(self.deadline, response).await.map_err(|_| deadline_exceeded())?
    }
}

impl Service<Request<Body>> for Peer {
    type Response = Response<Body>;
    type Error = Status;
    type Future = BoxFuture<'static, Result<Response<Body>, Status>>;

    fn poll_ready(&mut self, _: &mut TaskContext<'_>) -> Poll<Result<(), Status>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        Box::pin(self.clone().send(request))
    }
}
