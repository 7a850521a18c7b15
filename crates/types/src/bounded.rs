//! Values with limits in their types, which are checked when they are read and stated in the API's description.

use std::{borrow::Cow, fmt, ops::Deref};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use bytes::Bytes;
use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, MapAccess, SeqAccess, Visitor},
};

use crate::text::{self, InvalidText};

/// An integer from `MIN` to `MAX`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct Within<const MIN: i64, const MAX: i64 = { i64::MAX }>(pub i64);

/// Text of at most `MAX` characters.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Text<const MAX: usize>(String);

/// Text of at most `MAX` characters, not all of them spaces.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Filled<const MAX: usize>(String);

/// At most `MAX` bytes, written in base64url without padding.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Binary<const MAX: usize>(pub Bytes);

/// From `MIN` to `MAX` items.
#[derive(Debug, Clone, Serialize)]
pub struct List<T, const MIN: usize, const MAX: usize>(Vec<T>);

/// An object of up to `MAX` keys, each once, in the order given.
#[derive(Debug, Clone, Serialize)]
pub struct Entries<T, const MAX: usize>(IndexMap<String, T>);

impl<const MIN: i64, const MAX: i64> TryFrom<i64> for Within<MIN, MAX> {
    type Error = String;

    fn try_from(value: i64) -> Result<Self, String> {
        match value {
            _ if value < MIN => Err(format!("must be at least {MIN}")),
            _ if value > MAX => Err(format!("must be at most {MAX}")),
            _ => Ok(Self(value)),
        }
    }
}

impl<const MIN: i64, const MAX: i64> Within<MIN, MAX> {
    /// For a number of seconds.
    pub fn seconds(self) -> std::time::Duration {
        std::time::Duration::from_secs(self.0.unsigned_abs())
    }
}

impl<const MAX: usize> TryFrom<String> for Text<MAX> {
    type Error = InvalidText;

    fn try_from(value: String) -> Result<Self, InvalidText> {
        text::check(&value, MAX).map(|()| Self(value))
    }
}

impl<const MAX: usize> TryFrom<String> for Filled<MAX> {
    type Error = InvalidText;

    fn try_from(value: String) -> Result<Self, InvalidText> {
        text::check(&value, MAX)?;
        if value.trim().is_empty() { Err(InvalidText::Empty) } else { Ok(Self(value)) }
    }
}

impl<const MAX: usize> Binary<MAX> {
    pub const MAX: usize = MAX;
}

impl<const MAX: usize> TryFrom<String> for Binary<MAX> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match BASE64_URL_SAFE_NO_PAD.decode(text) {
            Ok(bytes) if bytes.len() <= MAX => Ok(Self(bytes.into())),
            Ok(_) => Err(format!("must be at most {MAX} bytes")),
            Err(_) => Err("must be base64url, without padding".into()),
        }
    }
}

impl<const MAX: usize> From<Binary<MAX>> for String {
    fn from(binary: Binary<MAX>) -> Self {
        BASE64_URL_SAFE_NO_PAD.encode(binary.0)
    }
}

impl<T, const MIN: usize, const MAX: usize> TryFrom<Vec<T>> for List<T, MIN, MAX> {
    type Error = String;

    fn try_from(items: Vec<T>) -> Result<Self, String> {
        match items.len() {
            count if count < MIN => Err(format!("must have {MIN} or more items")),
            count if count > MAX => Err(format!("must have at most {MAX} items")),
            _ => Ok(Self(items)),
        }
    }
}

/// Reading stops at the first item too many.
impl<'de, T: Deserialize<'de>, const MIN: usize, const MAX: usize> Deserialize<'de> for List<T, MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de, T: Deserialize<'de>, const MIN: usize, const MAX: usize> Visitor<'de> for List<T, MIN, MAX> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while self.0.len() <= MAX
            && let Some(item) = items.next_element()?
        {
            self.0.push(item);
        }
        self.0.try_into().map_err(A::Error::custom)
    }
}

/// Reading stops at the first key too many.
impl<'de, T: Deserialize<'de>, const MAX: usize> Deserialize<'de> for Entries<T, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de, T: Deserialize<'de>, const MAX: usize> Visitor<'de> for Entries<T, MAX> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while self.0.len() <= MAX
            && let Some((key, value)) = entries.next_entry()?
        {
            if self.0.insert(key, value).is_some() {
                return Err(A::Error::custom("invalid entry: found duplicate key"));
            }
        }
        Self::bounded(self.0).map_err(A::Error::custom)
    }
}

impl<T, const MAX: usize> TryFrom<Vec<(String, T)>> for Entries<T, MAX> {
    type Error = String;

    fn try_from(pairs: Vec<(String, T)>) -> Result<Self, String> {
        let count = pairs.len();
        let entries = IndexMap::from_iter(pairs);
        if entries.len() < count { Err("must not repeat a key".into()) } else { Self::bounded(entries) }
    }
}

impl<T, const MAX: usize> Entries<T, MAX> {
    fn bounded(entries: IndexMap<String, T>) -> Result<Self, String> {
        if entries.len() > MAX { Err(format!("must have at most {MAX} keys")) } else { Ok(Self(entries)) }
    }
}

macro_rules! text_like {
    ($($type:ident: $least:literal,)*) => {$(
        impl<const MAX: usize> Deref for $type<MAX> {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl<const MAX: usize> From<$type<MAX>> for String {
            fn from(text: $type<MAX>) -> Self {
                text.0
            }
        }

        impl<const MAX: usize> fmt::Display for $type<MAX> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }

        described!([const MAX: usize] $type<MAX>, |_| {"type": "string", "minLength": $least, "maxLength": MAX});
    )*};
}

macro_rules! described {
    ([$($generics:tt)*] $type:ty, |$schemas:pat_param| $schema:tt) => {
        impl<$($generics)*> JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($schemas: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

text_like!(Text: 0, Filled: 1,);
described!([const MAX: usize] Binary<MAX>, |_| {
    "type": "string", "contentEncoding": "base64url", "pattern": "^[A-Za-z0-9_-]*$", "maxLength": (MAX * 4).div_ceil(3)
});
described!([const MIN: i64, const MAX: i64] Within<MIN, MAX>, |_| {
    "type": "integer", "format": "int64", "minimum": MIN, "maximum": MAX
});
described!([T: JsonSchema, const MIN: usize, const MAX: usize] List<T, MIN, MAX>, |schemas| {
    "type": "array", "items": schemas.subschema_for::<T>(), "minItems": MIN, "maxItems": MAX
});
described!([T: JsonSchema, const MAX: usize] Entries<T, MAX>, |schemas| {
    "type": "object", "additionalProperties": schemas.subschema_for::<T>(), "maxProperties": MAX
});

impl<T, const MIN: usize, const MAX: usize> Deref for List<T, MIN, MAX> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T, const MIN: usize, const MAX: usize> From<List<T, MIN, MAX>> for Vec<T> {
    fn from(list: List<T, MIN, MAX>) -> Self {
        list.0
    }
}

impl<T, const MAX: usize> Default for List<T, 0, MAX> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, const MAX: usize> Deref for Entries<T, MAX> {
    type Target = IndexMap<String, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T, const MAX: usize> Default for Entries<T, MAX> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

#[cfg(test)]
mod tests {
    use serde::de::value::{Error, MapDeserializer, SeqDeserializer};

    use super::*;

    #[test]
    fn reading_stops_at_one_past_the_maximum() {
        let mut items = 0..100_u32;
        let list = List::<u32, 0, 3>::deserialize(SeqDeserializer::<_, Error>::new(items.by_ref()));
        assert_eq!(
            (list.unwrap_err().to_string(), items.next()),
            ("must have at most 3 items".into(), Some(4))
        );

        let mut keys = 0..100_u32;
        let entries = MapDeserializer::<_, Error>::new(keys.by_ref().map(|n| (n.to_string(), n)));
        let map = Entries::<u32, 3>::deserialize(entries);
        assert_eq!((map.unwrap_err().to_string(), keys.next()), ("must have at most 3 keys".into(), Some(4)));
    }
}
