//! A file's ticket and an answer link's token give back what was signed, and nothing altered passes for one.

#![no_main]

use http::Method;
use liaison_fuzz::{MessageId, RecipientId, error::Error, keys, link_token, ticket::Tickets};
use liaison_types::{Id, Time};

const SECRET: &[u8] = b"the secret of the fuzz target";

/// Replaces `removed` bytes of a token, from `at` on, with `inserted`.
type Edit<'a> = (u8, u8, &'a str);

libfuzzer_sys::fuzz_target!(|input: ([u8; 16], [u8; 16], i64, Edit)| {
    let (first, second, micros, edit) = input;
    let (first, second) = (Id::from_bytes(first), Id::from_bytes(second));
    let expires_at = Time::from_unix_micros(micros);
    check_ticket(first, expires_at, edit);
    check_link(MessageId(first), RecipientId(second), expires_at, edit);
    check_hmac(edit.2, expires_at);
});

/// The edit's text alone, and the token with a part edited, in capitals, with a bit flipped, or taken from
/// `other`. None equals either token.
fn forgeries(token: &str, other: &str, (at, removed, inserted): Edit) -> Vec<String> {
    let start = usize::from(at) % (token.len() + 1);
    let end = token.len().min(start + usize::from(removed));
    let spliced = |middle: &str| [&token[..start], middle, &token[end..]].concat();
    let mut flipped = token.as_bytes().to_vec();
    flipped[start % token.len()] ^= 1 << (removed % 7);
    let all = [
        inserted.into(),
        spliced(inserted),
        spliced(&token[start..end].to_ascii_uppercase()),
        String::from_utf8(flipped).unwrap(),
        spliced(other.get(start..end).unwrap_or_default()),
    ];
    all.into_iter().filter(|forged| forged != token && forged != other).collect()
}

fn check_ticket(file: Id, expires_at: Time, edit: Edit) {
    let tickets = Tickets::new(keys::hmac_key(SECRET));
    let [get, put] = [Method::GET, Method::PUT].map(|method| tickets.issue(&method, file, expires_at));
    assert!(get.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte)), "fit for a URL");

    let before = Time::now();
    match tickets.redeem(&Method::GET, &get) {
        Ok(named) => assert!(named == file && before < expires_at),
        Err(error) => {
            assert_eq!(error, Error::ExpiredTicket);
            assert!(expires_at.unix_seconds() <= Time::now().unix_seconds());
        }
    }

    assert_eq!(tickets.redeem(&Method::PUT, &get), Err(Error::BadTicket));
    assert_eq!(Tickets::new(keys::hmac_key(b"another")).redeem(&Method::GET, &get), Err(Error::BadTicket));
    for forged in forgeries(&get, &put, edit) {
        assert_eq!(tickets.redeem(&Method::GET, &forged), Err(Error::BadTicket), "{forged}");
        assert_eq!(tickets.redeem(&Method::PUT, &forged), Err(Error::BadTicket), "{forged}");
    }
}

fn check_link(ask: MessageId, recipient: RecipientId, expires_at: Time, edit: Edit) {
    let key = keys::hmac_key(SECRET);
    let expires_at = whole_seconds(expires_at);
    let claims = link_token::Claims { ask, recipient, device: Some(recipient.0), expires_at };
    let token = link_token::issue(&key, claims);
    assert_eq!(link_token::open(&key, &token), Some(claims));

    let as_ticket = Tickets::new(keys::hmac_key(SECRET)).redeem(&Method::GET, &token);
    assert_eq!(as_ticket, Err(Error::BadTicket));
    let other = link_token::issue(&key, link_token::Claims { device: None, ..claims });
    for forged in forgeries(&token, &other, edit) {
        assert_eq!(link_token::open(&key, &forged), None, "{forged}");
    }
}

/// A subject may hold anything, the separators included.
fn check_hmac(subject: &str, expires_at: Time) {
    let key = keys::hmac_key(SECRET);
    let token = key.issue("use", subject, expires_at);
    assert_eq!(key.open("use", &token), Some((subject, whole_seconds(expires_at))));
}

fn whole_seconds(time: Time) -> Time {
    Time::from_unix_seconds(time.unix_seconds())
}
