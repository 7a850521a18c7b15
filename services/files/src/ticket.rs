//! Tickets: the signed part of the URLs that Liaison serves itself.

use http::Method;
use liaison_platform::keys::HmacKey;
use liaison_types::{Id, Time};

use crate::error::{Error, Result};

pub struct Tickets(HmacKey);

impl Tickets {
    pub fn new(key: HmacKey) -> Self {
        Self(key)
    }

    /// A ticket that reads cannot write.
    pub fn issue(&self, method: &Method, file: Id, expires_at: Time) -> String {
        self.0.issue(method.as_str(), &file.to_string(), expires_at)
    }

    /// The file on which the ticket allows `method`.
    pub fn redeem(&self, method: &Method, ticket: &str) -> Result<Id> {
        match self.0.open(method.as_str(), ticket).ok_or(Error::BadTicket)? {
            (file, expires_at) if Time::now() < expires_at => file.parse().map_err(|_| Error::BadTicket),
            _ => Err(Error::ExpiredTicket),
        }
    }
}
