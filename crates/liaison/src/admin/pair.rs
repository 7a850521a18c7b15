//! `liaison pair`: a link that signs a device in, and its QR code.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Result, ensure};
use liaison_auth::Caller;
use liaison_identity::SignInLinks;
use qrcode::{EcLevel, QrCode, render::unicode::Dense1x2};
use url::Url;

use super::member::note_if_disabled;
use crate::{
    Failure, client,
    config::{self, StoreArgs},
    parse::{duration, name},
};

#[derive(clap::Args)]
pub struct Args {
    /// The member whom the device signs in as
    #[arg(value_parser = crate::parse::member)]
    member: String,
    /// The member's org
    #[arg(long, default_value = Caller::DEFAULT_ORG, value_parser = name)]
    org: String,
    /// The member's name, as others see it
    #[arg(long, value_parser = name)]
    name: Option<String>,
    /// Where the device reaches the server [default: the setting, or else the listen address]
    #[arg(long, env = "LIAISON_PUBLIC_URL", value_parser = client::web_url)]
    public_url: Option<Url>,
    /// How long the link can wait to be opened: seconds, or a number with s, m, h or d
    #[arg(long, default_value = "10m", value_name = "TIME", value_parser = duration)]
    expires_in: Duration,
    #[arg(long, env = "LIAISON_LISTEN", hide = true)]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    store: StoreArgs,
}

/// Standard output has only the link, so that a script can pass it on.
pub async fn run(args: Args) -> Result<(), Failure> {
    let base = base_url(&args).map_err(Failure::Usage)?;
    let store = args.store.existing().map_err(Failure::Usage)?;
    let who = Caller { member: args.member, org: args.org, display_name: args.name };
    let link = store.with(async |db, _| {
        note_if_disabled(db, &who).await?;
        Ok(SignInLinks(db).create(base.as_str().trim_end_matches('/'), &who, args.expires_in).await?)
    });
    let link = link.await.map_err(Failure::Runtime)?;

    // A link that is too long for a QR code can still be copied.
    if let Ok(code) = QrCode::with_error_correction_level(&link, EcLevel::L) {
        for line in code.render::<Dense1x2>().build().lines() {
            // Scanners want dark on light, whatever the terminal's colours are.
            eprintln!("{}", console::style(line).for_stderr().color256(16).on_color256(231));
        }
    }
    println!("{link}");
    let lifetime = jiff::SignedDuration::try_from(args.expires_in).unwrap_or(jiff::SignedDuration::MAX);
    eprintln!("It signs one device in as {}, and is good for {lifetime:#}.", who.member);
    if client::is_loopback(&base) {
        eprintln!("warning: a phone cannot reach {base}. Set public_url, or give --public-url.");
    } else if base.scheme() == "http" {
        eprintln!(
            "warning: without https, the token travels in the clear, and passkeys and push do not work."
        );
    }
    Ok(())
}

fn base_url(args: &Args) -> Result<Url> {
    let file = args.store.read_file()?;
    let listen = args.listen.unwrap_or(file.listen);
    let url = args
        .public_url
        .clone()
        .or(file.public_url)
        .map_or_else(|| config::local_pages(listen).parse(), Ok)?;
    ensure!(url.query().or(url.fragment()).is_none(), "the server's URL must have no query and no fragment");
    Ok(url)
}
