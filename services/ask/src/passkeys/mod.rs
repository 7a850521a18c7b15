//! A recipient's passkeys. Once there is one, a token alone can neither add nor remove any.

mod webauthn;

use aws_lc_rs::digest::{SHA256, digest};
use bytes::Bytes;
use liaison_asks_api::{Fault, RecipientId};
use liaison_platform::db::{self, Db, Tx};
use liaison_types::{Time, random};
pub use webauthn::{Assertion, NewPasskey, RelyingParty};

use crate::{
    context::Context,
    directory::recipients,
    error::{Error, Result},
    limits,
    messages::{Message, ask::AssertionCheck},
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
    db.write(async |tx| store::passkeys::delete_all(tx, &Tenant::live(org), member).await).await
}

pub async fn list(cx: &Context, owner: RecipientId) -> Result<Vec<Passkey>> {
    Ok(cx.db.read(async |conn| store::passkeys::list(conn, owner, &cx.relying_party.id).await).await?)
}

pub async fn create_challenge(cx: &Context, tenant: &Tenant, member: &str) -> Result<Vec<u8>> {
    let challenge = random::<32>();
    cx.db
        .write(async |tx| {
            let owner = recipients::find_or_create(cx, tx, tenant, member).await?.id;
            store::recipients::lock(tx, owner).await?;
            let expires_at = tx.now() + limits::CHALLENGE_TTL;
            store::passkeys::add_challenge(tx, owner, &challenge, expires_at, limits::CHALLENGES).await?;
            Ok(challenge.into())
        })
        .await
}

pub async fn add(
    cx: &Context,
    owner: RecipientId,
    new: &NewPasskey,
    assertion: Option<&Assertion>,
) -> Result<Passkey> {
    let (rp_id, registration) = (&cx.relying_party.id, cx.relying_party.check_registration(new)?);
    cx.db
        .write(async |tx| {
            spend_challenge(tx, owner, &registration.challenge).await?;
            let existing = store::passkeys::list(tx, owner, rp_id).await?;
            if !existing.is_empty() {
                let missing =
                    Error::AssuranceRequired("Adding a passkey takes an assertion by one that you have.");
                verify(cx, tx, owner, assertion.ok_or(missing)?, &registration.challenge).await?;
            }
            if existing.iter().any(|passkey| passkey.id == new.id) {
                return Err(Error::PasskeyExists);
            } else if existing.len() as i64 >= limits::PASSKEYS {
                return Err(Error::Quota(limits::PASSKEYS, "passkeys"));
            }
            let passkey = Passkey {
                id: new.id.clone(),
                name: new.name.to_string(),
                public_key: new.public_key.clone(),
                algorithm: new.algorithm,
                sign_count: registration.sign_count,
                created_at: tx.now(),
            };
            store::passkeys::insert(tx, owner, rp_id, &passkey).await?;
            Ok(passkey)
        })
        .await
}

pub async fn remove(
    cx: &Context,
    owner: RecipientId,
    id: &[u8],
    challenge: &[u8],
    assertion: Option<&Assertion>,
) -> Result<()> {
    let assertion = assertion
        .ok_or(Error::AssuranceRequired("Removing a passkey takes an assertion by one that you have."))?;
    cx.db
        .write(async |tx| {
            spend_challenge(tx, owner, challenge).await?;
            verify(cx, tx, owner, assertion, challenge).await?;
            let existed = store::passkeys::delete(tx, owner, &cx.relying_party.id, id).await?;
            if existed { Ok(()) } else { Err(Error::NotFound("passkey")) }
        })
        .await
}

/// Checks the JSON of the assertion in an answer. Its challenge has the ask's id, since two asks can have one digest.
/// It needs no nonce, since an ask is answered once.
pub async fn check_answer(
    cx: &Context,
    tx: &mut Tx,
    owner: RecipientId,
    ask: &Message,
    json: &str,
) -> Result<AssertionCheck> {
    let challenge = digest(&SHA256, format!("{}.{}", ask.id, ask.digest.as_deref().unwrap_or("")).as_bytes());
    let verified = match liaison_asks_api::read::<liaison_asks_api::Assertion>(json.as_bytes()) {
        Ok(assertion) => verify(cx, tx, owner, &assertion.into(), challenge.as_ref()).await,
        Err(fault) => Err(bad_assertion(fault)),
    };
    match verified {
        Ok(()) => Ok(AssertionCheck::Verified),
        Err(Error::BadAssertion(fault)) => Ok(AssertionCheck::Refused(fault)),
        Err(error) => Err(error),
    }
}

async fn verify(
    cx: &Context,
    tx: &mut Tx,
    owner: RecipientId,
    assertion: &Assertion,
    challenge: &[u8],
) -> Result<()> {
    let party = &cx.relying_party;
    let passkey = store::passkeys::lock(tx, owner, &party.id, &assertion.id).await?;
    let passkey = passkey.ok_or_else(|| bad_assertion(Fault::new("id", "is not one of your passkeys")))?;
    let count = party.check_assertion(&passkey, assertion, challenge).map_err(bad_assertion)?;
    Ok(store::passkeys::set_count(tx, owner, &party.id, &passkey.id, count).await?)
}

fn bad_assertion(fault: Fault) -> Error {
    Error::BadAssertion(fault.inside("assertion"))
}

/// The recipient's lock serialises changes, so of two first passkeys the later one sees the earlier.
async fn spend_challenge(tx: &mut Tx, owner: RecipientId, challenge: &[u8]) -> Result<()> {
    store::recipients::lock(tx, owner).await?;
    if store::passkeys::take_challenge(tx, owner, challenge).await? {
        Ok(())
    } else {
        Err(Error::StaleChallenge)
    }
}
