//! `liaison operation`.

use anyhow::anyhow;
use clap::{Subcommand, ValueEnum};
use liaison_conversation::operator::{self, Listed, Note, Status};
use liaison_platform::grpc;
use liaison_types::Id;
use serde_json::{Value, json};

use super::table;
use crate::{Failure, config::StoreArgs};

#[derive(Subcommand)]
pub enum Command {
    /// List the operations that have not ended, or whose outcome is unknown
    List {
        /// Only those with this status
        #[arg(long, value_parser = ["awaiting_confirmation", "queued", "running", "waiting", "reconciling"])]
        status: Option<String>,
        /// Print a JSON array, with the arguments, in place of a table
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        store: StoreArgs,
    },
    /// Record what became of an operation that is reconciling. Nothing is called again
    Resolve {
        /// The operation's id
        id: Id,
        /// What the tool's own records show
        outcome: Resolution,
        /// What you found, for the audit
        #[arg(long)]
        note: Option<String>,
        /// Give the note to the conversation and its model too
        #[arg(long, requires = "note")]
        share: bool,
        #[command(flatten)]
        store: StoreArgs,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Resolution {
    Succeeded,
    Failed,
    Cancelled,
}

pub async fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::List { status, json, store } => {
            let (status, store) =
                (status.and_then(|word| word.parse().ok()), store.existing().map_err(Failure::Usage)?);
            let listed = store
                .inspect(async |db, _| Ok(operator::list(db, status).await))
                .await
                .map_err(Failure::Runtime)?;
            let rows: Vec<_> = listed.map_err(failure)?.into_iter().map(describe).collect();
            table::print(&rows, &["id", "status", "assistant", "tool", "org", "requester", "since"], json);
        }
        Command::Resolve { id, outcome, note, share, store } => {
            let note = Note { text: note.unwrap_or_default(), is_shared: share };
            let status = match outcome {
                Resolution::Succeeded => Status::Succeeded,
                Resolution::Failed => Status::Failed,
                Resolution::Cancelled => Status::Cancelled,
            };
            let store = store.existing().map_err(Failure::Usage)?;
            let resolved = store.with(async |db, _| Ok(operator::resolve(db, id, status, &note).await)).await;
            resolved.map_err(Failure::Runtime)?.map_err(failure)?;
            println!("Operation {id} is now {status}.");
        }
    }
    Ok(())
}

fn failure(status: tonic::Status) -> Failure {
    let error = anyhow!("{}", status.message());
    if grpc::is_transient(&status) || status.code() == tonic::Code::Internal {
        Failure::Runtime(error)
    } else {
        Failure::Usage(error)
    }
}

fn describe(Listed { assistant, status, operation, .. }: Listed) -> Value {
    json!({
        "id": operation.id, "status": status, "assistant": assistant, "tool": operation.capability,
        "arguments": serde_json::from_str::<Value>(&operation.arguments).ok(), "receipt": operation.receipt,
        "org": operation.org, "requester": operation.requester, "conversation": operation.conversation_id,
        "since": operation.update_time.and_then(|time| jiff::Timestamp::from_second(time.seconds).ok()),
    })
}
