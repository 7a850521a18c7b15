//! The checks of Host and Origin, which keep a web page from reaching a server on its visitor's machine.

use axum::http::{StatusCode, header::ORIGIN, request::Parts};
use url::{Host, Url};

use crate::{Config, asks::Problem, threads::ThreadProblem};

pub fn check(parts: &Parts, config: &Config) -> Result<(), ThreadProblem> {
    let origins = config.cors_origins.iter().filter_map(|origin| origin.to_str().ok());
    let known: Vec<_> =
        origins.chain(config.public_url.as_deref()).filter_map(|url| Url::parse(url).ok()).collect();
    let forbidden = |code, message| Err(Problem::new(StatusCode::FORBIDDEN, code, message).into());

    let is_ours =
        |host: Host| is_loopback(&host) || known.iter().any(|url| host_of(url).as_ref() == Some(&host));
    if !requested_host(parts).is_some_and(is_ours) {
        let message =
            "This server does not know itself by that Host. Set public_url to the URL that clients use.";
        return forbidden("host_not_allowed", message);
    }

    let is_trusted = |page: Url| {
        host_of(&page).as_ref().is_some_and(is_loopback)
            || known.iter().any(|url| url.origin() == page.origin())
    };
    let mut pages = parts.headers.get_all(ORIGIN).iter().map(|origin| Url::parse(origin.to_str().ok()?).ok());
    if !config.cors_origins.iter().any(|origin| origin == "*")
        && !pages.all(|page| page.is_some_and(is_trusted))
    {
        return forbidden(
            "origin_not_allowed",
            "Pages of that Origin may not call this server. Add it to cors_origins.",
        );
    }
    Ok(())
}

/// The port is ignored, since proxies and containers change it.
fn requested_host(parts: &Parts) -> Option<Host> {
    Host::parse(crate::input::authority(parts)?.host()).ok()
}

fn host_of(url: &Url) -> Option<Host> {
    url.host().map(|host| host.to_owned())
}

fn is_loopback(host: &Host) -> bool {
    match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}
