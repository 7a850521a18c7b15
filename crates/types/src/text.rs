//! Checking and cutting text that callers supply. Lengths count characters, not bytes, unless their name says so.

mod abridge;
mod partial;

pub use abridge::{CUT_MARK, abridge, abridge_object, budget_shares, fair_cap};
pub use partial::{PartialText, unseen};

/// The longest member id, org, display name or idempotency key.
pub const MAX_NAME: usize = 255;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidText {
    #[error("must not be empty")]
    Empty,
    #[error("must be at most {0} characters")]
    TooLong(usize),
    #[error("must not contain the NUL character")]
    Nul,
    #[error("must not contain control characters")]
    Control,
}

/// Checks free text. NUL is refused on both databases, because PostgreSQL cannot store it.
pub fn check(text: &str, max: usize) -> Result<(), InvalidText> {
    if text.chars().nth(max).is_some() {
        Err(InvalidText::TooLong(max))
    } else if text.contains('\0') {
        Err(InvalidText::Nul)
    } else {
        Ok(())
    }
}

/// Checks something that names a person, an org or a request.
pub fn check_name(name: &str) -> Result<(), InvalidText> {
    check(name, MAX_NAME)?;
    if name.trim().is_empty() {
        Err(InvalidText::Empty)
    } else if name.contains(char::is_control) {
        Err(InvalidText::Control)
    } else {
        Ok(())
    }
}

/// The first `chars` characters.
pub fn cut(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// The token in the value of an `Authorization` header.
pub fn bearer(authorization: &str) -> Option<&str> {
    let (scheme, token) = authorization.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
