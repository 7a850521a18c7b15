//! Parses a string enum with an error that a caller can act on.

use std::str::FromStr;

use strum::VariantNames;

#[derive(Debug, thiserror::Error)]
#[error("must be one of {}", .0.join(", "))]
pub struct UnknownVariant(pub &'static [&'static str]);

/// Like `str::parse`, but the error lists the valid names.
pub fn parse_variant<T: FromStr + VariantNames>(text: &str) -> Result<T, UnknownVariant> {
    text.parse().map_err(|_| UnknownVariant(T::VARIANTS))
}
