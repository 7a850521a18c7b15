//! Files that another service holds. They can be of any type, and their bytes are declared before they are sent.

use std::collections::HashMap;

use http::Method;
use liaison_proto::files::SignedUrl;
use liaison_types::{Id, Time};

use crate::{
    Files,
    error::{Error, Result},
    file::{Content, Declared, File},
    media::{self, SAFE_IMAGES},
    storage, store,
};

/// A JPEG states its size after its thumbnail and colour profile.
const IMAGE_HEAD_BYTES: u64 = 1 << 20;

impl Files {
    pub(crate) async fn create_held(
        &self,
        content_type: String,
        filename: String,
        declared: Declared,
    ) -> Result<(File, SignedUrl)> {
        let file = File {
            id: Id::random(),
            content_type,
            filename: Some(filename),
            created_at: Time::now(),
            content: None,
            declared: None,
        };
        let upload = self.sign(Method::PUT, file.id, &storage::upload_key(file.id)).await?;
        self.db.write(async |tx| store::files::insert_held(tx, &file, &declared).await).await?;
        Ok((File { declared: Some(declared), ..file }, upload))
    }

    pub(crate) async fn held_upload_url(&self, id: Id) -> Result<SignedUrl> {
        let id = self.find_held(id).await?.id;
        self.sign(Method::PUT, id, &storage::upload_key(id)).await
    }

    pub(crate) async fn find_held(&self, id: Id) -> Result<File> {
        Some(self.find_any_owner(id).await?).filter(File::is_held).ok_or(Error::NotFound)
    }

    /// Only types that browsers display inline are checked against the bytes. All others are served as downloads.
    pub(crate) async fn check_held(
        &self,
        content_type: &str,
        declared: &Declared,
        object: &str,
        size: u64,
    ) -> Result<Content> {
        if size != declared.size {
            return Err(Error::WrongSize { declared: declared.size, found: size });
        }
        let sha256 = self.storage.sha256(object, size).await?;
        if sha256 != declared.sha256 {
            return Err(Error::WrongHash(sha256));
        }
        let mut pixels = None;
        if SAFE_IMAGES.contains(&content_type) {
            let head = self.storage.read(object, 0..size.min(IMAGE_HEAD_BYTES)).await?;
            pixels = imagesize::blob_size(&head).ok().map(|image| (image.width as i64, image.height as i64));
            if !media::matches(content_type, &head) || (pixels.is_none() && size <= IMAGE_HEAD_BYTES) {
                let found = media::guess(&head).filter(|found| *found != content_type);
                return Err(Error::WrongType { declared: content_type.into(), found });
            }
        }
        Ok(Content { object: object.into(), size, pixels })
    }

    pub(crate) async fn held_download_urls(&self, ids: &[Id]) -> Result<HashMap<String, SignedUrl>> {
        let files = self.db.read(async |conn| store::files::find_many(conn, ids).await).await?;
        let mut urls = HashMap::new();
        for file in files.into_iter().filter(File::is_held) {
            if let Some(content) = file.content {
                urls.insert(file.id.to_string(), self.sign(Method::GET, file.id, &content.object).await?);
            }
        }
        Ok(urls)
    }

    pub(crate) async fn delete_held(&self, id: Id) -> Result<()> {
        if let Some(file) = self.db.write(async |tx| store::files::delete_held(tx, id).await).await? {
            self.clean_up(self.delete_orphan(&file.key())).await;
            if file.content.is_some() {
                self.clean_up(self.storage.delete(&storage::upload_key(id))).await;
            }
        }
        Ok(self.db.scrub().await?)
    }
}
