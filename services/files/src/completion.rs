//! From pending to active: copy the upload out of its URL's reach, check the copy, and record it.

use std::time::Duration;

use liaison_types::Id;

use crate::{
    Files,
    error::{Error, Result},
    file::{Content, File},
    media::{self, Headers},
    storage, store,
};

const COPY_TIMEOUT: Duration = Duration::from_hours(1);

impl Files {
    pub(crate) async fn complete(&self, file: File) -> Result<File> {
        let id = file.id;
        if file.content.is_some() {
            return Ok(file);
        }
        let outcome = self.activate(&file).await;
        // Whatever this attempt's outcome, a concurrent one may have won, or the file may have been deleted.
        let file = self.find_any_owner(id).await?;
        if file.content.is_none() {
            return outcome.and(Err(Error::NothingUploaded));
        }
        self.clean_up(self.storage.delete(&storage::upload_key(id))).await;
        Ok(file)
    }

    async fn activate(&self, file: &File) -> Result<()> {
        let object = storage::new_object_key(file.id);
        self.db.write(async |tx| store::orphans::begin_write(tx, &object, file.id).await).await?;
        // The sweep assumes that a copy has ended once it is as old as an abandoned upload.
        let timeout = COPY_TIMEOUT.min(self.config.abandoned_after());
        let copied = tokio::time::timeout(timeout, self.copy_and_check(file, &object)).await;
        let (content_type, content) = match copied.map_err(|late| Error::Storage(late.into()))? {
            Ok(content) => content,
            // The storage may yet finish a write that it did not confirm, so the object stays listed as being written.
            Err(error @ Error::Storage(_)) => return Err(error),
            Err(refusal) => {
                self.clean_up(self.discard(&object, file.id)).await;
                return Err(refusal);
            }
        };
        // If this fails it may still have committed, so the object is left for the sweep.
        let won = self
            .db
            .write(async |tx| {
                let won = store::files::activate(tx, file.id, &content_type, &content).await?;
                if won {
                    store::orphans::forget(tx, &object).await?;
                }
                Ok::<_, Error>(won)
            })
            .await?;
        if !won {
            self.clean_up(self.discard(&object, file.id)).await;
        }
        Ok(())
    }

    /// Returns the type that the bytes have, too.
    async fn copy_and_check(&self, file: &File, object: &str) -> Result<(String, Content)> {
        let max_bytes = self.config.max_bytes.get();
        // A bucket stores the type with the copy, so it must be known first. The upload can change meanwhile.
        let content_type = match file.declared {
            Some(_) => file.content_type.clone(),
            None => self.identify(file, &storage::upload_key(file.id)).await?.0,
        };
        let headers = Headers::new(&content_type, file.filename.as_deref());
        self.storage.copy_upload(file.id, object, headers, max_bytes).await?;
        if let Some(declared) = &file.declared {
            let size = self.storage.size(object).await?.ok_or(Error::NothingUploaded)?;
            return Ok((content_type, self.check_held(&file.content_type, declared, object, size).await?));
        }
        match self.identify(file, object).await? {
            (copied, size) if copied == content_type => {
                Ok((content_type, Content { object: object.into(), size, pixels: None }))
            }
            _ => Err(Error::NothingUploaded),
        }
    }

    /// The type and the size of a member's bytes under `key`.
    async fn identify(&self, file: &File, key: &str) -> Result<(String, u64)> {
        let max_bytes = self.config.max_bytes.get();
        let size = match self.storage.size(key).await?.ok_or(Error::NothingUploaded)? {
            0 => return Err(Error::Empty),
            size if size > max_bytes => return Err(Error::TooLarge(max_bytes)),
            size => size,
        };
        let head = self.storage.read(key, 0..size.min(media::HEAD_BYTES)).await?;
        let refusal =
            || Error::UnacceptedBytes { found: media::guess(&head), accepted: self.config.accepted_names() };
        Ok((
            media::identify(&file.content_type, &head, &self.config.content_types).ok_or_else(refusal)?,
            size,
        ))
    }

    async fn discard(&self, object: &str, file: Id) -> Result<()> {
        self.db.write(async |tx| store::orphans::release(tx, object, file).await).await?;
        self.delete_orphan(object).await
    }
}
