//! Settling an ask with a decision, and signing the receipt. Every resolution is made here.

use liaison_asks_api::{EventType, Receipt, Status, Verdict, digest};
use liaison_platform::{
    Id,
    db::{Db, Result, Tx},
    keys::{Es256, Purpose},
};
use liaison_proto::ask as pb;

use crate::{Asks, error::damaged, message::Message, store};

pub const KEY: Purpose = Purpose("receipt");

/// Signs receipts with a new key from now on, and returns its id. The old key stays in the JWKS.
pub async fn rotate_receipt_key(db: &Db) -> Result<String> {
    Es256::rotate(db, KEY).await.map(|key| key.id)
}

/// Who gave an answer, and how that is known.
#[derive(Clone)]
pub struct Responder {
    pub actor: pb::Actor,
    pub via: String,
    pub assurance: String,
    pub asserted_by: Option<String>,
}

impl Responder {
    pub fn new(actor: pb::Actor, via: &str, assurance: &str) -> Self {
        Self { actor, via: via.into(), assurance: assurance.into(), asserted_by: None }
    }

    pub fn expiry() -> Self {
        Self::new(pb::Actor { r#type: "system".into(), id: "system".into(), name: None }, "expiry", "system")
    }
}

impl Asks {
    /// The caller holds the ask's lock, and has seen that nothing else settled it.
    pub(crate) async fn resolve(
        &self,
        tx: &mut Tx,
        ask: &mut Message,
        verdict: &Verdict,
        witness: Responder,
        grant: Option<pb::Grant>,
    ) -> Result<()> {
        let Responder { actor, via, assurance, asserted_by } = witness;
        let receipt = Receipt {
            iss: self.config.issuer.clone(),
            iat: tx.now().unix_seconds(),
            jti: Id::random().to_string(),
            sub: ask.id.to_string(),
            org: ask.origin.tenant.org().into(),
            livemode: ask.origin.tenant.is_live(),
            operation: ask.record.operation.clone(),
            req_digest: ask.record.digest.clone().ok_or_else(|| damaged("digest"))?,
            decision: verdict.decision.to_string(),
            responded_by: actor.id.clone(),
            via,
            assurance,
            answer_digest: digest::of_answer(&verdict.answer),
        };
        let by_system = actor.r#type == "system";
        ask.record.resolution = Some(pb::Resolution {
            receipt: Es256::current(tx, KEY).await?.sign(Receipt::TYPE, &receipt)?,
            decision: receipt.decision,
            answer: store::json(&verdict.answer).into(),
            grant,
            correct: verdict.correct,
            source: actor.r#type.clone(),
            via: receipt.via,
            assurance: receipt.assurance,
            responded_by: Some(actor),
            asserted_by,
            responded_at: Some(tx.now().into()),
        });
        let (status, event) = match by_system {
            true => (Status::Expired, EventType::MessageExpired),
            false => (Status::Answered, EventType::MessageAnswered),
        };
        ask.settle(status, tx.now());
        self.record(tx, ask, event).await
    }

    pub(crate) async fn receipt_keys(&self) -> Result<Vec<u8>> {
        Ok(store::json(&self.db.read(async |conn| Es256::published(conn, KEY).await).await?))
    }
}
