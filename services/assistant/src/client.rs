//! The client of the conversation service's `WorkerService`, and retries of its calls.

use std::time::Duration;

use liaison_platform::grpc::{self, MAX_MESSAGE_BYTES, Peer};
use liaison_proto::worker::worker_service_client::WorkerServiceClient;
use liaison_types::Backoff;
use tokio::time::{Instant, Sleep, sleep};
use tonic::{Response, Status};

const BACKOFF: Backoff = Backoff::constant(Duration::from_millis(250));
/// How long an unreachable service is retried. The turn's lease has usually expired by then.
const RETRY_TIMEOUT: Duration = Duration::from_secs(60);

pub type WorkerClient = WorkerServiceClient<Peer>;

pub fn connect(conversation: Peer) -> WorkerClient {
    WorkerServiceClient::new(conversation).max_decoding_message_size(MAX_MESSAGE_BYTES)
}

/// The pause between attempts at an RPC. Started before a long poll, it keeps one that returns at once from spinning.
pub fn retry_delay() -> Sleep {
    sleep(BACKOFF.delay(1))
}

/// Repeats `call` while it fails transiently, as during a restart of the service. It must be idempotent.
pub async fn retry_transient<T, F>(call: impl Fn() -> F) -> Result<T, Status>
where
    F: Future<Output = Result<Response<T>, Status>>,
{
    let deadline = Instant::now() + RETRY_TIMEOUT;
    loop {
        match call().await {
            Err(status) if grpc::is_transient(&status) && Instant::now() < deadline => retry_delay().await,
            result => return result.map(Response::into_inner),
        }
    }
}

/// Unwraps a field that the response must have.
pub fn required<T>(field: Option<T>, name: &str) -> Result<T, Status> {
    field.ok_or_else(|| Status::internal(format!("the response has no {name}")))
}
