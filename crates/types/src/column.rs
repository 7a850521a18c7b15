//! Maps values to and from the four column types, so that a type can be stored without linking a database.

use std::{borrow::Cow, fmt::Display, str::FromStr};

use bytes::Bytes;

use crate::Time;

/// Marks a type that is stored as the text that it displays, such as an id or a string enum.
pub trait AsText: Display + FromStr + Copy {}

/// A query parameter. A NULL has a type too, because PostgreSQL needs one.
#[derive(Debug)]
pub enum Arg<'a> {
    Int(Option<i64>),
    Bool(Option<bool>),
    Text(Option<Cow<'a, str>>),
    Bytes(Option<Cow<'a, [u8]>>),
}

impl Arg<'_> {
    /// A copy that borrows nothing.
    pub fn to_static(&self) -> Arg<'static> {
        match self {
            Self::Int(value) => Arg::Int(*value),
            Self::Bool(value) => Arg::Bool(*value),
            Self::Text(value) => Arg::Text(value.as_deref().map(|text| text.to_owned().into())),
            Self::Bytes(value) => Arg::Bytes(value.as_deref().map(|bytes| bytes.to_vec().into())),
        }
    }
}

macro_rules! arg_from {
    ($($type:ty => $variant:ident($convert:expr);)*) => {$(
        impl<'a> From<Option<$type>> for Arg<'a> {
            fn from(value: Option<$type>) -> Self {
                Self::$variant(value.map($convert))
            }
        }

        impl<'a> From<$type> for Arg<'a> {
            fn from(value: $type) -> Self {
                Some(value).into()
            }
        }
    )*};
}

arg_from! {
    i64 => Int(i64::from);
    Time => Int(Time::unix_micros);
    bool => Bool(bool::from);
    &'a str => Text(Cow::from);
    &'a String => Text(Cow::from);
    &'a [u8] => Bytes(Cow::from);
    &'a Vec<u8> => Bytes(Cow::from);
    &'a Bytes => Bytes(|bytes| Cow::from(&bytes[..]));
}

impl<T: AsText> From<Option<T>> for Arg<'_> {
    fn from(value: Option<T>) -> Self {
        Self::Text(value.map(|value| value.to_string().into()))
    }
}

impl<T: AsText> From<T> for Arg<'_> {
    fn from(value: T) -> Self {
        Some(value).into()
    }
}

/// A type that a column can be read as.
pub trait FromColumn: Sized {
    /// What the database returns: `i64`, `bool`, `String` or `Bytes`.
    type Raw;

    /// `None` if the stored value is not valid for this type.
    fn from_column(raw: Self::Raw) -> Option<Self>;
}

macro_rules! from_column {
    ($($raw:ty => $type:ty: $convert:expr;)*) => {$(
        impl FromColumn for $type {
            type Raw = $raw;

            fn from_column(raw: $raw) -> Option<Self> {
                Some($convert(raw))
            }
        }
    )*};
}

from_column! {
    i64 => i64: Self::from;
    i64 => Time: Self::from_unix_micros;
    bool => bool: Self::from;
    String => String: Self::from;
    Bytes => Bytes: Self::from;
    Bytes => Vec<u8>: Self::from;
}

impl<T: AsText> FromColumn for T {
    type Raw = String;

    fn from_column(raw: String) -> Option<Self> {
        raw.parse().ok()
    }
}
