//! The values that events are made of.

use std::{fmt, ops::Deref};

use liaison_platform::{Id, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Declares texts that must have a form.
macro_rules! formed {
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

formed! {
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
pub struct Moment(jiff::Timestamp);

impl From<Time> for Moment {
    fn from(time: Time) -> Self {
        Self(jiff::Timestamp::from_microsecond(time.unix_micros()).unwrap_or_default())
    }
}

impl From<Moment> for Time {
    fn from(moment: Moment) -> Self {
        Self::from_unix_micros(moment.0.as_microsecond())
    }
}

liaison_platform::words! {
    pub enum AssetType {
        Image = "image",
        Audio = "audio",
        Video = "video",
        File = "file",
    }

    pub enum ApprovalDecision {
        Allow = "allow",
        Deny = "deny",
    }

    /// Where an operation that has not ended is.
    #[schemars(rename = "OperationProgress")]
    pub enum Progress {
        Queued = "queued",
        Running = "running",
        Waiting = "waiting",
        Reconciling = "reconciling",
    }

    pub enum DeliveryStatus {
        Accepted = "accepted",
        Delivered = "delivered",
        Failed = "failed",
        Unknown = "unknown",
    }

    pub enum PaymentMethod {
        Card = "card",
        Bank = "bank",
        HostedCheckout = "hosted_checkout",
        Wallet = "darwin_wallet",
        Mpp = "mpp",
        X402 = "x402",
        Ucp = "ucp",
        Acp = "acp",
    }

    pub enum PaymentStatus {
        Pending = "pending",
        Failed = "failed",
        Voided = "voided",
        PartiallyRefunded = "partially_refunded",
        ReversalPending = "reversal_pending",
        ReversalFailed = "reversal_failed",
        Disputed = "disputed",
        Refunded = "refunded",
    }

    pub enum DisputeStatus {
        WarningNeedsResponse = "warning_needs_response",
        WarningUnderReview = "warning_under_review",
        WarningClosed = "warning_closed",
        NeedsResponse = "needs_response",
        UnderReview = "under_review",
        Won = "won",
        Lost = "lost",
    }

    /// What an operation can need from somebody.
    pub enum RequestType {
        Action = "action_request",
        Approval = "approval_request",
        Completion = "completion_request",
        Authentication = "authentication_request",
        Payment = "payment_request",
        /// It is put to a person as an ask, and is no request of the thread's.
        Question = "question",
    }

    pub enum RequestStatus {
        Pending = "pending",
        Resolved = "resolved",
        Expired = "expired",
        Cancelled = "cancelled",
    }
}
