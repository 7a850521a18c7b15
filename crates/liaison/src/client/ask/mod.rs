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
    outcome::{AskResult, CANCELLED, YES},
    outgoing::{Attachments, Outgoing},
    waiting::{WaitResult, wait_for_answer},
};
use crate::{
    Failure,
    client::{print, printable_json},
};

const NOTIFY_RETRY_TIMEOUT: Duration = Duration::from_mins(1);

pub async fn notify(args: NotifyArgs) -> Result<(), Failure> {
    let draft = args.draft().map_err(Failure::Usage)?;
    let api = Api::new(&args.message.server.url)?;
    let (attachments, key) =
        (Attachments::from_args(&args.message).await?, args.message.idempotency_key.as_deref());
    let outgoing = Outgoing::prepare(&api, draft, attachments, key, NOTIFY_RETRY_TIMEOUT).await?;
    let (id, message) = outgoing.send(&api, Duration::ZERO).await?;
    print(&if args.message.json { printable_json(&message.text) } else { id }).map_err(Failure::Runtime)
}

pub async fn ask(args: AskArgs) -> Result<(), Failure> {
    let draft = args.draft().map_err(Failure::Usage)?;
    let api = Api::new(&args.message.server.url)?;
    // Opened before asking, so that a bad path fails early and an old receipt is truncated.
    let create = |path: &std::path::PathBuf| {
        File::create(path).with_context(|| format!("cannot write {}", path.display()))
    };
    let receipt_file = args.receipt.as_ref().map(create).transpose().map_err(Failure::Usage)?;

    let key = args.message.idempotency_key.as_deref();
    match wait_for_answer(&api, draft, Attachments::from_args(&args.message), key, None).await? {
        WaitResult::Settled(message) => report(&args, &message, receipt_file),
        WaitResult::Interrupted(message) => {
            if let Some(message) = message.filter(|_| args.message.json) {
                print(&printable_json(&message.text)).map_err(Failure::Runtime)?;
            }
            Err(Failure::Exit(CANCELLED))
        }
    }
}

fn report(args: &AskArgs, message: &Reply, receipt_file: Option<File>) -> Result<(), Failure> {
    let outcome = AskResult::of(&message.value, args.kind())?;
    status::note(&outcome.summary);
    if let Some((mut file, receipt)) = receipt_file.zip(message.value["resolution"]["receipt"].as_str()) {
        writeln!(file, "{receipt}").context("cannot write the receipt").map_err(Failure::Runtime)?;
    }
    let output = if args.message.json { Some(printable_json(&message.text)) } else { outcome.answer };
    output.as_deref().map_or(Ok(()), print).map_err(Failure::Runtime)?;
    if outcome.code == YES { Ok(()) } else { Err(Failure::Exit(outcome.code)) }
}
