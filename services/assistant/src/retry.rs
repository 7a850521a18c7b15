//! Calls that outlast a restart of the service that they go to.

use std::time::Duration;

use liaison_platform::grpc;
use tokio::time::{Instant, sleep};
use tonic::{Response, Status};

/// The least time between calls that come back at once.
pub const RETRY_DELAY: Duration = Duration::from_millis(250);
/// How long to keep trying a service that is out of reach. The lease may well have run out by then.
const RETRY_TIMEOUT: Duration = Duration::from_secs(60);

/// `call` must be safe to repeat.
pub async fn retry_transient<T, F>(call: impl Fn() -> F) -> Result<T, Status>
where
    F: Future<Output = Result<Response<T>, Status>>,
{
    let deadline = Instant::now() + RETRY_TIMEOUT;
    loop {
        match call().await {
            Err(status) if grpc::is_transient(&status) && Instant::now() < deadline => {
                sleep(RETRY_DELAY).await
            }
            result => return result.map(Response::into_inner),
        }
    }
}
