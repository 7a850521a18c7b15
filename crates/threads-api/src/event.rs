//! The 22 kinds of event in a thread.

use liaison_types::bounded::{Filled, List, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::values::*;

/// The most characters in one part.
const PART_CHARS: usize = 32_000;
/// The most parts in one event.
const PARTS: usize = 20;
const CUT: &str = "\n[The rest is too long for a thread.]";

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase", deny_unknown_fields)]
#[schemars(rename = "TypedEvent")]
pub enum Event {
    // From either side.
    Message {
        parts: Vec<Part>,
    },

    // From the caller.
    ActionRequest {
        capability_id: String,
        arguments: Map<String, Value>,
        account_id: Option<String>,
        operation_id: Option<Handle>,
    },
    ActionConfirmation {
        request_id: Handle,
        request_digest: String,
        request_revision: u64,
    },
    ApprovalConfirmation {
        request_id: Handle,
        request_digest: String,
        request_revision: u64,
        decision: ApprovalDecision,
    },
    CompletionConfirmation {
        request_id: Handle,
        request_digest: String,
        request_revision: u64,
    },
    CancellationRequest {
        operation_id: Handle,
    },

    // From the provider.
    ApprovalRequest {
        operation_id: Handle,
        reason: Filled<2000>,
        expires_at: Timestamp,
    },
    AuthenticationRequired {
        operation_id: Handle,
        target_ai_id: Handle,
        scopes: List<Text<200>, 0, 50>,
        account_id: Option<Handle>,
        expires_at: Option<Timestamp>,
    },
    AuthenticationRequest {
        authentication_request_id: Handle,
        operation_id: Handle,
        target_ai_id: Handle,
        auth_type: AuthType,
        resource: Uri,
        scopes: List<Filled<200>, 0, 50>,
        account_id: Option<Handle>,
    },
    AuthenticationConfirmation {
        request_id: Handle,
        operation_id: Handle,
        account_id: Handle,
    },
    PaymentRequest {
        payment_request_id: Handle,
        operation_id: Handle,
        amount_minor: Amount,
        currency: Currency,
        payee_id: Handle,
        payee_name: Filled<200>,
        expires_at: Timestamp,
        accepted_methods: List<PaymentMethod, 1, 8>,
    },
    PaymentConfirmation {
        payment_request_id: Handle,
        receipt_id: Handle,
        operation_id: Handle,
    },
    PaymentStatus {
        payment_request_id: Handle,
        operation_id: Handle,
        status: PaymentStatus,
        refund_amount_minor: Option<Amount>,
        pending_refund_amount_minor: Option<Amount>,
        failed_refund_amount_minor: Option<Amount>,
        dispute_amount_minor: Option<Amount>,
        dispute_status: Option<DisputeStatus>,
    },
    CancellationConfirmation {
        operation_id: Handle,
        provider_receipt_id: Handle,
    },
    DeliveryStatus {
        message_id: Handle,
        status: DeliveryStatus,
    },
    Error {
        code: Handle,
        retryable: bool,
        operation_id: Option<Handle>,
    },

    // From Liaison, about what it has recorded.
    Status {
        operation_id: Handle,
        status: OperationProgress,
    },
    Result {
        operation_id: Handle,
        parts: Vec<Part>,
        #[serde(default, deserialize_with = "present")]
        data: Option<Value>,
    },
    CompletionRequest {
        operation_id: Handle,
    },
    ActionWithdrawn {
        operation_id: Handle,
    },
    ApprovalExpired {
        request_id: Handle,
        operation_id: Handle,
    },
    PaymentExpired {
        payment_request_id: Handle,
        operation_id: Handle,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase", deny_unknown_fields)]
#[schemars(rename = "ThreadPart")]
pub enum Part {
    Text { text: String },
    Image { asset_id: String },
    Audio { asset_id: String },
    Video { asset_id: String },
    File { asset_id: String },
}

/// Keeps a JSON null apart from an absent field.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl Part {
    /// The text and then the assets, in no more parts than an event may have. Text that is cut says so.
    pub fn all(mut text: &str, mut assets: Vec<Self>) -> Vec<Self> {
        assets.truncate(PARTS - usize::from(!text.is_empty()));
        let split = |text: &str, chars| text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at);
        let mut parts = Vec::new();
        while !text.is_empty() {
            let (part, rest) = text.split_at(split(text, PART_CHARS));
            if !rest.is_empty() && parts.len() + 1 + assets.len() == PARTS {
                parts.push(Self::Text { text: [&part[..split(part, PART_CHARS - CUT.len())], CUT].concat() });
                break;
            }
            parts.push(Self::Text { text: part.into() });
            text = rest;
        }
        parts.extend(assets);
        parts
    }

    pub fn asset(kind: AssetType, asset_id: String) -> Self {
        match kind {
            AssetType::Image => Self::Image { asset_id },
            AssetType::Audio => Self::Audio { asset_id },
            AssetType::Video => Self::Video { asset_id },
            AssetType::File => Self::File { asset_id },
        }
    }
}

impl Event {
    /// Whether only a caller sends this kind. False for a message, which either side can send.
    pub fn is_from_caller(&self) -> bool {
        matches!(
            self,
            Self::ActionRequest { .. }
                | Self::ActionConfirmation { .. }
                | Self::ApprovalConfirmation { .. }
                | Self::CompletionConfirmation { .. }
                | Self::CancellationRequest { .. }
        )
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("its keys are all strings")
    }
}
