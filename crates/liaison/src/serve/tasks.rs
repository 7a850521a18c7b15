//! The tasks of the process, and the order in which they stop.

use std::{convert::Infallible, time::Duration};

use anyhow::anyhow;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

/// How long requests under way get to finish, once the workers have stopped.
const STOP_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Tasks {
    /// First, readiness goes off and the workers finish. The services keep serving, since the workers need them.
    pub draining: CancellationToken,
    pub workers: JoinSet<()>,
    /// Then streams and long polls end, and the listeners close.
    pub stopping: CancellationToken,
    pub servers: JoinSet<anyhow::Result<()>>,
    /// These run until the process exits.
    pub background: JoinSet<Infallible>,
}

impl Tasks {
    /// Waits for any task to fail. The process then exits, so that its supervisor restarts it.
    pub async fn first_failure(&mut self) -> anyhow::Error {
        loop {
            tokio::select! {
                Some(ended) = self.servers.join_next() => match ended {
                    Ok(Ok(())) => {}
                    Ok(Err(error)) => return error,
                    Err(panic) => return panic.into(),
                },
                Some(ended) = self.workers.join_next() => if let Err(panic) = ended {
                    return panic.into();
                },
                Some(Err(panic)) = self.background.join_next() => return panic.into(),
                else => return anyhow!("nothing is left running"),
            }
        }
    }

    pub async fn stop(mut self) {
        self.draining.cancel();
        while self.workers.join_next().await.is_some() {}
        self.stopping.cancel();
        let _ =
            tokio::time::timeout(STOP_TIMEOUT, async { while self.servers.join_next().await.is_some() {} })
                .await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_listener_that_panics_ends_the_process_whatever_ended_before() {
        let mut tasks = Tasks::default();
        tasks.background.spawn(std::future::pending());
        tasks.servers.spawn(async { Ok(()) });
        tasks.servers.spawn(async { panic!("in the accept loop") });
        assert!(tasks.first_failure().await.to_string().contains("in the accept loop"));
    }
}
