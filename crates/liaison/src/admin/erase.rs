//! `liaison member erase`. Each service erases its own data, in an order that lets a second run finish an interrupted one.

use std::collections::HashMap;

use anyhow::{Context, Result};
use liaison_artifact::Artifacts;
use liaison_ask::Asks;
use liaison_auth::Caller;
use liaison_conversation::{
    erasure::{self, Erasure, Left},
    operator::{self, Status},
};
use liaison_files::Files;
use liaison_identity::ApiKeys;
use liaison_platform::{bus::Bus, db::Db};
use liaison_types::Id;

use super::{
    ensure_usage,
    installation::{self, InstallationArgs},
    progress::Progress,
    runtime_error,
};
use crate::{Failure, config::Config, parse::name};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = name)]
    member: String,
    /// The member's org
    #[arg(long, default_value = Caller::DEFAULT_ORG, value_parser = name)]
    org: String,
    /// Do not ask for confirmation
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    args: InstallationArgs,
}

#[derive(Default)]
struct ErasedCounts {
    conversations: usize,
    turns: usize,
    versions: usize,
}

pub async fn run(Args { member, org, yes, args }: Args) -> Result<(), Failure> {
    let config = args.existing()?;
    let (db, tokens) = config.store.open(Bus::local()).await.map_err(runtime_error)?;
    installation::storage(&config, &db).await?;
    let files =
        Files::open(db.clone(), config.files.clone(), config.storage_url.as_ref(), &config.store.data_dir);
    let files = files.await.map_err(runtime_error)?;
    let asks = installation::asks(&config, &db, tokens, Some(&files)).await.map_err(runtime_error)?;

    eprintln!("This erases {member} of the org {org} from {}, for good.", config.store.name());
    eprintln!(
        "{}",
        preview(&Erasure { db: &db, org: &org, member: &member }, &asks, &files)
            .await
            .map_err(runtime_error)?
    );
    if !yes {
        eprint!("Type their id to go on: ");
        let mut typed = String::new();
        std::io::stdin().read_line(&mut typed).map_err(runtime_error)?;
        ensure_usage(
            typed.trim() == member.trim(),
            "that is not their id, so nothing was erased; a script can give --yes",
        )?;
    }
    let erased = erase(&config, &db, &asks, &files, &Caller { member, org, display_name: None }).await;
    db.close().await;
    erased.context("the erasure is not complete; run the command again").map_err(runtime_error)
}

async fn preview(erasure: &Erasure<'_>, asks: &Asks, files: &Files) -> Result<String> {
    let _progress = Progress::start("Looking for their data");
    let &Erasure { db, org, member } = erasure;
    let (chats, asks) = (erasure.preview().await?, asks.preview_erasure(org, member).await?);
    let unknown = operator::list(db, Some(Status::Reconciling)).await?;
    let unknown = unknown.iter().filter(|it| it.operation.org == org && it.operation.requester == member);
    let rows = [
        ("Conversations to delete, which they alone own", chats.conversations_deleted),
        ("Conversations to take them out of", chats.conversations_shared),
        ("Their turns to blank in those", chats.turns),
        ("Operations of unknown outcome that lose their arguments; resolve these first", unknown.count()),
        ("Files to delete", files.count_of_member(org, member).await?),
        ("Asks, notices and steers to erase, which are theirs alone", asks.messages_erased),
        ("Asks and notices to take them off, which stay for others", asks.messages_shared),
        ("Pending asks to withdraw, which nobody else can answer", asks.asks_withdrawn),
        ("Agents' sessions to end", asks.sessions as usize),
        ("Devices, passkeys and grants to delete", (asks.devices + asks.passkeys + asks.grants) as usize),
    ];
    let lines: String = rows.iter().map(|(what, count)| format!("{count:>7}  {what}\n")).collect();
    Ok(lines + "Their tokens end, and their words in answers and documents are deleted.")
}

async fn erase(config: &Config, db: &Db, asks: &Asks, files: &Files, who: &Caller) -> Result<()> {
    let Caller { member, org, .. } = who;
    // Tokens end first, so that the member cannot add data during the erasure.
    liaison_identity::end_member_tokens(db, org, member).await?;

    let progress = Progress::start("Looking for their answers");
    let mut answered = HashMap::<Id, Vec<Id>>::new();
    for (conversation, operation) in asks.operations_answered_by(org, member).await? {
        answered.entry(conversation).or_default().push(operation);
    }
    drop(progress);
    let artifacts = Artifacts::new(db.clone(), config.artifacts.clone());
    let counts = erase_conversations(&Erasure { db, org, member }, &artifacts, &answered).await?;
    liaison_streaming::erase_member(db, who, config.assistants.keys()).await?;

    let mut progress = Progress::start("Going through asks, notices and steers");
    let messages = asks.erase_member(org, member, move |count| progress.add(count)).await?;
    let progress = Progress::start("Deleting files");
    let files = files.erase_member(org, member).await?;
    db.scrub().await?;
    drop(progress);

    let ErasedCounts { conversations, turns, versions } = counts;
    println!("Erased {member} of the org {org}.");
    println!(
        "Conversations deleted: {conversations}. Turns blanked: {turns}. Artifact versions blanked: {versions}."
    );
    println!("Files deleted: {files}. Asks, notices and steers erased: {messages}.");
    for record in ApiKeys(db).list(Some(org)).await? {
        if record.key.default_to == *member && record.revoked_at.is_none() {
            eprintln!(
                "note: the key {0} still sends to them; stop it with `liaison key revoke {0}`",
                record.key.id
            );
        }
    }
    Ok(())
}

async fn erase_conversations(
    erasure: &Erasure<'_>,
    artifacts: &Artifacts,
    answered: &HashMap<Id, Vec<Id>>,
) -> Result<ErasedCounts> {
    let mut progress = Progress::start("Going through conversations");
    let (mut counts, mut after) = (ErasedCounts::default(), None);
    while let (page, Some(last)) = erasure.page(after).await? {
        after = Some(last);
        let Some(first) = page.first() else { continue };
        let edited = artifacts.edited_by(erasure.member, first.id, last).await?;
        for listed in page {
            let operations = answered.get(&listed.id).map_or(&[][..], Vec::as_slice);
            if listed.has_member || edited.contains(&listed.id) || !operations.is_empty() {
                match erasure.leave(listed.id, operations).await? {
                    Left::Deleted => counts.conversations += 1,
                    Left::Shared(turns) => {
                        counts.versions +=
                            artifacts.erase_member(listed.id, erasure.member, &turns.inputs()).await?;
                        counts.turns += erasure.blank(turns).await?;
                    }
                }
            }
            progress.add(1);
        }
    }
    // A server would do this too, but later, and none may be running.
    for deleted in erasure::awaiting_purge(erasure.db).await? {
        artifacts.purge(deleted).await?;
    }
    erasure.finish().await?;
    Ok(counts)
}
