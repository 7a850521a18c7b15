//! Signing receipts, and the keys that sign them.

use liaison_asks_api::Receipt;
use liaison_platform::{
    db::{Db, Result, Tx},
    keys::{Es256, Purpose},
};
use liaison_types::Id;

use super::Message;
use crate::{context::Context, error::damaged};

pub const KEY: Purpose = Purpose("receipt");

/// Signs later receipts with a new key, and returns its id. The old key stays in the JWKS.
pub async fn rotate_receipt_key(db: &Db) -> Result<String> {
    Es256::rotate(db, KEY).await.map(|key| key.id)
}

/// The JWK Set of every key that has signed receipts.
pub async fn public_keys(db: &Db) -> Result<String> {
    Ok(serde_json::json!(db.read(async |conn| Es256::published(conn, KEY).await).await?).to_string())
}

/// Gives the ask's resolution its receipt.
pub async fn sign(cx: &Context, tx: &mut Tx, ask: &mut Message, answer_digest: String) -> Result<()> {
    let (id, tenant, operation) = (ask.id, ask.origin.tenant.clone(), ask.operation.as_ref().map(|it| it.id));
    let req_digest = ask.digest.clone().ok_or_else(|| damaged("digest"))?;
    let resolution = ask.resolution_mut().ok_or_else(|| damaged("resolution"))?;
    let receipt = Receipt {
        iss: cx.config.issuer.clone(),
        iat: resolution.responded_at.unix_seconds(),
        jti: Id::random().to_string(),
        sub: id.to_string(),
        org: tenant.org().into(),
        livemode: tenant.is_live(),
        operation: operation.map(|id| id.to_string()),
        req_digest,
        decision: resolution.decision.to_string(),
        responded_by: resolution.responder.party.id.clone(),
        via: resolution.responder.via.to_string(),
        assurance: resolution.responder.assurance.to_string(),
        answer_digest,
    };
    resolution.receipt = cx.receipt_key.get(tx).await?.sign(Receipt::TYPE, &receipt)?;
    Ok(())
}
