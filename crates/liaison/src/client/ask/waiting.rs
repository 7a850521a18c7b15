//! Waits for an ask to be answered, to expire, or to be interrupted by a signal.

use std::time::Duration;

use jiff::Timestamp;
use liaison_asks_api::Draft;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use super::{
    api::{Api, Reply},
    outgoing::{Attachments, Outgoing},
    status,
};
use crate::{Failure, signals::Signals};

const LONG_POLL: Duration = Duration::from_secs(25);
/// Keeps a server that does not hold requests from being asked in a tight loop.
const MIN_POLL_INTERVAL: Duration = Duration::from_secs(1);
/// How long requests are retried after the ask's deadline, to learn how it ended.
const EXPIRY_GRACE: Duration = Duration::from_secs(3);
/// Within the ten seconds that supervisors commonly leave between SIGTERM and SIGKILL.
const WITHDRAW_TIMEOUT: Duration = Duration::from_secs(5);

pub enum WaitResult {
    Settled(Reply),
    /// By a signal, or at `deadline`. This is the ask as it was last seen, if it was made.
    Interrupted(Option<Reply>),
}

/// With an idempotency `key`, a signal leaves the ask open for the next run. Without one it is withdrawn.
pub async fn wait_for_answer(
    api: &Api,
    draft: Draft,
    attachments: impl Future<Output = Result<Attachments, Failure>>,
    key: Option<&str>,
    deadline: Option<Instant>,
) -> Result<WaitResult, Failure> {
    let mut signals = Signals::new().map_err(|error| Failure::Runtime(error.into()))?;
    let retry_timeout = draft.lifetime().unwrap_or_default() + EXPIRY_GRACE;
    let outgoing = tokio::select! {
        biased;
        () = interruption(&mut signals, deadline) => {
            status::note("Interrupted before anything was asked.");
            return Ok(WaitResult::Interrupted(None));
        }
        outgoing = async { Outgoing::prepare(api, draft, attachments.await?, key, retry_timeout).await } => outgoing?,
    };
    let mut latest = None;
    tokio::select! {
        biased;
        () = interruption(&mut signals, deadline) => {}
        settled = wait(api, &outgoing, &mut latest) => return settled.map(WaitResult::Settled),
    }
    if key.is_some() {
        status::note("Interrupted. The ask stays open, and the same command will find it.");
    } else {
        latest = withdraw(api, &outgoing, latest, &mut signals).await;
    }
    Ok(WaitResult::Interrupted(latest.map(|(_, message)| message)))
}

async fn interruption(signals: &mut Signals, deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => timeout_at(deadline, signals.next()).await.unwrap_or_default(),
        None => signals.next().await,
    }
}

/// Long-polls by repeating the create request with one idempotency key. `latest` holds the last response.
async fn wait(
    api: &Api,
    outgoing: &Outgoing,
    latest: &mut Option<(String, Reply)>,
) -> Result<Reply, Failure> {
    // The first request does not wait, since withdrawing needs the id and the countdown needs the deadline.
    let (id, message) = outgoing.send(api, Duration::ZERO).await?;
    if message.value["status"] != "pending" {
        return Ok(message);
    }
    let left = time_left(&message);
    api.set_retry_timeout(left + EXPIRY_GRACE);
    let mode = if message.value["livemode"] == false { " in test mode, which reaches no device" } else { "" };
    status::note(&format!("Asked as {id}{mode}. It expires in {}.", status::time(left)));
    *latest = Some((id, message));

    let poll = async {
        loop {
            let earliest = Instant::now() + MIN_POLL_INTERVAL;
            let (_, message) = outgoing.send(api, LONG_POLL).await?;
            if message.value["status"] != "pending" {
                return Ok(message);
            }
            sleep_until(earliest).await;
        }
    };
    tokio::select! {
        settled = poll => settled,
        never = status::countdown(Instant::now() + left) => match never {},
    }
}

/// By the server's clock, which is the one that ends the ask.
fn time_left(message: &Reply) -> Duration {
    let time = |field: &str| message.value[field].as_str().and_then(|text| text.parse::<Timestamp>().ok());
    // `Date` is in whole seconds, so for a new ask it is earlier than the ask itself.
    let now = message.date.unwrap_or_else(Timestamp::now).max(time("created_at").unwrap_or_default());
    time("expires_at").and_then(|end| end.duration_since(now).try_into().ok()).unwrap_or_default()
}

/// Returns the ask as it was last seen. A second signal ends the attempt.
async fn withdraw(
    api: &Api,
    outgoing: &Outgoing,
    latest: Option<(String, Reply)>,
    signals: &mut Signals,
) -> Option<(String, Reply)> {
    api.set_retry_timeout(WITHDRAW_TIMEOUT);
    let attempt = async {
        // A request that was cut off may have made the ask, and only a repeat can tell its id.
        let id = match &latest {
            Some((id, _)) => id.clone(),
            None => outgoing.send(api, Duration::ZERO).await.ok()?.0,
        };
        outgoing.withdraw(api, &id).await.ok().map(|message| (id, message))
    };
    let withdrawn = tokio::select! {
        withdrawn = timeout(WITHDRAW_TIMEOUT, attempt) => withdrawn.ok().flatten(),
        () = signals.next() => None,
    };
    status::note(match &withdrawn {
        Some((_, message)) if message.value["status"] == "cancelled" => "Interrupted. The ask is withdrawn.",
        Some(_) => "Interrupted. The ask had just been settled, and that is not acted on.",
        None => "Interrupted. The ask could not be withdrawn, and stays open until it expires.",
    });
    withdrawn.or(latest)
}
