//! `liaison token` and `liaison token-key`.

use std::{io::Read, time::Duration};

use anyhow::{Context, anyhow, ensure};
use clap::{ArgGroup, Subcommand};
use liaison_ask::Ended;
use liaison_auth::{Caller, Principal};
use liaison_identity::{Error, Holder};
use liaison_types::hash;

use super::member::note_if_disabled;
use crate::{
    Failure,
    client::printable,
    config::StoreArgs,
    parse::{duration, member, name},
};

const MAX_INPUT_BYTES: u64 = 16 << 10;

#[derive(Subcommand)]
pub enum Command {
    /// Print a new token, and nothing else
    #[command(group = ArgGroup::new("holder").required(true))]
    Create {
        /// The member whom the token stands for
        #[arg(group = "holder", value_parser = member)]
        member: Option<String>,
        /// A token for every gRPC call
        #[arg(long, group = "holder")]
        service: bool,
        /// A token for taking the turns of one kind of assistant over gRPC
        #[arg(long, group = "holder", value_name = "KIND", value_parser = name)]
        worker: Option<String>,
        /// The member's org [default: default]
        #[arg(long, conflicts_with_all = ["service", "worker"], value_parser = name)]
        org: Option<String>,
        /// The member's name, as others see it
        #[arg(long, conflicts_with_all = ["service", "worker"], value_parser = name)]
        name: Option<String>,
        /// How long the token is good: seconds, or a number with s, m, h or d
        #[arg(long, default_value = "30d", value_name = "TIME", value_parser = duration)]
        expires_in: Duration,
        #[command(flatten)]
        store: StoreArgs,
    },
    /// End one of Liaison's own tokens, with its open streams and the devices that it added
    Revoke {
        /// A member's, a service's or a worker's token; - reads it from standard input
        token: String,
        #[command(flatten)]
        store: StoreArgs,
    },
}

#[derive(Subcommand)]
pub enum KeyCommand {
    /// End all of Liaison's own tokens and sign-in links, and print the new key's id. Servers need no restart
    Rotate {
        #[command(flatten)]
        store: StoreArgs,
    },
}

pub async fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Create { member, worker, org, name, expires_in, store, service: _ } => {
            let holder = match (member, worker) {
                (Some(member), _) => Holder::Member(Caller {
                    member,
                    org: org.unwrap_or_else(|| Caller::DEFAULT_ORG.into()),
                    display_name: name,
                }),
                (None, Some(kind)) => Holder::Worker { kind },
                (None, None) => Holder::Service,
            };
            create(&holder, expires_in, &store).await
        }
        Command::Revoke { token, store } => revoke(&read(token).map_err(Failure::Usage)?, &store).await,
    }
}

async fn create(holder: &Holder, lifetime: Duration, store: &StoreArgs) -> Result<(), Failure> {
    let store = store.store().map_err(Failure::Usage)?;
    if store.is_absent() {
        eprintln!("note: creating {}. The token is good only for a server that uses it.", store.name());
    }
    let token = store.with(async |db, tokens| {
        if let Holder::Member(who) = holder {
            note_if_disabled(db, who).await?;
        }
        Ok(tokens.issue(holder, lifetime)?)
    });
    println!("{}", token.await.map_err(Failure::Runtime)?);
    Ok(())
}

fn read(argument: String) -> anyhow::Result<String> {
    let mut text = argument;
    if text == "-" {
        text.clear();
        let mut input = std::io::stdin().take(MAX_INPUT_BYTES + 1);
        let bytes = input.read_to_string(&mut text).context("cannot read the token from standard input")?;
        ensure!(bytes as u64 <= MAX_INPUT_BYTES, "a token has at most {MAX_INPUT_BYTES} bytes");
    }
    let token = text.trim_start_matches('\u{feff}').trim();
    ensure!(token.split_whitespace().count() == 1, "give exactly one token");
    ensure!(!token.starts_with(Principal::KEY_PREFIX), "that is an API key; use `liaison key revoke`");
    Ok(token.into())
}

async fn revoke(token: &str, store: &StoreArgs) -> Result<(), Failure> {
    let store = store.existing().map_err(Failure::Usage)?;
    let revoking = store.with(async |db, tokens| {
        let holder = liaison_identity::revoke_token(db, &tokens, token).await?;
        if let Holder::Member(Caller { org, member, .. }) = &holder {
            let ended = Ended::Token { org, member, token_id: &hash::token_id(token) };
            let ending = liaison_ask::end_access(db, ended).await;
            ending.context("the token has ended, but not its devices; run the command again")?;
        }
        Ok(holder)
    });
    let holder = revoking.await.map_err(|error| match error.downcast_ref() {
        Some(Error::BadToken(problem)) => Failure::Usage(anyhow!("the token {problem}")),
        Some(Error::ForeignToken) => Failure::Usage(anyhow!(
            "the token was not signed with a key of {}. `liaison member disable` ends an OIDC issuer's tokens",
            store.name()
        )),
        _ => Failure::Runtime(error),
    })?;
    let whose = match holder {
        Holder::Member(Caller { member, org, .. }) => format!("a token of {member} of the org {org}"),
        Holder::Worker { kind } => format!("a worker token of the assistant {kind}"),
        Holder::Service => "a service token".into(),
    };
    println!("Revoked {}.", printable(&whose));
    Ok(())
}

pub async fn rotate(KeyCommand::Rotate { store }: KeyCommand) -> Result<(), Failure> {
    let store = store.existing().map_err(Failure::Usage)?;
    let rotating = store.with(async |db, _| {
        let id = liaison_identity::rotate_token_key(db).await?;
        let ending = liaison_ask::end_access(db, Ended::AllTokens).await;
        ending.context("the tokens have ended, but not their devices; run the command again")?;
        Ok(id)
    });
    println!("{}", rotating.await.map_err(Failure::Runtime)?);
    eprintln!("note: all of Liaison's own tokens have ended, so members must sign in again.");
    Ok(())
}
