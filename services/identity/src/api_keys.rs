//! API keys. Only a hash is stored; a key is random enough to need no salt.

use liaison_auth::{Principal, Target};
use liaison_platform::db::Db;
use liaison_proto::identity::ApiKey;
use liaison_types::{Id, Time, hash, random};

use crate::{
    error::{Error, Result},
    revoke, store,
};

const HINT_CHARS: usize = 4;

pub struct KeyRecord {
    pub key: ApiKey,
    /// The key's last characters, by which its holder can find it in a list.
    pub hint: String,
    pub created_at: Time,
    pub revoked_at: Option<Time>,
}

pub struct ApiKeys<'a>(pub &'a Db);

impl ApiKeys<'_> {
    /// Stores `key` under a new id, and returns the secret, which cannot be had again.
    pub async fn create(&self, key: ApiKey) -> Result<String> {
        let mode = if key.livemode { "live" } else { "test" };
        let secret = format!("{}{mode}_{}", Principal::KEY_PREFIX, hash::hex(random::<24>()));
        let key = ApiKey { id: format!("{}{}", Principal::KEY_ID_PREFIX, Id::sorted()), ..key };
        let (hash, hint) = (hash::sha256(secret.as_bytes()), &secret[secret.len() - HINT_CHARS..]);
        self.0.write(async |tx| store::api_keys::insert(tx, &key, &hash, hint).await).await?;
        Ok(secret)
    }

    /// Oldest first, revoked ones too.
    pub async fn list(&self, org: Option<&str>) -> Result<Vec<KeyRecord>> {
        Ok(self.0.read(async |conn| store::api_keys::list(conn, org).await).await?)
    }

    /// Takes a key's id, or the key itself. Returns its id, or `None` if there is no such key.
    pub async fn revoke(&self, id_or_secret: &str) -> Result<Option<String>> {
        let hash = hash::sha256(id_or_secret.as_bytes());
        let revoke = self.0.write(async |tx| {
            let id = store::api_keys::revoke(tx, id_or_secret, &hash).await?;
            if let Some(id) = &id {
                // The key's own row refuses new requests. This ends those that are open.
                let now = tx.now();
                revoke::block(tx, &Target::api_key(id), now).await?;
            }
            Ok(id)
        });
        revoke.await
    }

    pub(crate) async fn authenticate(&self, secret: &str) -> Result<ApiKey> {
        let hash = hash::sha256(secret.as_bytes());
        match self.0.read(async |conn| store::api_keys::find(conn, &hash).await).await? {
            Some(KeyRecord { key, revoked_at: None, .. }) => Ok(key),
            Some(_) => Err(Error::bad_token("is a key that was revoked")),
            None => Err(Error::bad_token("is not a key of this server")),
        }
    }
}
