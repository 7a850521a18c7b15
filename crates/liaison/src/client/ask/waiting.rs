//! Sees an ask through to its end: an answer, its deadline, or a signal.

use std::time::Duration;

use jiff::Timestamp;
use liaison_asks_api::Draft;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use super::{
    api::{Api, Reply},
    outgoing::{Enclosures, Outgoing},
    status,
};
use crate::{Failure, signals::Signals};

const LONG_POLL: Duration = Duration::from_secs(25);
/// Keeps a server that does not hold requests from being asked in a tight loop.
const SHORTEST_POLL: Duration = Duration::from_secs(1);
/// How long past an ask's deadline an outage is waited out, for a last word on how it ended.
const GRACE: Duration = Duration::from_secs(3);
/// Within the ten seconds that supervisors commonly leave between SIGTERM and SIGKILL.
const WITHDRAW_PATIENCE: Duration = Duration::from_secs(5);

pub enum Ending {
    Settled(Reply),
    /// By a signal, or at `give_up_at`. This is the ask as it was last seen, if it was made.
    Interrupted(Option<Reply>),
}

/// With an idempotency `key`, a signal leaves the ask open for the next run. Without one it is withdrawn.
pub async fn see_through(
    api: &Api,
    draft: Draft,
    enclosures: impl Future<Output = Result<Enclosures, Failure>>,
    key: Option<&str>,
    give_up_at: Option<Instant>,
) -> Result<Ending, Failure> {
    let mut signals = Signals::new().map_err(|error| Failure::Runtime(error.into()))?;
    let patience = draft.lifetime().unwrap_or_default() + GRACE;
    let outgoing = tokio::select! {
        biased;
        () = interruption(&mut signals, give_up_at) => {
            status::note("Interrupted before anything was asked.");
            return Ok(Ending::Interrupted(None));
        }
        outgoing = async { Outgoing::prepare(api, draft, enclosures.await?, key, patience).await } => outgoing?,
    };
    let mut latest = None;
    tokio::select! {
        biased;
        () = interruption(&mut signals, give_up_at) => {}
        settled = wait(api, &outgoing, &mut latest) => return settled.map(Ending::Settled),
    }
    if key.is_some() {
        status::note("Interrupted. The ask stays open, and the same command will find it.");
    } else {
        latest = withdraw(api, &outgoing, latest, &mut signals).await;
    }
    Ok(Ending::Interrupted(latest.map(|(_, message)| message)))
}

async fn interruption(signals: &mut Signals, deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => timeout_at(deadline, signals.next()).await.unwrap_or_default(),
        None => signals.next().await,
    }
}

/// Sends the ask again and again, under one key, until it is settled. `latest` keeps what was last seen of it.
async fn wait(
    api: &Api,
    outgoing: &Outgoing,
    latest: &mut Option<(String, Reply)>,
) -> Result<Reply, Failure> {
    // The first answer is not held, since withdrawing needs the id and the countdown the deadline.
    let (id, message) = outgoing.send(api, Duration::ZERO).await?;
    if message.value["status"] != "pending" {
        return Ok(message);
    }
    let left = time_left(&message);
    api.wait_out_outages_for(left + GRACE);
    let mode = if message.value["livemode"] == false { " in test mode, which reaches no device" } else { "" };
    status::note(&format!("Asked as {id}{mode}. It expires in {}.", status::time(left)));
    *latest = Some((id, message));

    let poll = async {
        loop {
            let earliest = Instant::now() + SHORTEST_POLL;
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
    api.wait_out_outages_for(WITHDRAW_PATIENCE);
    let attempt = async {
        // A request that was cut off may have made the ask, and only a repeat can tell its id.
        let id = match &latest {
            Some((id, _)) => id.clone(),
            None => outgoing.send(api, Duration::ZERO).await.ok()?.0,
        };
        outgoing.withdraw(api, &id).await.ok().map(|message| (id, message))
    };
    let withdrawn = tokio::select! {
        withdrawn = timeout(WITHDRAW_PATIENCE, attempt) => withdrawn.ok().flatten(),
        () = signals.next() => None,
    };
    status::note(match &withdrawn {
        Some((_, message)) if message.value["status"] == "cancelled" => "Interrupted. The ask is withdrawn.",
        Some(_) => "Interrupted. The ask had just been settled, and that is not acted on.",
        None => "Interrupted. The ask could not be withdrawn, and stays open until it expires.",
    });
    withdrawn.or(latest)
}
