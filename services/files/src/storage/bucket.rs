//! What is particular to S3 and GCS.

use std::{sync::Arc, time::Duration};

use futures_util::TryStreamExt;
use liaison_types::Time;
use object_store::{
    Attribute, Attributes, ClientConfigKey, ObjectStore, ObjectStoreExt, RetryConfig,
    aws::{AmazonS3Builder, AmazonS3ConfigKey},
    buffered::BufWriter,
    gcp::{GoogleCloudStorageBuilder, GoogleConfigKey},
    path::Path,
    signer::Signer,
};
use tokio::{io::AsyncWriteExt, sync::Semaphore};
use url::Url;

use super::{UPLOADS, found};
use crate::{
    SetupError,
    error::{Error, Result},
    media::Headers,
};

/// The smallest part that S3 and GCS take.
const PART_BYTES: usize = 5 << 20;
const PARTS_CONCURRENCY: usize = 2;
/// With the two above, this bounds the memory of all copies together.
const COPIES_CONCURRENCY: usize = 16;
/// A transfer has no time limit as long as data keeps moving.
const TIMEOUTS: [(ClientConfigKey, &str); 2] =
    [(ClientConfigKey::Timeout, "1h"), (ClientConfigKey::ReadTimeout, "60s")];

pub struct Bucket {
    pub(super) store: Arc<dyn ObjectStore>,
    pub(super) signer: Arc<dyn Signer>,
    prefix: Path,
    copies: Semaphore,
}

impl Bucket {
    /// Credentials, the region and the endpoint come from each cloud's usual variables.
    pub(super) fn open(url: &Url) -> Result<Self, SetupError> {
        let is_plain = |name: &&str| *name == url.authority() && url.query().is_none();
        let name = url.host_str().filter(is_plain).ok_or(SetupError::StorageUrl)?;
        let prefix = Path::from_url_path(url.path()).map_err(|_| SetupError::StorageUrl)?;
        // A member is waiting, so an outage is reported in seconds and not in the default three minutes.
        let retry =
            RetryConfig { max_retries: 3, retry_timeout: Duration::from_mins(1), ..Default::default() };
        match url.scheme() {
            "s3" => {
                let builder =
                    TIMEOUTS.into_iter().fold(AmazonS3Builder::from_env(), |builder, (key, value)| {
                        builder.with_config(AmazonS3ConfigKey::Client(key), value)
                    });
                Ok(Self::new(builder.with_bucket_name(name).with_retry(retry).build()?, prefix))
            }
            "gs" => {
                let builder = TIMEOUTS
                    .into_iter()
                    .fold(GoogleCloudStorageBuilder::from_env(), |builder, (key, value)| {
                        builder.with_config(GoogleConfigKey::Client(key), value)
                    });
                Ok(Self::new(builder.with_bucket_name(name).with_retry(retry).build()?, prefix))
            }
            _ => Err(SetupError::StorageUrl),
        }
    }

    fn new(store: impl ObjectStore + Signer, prefix: Path) -> Self {
        let store = Arc::new(store);
        Self { signer: store.clone(), store, prefix, copies: Semaphore::new(COPIES_CONCURRENCY) }
    }

    pub(super) fn path(&self, key: &str) -> Path {
        self.prefix.parts().chain(Path::from(key).parts()).collect()
    }

    pub(super) fn writer(&self, to: &str, headers: Headers) -> BufWriter {
        let attributes = Attributes::from_iter([
            (Attribute::ContentType, headers.content_type),
            (Attribute::ContentDisposition, headers.disposition),
            (Attribute::CacheControl, "private".to_owned()),
        ]);
        BufWriter::with_capacity(self.store.clone(), self.path(to), PART_BYTES)
            .with_max_concurrency(PARTS_CONCURRENCY)
            .with_attributes(attributes)
    }

    /// Streams an object to another key. The bucket's own copy would keep the headers that the uploader
    /// chose, which could make a browser render a download as a page.
    pub(super) async fn rewrite(&self, from: &str, to: &str, headers: Headers, max_bytes: u64) -> Result<()> {
        let _turn = self.copies.acquire().await;
        let source = found(self.store.get(&self.path(from)).await)?.ok_or(Error::NothingUploaded)?;
        if source.meta.size > max_bytes {
            return Err(Error::TooLarge(max_bytes));
        }
        let mut copy = self.writer(to, headers);
        let mut chunks = source.into_stream();
        let pump = async {
            while let Some(chunk) = chunks.try_next().await? {
                copy.put(chunk).await?;
            }
            Ok::<_, Error>(())
        };
        if let Err(error) = pump.await {
            let _already_failing = copy.abort().await;
            return Err(error);
        }
        Ok(copy.shutdown().await?)
    }

    pub(super) async fn uploads(&self) -> Result<Vec<(String, Time)>> {
        let listed = self.store.list(Some(&self.path(UPLOADS)));
        let names = listed.map_ok(|object| {
            let written_at = Time::from_unix_micros(object.last_modified.timestamp_micros());
            (object.location.filename().unwrap_or_default().to_owned(), written_at)
        });
        Ok(names.try_collect().await?)
    }
}
