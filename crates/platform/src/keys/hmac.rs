//! Short signed tokens for URLs, which only Liaison needs to verify.

use aws_lc_rs::{constant_time, hmac};
use liaison_types::{Id, Time, hash};

pub struct HmacKey(hmac::Key);

impl HmacKey {
    pub(super) fn new(secret: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret))
    }

    /// `SUBJECT.EXPIRY.SIGNATURE`. The use is signed and not written, so the token is good for no other.
    pub fn issue(&self, usage: &str, subject: &str, expires_at: Time) -> String {
        let claim = format!("{subject}.{}", expires_at.unix_seconds());
        format!("{claim}.{}", self.signature(usage, &claim))
    }

    /// The subject and the expiry of a token that was issued for `usage`. The caller checks the time.
    pub fn open<'a>(&self, usage: &str, token: &'a str) -> Option<(&'a str, Time)> {
        let (claim, signature) = token.rsplit_once('.')?;
        let expected = self.signature(usage, claim);
        constant_time::verify_slices_are_equal(signature.as_bytes(), expected.as_bytes()).ok()?;
        let (subject, expiry) = claim.rsplit_once('.')?;
        Some((subject, Time::from_unix_seconds(expiry.parse().ok()?)))
    }

    /// An id that is always the same for the same parts, and from which nobody else can learn them.
    pub fn pseudonym<const N: usize>(&self, parts: [&str; N]) -> Id {
        let tag = hmac::sign(&self.0, &hash::of_parts(parts));
        Id::from_bytes(std::array::from_fn(|n| tag.as_ref()[n]))
    }

    fn signature(&self, usage: &str, claim: &str) -> String {
        hash::hex(hmac::sign(&self.0, format!("{usage} {claim}").as_bytes()))
    }
}
