//! Where a recipient's notifications go. They carry answer links, so only the member sets or reads this.

use liaison_asks_api::RecipientId;
use liaison_platform::{Id, Time};
use url::Url;

use super::Channel;
use crate::{
    Asks, access,
    error::{Error, Result},
    store,
    tenant::Tenant,
};

pub struct Device {
    pub id: Id,
    pub url: Url,
    /// What the push server wants of a publisher.
    pub token: Option<String>,
    pub updated_at: Time,
}

impl Asks {
    pub(crate) async fn set_device(
        &self,
        tenant: &Tenant,
        member: &str,
        channel: Channel,
        url: Url,
        token: Option<String>,
        token_id: Option<&str>,
    ) -> Result<Device> {
        self.guard().admit(&url).await?;
        let device = Device { id: Id::random(), url, token, updated_at: Time::now() };
        let saving = self.db.write(async |tx| {
            let recipient = self.ensure_recipient(tx, tenant, member).await?;
            access::require_not_just_ended(tx, recipient.id, token_id).await?;
            Ok::<_, Error>(store::devices::save(tx, recipient.id, channel, &device, token_id).await?)
        });
        saving.await?;
        Ok(device)
    }

    pub(crate) async fn device(&self, recipient: RecipientId, channel: Channel) -> Result<Option<Device>> {
        Ok(self.db.read(async |conn| store::devices::find(conn, recipient, channel).await).await?)
    }

    pub(crate) async fn remove_device(&self, recipient: RecipientId, channel: Channel) -> Result<()> {
        Ok(self.db.write(async |tx| store::devices::delete(tx, recipient, channel).await).await?)
    }
}
