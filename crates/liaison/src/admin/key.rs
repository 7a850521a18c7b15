//! `liaison key` and `liaison receipt-key`.

use anyhow::{anyhow, ensure};
use clap::{
    Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use liaison_auth::{Caller, Scope};
use liaison_identity::{ApiKeys, KeyRecord};
use liaison_proto::identity::ApiKey;
use liaison_types::{Time, text};
use serde_json::{Value, json};

use super::table;
use crate::{Failure, config::StoreArgs, parse::name};

#[derive(Subcommand)]
pub enum Command {
    /// Print a new API key, and nothing else. It cannot be shown again
    Create {
        /// The member who gets a message that names no recipient
        #[arg(long, value_name = "MEMBER", value_parser = name)]
        default_to: String,
        /// The org in which the key acts
        #[arg(long, default_value = Caller::DEFAULT_ORG, value_parser = name)]
        org: String,
        /// What the key may do [default: all but messages:urgent, responses:delegate, org:write and
        /// operations:read, which shows operations' asks, with the arguments of members' tool calls]
        #[arg(long, value_name = "SCOPE,...", value_delimiter = ',', value_parser = scope())]
        scopes: Option<Vec<Scope>>,
        /// A test key: it sees separate data, reaches no device, and may answer its own asks
        #[arg(long)]
        test: bool,
        /// What to call it. Recipients see this as the sender of a message that names no agent
        #[arg(long, value_parser = name)]
        name: Option<String>,
        /// Let it write to and see only this project
        #[arg(long, value_name = "SLUG", value_parser = project)]
        project: Option<String>,
        /// Let it write as and see only this agent
        #[arg(long, value_name = "SLUG", value_parser = agent)]
        agent: Option<String>,
        #[command(flatten)]
        store: StoreArgs,
    },
    /// List the keys, without their secrets
    List {
        /// Only this org's
        #[arg(long, value_parser = name)]
        org: Option<String>,
        /// Print a JSON array in place of a table
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        store: StoreArgs,
    },
    /// Stop a key from working, and end its open streams, within a second
    Revoke {
        /// The key's id, or the key itself
        key: String,
        #[command(flatten)]
        store: StoreArgs,
    },
}

#[derive(Subcommand)]
pub enum ReceiptCommand {
    /// Sign receipts with a new key from now on, and print its id. Older receipts still verify
    Rotate {
        #[command(flatten)]
        store: StoreArgs,
    },
}

pub async fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Create { default_to, org, scopes, test, name, project, agent, store } => {
            let granted =
                |scope: &&Scope| scopes.as_ref().map_or(scope.is_default(), |named| named.contains(scope));
            let scopes = Scope::ALL.iter().filter(granted).map(Scope::to_string).collect();
            let key =
                ApiKey { id: String::new(), org, name, livemode: !test, scopes, default_to, project, agent };
            let store = store.store().map_err(Failure::Usage)?;
            if store.is_absent() {
                eprintln!("note: creating {}. The key is good only for a server that uses it.", store.name());
            }
            let secret = store.with(async |db, _| Ok(ApiKeys(db).create(key).await?)).await;
            println!("{}", secret.map_err(Failure::Runtime)?);
        }
        Command::List { org, json, store } => {
            let store = store.existing().map_err(Failure::Usage)?;
            let keys = store.with(async |db, _| Ok(ApiKeys(db).list(org.as_deref()).await?)).await;
            let keys: Vec<_> = keys.map_err(Failure::Runtime)?.into_iter().map(describe).collect();
            let columns = [
                "id",
                "ends_in",
                "mode",
                "org",
                "name",
                "default_to",
                "project",
                "agent",
                "revoked_at",
                "scopes",
            ];
            table::print(&keys, &columns, json);
        }
        Command::Revoke { key, store } => {
            let store = store.existing().map_err(Failure::Usage)?;
            let revoked = store.with(async |db, _| match ApiKeys(db).revoke(key.trim()).await? {
                Some(id) => Ok(Some((liaison_ask::remove_webhooks_of(db, &id).await?, id))),
                None => Ok(None),
            });
            let unknown = || Failure::Usage(anyhow!("there is no such key in {}", store.name()));
            match revoked.await.map_err(Failure::Runtime)?.ok_or_else(unknown)? {
                (0, id) => println!("Revoked {id}."),
                (webhooks, id) => {
                    println!("Revoked {id}, and deleted the webhooks that it made: {webhooks}.")
                }
            }
        }
    }
    Ok(())
}

pub async fn rotate(ReceiptCommand::Rotate { store }: ReceiptCommand) -> Result<(), Failure> {
    let store = store.existing().map_err(Failure::Usage)?;
    let id = store.with(async |db, _| Ok(liaison_ask::rotate_receipt_key(db).await?)).await;
    println!("{}", id.map_err(Failure::Runtime)?);
    Ok(())
}

fn describe(KeyRecord { key, hint, created_at, revoked_at }: KeyRecord) -> Value {
    let time = |time: Time| jiff::Timestamp::from_second(time.unix_seconds()).ok();
    json!({
        "id": key.id, "ends_in": hint, "mode": if key.livemode { "live" } else { "test" }, "org": key.org,
        "name": key.name, "default_to": key.default_to, "project": key.project, "agent": key.agent,
        "scopes": key.scopes, "created_at": time(created_at), "revoked_at": revoked_at.and_then(time),
    })
}

fn scope() -> impl TypedValueParser<Value = Scope> {
    PossibleValuesParser::new(Scope::ALL.iter().map(|scope| scope.as_str()))
        .try_map(|word| word.parse::<Scope>())
}

fn slug(slug: &str) -> anyhow::Result<String> {
    text::check(slug, 64)?;
    ensure!(slug.contains(char::is_alphanumeric), "must have a letter or a digit");
    Ok(name(slug)?)
}

fn project(name: &str) -> anyhow::Result<String> {
    ensure!(!liaison_ask::is_reserved_project_name(name), "the project name Assistants is reserved");
    slug(name)
}

fn agent(name: &str) -> anyhow::Result<String> {
    ensure!(name.parse::<liaison_asks_api::AgentId>().is_err(), "give the agent's slug, not its id");
    slug(name)
}
