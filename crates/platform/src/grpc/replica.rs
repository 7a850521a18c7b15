//! One replica of a service, and the one HTTP/2 connection that this process keeps to it.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use http::{Request, Response, Uri};
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    sync::Mutex,
    time::timeout,
};
use tonic::{Status, body::Body};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};
use tower::{BoxError, service_fn};

use crate::net::Tls;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const CHECK_TIMEOUT: Duration = Duration::from_secs(1);
const KEEP_ALIVE: Duration = Duration::from_secs(5);
/// Many client streams share a connection. Each gets a small window and the connection the largest there
/// is, so readers that stall do not starve the rest.
const STREAM_WINDOW: u32 = 256 << 10;
const CONNECTION_WINDOW: u32 = i32::MAX as u32;

pub(super) struct Replica {
    pub url: Uri,
    pub address: SocketAddr,
    tls: Option<Tls>,
    connection: Mutex<Option<SendRequest<Body>>>,
    ready: AtomicBool,
    /// Whether its current outage has been logged.
    reported: AtomicBool,
}

pub(super) struct Undelivered {
    /// The request, if none of it left this process. Then it is safe to send elsewhere.
    pub unsent: Option<Box<Request<Body>>>,
    pub cause: BoxError,
}

/// Without the brackets of an IPv6 address.
pub(super) fn host(url: &Uri) -> &str {
    url.host().unwrap_or_default().trim_matches(['[', ']'])
}

impl Replica {
    pub fn new(url: Uri, address: SocketAddr, tls: Option<Tls>) -> Arc<Self> {
        Arc::new(Self {
            url,
            address,
            tls,
            connection: Mutex::default(),
            ready: true.into(),
            reported: false.into(),
        })
    }

    pub fn is_ready(&self) -> bool {
        self.ready.load(Relaxed)
    }

    /// Asks whether it is ready. One that drains, hangs or has lost its database is not.
    pub async fn check(self: Arc<Self>) {
        let replica = self.clone();
        let mut health = HealthClient::new(service_fn(move |request| {
            let replica = replica.clone();
            async move { replica.send(request).await.map_err(|failure| Status::from_error(failure.cause)) }
        }));
        let answer = timeout(CHECK_TIMEOUT, health.check(HealthCheckRequest::default())).await;
        self.ready
            .store(matches!(answer, Ok(Ok(it)) if it.get_ref().status() == ServingStatus::Serving), Relaxed);
    }

    pub async fn send(&self, mut request: Request<Body>) -> Result<Response<Body>, Undelivered> {
        let mut url = self.url.clone().into_parts();
        url.path_and_query = request.uri().path_and_query().cloned();
        *request.uri_mut() = Uri::from_parts(url).expect("a peer's URL takes any path");

        let connection =
            timeout(CONNECT_TIMEOUT, self.connection()).await.unwrap_or_else(|late| Err(late.into()));
        let failure = match connection {
            Ok(mut connection) => match connection.try_send_request(request).await {
                Ok(response) => {
                    self.reported.store(false, Relaxed);
                    return Ok(response.map(Body::new));
                }
                Err(mut error) => Undelivered {
                    unsent: error.take_message().map(Box::new),
                    cause: error.into_error().into(),
                },
            },
            Err(cause) => Undelivered { unsent: Some(request.into()), cause },
        };
        self.ready.store(false, Relaxed);
        if !self.reported.swap(true, Relaxed) {
            tracing::warn!(peer = %self.url, address = %self.address, cause = ?failure.cause, "a peer is out of reach");
        }
        Err(failure)
    }

    async fn connection(&self) -> Result<SendRequest<Body>, BoxError> {
        let mut connection = self.connection.lock().await;
        match connection.as_ref().filter(|open| !open.is_closed()) {
            Some(open) => Ok(open.clone()),
            // Boxed, to keep the handshake out of the size of every call's future.
            None => Ok(connection.insert(Box::pin(self.connect()).await?).clone()),
        }
    }

    async fn connect(&self) -> Result<SendRequest<Body>, BoxError> {
        let socket = TcpStream::connect(self.address).await?;
        socket.set_nodelay(true)?;
        match &self.tls {
            Some(tls) => handshake(tls.connect(host(&self.url), socket).await?).await,
            None => handshake(socket).await,
        }
    }
}

async fn handshake(
    socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> Result<SendRequest<Body>, BoxError> {
    let (sender, connection) = Builder::new(TokioExecutor::new())
        .timer(TokioTimer::new())
        .keep_alive_interval(KEEP_ALIVE)
        .keep_alive_timeout(KEEP_ALIVE)
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .handshake(TokioIo::new(socket))
        .await?;
    tokio::spawn(connection);
    Ok(sender)
}
