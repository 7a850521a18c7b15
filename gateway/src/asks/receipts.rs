//! The public keys of receipts.

use axum::{Json, extract::State};
use liaison_proto::ask::{GetReceiptKeysRequest, message_service_client::MessageServiceClient};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Problem;
use crate::Shared;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct JwkSet {
    /// The newest first. A retired key stays for good.
    keys: Vec<Map<String, Value>>,
}

pub async fn keys(State(gateway): State<Shared>) -> Result<Json<JwkSet>, Problem> {
    let keys = MessageServiceClient::new(gateway.peers.ask.clone())
        .get_receipt_keys(GetReceiptKeysRequest {})
        .await?;
    Ok(Json(serde_json::from_str(&keys.into_inner().jwks)?))
}
