//! SHA-256, and hex.

use aws_lc_rs::digest::{Context, SHA256, digest};

/// Each part is hashed with its length, so that `["ab", "c"]` and `["a", "bc"]` differ.
pub fn of_parts(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut hash = Context::new(&SHA256);
    for part in parts {
        hash.update(&(part.as_ref().len() as u64).to_be_bytes());
        hash.update(part.as_ref());
    }
    hash.finish().as_ref().to_vec()
}

/// In lower-case hex.
pub fn sha256(bytes: &[u8]) -> String {
    hex(digest(&SHA256, bytes))
}

/// What a JWT is known by. It leaves out the signature, which its holder can alter and still keep valid.
pub fn token_id(token: &str) -> String {
    sha256(token.rsplit_once('.').map_or(token, |(signed, _)| signed).as_bytes())
}

pub fn hex(bytes: impl AsRef<[u8]>) -> String {
    let digits = bytes.as_ref().iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}
