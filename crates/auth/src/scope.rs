//! What an API key may do.

use liaison_proto::identity::ApiKey;
use liaison_types::UnknownVariant;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray, VariantNames};

/// Something that an API key may do.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    VariantNames,
)]
#[strum(parse_err_ty = UnknownVariant, parse_err_fn = unknown)]
pub enum Scope {
    #[serde(rename = "messages:read")]
    #[strum(serialize = "messages:read")]
    MessagesRead,
    #[serde(rename = "messages:write")]
    #[strum(serialize = "messages:write")]
    MessagesWrite,
    #[serde(rename = "messages:urgent")]
    #[strum(serialize = "messages:urgent")]
    MessagesUrgent,
    #[serde(rename = "responses:delegate")]
    #[strum(serialize = "responses:delegate")]
    ResponsesDelegate,
    #[serde(rename = "threads:write")]
    #[strum(serialize = "threads:write")]
    ThreadsWrite,
    #[serde(rename = "webhooks:write")]
    #[strum(serialize = "webhooks:write")]
    WebhooksWrite,
    #[serde(rename = "org:write")]
    #[strum(serialize = "org:write")]
    OrgWrite,
    #[serde(rename = "operations:read")]
    #[strum(serialize = "operations:read")]
    OperationsRead,
}

fn unknown(_: &str) -> UnknownVariant {
    UnknownVariant(<Scope as VariantNames>::VARIANTS)
}

impl Scope {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Whether a key gets it when no scopes are named.
    pub fn is_default(self) -> bool {
        !matches!(
            self,
            Self::MessagesUrgent | Self::ResponsesDelegate | Self::OrgWrite | Self::OperationsRead
        )
    }

    pub fn is_held_by(self, key: &ApiKey) -> bool {
        key.scopes.iter().any(|scope| scope == self.as_str())
    }
}
