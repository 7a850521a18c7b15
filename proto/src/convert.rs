//! Lossless conversion between Rust types and their protobuf forms. Reading checks the bounds that the types state.

use std::fmt::Display;

use liaison_types::bounded::{Entries, Filled, List, Text, Within};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Number, Value};

use crate::ask;

/// A type that travels as the protobuf message or field type `P`. An enum travels as `i32`.
pub trait Convert<P>: Sized {
    fn to_proto(&self) -> P;

    fn from_proto(proto: P) -> Result<Self, InvalidField>;
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{path} {problem}")]
pub struct InvalidField {
    /// Such as `ask.options[1].id`. Empty for the value as a whole.
    pub path: String,
    /// Continues a sentence that starts with the path.
    pub problem: String,
}

impl InvalidField {
    pub fn new(problem: impl Display) -> Self {
        Self { path: String::new(), problem: problem.to_string() }
    }

    pub fn missing() -> Self {
        Self::new("is required")
    }

    /// The same error, as seen from the value that has this one as `parent`.
    pub fn inside(self, parent: &str) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        Self { path: format!("{parent}{dot}{}", self.path), ..self }
    }
}

/// Reads one field of a message, and names it in the error.
pub fn field<T: Convert<P>, P>(name: &str, proto: P) -> Result<T, InvalidField> {
    T::from_proto(proto).map_err(|error| error.inside(name.trim_start_matches("r#")))
}

/// Reads a `string` field that holds JSON.
pub fn from_json<T: DeserializeOwned>(json: &str) -> Result<T, InvalidField> {
    serde_json::from_str(json).map_err(InvalidField::new)
}

/// Implements [`Convert`] for enums whose variants have the names of a protobuf enum's values.
#[macro_export]
macro_rules! convert_enums {
    ($($type:ty = $proto:ty { $($variant:ident),* $(,)? })*) => {$(
        impl $crate::convert::Convert<i32> for $type {
            fn to_proto(&self) -> i32 {
                match self {
                    $(Self::$variant => <$proto>::$variant.into(),)*
                }
            }

            fn from_proto(number: i32) -> Result<Self, $crate::convert::InvalidField> {
                match <$proto>::try_from(number) {
                    $(Ok(<$proto>::$variant) => Ok(Self::$variant),)*
                    Ok(<$proto>::Unspecified) => Err($crate::convert::InvalidField::missing()),
                    Err(_) => Err($crate::convert::InvalidField::new("is not a known value")),
                }
            }
        }
    )*};
}

/// Implements [`Convert`] for structs whose fields have the names of a message's. A field that either side has and
/// the list lacks does not compile. One after `without` is only the message's, and is left at its default.
#[macro_export]
macro_rules! convert_messages {
    ($($type:ty = $module:ident::$proto:ident { $($field:ident),* $(,)? } $(without $extra:ident)?;)*) => {$(
        impl $crate::convert::Convert<$module::$proto> for $type {
            fn to_proto(&self) -> $module::$proto {
                $module::$proto {
                    $($field: $crate::convert::Convert::to_proto(&self.$field),)*
                    $($extra: Default::default(),)?
                }
            }

            fn from_proto(proto: $module::$proto) -> Result<Self, $crate::convert::InvalidField> {
                Ok(Self { $($field: $crate::convert::field(stringify!($field), proto.$field)?,)* })
            }
        }

        $crate::convert_required!($type = $module::$proto);
    )*};
}

/// Implements [`Convert`] for an enum and a message with a `oneof kind` of nested messages, one for each variant.
#[macro_export]
macro_rules! convert_oneof {
    ($type:ty = $module:ident::$proto:ident in $nested:ident {
        $($variant:ident { $($field:ident),* $(,)? })*
    }) => {
        impl $crate::convert::Convert<$module::$proto> for $type {
            fn to_proto(&self) -> $module::$proto {
                let kind = match self {$(
                    Self::$variant { $($field),* } => $module::$nested::Kind::$variant($module::$nested::$variant {
                        $($field: $crate::convert::Convert::to_proto($field),)*
                    }),
                )*};
                $module::$proto { kind: Some(kind) }
            }

            fn from_proto(proto: $module::$proto) -> Result<Self, $crate::convert::InvalidField> {
                match proto.kind {
                    $(Some($module::$nested::Kind::$variant(proto)) => Ok(Self::$variant {
                        $($field: $crate::convert::field(stringify!($field), proto.$field)?,)*
                    }),)*
                    None => Err($crate::convert::InvalidField::missing().inside("kind")),
                }
            }
        }

        $crate::convert_required!($type = $module::$proto);
    };
}

/// Lets a type stand for a message field that must be set, which prost makes an `Option` like any other.
#[macro_export]
macro_rules! convert_required {
    ($type:ty = $proto:ty) => {
        impl $crate::convert::Convert<Option<$proto>> for $type {
            fn to_proto(&self) -> Option<$proto> {
                Some($crate::convert::Convert::<$proto>::to_proto(self))
            }

            fn from_proto(proto: Option<$proto>) -> Result<Self, $crate::convert::InvalidField> {
                $crate::convert::Convert::from_proto(
                    proto.ok_or_else($crate::convert::InvalidField::missing)?,
                )
            }
        }
    };
}

/// Each entry is the generics, the two types, and the two directions.
macro_rules! convert {
    ($([$($generics:tt)*] $type:ty = $proto:ty: |$value:ident| $to:expr, |$raw:ident| $from:expr;)*) => {$(
        impl<$($generics)*> Convert<$proto> for $type {
            fn to_proto(&self) -> $proto {
                let $value = self;
                $to
            }

            fn from_proto($raw: $proto) -> Result<Self, InvalidField> {
                $from
            }
        }
    )*};
}

convert! {
    [] bool = bool: |value| *value, |value| Ok(value);
    [] u64 = u64: |value| *value, |value| Ok(value);
    [] f64 = f64: |value| *value, |value| Ok(value);
    [] String = String: |text| text.clone(), |text| Ok(text);

    [const MAX: usize] Text<MAX> = String: |text| text.to_string(), |text| checked(text);
    [const MAX: usize] Filled<MAX> = String: |text| text.to_string(), |text| checked(text);
    [const MIN: i64, const MAX: i64] Within<MIN, MAX> = i64: |number| number.0, |number| checked(number);

    [] Value = String: |value| value.to_string(), |json| from_json(&json);
    [] Number = String: |number| number.to_string(), |json| from_json(&json);
    [] Map<String, Value> = String:
        |object| to_json(object),
        |json| if json.is_empty() { Ok(Map::new()) } else { from_json(&json) };
    [T: Serialize + DeserializeOwned, const MAX: usize] Entries<T, MAX> = String:
        |entries| to_json(entries),
        |json| from_json(&json);

    [T: Convert<P>, P] Vec<T> = Vec<P>: |items| items.iter().map(T::to_proto).collect(), |items| each(items);
    [T: Convert<P>, P, const MIN: usize, const MAX: usize] List<T, MIN, MAX> = Vec<P>:
        |items| items.iter().map(T::to_proto).collect(),
        |items| checked(each(items)?);

    [T: Convert<P>, P] Option<T> = Option<P>:
        |value| value.as_ref().map(T::to_proto),
        |value| value.map(T::from_proto).transpose();
    // An absent enum is UNSPECIFIED.
    [T: Convert<i32>] Option<T> = i32:
        |value| value.as_ref().map_or(0, T::to_proto),
        |number| (number != 0).then(|| T::from_proto(number)).transpose();
    // An absent list is an empty one. This is for lists that cannot be empty; the others have a message of their own.
    [T: Convert<Vec<P>>, P] Option<T> = Vec<P>:
        |items| items.as_ref().map_or_else(Vec::new, T::to_proto),
        |items| (!items.is_empty()).then(|| T::from_proto(items)).transpose();
}

macro_rules! convert_lists {
    ($($list:ident of $item:ty),*) => {
        convert! {$(
            [T: Convert<$item>, const MAX: usize] List<T, 0, MAX> = ask::$list:
                |items| ask::$list { items: items.to_proto() },
                |list| Self::from_proto(list.items);
        )*}
    };
}

convert_lists!(
    StringList of String,
    FieldList of ask::Field,
    BlockList of ask::Block,
    AttachmentRefList of ask::AttachmentRef,
    LinkList of ask::Link
);

/// Converts with `TryFrom`, whose error says which bound was broken.
pub fn checked<T: TryFrom<P, Error: Display>, P>(value: P) -> Result<T, InvalidField> {
    T::try_from(value).map_err(InvalidField::new)
}

fn each<T: Convert<P>, P>(items: Vec<P>) -> Result<Vec<T>, InvalidField> {
    let read = |(n, item)| T::from_proto(item).map_err(|error| error.inside(&format!("[{n}]")));
    items.into_iter().enumerate().map(read).collect()
}

fn to_json(object: &impl Serialize) -> String {
    serde_json::to_string(object).expect("its keys are strings")
}
