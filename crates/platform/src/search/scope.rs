//! Whose entries a search reads, and the tokens that keep them apart in the index.

use liaison_types::hash;

const SYMBOLS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const SCOPE_SYMBOLS: u32 = 8;
/// Terms that agree in this many bytes share a token.
const TOKEN_BYTES: usize = 24;

/// A reader, or readers who all see the same. It is a hash, so whoever searches still checks each result's access.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scope(pub(super) i64);

impl Scope {
    pub fn new(name: &[&str]) -> Self {
        Self(hash::of_parts(name).iter().take(8).fold(0, |scope, byte| (scope << 8) | i64::from(*byte)))
    }

    /// Appends the term's token: the scope, and then for each byte five bits of a hash of all up to it.
    ///
    /// So a prefix of a term has a prefix of its token. The index holds no words, which matters because FTS5 and GIN
    /// both keep some deleted keys, to find their pages by. Other terms may have the same token.
    pub(super) fn write_token(self, term: &str, to: &mut String) {
        let symbol = |bits: u64| char::from(SYMBOLS[(bits >> 59) as usize]);
        let mut state = self.0.cast_unsigned();
        to.extend((0..SCOPE_SYMBOLS).map(|place| symbol(state << (5 * place))));
        for byte in term.bytes().take(TOKEN_BYTES) {
            state = (state.rotate_left(29) ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            to.push(symbol(state));
        }
    }
}
