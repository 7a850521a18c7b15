//! Extends a worker's lease. The call is a long poll too, which a stop wakes.

use std::time::Duration;

use liaison_auth::Client;
use tokio::time::timeout;

use crate::{
    Conversations,
    domain::run::Lease,
    error::{Error, Result},
    queries::access,
    store::{jobs::TURNS, topics},
};

/// The longest that a renewal waits for a stop. It bounds how late a stop is when the bus has lost it.
const MAX_WAIT: Duration = Duration::from_secs(3);

/// Returns whether a member has asked to stop.
pub async fn renew(service: &Conversations, client: &Client, lease: Lease) -> Result<bool> {
    let (db, duration) = (&service.db, service.config.lease);
    let mut stops = db.bus().listen(topics::stop(lease.conversation));
    // A turn that was told to stop is not renewed, so a worker that ignores that loses it.
    if access::leased(db, client, lease).await?.1.stop_requested {
        return Ok(true);
    }
    if !db.write(async |tx| TURNS.renew(tx, lease.conversation, lease.fence, duration).await).await? {
        return Err(Error::LeaseLost);
    }
    service.open_replies.renew(lease);
    let stop = async {
        loop {
            stops.woken().await;
            if access::leased(db, client, lease).await?.1.stop_requested {
                return Ok(true);
            }
        }
    };
    let waited = service.stopping.run_until_cancelled(timeout(MAX_WAIT.min(duration / 3), stop)).await;
    waited.and_then(Result::ok).unwrap_or(Ok(false))
}
