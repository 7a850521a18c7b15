//! From pending to active: copy the upload out of its URL's reach, check the copy, and record it.

use std::time::Duration;

use liaison_types::Id;

use crate::{
    Files,
    error::{Error, Result},
    file::{Content, File},
    media, storage, store,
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
        let content = match copied.map_err(|late| Error::Storage(late.into()))? {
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
                let won = store::files::activate(tx, file.id, &content).await?;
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

    async fn copy_and_check(&self, file: &File, object: &str) -> Result<Content> {
        let max_bytes = self.config.max_bytes.get();
        self.storage.copy_upload(file.id, object, file.headers(), max_bytes).await?;
        let size = self.storage.size(object).await?.ok_or(Error::NothingUploaded)?;
        match &file.declared {
            Some(declared) => return self.check_held(&file.content_type, declared, object, size).await,
            None if size == 0 => return Err(Error::Empty),
            None if size > max_bytes => return Err(Error::TooLarge(max_bytes)),
            None => {}
        }
        let head = self.storage.read(object, 0..size.min(media::HEAD_BYTES)).await?;
        if !media::matches(&file.content_type, &head) {
            return Err(Error::WrongType { declared: file.content_type.clone(), found: media::guess(&head) });
        }
        Ok(Content { object: object.into(), size, pixels: None })
    }

    async fn discard(&self, object: &str, file: Id) -> Result<()> {
        self.db.write(async |tx| store::orphans::release(tx, object, file).await).await?;
        self.delete_orphan(object).await
    }
}
