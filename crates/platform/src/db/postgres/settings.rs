//! What a `postgres://` URL says. As with PostgreSQL's own clients, `PG*` variables supply what it leaves out.

use std::{collections::BTreeMap, time::Duration};

use percent_encoding::percent_decode_str;
use tokio_postgres::config::{Config, SslMode};
use url::Url;

use super::tls::{Tls, Verify};
use crate::db::{Error, Result, error::describe};

const VARIABLES: [(&str, &str); 11] = [
    ("host", "PGHOST"),
    ("port", "PGPORT"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("dbname", "PGDATABASE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];
/// Keeps an idle connection known to firewalls.
const KEEP_ALIVE: Duration = Duration::from_secs(30);

pub struct Settings {
    pub server: Config,
    pub tls: Tls,
}

impl Settings {
    pub fn read(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let mut named = BTreeMap::from_iter(
            VARIABLES.iter().filter_map(|(key, name)| Some(((*key).to_owned(), variable(name)?))),
        );
        named.extend(parameters(&Url::parse(url).map_err(|error| invalid(&error.to_string()))?));
        let mut take = |key| named.remove(key);

        let (mode, verify) = match take("sslmode").map(|mode| mode.to_lowercase()).as_deref() {
            Some("disable") => (SslMode::Disable, Verify::Nothing),
            None | Some("allow" | "prefer") => (SslMode::Prefer, Verify::Nothing),
            Some("require") => (SslMode::Require, Verify::Nothing),
            Some("verify-ca") => (SslMode::Require, Verify::Authority),
            Some("verify-full") => (SslMode::Require, Verify::AuthorityAndName),
            Some(_) => return Err(invalid("sslmode has an unknown value")),
        };
        let tls =
            Tls { verify, authority: take("sslrootcert"), identity: take("sslcert").zip(take("sslkey")) };

        // The rest go to the driver as `key='value'`. It refuses a key that it does not know.
        named.entry("host".into()).or_insert("localhost".into());
        let quoted = |value: &str| value.replace('\\', r"\\").replace('\'', r"\'");
        let pairs = String::from_iter(named.iter().map(|(key, value)| format!("{key}='{}' ", quoted(value))));
        let mut server: Config = pairs.parse().map_err(|error| invalid(&describe(&error)))?;
        server.ssl_mode(mode).keepalives_idle(KEEP_ALIVE);
        Ok(Self { server, tls })
    }
}

fn parameters(url: &Url) -> impl Iterator<Item = (String, String)> {
    let parts = [
        ("host", url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned()),
        ("port", url.port().map(|port| port.to_string()).unwrap_or_default()),
        ("user", url.username().into()),
        ("password", url.password().unwrap_or_default().into()),
        ("dbname", url.path().trim_start_matches('/').into()),
    ];
    let given = parts.into_iter().filter(|(_, value)| !value.is_empty());
    given
        .map(|(key, value)| (key.into(), percent_decode_str(&value).decode_utf8_lossy().into()))
        .chain(url.query_pairs().into_owned())
}

fn invalid(cause: &str) -> Error {
    Error::Internal(format!("its URL is not valid: {cause}"))
}

#[cfg(test)]
mod tests {
    use tokio_postgres::config::Host;

    use super::*;

    #[test]
    fn the_url_goes_before_the_environment() {
        let environment = |name: &str| match name {
            "PGSSLMODE" => Some("verify-full".to_owned()),
            "PGUSER" | "PGPASSWORD" => Some("other".to_owned()),
            _ => None,
        };
        let Settings { server, tls } =
            Settings::read("postgres://app:p%40%27s%5C@[::1]:6432/chat?sslrootcert=/ca.pem", environment)
                .unwrap();
        assert_eq!((server.get_hosts(), server.get_ports()), (&[Host::Tcp("::1".into())][..], &[6432][..]));
        assert_eq!((server.get_user(), server.get_dbname()), (Some("app"), Some("chat")));
        assert_eq!(server.get_password(), Some(&br"p@'s\"[..]));
        assert_eq!((server.get_ssl_mode(), tls.verify), (SslMode::Require, Verify::AuthorityAndName));
        assert_eq!(tls.authority.as_deref(), Some("/ca.pem"));
    }

    #[test]
    fn a_misspelt_setting_is_refused_without_showing_the_password() {
        for (query, cause) in [("sslmode=verify", "sslmode"), ("ssl_mode=require", "ssl_mode")] {
            let refusal =
                Settings::read(&format!("postgres://a:hunter2@db/x?{query}"), |_| None).err().unwrap();
            assert!(
                refusal.to_string().contains(cause) && !refusal.to_string().contains("hunter2"),
                "{refusal}"
            );
        }
    }
}
