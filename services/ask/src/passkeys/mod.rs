//! A recipient's passkeys. IdempotentRequest there is one, a token alone can neither add nor remove any.

mod webauthn;

use aws_lc_rs::digest::{SHA256, digest};
use bytes::Bytes;
use liaison_asks_api::{Assertion, Fault, RecipientId};
use liaison_platform::{
    Time,
    db::{self, Db, Tx},
    keys::random,
};
use liaison_proto::ask as pb;
pub use webauthn::RelyingParty;

use crate::{
    Asks,
    error::{Error, Result},
    limits,
    message::Message,
    store,
    tenant::Tenant,
};

pub struct Passkey {
    pub id: Bytes,
    pub name: String,
    pub public_key: Bytes,
    /// Its COSE number.
    pub algorithm: i64,
    pub sign_count: i64,
    pub created_at: Time,
}

/// For the operator, when a member has lost theirs. Returns how many there were.
pub async fn reset_passkeys(db: &Db, org: &str, member: &str) -> db::Result<u64> {
    db.write(async |tx| store::passkeys::delete_all(tx, &Tenant::new(org, true), member).await).await
}

fn refusal(fault: Fault) -> Error {
    Error::BadAssertion(fault.inside("assertion"))
}

impl Asks {
    pub(crate) async fn passkeys(&self, owner: RecipientId) -> Result<Vec<Passkey>> {
        Ok(self
            .db
            .read(async |conn| store::passkeys::list(conn, owner, &self.relying_party.id).await)
            .await?)
    }

    pub(crate) async fn passkey_challenge(&self, tenant: &Tenant, member: &str) -> Result<Vec<u8>> {
        let challenge = random::<32>();
        let saving = self.db.write(async |tx| {
            let owner = self.ensure_recipient(tx, tenant, member).await?.id;
            store::recipients::lock(tx, owner).await?;
            let expires_at = tx.now() + limits::CHALLENGE;
            store::passkeys::add_challenge(tx, owner, &challenge, expires_at, limits::CHALLENGES).await
        });
        saving.await?;
        Ok(challenge.into())
    }

    pub(crate) async fn add_passkey(
        &self,
        owner: RecipientId,
        new: &pb::CreatePasskeyRequest,
    ) -> Result<Passkey> {
        let (rp_id, registration) = (&self.relying_party.id, self.relying_party.check_registration(new)?);
        let adding = self.db.write(async |tx| {
            begin_change(tx, owner, &registration.challenge).await?;
            let existing = store::passkeys::list(tx, owner, rp_id).await?;
            if !existing.is_empty() {
                let missing =
                    Error::AssuranceRequired("Adding a passkey takes an assertion by one that you have.");
                self.verify(tx, owner, new.assertion.as_ref().ok_or(missing)?, &registration.challenge)
                    .await?;
            }
            if existing.iter().any(|passkey| passkey.id == new.id) {
                return Err(Error::PasskeyExists);
            } else if existing.len() as i64 >= limits::PASSKEYS {
                return Err(Error::Quota(limits::PASSKEYS, "passkeys"));
            }
            let passkey = Passkey {
                id: new.id.clone(),
                name: new.name.clone(),
                public_key: new.public_key.clone(),
                algorithm: new.algorithm,
                sign_count: registration.sign_count,
                created_at: tx.now(),
            };
            store::passkeys::insert(tx, owner, rp_id, &passkey).await?;
            Ok(passkey)
        });
        adding.await
    }

    pub(crate) async fn remove_passkey(
        &self,
        owner: RecipientId,
        request: &pb::DeletePasskeyRequest,
    ) -> Result<()> {
        let missing = Error::AssuranceRequired("Removing a passkey takes an assertion by one that you have.");
        let assertion = request.assertion.as_ref().ok_or(missing)?;
        let removing = self.db.write(async |tx| {
            begin_change(tx, owner, &request.challenge).await?;
            self.verify(tx, owner, assertion, &request.challenge).await?;
            let was_there = store::passkeys::delete(tx, owner, &self.relying_party.id, &request.id).await?;
            if was_there { Ok(()) } else { Err(Error::NotFound("passkey")) }
        });
        removing.await
    }

    /// Checks the JSON of the assertion in an answer. Its challenge has the ask's id, since two asks can have one
    /// digest. It needs no nonce, since an ask is answered once.
    pub(crate) async fn verify_answer(
        &self,
        tx: &mut Tx,
        owner: RecipientId,
        ask: &Message,
        json: &str,
    ) -> Result<()> {
        let assertion: Assertion = liaison_asks_api::read(json.as_bytes()).map_err(refusal)?;
        let subject = format!("{}.{}", ask.id, ask.record.digest.as_deref().unwrap_or_default());
        self.verify(tx, owner, &assertion.into(), digest(&SHA256, subject.as_bytes()).as_ref()).await
    }

    async fn verify(
        &self,
        tx: &mut Tx,
        owner: RecipientId,
        assertion: &pb::Assertion,
        challenge: &[u8],
    ) -> Result<()> {
        let party = &self.relying_party;
        let passkey = store::passkeys::lock(tx, owner, &party.id, &assertion.id).await?;
        let passkey = passkey.ok_or_else(|| refusal(Fault::new("id", "is not one of your passkeys")))?;
        let count = party.check_assertion(&passkey, assertion, challenge).map_err(refusal)?;
        Ok(store::passkeys::set_count(tx, owner, &party.id, &passkey.id, count).await?)
    }
}

/// Spends the challenge. Changes go one at a time, so of two first passkeys the later one sees the earlier.
async fn begin_change(tx: &mut Tx, owner: RecipientId, challenge: &[u8]) -> Result<()> {
    store::recipients::lock(tx, owner).await?;
    if store::passkeys::take_challenge(tx, owner, challenge).await? {
        Ok(())
    } else {
        Err(Error::StaleChallenge)
    }
}
