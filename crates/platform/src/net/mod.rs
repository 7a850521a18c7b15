//! Serving HTTP on a port, for clients and for other services alike, and shedding connections that stall.

mod coalesce;
mod takeover;
#[cfg(test)]
mod tests;
mod tls;

use std::{
    io,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{Router, body::Body};
use futures_util::TryFutureExt;
use hyper::{Request, body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto::Builder,
};
use parking_lot::Mutex;
pub use takeover::LongLived;
pub use tls::{Tls, TlsError};
pub(crate) use tls::{certificates, private_key};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    time::{sleep, timeout},
};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tower::Service;

use self::{
    coalesce::Coalescing,
    takeover::{Lent, Takeover},
};

/// How long a new connection has for its handshake, and then for the head of its first request.
const FIRST_HEAD_TIMEOUT: Duration = Duration::from_secs(10);
/// The same for later requests, idle time included. Proxies give up an idle connection sooner, as they must.
const NEXT_HEAD_TIMEOUT: Duration = Duration::from_secs(75);
/// How long the other end may take none of what is being sent to it.
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);
/// The largest head of a request, and about the most that waits in a connection's buffer.
const BUFFER_BYTES: usize = 64 << 10;
const PING_INTERVAL: Duration = Duration::from_secs(20);
/// The pause after a failed accept. The usual cause is that no file descriptor is left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub struct Port {
    routes: Router,
    http: Builder<TokioExecutor>,
    tls: Option<Tls>,
    is_for_services: bool,
    stop: CancellationToken,
}

impl Port {
    /// Speaks HTTP/1.1 and HTTP/2, until `stop`.
    pub fn new(routes: Router, stop: CancellationToken) -> Self {
        let mut http = Builder::new(TokioExecutor::new());
        http.http1()
            .timer(TokioTimer::new())
            .header_read_timeout(NEXT_HEAD_TIMEOUT)
            .max_buf_size(BUFFER_BYTES);
        http.http2().timer(TokioTimer::new()).keep_alive_interval(PING_INTERVAL);
        Self { routes, http, tls: None, is_for_services: false, stop }
    }

    /// A peer may relay all of its clients' streams over one connection, and may drop them all at once.
    pub(crate) fn for_services(mut self, tls: Option<Tls>) -> Self {
        self.http.http2().max_concurrent_streams(None).max_pending_accept_reset_streams(100_000);
        Self { tls, is_for_services: true, ..self }
    }

    /// Returns after the stop, once the requests under way have finished.
    pub async fn serve(self, listener: TcpListener) {
        let (port, connections) = (Arc::new(self), TaskTracker::new());
        while let Some(accepted) = port.stop.run_until_cancelled(listener.accept()).await {
            match accepted {
                Ok((socket, _)) => _ = connections.spawn(port.clone().connection(socket)),
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(ACCEPT_PAUSE).await;
                }
            }
        }
        drop(listener);
        connections.close();
        connections.wait().await;
    }

    async fn connection(self: Arc<Self>, socket: TcpStream) {
        // Frames are small, and must not wait for one another.
        let _ = socket.set_nodelay(true);
        let Some(tls) = &self.tls else { return self.serve_http(socket).await };
        // Boxed, to keep TLS out of the size of a plain connection's future.
        Box::pin(async {
            match timeout(FIRST_HEAD_TIMEOUT, tls.accept(socket))
                .await
                .unwrap_or_else(|late| Err(late.into()))
            {
                Ok(socket) => self.serve_http(socket).await,
                Err(error) => tracing::debug!(%error, "a TLS handshake failed"),
            }
        })
        .await;
    }

    async fn serve_http(&self, socket: impl AsyncRead + AsyncWrite + Send + 'static) {
        let mut socket = Box::pin(TimeoutWriter::new(socket));
        socket.as_mut().set_timeout_pinned(Some(WRITE_TIMEOUT));
        // Boxed, so that hyper's state is freed at a takeover.
        if self.is_for_services {
            Box::pin(self.serve_requests(Coalescing::new(socket))).await;
        } else if let Some((socket, body)) = Box::pin(self.serve_requests(socket)).await {
            let _the_client_may_have_gone = takeover::send_chunks(socket, body).await;
        }
    }

    /// Returns when the connection is over, or with a [`LongLived`] response whose head has been sent.
    async fn serve_requests<S>(&self, socket: S) -> Option<(S, Body)>
    where
        S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    {
        let (socket, takeover) = (Arc::new(Mutex::new(socket)), Takeover::default());
        let (routes, has_request) = (self.routes.clone(), Arc::new(AtomicBool::new(false)));
        let (on_request, on_response) = (has_request.clone(), takeover.clone());
        let service = service_fn(move |request: Request<Incoming>| {
            on_request.store(true, Relaxed);
            let (version, takeover) = (request.version(), on_response.clone());
            routes.clone().call(request).map_ok(move |response| takeover.intercept(version, response))
        });
        let first_head_timeout = async {
            sleep(FIRST_HEAD_TIMEOUT).await;
            if has_request.load(Relaxed) {
                std::future::pending::<()>().await;
            }
        };
        let body = {
            let lent = Lent { socket: socket.clone(), takeover: takeover.clone() };
            let mut connection = pin!(self.http.serve_connection(TokioIo::new(lent), service));
            tokio::select! {
                biased;
                body = takeover.drive(connection.as_mut()) => body,
                () = first_head_timeout => None,
                () = self.stop.cancelled() => {
                    connection.as_mut().graceful_shutdown();
                    takeover.drive(connection.as_mut()).await
                }
            }
        };
        Some((Arc::into_inner(socket)?.into_inner(), body?))
    }
}
