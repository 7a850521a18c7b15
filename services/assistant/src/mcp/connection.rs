//! One connection to a server, over Streamable HTTP or a child's standard streams. It never sends a request twice.

use std::{error::Error, process::Stdio, sync::Arc, time::Duration};

use liaison_types::text::cut;
use reqwest::header::HeaderMap;
use rmcp::{
    Peer, RoleClient, ServiceError,
    model::{
        ClientRequest, ErrorCode, ListToolsRequest, PaginatedRequestParams, PingRequest, ProtocolVersion,
    },
    service::{ClientInitializeError, ClientLifecycleMode, serve_client_with_lifecycle_and_ct},
    transport::{
        StreamableHttpClientTransport, TokioChildProcess,
        common::client_side_sse::ExponentialBackoff,
        streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError},
    },
};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::{ChildStderr, Command},
    time::timeout,
};
use tokio_util::sync::{CancellationToken, DropGuard};
use url::Url;

use super::inbound::{Inbound, MAX_CALLS};
use crate::{McpCommand, McpServer, McpTransport};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Below any usual keep-alive. A call that met a closing connection would have an unknown outcome.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
/// The transport queues any more, so it has room for every call and for the probes beside them.
const CONCURRENT_REQUESTS: usize = 2 * MAX_CALLS;
/// Resuming a response's stream is a GET, and runs no tool.
const MAX_STREAM_RESUMPTIONS: usize = 3;
const MAX_MESSAGE_BYTES: usize = 16 << 20;
const MAX_LOGGED: usize = 500;
/// The only environment variables that a child process inherits.
const INHERITED_ENV: [&str; 8] = ["HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "USER"];

type HttpError = StreamableHttpError<reqwest::Error>;

/// Calls under way share it, so it closes only once it has been replaced and they have ended.
pub struct Connection {
    pub peer: Peer<RoleClient>,
    pub inbound: Arc<Inbound>,
    broken: CancellationToken,
    _open: DropGuard,
}

impl Connection {
    pub async fn open(server: &McpServer) -> Result<Self, String> {
        let newest = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        match Self::open_with(server, newest).await {
            // Some older servers hang up on a request that comes before `initialize`.
            Err(_) => Self::open_with(server, ClientLifecycleMode::Initialize).await,
            opened => opened,
        }
    }

    async fn open_with(server: &McpServer, lifecycle: ClientLifecycleMode) -> Result<Self, String> {
        let (inbound, closing) = (Arc::new(Inbound::default()), CancellationToken::new());
        let (handler, _open) = (inbound.clone(), closing.clone().drop_guard());
        let running = match &server.transport {
            McpTransport::Http { url, headers } => {
                let transport = http(url, headers).map_err(|error| cause(&error))?;
                serve_client_with_lifecycle_and_ct(handler, transport, lifecycle, closing).await
            }
            McpTransport::Stdio(command) => {
                let transport = spawn(&server.name, command)
                    .map_err(|error| format!("{} could not be started: {error}", command.program))?;
                serve_client_with_lifecycle_and_ct(handler, transport, lifecycle, closing).await
            }
        };
        let running = running.map_err(|error| match error {
            ClientInitializeError::TransportError { error, .. } => cause(&error),
            error => cause(&error),
        })?;
        let (peer, broken) = (running.peer().clone(), CancellationToken::new());
        let ended = broken.clone().drop_guard();
        tokio::spawn(async move { drop((running.waiting().await, ended)) });
        Ok(Self { peer, inbound, broken, _open })
    }

    /// Whether the server is reachable and still knows the session. A probe that times out counts as alive.
    pub async fn is_alive(&self) -> bool {
        let probe: ClientRequest = match self.peer.peer_info() {
            Some(info) if info.protocol_version.has_initialize() => PingRequest::default().into(),
            // These have no ping. rmcp holds `server/discover`, and all after it, until the calls under way end.
            _ => ListToolsRequest::with_param(PaginatedRequestParams::default()).into(),
        };
        match timeout(PROBE_TIMEOUT, self.peer.send_request(probe)).await {
            Ok(Err(ServiceError::McpError(error))) if error.code == ErrorCode::METHOD_NOT_FOUND => {}
            Ok(Err(_)) => self.broken.cancel(),
            Ok(Ok(_)) | Err(_) => {}
        }
        !self.is_broken()
    }

    pub fn is_broken(&self) -> bool {
        self.broken.is_cancelled()
    }

    pub async fn broken(&self) {
        self.broken.cancelled().await;
    }

    pub async fn tools_changed(&self) {
        self.inbound.tools_changed.notified().await;
    }
}

fn http(url: &Url, headers: &HeaderMap) -> reqwest::Result<StreamableHttpClientTransport<reqwest::Client>> {
    let client = reqwest::Client::builder()
        .default_headers(headers.clone())
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(IDLE_TIMEOUT)
        .build()?;
    let mut resumptions = ExponentialBackoff::default();
    resumptions.max_times = Some(MAX_STREAM_RESUMPTIONS);
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    config.retry_config = Arc::new(resumptions);
    // It would post requests again, and fail those under way as if the server had.
    config.reinit_on_expired_session = false;
    config.max_concurrent_requests = CONCURRENT_REQUESTS;
    (config.max_sse_event_size, config.max_json_response_size) = (MAX_MESSAGE_BYTES, MAX_MESSAGE_BYTES);
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

fn spawn(
    server: &str,
    McpCommand { program, args, env, cwd }: &McpCommand,
) -> std::io::Result<TokioChildProcess> {
    let inherited = INHERITED_ENV.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut command = Command::new(program);
    command.args(args).env_clear().envs(inherited).envs(env).kill_on_drop(true);
    if let Some(cwd) = cwd {
        command.current_dir(cwd);
    }
    let (child, stderr) = TokioChildProcess::builder(command)
        .stderr(Stdio::piped())
        .max_line_length(MAX_MESSAGE_BYTES)
        .process_tree_cleanup(true)
        .spawn()?;
    if let Some(stderr) = stderr {
        tokio::spawn(log_lines(server.to_owned(), stderr));
    }
    Ok(child)
}

async fn log_lines(server: String, stderr: ChildStderr) {
    let (mut stderr, mut line) = (BufReader::new(stderr), Vec::new());
    while let Ok(1..) = (&mut stderr).take(MAX_LOGGED as u64).read_until(b'\n', &mut line).await {
        tracing::debug!(
            server,
            line = String::from_utf8_lossy(&line).trim_end(),
            "an MCP server's standard error"
        );
        line.clear();
    }
}

/// Whether a request that failed in this way is sure not to have reached a tool.
pub fn was_not_delivered(error: &ServiceError) -> bool {
    let ServiceError::TransportSend(error) = error else { return false };
    match error.error.downcast_ref::<HttpError>() {
        Some(HttpError::Client(error)) => error.is_connect() || error.is_builder(),
        Some(HttpError::SessionExpired | HttpError::AuthRequired(_) | HttpError::InsufficientScope(_)) => {
            true
        }
        Some(HttpError::HttpStatus(error)) => error.status == 429,
        // rmcp keeps these statuses only as text. 408 and 499 may come from a proxy that gave up waiting.
        Some(HttpError::UnexpectedServerResponse(text)) => {
            let status = text.strip_prefix("HTTP ").and_then(|rest| rest.get(..3)?.parse::<u16>().ok());
            matches!(status, Some(307 | 308 | 400..=407 | 410..=431))
        }
        Some(_) => false,
        // A line that was not written whole is no message.
        None => error.error.downcast_ref::<std::io::Error>().is_some(),
    }
}

/// The innermost cause. The outer ones have the URL, which may hold a secret.
pub fn cause(error: &(dyn Error + 'static)) -> String {
    let inner = match error.downcast_ref::<HttpError>() {
        Some(HttpError::Client(error)) => error.source(),
        // After the status comes the body, which may quote the arguments.
        Some(HttpError::UnexpectedServerResponse(text)) => return text.split(':').take(1).collect(),
        _ => error.source(),
    };
    inner.map_or_else(|| cut(&error.to_string(), MAX_LOGGED).into(), cause)
}
