//! A recipient's Web Push subscriptions. They receive answer links, so only the member adds one.

use liaison_asks_api::{Fault, RecipientId};
use liaison_platform::db::Db;
use liaison_types::Time;
use url::Url;

use super::{DeviceAttempt, SubscriptionId, channels::encryption::ReceiverKeys, guard};
use crate::{
    auth::revocation,
    context::Context,
    directory::recipients,
    error::{Error, Result},
    limits, store,
    tenant::Tenant,
};

pub struct Subscription {
    pub id: SubscriptionId,
    pub endpoint: Url,
    pub keys: ReceiverKeys,
    pub created_at: Time,
    pub last_attempt: Option<DeviceAttempt>,
}

/// A browser has one endpoint, whoever is signed in. It belongs to the member who registered it last.
pub async fn add(
    cx: &Context,
    tenant: &Tenant,
    member: &str,
    endpoint: String,
    keys: ReceiverKeys,
    token_id: Option<&str>,
) -> Result<Subscription> {
    keys.check()?;
    let endpoint = guard::parse(endpoint).map_err(about_endpoint)?;
    cx.guard.admit(&endpoint).await.map_err(about_endpoint)?;
    let new = Subscription {
        id: SubscriptionId::fresh(),
        endpoint,
        keys,
        created_at: Time::now(),
        last_attempt: None,
    };
    let saving = cx.db.write(async |tx| {
        let owner = recipients::find_or_create(cx, tx, tenant, member).await?.id;
        revocation::require_not_just_ended(tx, owner, token_id).await?;
        let id = store::subscriptions::save(tx, owner, &new, token_id).await?;
        if store::subscriptions::list(tx, owner).await?.len() as i64 > limits::SUBSCRIPTIONS {
            return Err(Error::Quota(limits::SUBSCRIPTIONS, "push subscriptions"));
        }
        Ok(id)
    });
    Ok(Subscription { id: saving.await?, ..new })
}

pub async fn list(db: &Db, owner: RecipientId) -> Result<Vec<Subscription>> {
    Ok(db.read(async |conn| store::subscriptions::list(conn, owner).await).await?)
}

pub async fn remove(db: &Db, owner: RecipientId, id: SubscriptionId) -> Result<()> {
    let existed = db.write(async |tx| store::subscriptions::delete(tx, owner, id).await).await?;
    if existed { Ok(()) } else { Err(Error::NotFound("subscription")) }
}

/// The guard's errors name the field `url`.
fn about_endpoint(error: Error) -> Error {
    match error {
        Error::Invalid(fault) => Fault { param: "endpoint".into(), ..fault }.into(),
        other => other,
    }
}
