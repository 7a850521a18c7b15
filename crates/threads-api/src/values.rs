//! The values that events are made of.

use std::{fmt, ops::Deref};

use liaison_types::{AsText, Id, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Declares string types that are validated when they are deserialized.
macro_rules! validated_strings {
    ($($(#[$about:meta])* $name:ident, $pattern:literal, $problem:literal, $fits:expr;)*) => {$(
        $(#[$about])*
        #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl TryFrom<String> for $name {
            type Error = &'static str;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                let fits: fn(&str) -> bool = $fits;
                if fits(&text) { Ok(Self(text)) } else { Err($problem) }
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "pattern": $pattern})
            }
        }
    )*};
}

validated_strings! {
    /// An id, a name or a code.
    Handle, "^[A-Za-z0-9][A-Za-z0-9_.:-]{0,199}$",
    "must be 1 to 200 letters, digits and _.:-, with a letter or a digit first",
    |text| text.len() <= 200
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.:-".contains(c));

    /// A sum of money in its currency's smallest unit.
    Amount, "^(0|[1-9][0-9]{0,17})$", "must be a whole number of up to 18 digits, as text",
    |text| text.len() <= 18 && text.parse::<u64>().is_ok_and(|amount| amount.to_string() == text);

    Currency, "^[A-Z]{3}$", "must be three capital letters",
    |text| text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_uppercase());

    /// A way to sign in, such as `oauth2.code`.
    AuthType, r"^[a-z][a-z0-9_]*(\.[a-z][a-z0-9_]*)*$", "must be lower-case names with dots between, up to 100 characters",
    |text| text.len() <= 100 && text.split('.').all(|name| {
        name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
    });

    Uri, "^[A-Za-z][A-Za-z0-9+.-]*:", "must be an absolute URI of up to 2,000 characters",
    |text| text.len() <= 2000 && url::Url::parse(text).is_ok();
}

impl From<Id> for Handle {
    fn from(id: Id) -> Self {
        Self(id.to_string())
    }
}

/// RFC 3339. It is written in UTC.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, with = "String", extend("format" = "date-time"))]
pub struct Timestamp(pub(crate) jiff::Timestamp);

impl From<Time> for Timestamp {
    fn from(time: Time) -> Self {
        Self(jiff::Timestamp::from_microsecond(time.unix_micros()).unwrap_or_default())
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self::from_unix_micros(timestamp.0.as_microsecond())
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AssetType {
    Image,
    Audio,
    Video,
    File,
}

impl AsText for AssetType {}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalDecision {
    Allow,
    Deny,
}

/// Where an operation that has not ended is.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OperationProgress {
    Queued,
    Running,
    Waiting,
    Reconciling,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryStatus {
    Accepted,
    Delivered,
    Failed,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PaymentMethod {
    Card,
    Bank,
    HostedCheckout,
    #[serde(rename = "darwin_wallet")]
    Wallet,
    Mpp,
    X402,
    Ucp,
    Acp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PaymentStatus {
    Pending,
    Failed,
    Voided,
    PartiallyRefunded,
    ReversalPending,
    ReversalFailed,
    Disputed,
    Refunded,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DisputeStatus {
    WarningNeedsResponse,
    WarningUnderReview,
    WarningClosed,
    NeedsResponse,
    UnderReview,
    Won,
    Lost,
}

/// What an operation can need from somebody.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RequestType {
    #[serde(rename = "action_request")]
    #[strum(serialize = "action_request")]
    Action,
    #[serde(rename = "approval_request")]
    #[strum(serialize = "approval_request")]
    Approval,
    #[serde(rename = "completion_request")]
    #[strum(serialize = "completion_request")]
    Completion,
    #[serde(rename = "authentication_request")]
    #[strum(serialize = "authentication_request")]
    Authentication,
    #[serde(rename = "payment_request")]
    #[strum(serialize = "payment_request")]
    Payment,
    /// It is put to a person as an ask, and is no request of the thread's.
    Question,
}

impl AsText for RequestType {}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RequestStatus {
    Pending,
    Resolved,
    Expired,
    Cancelled,
}

impl AsText for RequestStatus {}
