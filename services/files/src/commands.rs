//! Creating, finding, using and deleting files.

use std::time::Duration;

use bytes::Bytes;
use http::Method;
use liaison_proto::files::{SignedUrl, signed_url::Target};
use liaison_types::{Id, Time, text};

use crate::{
    Files,
    error::{Error, Result},
    file::{File, Owner},
    media, storage, store,
};

impl Files {
    pub(crate) async fn create(
        &self,
        owner: &Owner,
        content_type: &str,
        filename: Option<&str>,
    ) -> Result<(File, SignedUrl)> {
        let content_type =
            media::essence(if content_type.is_empty() { media::UNKNOWN } else { content_type });
        if self.config.content_types.is_empty() || !media::is_well_formed(&content_type) {
            return Err(Error::TypeNotAccepted(self.config.accepted_names()));
        }
        filename
            .map(text::check_name)
            .transpose()
            .map_err(|problem| Error::BadField("filename", format!("The filename {problem}.")))?;
        let id = Id::random();
        let upload = self.sign(Method::PUT, id, &storage::upload_key(id)).await?;
        let limit = self.config.max_per_member.get();
        let file = self
            .db
            .write(async |tx| {
                // The owner's lock also keeps racing calls from passing the limit together.
                let created_at = store::owners::next_creation(tx, owner).await?;
                if store::files::count(tx, &owner.org, &owner.principal).await? >= limit.into() {
                    return Err(Error::TooManyFiles(limit));
                }
                let file = File {
                    id,
                    content_type: content_type.clone(),
                    filename: filename.map(String::from),
                    created_at,
                    content: None,
                    declared: None,
                };
                store::files::insert(tx, owner, &file).await?;
                Ok(file)
            })
            .await?;
        Ok((file, upload))
    }

    pub(crate) async fn find(&self, owner: &Owner, id: Id) -> Result<File> {
        self.db.read(async |conn| store::files::find(conn, owner, id).await).await?.ok_or(Error::NotFound)
    }

    pub(crate) async fn find_any_owner(&self, id: Id) -> Result<File> {
        self.db.read(async |conn| store::files::find_any_owner(conn, id).await).await?.ok_or(Error::NotFound)
    }

    /// The file of any member.
    pub(crate) async fn find_shared(&self, id: Id) -> Result<File> {
        Some(self.find_any_owner(id).await?).filter(|file| !file.is_held()).ok_or(Error::NotFound)
    }

    /// Returns a page, and whether there is another.
    pub(crate) async fn list(
        &self,
        owner: &Owner,
        before: Option<Time>,
        limit: i64,
    ) -> Result<(Vec<File>, bool)> {
        let mut files =
            self.db.read(async |conn| store::files::list(conn, owner, before, limit + 1).await).await?;
        let has_more = files.len() as i64 > limit;
        files.truncate(limit as usize);
        Ok((files, has_more))
    }

    /// Counts a use of every file, or of none.
    pub(crate) async fn attach(&self, owner: &Owner, mut ids: Vec<Id>) -> Result<()> {
        // Every transaction then locks them in the same order.
        ids.sort();
        ids.dedup();
        self.db
            .write(async |tx| {
                for id in &ids {
                    if store::files::find(tx, owner, *id).await?.is_none()
                        || !store::files::touch(tx, *id).await?
                    {
                        return Err(Error::NotFound);
                    }
                }
                Ok(())
            })
            .await
    }

    pub(crate) async fn download_url(&self, file: File) -> Result<SignedUrl> {
        let content = file.content.ok_or(Error::NotFound)?;
        // A bucket's own rules may have taken the object.
        self.storage.size(&content.object).await?.ok_or(Error::NotFound)?;
        if !self.db.write(async |tx| store::files::touch(tx, file.id).await).await? {
            return Err(Error::NotFound);
        }
        self.sign(Method::GET, file.id, &content.object).await
    }

    /// Returns the file's size, and its bytes unless they are more than `max_bytes`.
    pub(crate) async fn read(&self, file: &File, max_bytes: u64) -> Result<(u64, Bytes)> {
        let content = file.content.as_ref().ok_or(Error::NotFound)?;
        if content.size > max_bytes {
            return Ok((content.size, Bytes::new()));
        }
        Ok((content.size, self.storage.read(&content.object, 0..content.size).await?))
    }

    pub(crate) async fn delete(&self, owner: &Owner, id: Id) -> Result<()> {
        let file = self.db.write(async |tx| store::files::delete(tx, owner, id).await).await?;
        self.clean_up(self.delete_orphan(&file.ok_or(Error::NotFound)?.key())).await;
        Ok(())
    }

    pub(crate) async fn sign(&self, method: Method, file: Id, key: &str) -> Result<SignedUrl> {
        let lifetime = self.config.url_lifetime();
        // Signatures count whole seconds. Rounded down, the time that the client is told is never too late.
        let expires_at = Time::from_unix_seconds(Time::now().unix_seconds()) + lifetime;
        let target = match self.storage.presign(&method, key, lifetime).await? {
            Some(url) => Target::Url(url.into()),
            None => Target::Ticket(self.tickets.issue(&method, file, expires_at)),
        };
        Ok(SignedUrl { target: Some(target), expires_at: Some(expires_at.into()) })
    }

    /// Deletes an orphan, and then the record of it.
    pub(crate) async fn delete_orphan(&self, object: &str) -> Result<()> {
        self.storage.delete(object).await?;
        Ok(self.db.write(async |tx| store::orphans::forget(tx, object).await).await?)
    }

    /// Best-effort clean-up. The sweep repeats it later, so the caller is spared its failure or delay.
    pub(crate) async fn clean_up(&self, work: impl Future<Output = Result<()>>) {
        const TIMEOUT: Duration = Duration::from_secs(3);
        if let Ok(Err(error)) = tokio::time::timeout(TIMEOUT, work).await {
            tracing::warn!(%error, "an object is left for the sweep");
        }
    }
}
