//! Where the bytes are: a folder or a bucket, and the keys in it.

mod bucket;
mod folder;

use std::{ops::Range, sync::Arc, time::Duration};

use aws_lc_rs::digest::{Context, SHA256};
use bytes::Bytes;
use futures_util::TryStreamExt;
use http::Method;
use liaison_types::{Id, Time, hash};
use object_store::{MultipartUpload, ObjectStore, ObjectStoreExt, buffered::BufWriter, path::Path};
use url::Url;

use self::{bucket::Bucket, folder::Folder};
use crate::{
    SetupError,
    error::{Error, Result},
    media::Headers,
};

/// How much is read from the disk or written to it at a time. A transfer holds little more.
pub const CHUNK_BYTES: u64 = 256 << 10;

/// The sweep deletes here whatever is old and unknown to it, so this is a name that no other program uses.
const UPLOADS: &str = "liaison-uploads";
const OBJECTS: &str = "liaison-objects";
/// Every key is under one of these.
pub const PREFIXES: [&str; 2] = [UPLOADS, OBJECTS];

/// The only key that a file's upload URL can write. It can be overwritten.
pub fn upload_key(file: Id) -> String {
    format!("{UPLOADS}/{file}")
}

/// A key that no URL can write. Each is new, so racing completions never touch each other's bytes.
pub fn new_object_key(file: Id) -> String {
    format!("{OBJECTS}/{file}.{}", Id::random())
}

pub enum Storage {
    Folder(Folder),
    Bucket(Bucket),
}

/// Something under the uploads' prefix.
pub struct Upload {
    pub file: Id,
    pub written_at: Time,
    name: String,
}

impl Upload {
    /// `None` for a name that Liaison did not make. A folder writes to `FILE#N` until all bytes are there.
    fn new((name, written_at): (String, Time)) -> Option<Self> {
        Some(Self { file: name.split('#').next()?.parse().ok()?, written_at, name })
    }
}

impl Storage {
    pub fn open(url: Option<&Url>, data_dir: &std::path::Path) -> Result<Self, SetupError> {
        match url {
            None => Folder::open(data_dir.join(crate::FOLDER)).map(Self::Folder),
            Some(url) if url.scheme() == "file" => {
                Folder::open(url.to_file_path().map_err(|()| SetupError::StorageUrl)?).map(Self::Folder)
            }
            Some(url) => Bucket::open(url).map(Self::Bucket),
        }
    }

    fn locate(&self, key: &str) -> (&dyn ObjectStore, Path) {
        match self {
            Self::Folder(folder) => (&folder.store, key.into()),
            Self::Bucket(bucket) => (&*bucket.store, bucket.path(key)),
        }
    }

    /// A URL that reaches the key without Liaison, if the storage has such URLs.
    pub async fn presign(&self, method: &Method, key: &str, lifetime: Duration) -> Result<Option<Url>> {
        let Self::Bucket(bucket) = self else { return Ok(None) };
        Ok(Some(bucket.signer.signed_url(method.clone(), &bucket.path(key), lifetime).await?))
    }

    /// Only the signer knows how a bucket's name becomes a host.
    pub async fn origin(&self) -> Result<Option<String>> {
        let url = self.presign(&Method::GET, "origin", Duration::from_secs(1)).await?;
        Ok(url.map(|url| url.origin().ascii_serialization()))
    }

    pub async fn size(&self, key: &str) -> Result<Option<u64>> {
        let (store, path) = self.locate(key);
        Ok(found(store.head(&path).await)?.map(|object| object.size))
    }

    pub async fn read(&self, key: &str, range: Range<u64>) -> Result<Bytes> {
        let (store, path) = self.locate(key);
        found(store.get_range(&path, range).await)?.ok_or(Error::NotFound)
    }

    /// The SHA-256 of an object of `size` bytes, in hex.
    pub async fn sha256(&self, key: &str, size: u64) -> Result<String> {
        let mut digest = Context::new(&SHA256);
        match self {
            // A folder's own stream would read 8 KiB at a time.
            Self::Folder(_) => {
                for from in (0..size).step_by(CHUNK_BYTES as usize) {
                    digest.update(&self.read(key, from..size.min(from + CHUNK_BYTES)).await?);
                }
            }
            Self::Bucket(bucket) => {
                let mut chunks = bucket.store.get(&bucket.path(key)).await?.into_stream();
                while let Some(chunk) = chunks.try_next().await? {
                    digest.update(&chunk);
                }
            }
        }
        Ok(hash::hex(digest.finish()))
    }

    /// Nothing appears under the key until the writer is completed.
    pub async fn writer(&self, key: &str) -> Result<Box<dyn MultipartUpload>> {
        let (store, path) = self.locate(key);
        Ok(store.put_multipart(&path).await?)
    }

    /// Nothing appears under the key until the writer is shut down. Only a bucket stores the headers.
    pub fn buffered_writer(&self, key: &str, headers: Headers) -> BufWriter {
        match self {
            Self::Folder(folder) => BufWriter::new(Arc::new(folder.store.clone()), key.into()),
            Self::Bucket(bucket) => bucket.writer(key, headers),
        }
    }

    /// The file of every upload and every object.
    pub async fn files(&self) -> Result<Vec<Id>> {
        let mut files = Vec::new();
        for prefix in PREFIXES {
            let (store, path) = self.locate(prefix);
            let mut listed = store.list(Some(&path));
            while let Some(object) = listed.try_next().await? {
                files.extend(
                    object.location.filename().and_then(|name| name.split('.').next()?.parse::<Id>().ok()),
                );
            }
        }
        Ok(files)
    }

    /// Copies a file's upload, as it is at one moment, to `object`. A copy past `max_bytes` is not begun.
    pub async fn copy_upload(&self, file: Id, object: &str, headers: Headers, max_bytes: u64) -> Result<()> {
        match self {
            Self::Folder(folder) => folder.link(&upload_key(file), object).await,
            Self::Bucket(bucket) => bucket.rewrite(&upload_key(file), object, headers, max_bytes).await,
        }
    }

    /// Succeeds also if there was nothing.
    pub async fn delete(&self, key: &str) -> Result<()> {
        let (store, path) = self.locate(key);
        found(store.delete(&path).await).map(drop)
    }

    pub async fn uploads(&self) -> Result<Vec<Upload>> {
        let names = match self {
            Self::Folder(folder) => folder.uploads().await?,
            Self::Bucket(bucket) => bucket.uploads().await?,
        };
        Ok(names.into_iter().filter_map(Upload::new).collect())
    }

    pub async fn delete_upload(&self, upload: &Upload) -> Result<()> {
        match self {
            Self::Folder(folder) => folder.delete_upload(&upload.name).await,
            Self::Bucket(_) => self.delete(&format!("{UPLOADS}/{}", upload.name)).await,
        }
    }
}

fn found<T>(outcome: object_store::Result<T>) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        Err(error) => Err(error.into()),
    }
}
