//! Converts thread events and their enums to and from their protobuf forms, without loss.

use liaison_proto::{
    conversation as pb,
    convert::{Convert, InvalidField, checked},
    convert_enums, convert_oneof, convert_required,
};

use crate::{Event, Part, values::*};

convert_enums! {
    ApprovalDecision = pb::ApprovalDecision { Allow, Deny }
    AssetType = pb::AssetType { Image, Audio, Video, File }
    DeliveryStatus = pb::DeliveryState { Accepted, Delivered, Failed, Unknown }
    DisputeStatus = pb::DisputeStatus {
        WarningNeedsResponse, WarningUnderReview, WarningClosed, NeedsResponse, UnderReview, Won, Lost,
    }
    PaymentMethod = pb::PaymentMethod { Card, Bank, HostedCheckout, Wallet, Mpp, X402, Ucp, Acp }
    PaymentStatus = pb::PaymentState {
        Pending, Failed, Voided, PartiallyRefunded, ReversalPending, ReversalFailed, Disputed, Refunded,
    }
    OperationProgress = pb::OperationProgress { Queued, Running, Waiting, Reconciling }
    RequestStatus = pb::RequestStatus { Pending, Resolved, Expired, Cancelled }
    RequestType = pb::RequestType { Action, Approval, Completion, Authentication, Payment, Question }
}

convert_oneof! {
    Event = pb::TypedEvent in typed_event {
        Message { parts }
        ActionRequest { capability_id, arguments, account_id, operation_id }
        ActionConfirmation { request_id, request_digest, request_revision }
        ApprovalConfirmation { request_id, request_digest, request_revision, decision }
        CompletionConfirmation { request_id, request_digest, request_revision }
        CancellationRequest { operation_id }
        ApprovalRequest { operation_id, reason, expires_at }
        AuthenticationRequired { operation_id, target_ai_id, scopes, account_id, expires_at }
        AuthenticationRequest {
            authentication_request_id, operation_id, target_ai_id, auth_type, resource, scopes, account_id
        }
        AuthenticationConfirmation { request_id, operation_id, account_id }
        PaymentRequest {
            payment_request_id, operation_id, amount_minor, currency, payee_id, payee_name, expires_at,
            accepted_methods
        }
        PaymentConfirmation { payment_request_id, receipt_id, operation_id }
        PaymentStatus {
            payment_request_id, operation_id, status, refund_amount_minor, pending_refund_amount_minor,
            failed_refund_amount_minor, dispute_amount_minor, dispute_status
        }
        CancellationConfirmation { operation_id, provider_receipt_id }
        DeliveryStatus { message_id, status }
        Error { code, retryable, operation_id }
        Status { operation_id, status }
        Result { operation_id, parts, data }
        CompletionRequest { operation_id }
        ActionWithdrawn { operation_id }
        ApprovalExpired { request_id, operation_id }
        PaymentExpired { payment_request_id, operation_id }
    }
}

convert_oneof! {
    Part = pb::Part in part {
        Text { text }
        Image { asset_id }
        Audio { asset_id }
        Video { asset_id }
        File { asset_id }
    }
}

macro_rules! convert_texts {
    ($($type:ty),*) => {$(
        impl Convert<String> for $type {
            fn to_proto(&self) -> String {
                self.to_string()
            }

            fn from_proto(text: String) -> Result<Self, InvalidField> {
                checked(text)
            }
        }
    )*};
}

convert_texts!(AuthType, Currency, Handle, Uri);

impl Convert<i64> for Amount {
    fn to_proto(&self) -> i64 {
        self.parse().expect("it has at most 18 digits")
    }

    fn from_proto(amount: i64) -> Result<Self, InvalidField> {
        checked(amount.to_string())
    }
}

impl Convert<prost_types::Timestamp> for Timestamp {
    fn to_proto(&self) -> prost_types::Timestamp {
        prost_types::Timestamp { seconds: self.0.as_second(), nanos: self.0.subsec_nanosecond() }.normalized()
    }

    fn from_proto(time: prost_types::Timestamp) -> Result<Self, InvalidField> {
        jiff::Timestamp::new(time.seconds, time.nanos)
            .map(Self)
            .map_err(|_| InvalidField::new("is out of range"))
    }
}

convert_required!(Timestamp = prost_types::Timestamp);
