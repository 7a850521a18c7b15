//! Small values that many shapes share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// RFC 3339, in UTC.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(inline, extend("format" = "date-time"))]
pub struct Timestamp(String);

/// Always with six decimals, so that the text sorts as the time does.
impl From<prost_types::Timestamp> for Timestamp {
    fn from(time: prost_types::Timestamp) -> Self {
        Self(format!("{:.6}", jiff::Timestamp::new(time.seconds, time.nanos).unwrap_or_default()))
    }
}

/// For a time that the proto always sets.
impl From<Option<prost_types::Timestamp>> for Timestamp {
    fn from(time: Option<prost_types::Timestamp>) -> Self {
        time.unwrap_or_default().into()
    }
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub enum JsonRpcVersion {
    #[default]
    #[serde(rename = "2.0")]
    Two,
}
