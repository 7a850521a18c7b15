//! Prints the server's address at start-up, and commands to try next.

use std::{
    io::{Write, stdout},
    net::SocketAddr,
    path::{Path, absolute},
    time::Duration,
};

use liaison_auth::Caller;
use liaison_identity::SignInLinks;
use liaison_platform::db::Db;

use crate::{
    config::{AgentKind, Config, DEFAULT_KIND, DEFAULT_LISTEN, LOCAL_MEMBER, local_address, local_pages},
    store::DEFAULT_DATA_DIR,
};

const LINK_LIFETIME: Duration = Duration::from_hours(1);

/// Unlike `println!`, it goes on if standard output is a file on a full disk.
macro_rules! say {
    ($($format:tt)*) => { drop(writeln!(stdout(), $($format)*)) };
}

/// Only for a server that nobody else reaches: elsewhere, standard output is often collected with the logs.
pub async fn sign_in_link(config: &Config, db: &Db, http: Option<SocketAddr>) -> Option<String> {
    let is_private = config.gateway.public_url.is_none() && config.auth.is_none();
    let http = http.filter(|http| is_private && http.ip().is_loopback())?;
    let who = Caller { member: LOCAL_MEMBER.into(), org: Caller::DEFAULT_ORG.into(), display_name: None };
    let link = SignInLinks(db).create(&local_pages(http), &who, LINK_LIFETIME).await;
    // A server whose disk is full must still start, and serve reads.
    link.inspect_err(|error| tracing::warn!(%error, "cannot make a sign-in link")).ok()
}

pub fn print(config: &Config, http: Option<SocketAddr>, grpc: SocketAddr, link: Option<String>) {
    let services: Vec<_> = config.topology.local.iter().map(ToString::to_string).collect();
    tracing::info!(services = services.join(","), http = http.map(tracing::field::display), %grpc, "listening");
    let Some(http) = http.map(local_address) else { return };

    let store = if config.topology.needs_database() { config.store.name() } else { "no database".into() };
    say!("\nLiaison is at http://{http} (gRPC on {grpc}), with {store}.");
    for (kind, assistant) in &config.assistants {
        let what = match (assistant.agent(), &assistant.model) {
            (AgentKind::Model, Some(model)) => format!("answers with the model {model}"),
            (AgentKind::AgUi, _) => "answers with your AG-UI agent".into(),
            (AgentKind::External, _) => "waits for your own agent over gRPC".into(),
            _ if kind == DEFAULT_KIND => {
                "is a demo. For a real one, give --model-url URL --model NAME".into()
            }
            _ => format!("is a demo. For a real one, set url and model in [assistant.{kind}]"),
        };
        say!("The assistant \"{kind}\" {what}.");
    }

    if config.topology.needs_database() {
        print_next_steps(config, http, link);
    }
    say!("  Read the API:  http://{http}/docs\n");
}

fn print_next_steps(config: &Config, http: SocketAddr, link: Option<String>) {
    let (liaison, store) = (program(), store_flags(config));
    let mut chat = format!("{liaison} chat{store}");
    if http.to_string() != DEFAULT_LISTEN {
        chat += &format!(" --url http://{http}");
    }
    if let Some(kind) =
        config.assistants.keys().next().filter(|_| !config.gateway.kinds.contains_key(DEFAULT_KIND))
    {
        chat += &format!(" --assistant {kind}");
    }
    if let Some(link) = link {
        say!("\nOpen this to sign in. It works once, within an hour:\n\n  {link}");
    }
    let mut pair = format!("{liaison} pair {LOCAL_MEMBER}{store}");
    let pages = config.gateway.public_url.clone().unwrap_or_else(|| local_pages(http));
    if config.gateway.public_url.is_some() || http.to_string() != DEFAULT_LISTEN {
        pair += &format!(" --public-url {pages}");
    }
    say!("\nNext, in another terminal in this folder:\n");
    say!("  Chat:          {chat}");
    say!("  Pair a device: {pair}");
    say!("  Get a token:   {liaison} token create YOUR-NAME{store}");
    say!("  Get a key:     {liaison} key create --default-to YOUR-NAME{store}");
}

/// This program, as it was called.
fn program() -> String {
    quoted(Path::new(&std::env::args_os().next().unwrap_or("liaison".into())))
}

fn store_flags(config: &Config) -> String {
    match (config.store.folder(), &config.store_args.config) {
        (Some(folder), _) if absolute(DEFAULT_DATA_DIR).is_ok_and(|default| default == folder) => {
            String::new()
        }
        (Some(folder), _) => format!(" --data-dir {}", quoted(folder)),
        (None, Some(file)) if config.store_args.database_url.is_none() => {
            format!(" --config {}", quoted(file))
        }
        (None, _) => " --database-url \"$LIAISON_DATABASE_URL\"".into(),
    }
}

fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
