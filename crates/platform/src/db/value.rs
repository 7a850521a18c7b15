//! Query parameters, and rows that read alike from both databases.

use bytes::Bytes;
use liaison_types::column::FromColumn;

use super::{
    Error, Result,
    sqlite::{Value, Values},
};

/// The parameters `$1, $2, ...` of a query.
#[macro_export]
macro_rules! args {
    ($($value:expr),* $(,)?) => { &[$($crate::db::Arg::from($value)),*] };
}

pub enum Row {
    Sqlite(Values),
    Postgres(tokio_postgres::Row),
}

impl Row {
    pub fn get<T: FromColumn<Raw: RawColumn>>(&self, name: &str) -> Result<T> {
        self.get_optional(name)?.ok_or_else(|| Error::Internal(format!("the column {name} is NULL")))
    }

    pub fn get_optional<T: FromColumn<Raw: RawColumn>>(&self, name: &str) -> Result<Option<T>> {
        T::Raw::read(self, name)?.map(|raw| T::from_column(raw).ok_or_else(|| damaged(name))).transpose()
    }

    /// Reads a text column through `parse`, for which `None` means that the data is damaged.
    pub fn parse<T>(&self, name: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        parse(&self.get::<String>(name)?).ok_or_else(|| damaged(name))
    }

    pub fn parse_optional<T>(&self, name: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
        self.get_optional::<String>(name)?.map(|text| parse(&text).ok_or_else(|| damaged(name))).transpose()
    }

    /// Reads text from a column of bytes.
    pub fn utf8(&self, name: &str) -> Result<String> {
        String::from_utf8(self.get(name)?).map_err(|_| damaged(name))
    }

    /// Reads a column that holds a protobuf message.
    pub fn message<T: prost::Message + Default>(&self, name: &str) -> Result<Option<T>> {
        self.decode(name, |bytes| T::decode(bytes).ok())
    }

    /// Reads a column of bytes through `decode`, for which `None` means that the data is damaged.
    pub fn decode<T>(&self, name: &str, decode: impl FnOnce(Bytes) -> Option<T>) -> Result<Option<T>> {
        self.get_optional(name)?.map(|bytes| decode(bytes).ok_or_else(|| damaged(name))).transpose()
    }
}

fn damaged(name: &str) -> Error {
    Error::Internal(format!("the column {name} holds an unknown value"))
}

/// A type that both databases return as it is.
pub trait RawColumn: Sized {
    fn read(row: &Row, name: &str) -> Result<Option<Self>>;
}

macro_rules! raw_columns {
    ($($type:ty: $variant:ident($value:ident) => $from_sqlite:expr, $postgres:ty;)*) => {$(
        impl RawColumn for $type {
            fn read(row: &Row, name: &str) -> Result<Option<Self>> {
                match row {
                    Row::Sqlite(row) => match row.get(name) {
                        Some(Value::Null) => Ok(None),
                        Some(Value::$variant($value)) => Ok(Some($from_sqlite)),
                        _ => Err(damaged(name)),
                    },
                    Row::Postgres(row) => Ok(row.try_get::<_, Option<$postgres>>(name)?.map(Self::from)),
                }
            }
        }
    )*};
}

raw_columns! {
    i64: Int(number) => *number, i64;
    bool: Int(number) => *number != 0, bool;
    String: Text(text) => text.clone(), String;
    Bytes: Bytes(bytes) => bytes.clone(), Vec<u8>;
}
