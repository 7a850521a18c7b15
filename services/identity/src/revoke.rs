//! Ending access: of one token, of a member, or of all of Liaison's own tokens.
//!
//! The functions for operators' commands return only after `Revocations::PROPAGATION`. By then the servers refuse
//! what has ended, and a new token's `iat`, which counts whole seconds, is past the cutoff.

use std::time::Duration;

use liaison_auth::{Revocation, Revocations, Target};
use liaison_platform::{
    db::{self, Db, Tx},
    keys::Es256,
};
use liaison_types::Time;
use tokio::time::sleep;

use crate::{Holder, Tokens, error::Result, store, tokens::SIGNING_KEY};

/// How long a revocation is kept after its token expires, to cover open calls and clock skew.
const RETENTION_MARGIN: Duration = Duration::from_hours(1);

/// Blocks `target` until `refused_from`, when it becomes invalid anyway.
pub(crate) async fn block(tx: &mut Tx, target: &Target, refused_from: Time) -> db::Result<()> {
    let expires_at = Some(refused_from.max(tx.now()) + RETENTION_MARGIN);
    let revocation = Revocation { cutoff: tx.now(), blocked: true, expires_at };
    store::revocations::save(tx, target, revocation).await
}

/// Ends one of Liaison's own tokens, even one that has ended already, and returns whose it was.
pub async fn revoke_token(db: &Db, tokens: &Tokens, token: &str) -> Result<Holder> {
    let (holder, expires_at) = tokens.identify(token)?;
    db.write(async |tx| block(tx, &Target::token(token), expires_at).await).await?;
    sleep(Revocations::PROPAGATION).await;
    Ok(holder)
}

/// Ends all of Liaison's own tokens and sign-in links, and returns the id of the key that signs from now on.
pub async fn rotate_token_key(db: &Db) -> Result<String> {
    let rotating = db.write(async |tx| {
        store::revocations::lock(tx).await?;
        let retired = Es256::current(tx, SIGNING_KEY).await?;
        let id = Es256::replace(tx, SIGNING_KEY).await?;
        store::links::delete_all(tx).await?;
        let revocation = Revocation { cutoff: tx.now(), blocked: true, expires_at: None };
        store::revocations::save(tx, &Target::signing_key(&retired.id), revocation).await.map(|()| id)
    });
    let id = rotating.await?;
    sleep(Revocations::PROPAGATION).await;
    db.scrub().await?;
    Ok(id)
}

/// Ends the tokens and sign-in links that a member has now, the issuer's tokens too. Later ones work, unless the
/// member is disabled.
pub async fn end_member_tokens(db: &Db, org: &str, member: &str) -> Result<()> {
    cut_off(db, org, member, NewTokens::Allowed).await
}

/// The same, and refuses later ones until `enable_member`.
pub async fn disable_member(db: &Db, org: &str, member: &str) -> Result<()> {
    cut_off(db, org, member, NewTokens::Refused).await
}

/// Returns whether the member was disabled. Their tokens from before that stay ended.
pub async fn enable_member(db: &Db, org: &str, member: &str) -> Result<bool> {
    let target = Target::member(org, member);
    let enabling = db.write(async |tx| {
        store::revocations::lock(tx).await?;
        let Some(disabled) = store::revocations::find(tx, &target).await?.filter(|it| it.blocked) else {
            return Ok(false);
        };
        store::revocations::save(tx, &target, Revocation { blocked: false, ..disabled }).await.map(|()| true)
    });
    let was_disabled = enabling.await?;
    if was_disabled {
        sleep(Revocations::PROPAGATION).await;
    }
    Ok(was_disabled)
}

pub async fn is_disabled(db: &Db, org: &str, member: &str) -> Result<bool> {
    let target = Target::member(org, member);
    let revocation = db.read(async |conn| store::revocations::find(conn, &target).await).await?;
    Ok(revocation.is_some_and(|revocation| revocation.blocked))
}

#[derive(PartialEq)]
enum NewTokens {
    Allowed,
    Refused,
}

async fn cut_off(db: &Db, org: &str, member: &str, new_tokens: NewTokens) -> Result<()> {
    let target = Target::member(org, member);
    let ending = db.write(async |tx| {
        store::revocations::lock(tx).await?;
        let earlier = store::revocations::find(tx, &target).await?;
        let next_second = Time::from_unix_seconds(tx.now().unix_seconds() + 1);
        let revocation = Revocation {
            cutoff: earlier.map_or(next_second, |earlier| earlier.cutoff.max(next_second)),
            blocked: new_tokens == NewTokens::Refused || earlier.is_some_and(|earlier| earlier.blocked),
            // The lifetime of OIDC tokens is unknown, so this is kept for ever.
            expires_at: None,
        };
        store::links::delete_of(tx, org, member).await?;
        store::revocations::save(tx, &target, revocation).await
    });
    ending.await?;
    sleep(Revocations::PROPAGATION).await;
    Ok(())
}
