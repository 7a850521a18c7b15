//! What a receipt says. It holds digests and no content, so it outlives erasure.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub iss: String,
    pub iat: i64,
    pub jti: String,
    /// The message's id.
    pub sub: String,
    pub org: String,
    pub livemode: bool,
    /// The operation that the ask was for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    pub req_digest: String,
    pub decision: String,
    /// A recipient's id, or `system`.
    pub responded_by: String,
    pub via: String,
    pub assurance: String,
    pub answer_digest: String,
}

impl Receipt {
    /// The `typ` of its header, which no other token has.
    pub const TYPE: &str = "liaison-receipt+jwt";
}
