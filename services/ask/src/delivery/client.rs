//! The HTTP client of deliveries. It connects only where the guard allows, and follows no redirect.

use std::{
    error::Error,
    time::{Duration, SystemTime},
};

use reqwest::{
    Client, Method, StatusCode,
    header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER},
    redirect,
};
use url::Url;

use super::guard::{Guard, NotAllowed};

/// For the whole exchange, from the name's resolution on.
const TIMEOUT: Duration = Duration::from_secs(15);
/// A response's body is ignored. A short one is read, so that the connection can be used again.
const RESPONSE_BYTES: usize = 16 << 10;

pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<Body>,
}

pub struct Body {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

impl Body {
    pub fn json(bytes: Vec<u8>) -> Self {
        Self { media_type: "application/json", bytes }
    }
}

pub enum Failure {
    /// Any status but 2xx.
    Refused {
        status: StatusCode,
        retry_after: Option<Duration>,
    },
    Timeout,
    Unreachable,
    NotAllowed,
}

impl Failure {
    pub fn reason(&self) -> String {
        match self {
            Self::Refused { status, .. } => format!("http_{}", status.as_u16()),
            Self::Timeout => "timeout".into(),
            Self::Unreachable => "unreachable".into(),
            Self::NotAllowed => NotAllowed::CODE.into(),
        }
    }
}

#[derive(Clone)]
pub struct DeliveryClient {
    client: Client,
    guard: Guard,
}

impl DeliveryClient {
    pub fn new(guard: Guard) -> reqwest::Result<Self> {
        let client = Client::builder()
            .dns_resolver(guard)
            .redirect(redirect::Policy::none())
            // A proxy would resolve the name itself, out of the guard's sight.
            .no_proxy()
            .timeout(TIMEOUT)
            .user_agent(concat!("Liaison/", env!("CARGO_PKG_VERSION")));
        Ok(Self { client: client.build()?, guard })
    }

    pub async fn send(&self, Request { method, url, headers, body }: Request) -> Result<(), Failure> {
        self.guard.check_literal(&url)?;
        let mut request = self.client.request(method, url);
        for (name, value) in headers {
            request = request.header(name, value);
        }
        if let Some(Body { media_type, bytes }) = body {
            request = request.header(CONTENT_TYPE, media_type).body(bytes);
        }
        let mut response = request.send().await?;
        let mut read = 0;
        while read < RESPONSE_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            read += chunk.len();
        }
        match response.status() {
            status if status.is_success() => Ok(()),
            status => Err(Failure::Refused { status, retry_after: retry_after(response.headers()) }),
        }
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?;
    let until_date = || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}

impl From<NotAllowed> for Failure {
    fn from(_: NotAllowed) -> Self {
        Self::NotAllowed
    }
}

/// The error's own text holds the URL, so it is dropped.
impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        if std::iter::successors(error.source(), |cause| (*cause).source())
            .any(|cause| cause.is::<NotAllowed>())
        {
            return NotAllowed.into();
        }
        if error.is_timeout() { Self::Timeout } else { Self::Unreachable }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let read = |value: &str| {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, value.parse().unwrap())]);
            retry_after(&headers).map(|delay| delay.as_secs())
        };
        assert_eq!(read("120"), Some(120));
        let later = httpdate::fmt_http_date(SystemTime::now() + Duration::from_hours(2));
        assert!(matches!(read(&later), Some(3600..=7200)));
        assert_eq!([read("Sun, 06 Nov 1994 08:49:37 GMT"), read("-1"), read("soon")], [None; 3]);
    }
}
