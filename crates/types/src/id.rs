//! Identifiers, written as 32 hex digits.

use std::{fmt, str::FromStr, time::Duration};

use uuid::Uuid;

use crate::{AsText, Time};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(Uuid);

#[derive(Debug, thiserror::Error)]
#[error("an id is 32 hex digits")]
pub struct InvalidId;

impl Id {
    /// An id that sorts by creation time, which keeps new rows together in an index.
    pub fn sorted() -> Self {
        Self(Uuid::now_v7())
    }

    /// When a sorted id was made, to the millisecond.
    pub fn made_at(self) -> Option<Time> {
        let (seconds, nanos) = self.0.get_timestamp()?.to_unix();
        Some(Time::from_unix_seconds(0) + Duration::new(seconds, nanos))
    }

    pub fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(Uuid::from_bytes(bytes))
    }

    /// An id that cannot be guessed.
    pub fn random() -> Self {
        Self(Uuid::new_v4())
    }
}

impl AsText for Id {}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.simple().fmt(f)
    }
}

/// Dashes and capitals are accepted, since clients often hold ids in a UUID type.
impl FromStr for Id {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        Uuid::try_parse(text).map(Self).map_err(|_| InvalidId)
    }
}

/// Declares ids that say what they name, such as `msg_` and 32 hex digits. They sort by creation time.
#[macro_export]
macro_rules! prefixed_ids {
    ($($(#[$about:meta])* $name:ident = $prefix:literal;)*) => {$(
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub $crate::Id);

        impl $name {
            pub const PREFIX: &str = $prefix;

            pub fn fresh() -> Self {
                Self($crate::Id::sorted())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}{}", $prefix, self.0)
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::InvalidId;

            fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
                text.strip_prefix($prefix).ok_or($crate::InvalidId)?.parse().map(Self)
            }
        }

        impl $crate::AsText for $name {}
    )*};
}
