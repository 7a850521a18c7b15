//! The browsers that a recipient's notifications go to. They get answer links, so only the member adds one.

use liaison_asks_api::Fault;
use liaison_platform::Time;
use url::Url;

use super::{ReceiverKeys, guard};
use crate::{
    Asks, access,
    error::{Error, Result},
    limits, store,
    tenant::Tenant,
};

liaison_platform::prefixed_ids! {
    SubscriptionId = "sub_";
}

pub struct Subscription {
    pub id: SubscriptionId,
    pub endpoint: Url,
    pub keys: ReceiverKeys,
    pub created_at: Time,
}

/// The guard calls every URL `url`.
fn of_endpoint(error: Error) -> Error {
    match error {
        Error::Invalid(fault) => Fault { param: "endpoint".into(), ..fault }.into(),
        other => other,
    }
}

impl Asks {
    /// A browser has one endpoint, whoever is signed in. It goes to the member who registered it last.
    pub(crate) async fn subscribe(
        &self,
        tenant: &Tenant,
        member: &str,
        endpoint: String,
        keys: ReceiverKeys,
        token_id: Option<&str>,
    ) -> Result<Subscription> {
        keys.check()?;
        let endpoint = guard::parse(endpoint).map_err(of_endpoint)?;
        self.guard().admit(&endpoint).await.map_err(of_endpoint)?;
        let new = Subscription { id: SubscriptionId::fresh(), endpoint, keys, created_at: Time::now() };
        let saving = self.db.write(async |tx| {
            let owner = self.ensure_recipient(tx, tenant, member).await?.id;
            access::require_not_just_ended(tx, owner, token_id).await?;
            let id = store::subscriptions::save(tx, &owner.to_string(), &new, token_id).await?;
            if store::subscriptions::list(tx, &owner.to_string()).await?.len() as i64 > limits::SUBSCRIPTIONS
            {
                return Err(Error::Quota(limits::SUBSCRIPTIONS, "push subscriptions"));
            }
            Ok(id)
        });
        Ok(Subscription { id: saving.await?, ..new })
    }

    pub(crate) async fn subscriptions(&self, owner: &str) -> Result<Vec<Subscription>> {
        Ok(self.db.read(async |conn| store::subscriptions::list(conn, owner).await).await?)
    }

    /// False if there was none.
    pub(crate) async fn unsubscribe(&self, owner: &str, id: SubscriptionId) -> Result<bool> {
        Ok(self.db.write(async |tx| store::subscriptions::delete(tx, owner, id).await).await?)
    }
}
