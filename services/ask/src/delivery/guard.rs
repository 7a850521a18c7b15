//! The address guard: a caller's URL must not lead into the server's own network.

use std::{
    error::Error as StdError,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use liaison_asks_api::Fault;
use liaison_types::bounded::Filled;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use crate::error::{Error, Result};

/// How long a registration waits for a name.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);

/// Networks and the lengths of their prefixes.
const RESERVED_V4: [([u8; 4], u32); 14] = [
    ([0, 0, 0, 0], 8),       // Unspecified
    ([10, 0, 0, 0], 8),      // Private
    ([100, 64, 0, 0], 10),   // Carrier-grade NAT
    ([127, 0, 0, 0], 8),     // Loopback
    ([169, 254, 0, 0], 16),  // Link-local
    ([172, 16, 0, 0], 12),   // Private
    ([192, 0, 0, 0], 24),    // Protocol assignments
    ([192, 0, 2, 0], 24),    // Documentation
    ([192, 88, 99, 0], 24),  // 6to4 relays
    ([192, 168, 0, 0], 16),  // Private
    ([198, 18, 0, 0], 15),   // Benchmarks
    ([198, 51, 100, 0], 24), // Documentation
    ([203, 0, 113, 0], 24),  // Documentation
    ([224, 0, 0, 0], 3),     // Multicast, reserved and broadcast
];

#[derive(Debug, thiserror::Error)]
#[error("leads to an address that is not public, and this server does not set allow_private_urls")]
pub struct NotAllowed;

impl NotAllowed {
    pub const CODE: &str = "url_not_allowed";
}

#[derive(Clone, Copy)]
pub struct Guard {
    pub allow_private: bool,
}

fn not_allowed(problem: impl std::fmt::Display) -> Error {
    Fault::new("url", problem).with_code(NotAllowed::CODE).into()
}

/// Reads the `url` of a request. Every way to write an IP address comes out as that address.
pub fn parse(text: String) -> Result<Url> {
    let text = Filled::<2048>::try_from(text).map_err(|problem| Error::invalid("url", problem))?;
    let url = Url::parse(&text)
        .map_err(|error| Error::invalid("url", format_args!("must be an absolute URL: {error}")))?;
    if !matches!(url.scheme(), "http" | "https") {
        Err(not_allowed("must start with http:// or https://"))
    } else if !url.username().is_empty() || url.password().is_some() {
        Err(not_allowed("must not hold a user name or a password"))
    } else {
        Ok(url)
    }
}

impl Guard {
    /// For a registration. A name that does not resolve just now passes, since each delivery checks it again.
    pub async fn admit(self, url: &Url) -> Result<()> {
        self.check_literal(url).map_err(not_allowed)?;
        if !self.allow_private
            && let Some(name) = url.domain()
            && let Ok(Err(error)) = tokio::time::timeout(LOOKUP_TIMEOUT, self.look_up(name)).await
            && error.is::<NotAllowed>()
        {
            return Err(not_allowed(error));
        }
        Ok(())
    }

    /// An address in the URL itself never reaches the resolver.
    pub fn check_literal(self, url: &Url) -> Result<(), NotAllowed> {
        match url.host().ok_or(NotAllowed)? {
            Host::Domain(_) => Ok(()),
            Host::Ipv4(address) => self.check(address.into()),
            Host::Ipv6(address) => self.check(address.into()),
        }
    }

    fn check(self, address: IpAddr) -> Result<(), NotAllowed> {
        if self.allow_private || is_public(address) { Ok(()) } else { Err(NotAllowed) }
    }

    /// One address that is not allowed refuses the name.
    async fn look_up(self, name: &str) -> Result<Vec<SocketAddr>, Box<dyn StdError + Send + Sync>> {
        let addresses: Vec<_> = tokio::net::lookup_host((name, 0)).await?.collect();
        addresses.iter().try_for_each(|address| self.check(address.ip()))?;
        Ok(addresses)
    }
}

/// The client connects to the very addresses that were checked, so a name cannot change its answer in between.
impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = *self;
        Box::pin(async move { Ok(Box::new(guard.look_up(name.as_str()).await?.into_iter()) as Addrs) })
    }
}

/// Whether the URL's host is an IP address that the internet cannot reach.
pub fn is_private_address(url: &Url) -> bool {
    Guard { allow_private: false }.check_literal(url).is_err()
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_in =
        |(network, length)| (address.to_bits() ^ u32::from_be_bytes(network)).leading_zeros() >= length;
    !RESERVED_V4.into_iter().any(is_in)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // IPv4-mapped and NAT64 addresses are as public as the IPv4 address at their end.
        [0, 0, 0, 0, 0, 0xffff, ..] | [0x64, 0xff9b, 0, 0, 0, 0, ..] => {
            is_public_v4(Ipv4Addr::from_bits(address.to_bits() as u32))
        }
        // Protocol assignments such as Teredo, documentation, and 6to4.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x3fff, 0..0x1000, ..] | [0x2002, ..] => false,
        // Global unicast.
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(host: &str) -> bool {
        Guard { allow_private: false }.check_literal(&parse(format!("http://{host}/")).unwrap()).is_ok()
    }

    #[test]
    fn addresses_that_are_not_public_are_refused_however_they_are_written() {
        let hosts = "0.0.0.0 0.1.2.3 10.0.0.1 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 127.9.9.9
            169.254.0.1 172.16.0.0 172.31.255.255 192.0.0.8 192.168.1.1 198.19.0.1 224.0.0.1 240.0.0.1
            255.255.255.255 0 127.1 2130706433 0x7f.1 0177.0.0.1 127.0.0.1. %31%30.0.0.1 １０.0.0.1
            [::] [::1] [fe80::1] [fec0::1] [fc00::1] [fdff::1] [ff02::1] [2001:db8::1] [100::1]
            [::ffff:127.0.0.1] [::ffff:a00:1] [::10.0.0.1] [::ffff:0:10.0.0.1] [64:ff9b::10.0.0.1]
            [64:ff9b:1::1] [2002:7f00:1::] [2001:0:a00:1::]";
        for host in hosts.split_whitespace() {
            assert!(!passes(host), "{host}");
        }
    }

    #[test]
    fn their_public_neighbours_pass() {
        let hosts = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 128.0.0.0 169.253.255.255 172.15.255.255
            172.32.0.0 192.169.0.0 223.255.255.255 [2001:200::1] [2a00::1] [::ffff:11.0.0.1] [64:ff9b::11.0.0.1]";
        for host in hosts.split_whitespace() {
            assert!(passes(host), "{host}");
        }
    }
}
