//! `liaison ask`, `notify` and `hook`: the Asks API for shell scripts and coding agents.

mod api;
mod args;
mod excerpt;
pub mod hook;
mod outcome;
mod outgoing;
mod source;
mod status;
mod upload;
mod waiting;

use std::{fs::File, io::Write, time::Duration};

use anyhow::Context;

pub use self::args::{AskArgs, NotifyArgs};
use self::{
    api::{Api, Reply},
    outcome::{CANCELLED, Outcome, YES},
    outgoing::{Enclosures, Outgoing},
    waiting::{Ending, see_through},
};
use crate::{
    Failure,
    client::{print, printable_json},
};

const NOTIFY_PATIENCE: Duration = Duration::from_mins(1);

pub async fn notify(args: NotifyArgs) -> Result<(), Failure> {
    let draft = args.draft().map_err(Failure::Usage)?;
    let api = Api::new(&args.message.server.url)?;
    let (enclosures, key) =
        (Enclosures::named_in(&args.message).await?, args.message.idempotency_key.as_deref());
    let outgoing = Outgoing::prepare(&api, draft, enclosures, key, NOTIFY_PATIENCE).await?;
    let (id, message) = outgoing.send(&api, Duration::ZERO).await?;
    print(&if args.message.json { printable_json(&message.text) } else { id }).map_err(Failure::Runtime)
}

pub async fn ask(args: AskArgs) -> Result<(), Failure> {
    let draft = args.draft().map_err(Failure::Usage)?;
    let api = Api::new(&args.message.server.url)?;
    // Opened now, so that nobody is asked in vain, and no earlier receipt can pass for this one.
    let create = |path: &std::path::PathBuf| {
        File::create(path).with_context(|| format!("cannot write {}", path.display()))
    };
    let receipt_file = args.receipt.as_ref().map(create).transpose().map_err(Failure::Usage)?;

    let key = args.message.idempotency_key.as_deref();
    match see_through(&api, draft, Enclosures::named_in(&args.message), key, None).await? {
        Ending::Settled(message) => report(&args, &message, receipt_file),
        Ending::Interrupted(message) => {
            if let Some(message) = message.filter(|_| args.message.json) {
                print(&printable_json(&message.text)).map_err(Failure::Runtime)?;
            }
            Err(Failure::Negative(CANCELLED))
        }
    }
}

fn report(args: &AskArgs, message: &Reply, receipt_file: Option<File>) -> Result<(), Failure> {
    let outcome = Outcome::of(&message.value, args.kind())?;
    status::note(&outcome.summary);
    if let Some((mut file, receipt)) = receipt_file.zip(message.value["resolution"]["receipt"].as_str()) {
        writeln!(file, "{receipt}").context("cannot write the receipt").map_err(Failure::Runtime)?;
    }
    let output = if args.message.json { Some(printable_json(&message.text)) } else { outcome.answer };
    output.as_deref().map_or(Ok(()), print).map_err(Failure::Runtime)?;
    if outcome.code == YES { Ok(()) } else { Err(Failure::Negative(outcome.code)) }
}
